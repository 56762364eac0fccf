"""A log gives what the live run gave, for any window and to any user."""

import os
import shutil
import stat
import time
from dataclasses import dataclass

import pytest

from harness import procfs
from harness.environment import MIB, PAGE
from harness.lab import INTERVAL
from harness.puppet import Puppet
from harness.vmbpf import Report, replay, run

pytestmark = pytest.mark.thorough

VIEWS = ("--live", "summary,maps", "--view", "summary,maps,pages,io")


@pytest.mark.parametrize("output", ["text", "json"])
def test_replay_prints_what_the_live_run_printed(lab, output):
    puppet, log = lab.puppet(), lab.path("log")
    options = ("--format", output, "-i", INTERVAL, *VIEWS)
    tracer = lab.start(*options, "-o", log, "-f", "-p", puppet.pid)
    tracer.wait_for_lines(1)
    for size in range(1, 4):
        child = puppet.spawn("fork", lab.channel(Puppet))
        child.write(child.region(size * MIB), size * MIB)
        fd = child.open(lab.file(f"ünusual\n{size}", MIB), os.O_RDWR | os.O_DIRECT)
        child.step("pread64", fd, child.region(MIB), MIB, 0)
        puppet.read(puppet.map_file(lab.file(f"mapped\t{size}", MIB)), MIB)
        tracer.wait_for_lines(tracer.printed().count(b"\n") + 1)
        child.exit()

    live = tracer.stop().stdout
    assert str(puppet.pid).encode() in live
    assert run("replay", log, *options).stdout == live


@dataclass(repr=False)
class Recording:
    """Of three phases, with 100, 200 and 400 faults, between four moments."""

    pid: int
    log: os.PathLike
    moments: list
    maps: list
    live: Report


@pytest.fixture(scope="module")
def recording(module_lab):
    puppet = module_lab.puppet()
    puppet.write(puppet.region(PAGE), PAGE)  # so that the steps' own code has been faulted in
    tracer = module_lab.attach(puppet, *VIEWS)
    moments, maps = [], []
    for pages in 0, 100, 200, 400:
        puppet.write(puppet.region(400 * PAGE), pages * PAGE)
        moments.append(f"@{time.monotonic_ns()}")
        maps.append(procfs.maps(puppet.pid))
        tracer.wait_intervals(1)
    return Recording(puppet.pid, tracer.log, moments, maps, tracer.stop())


@pytest.mark.host_only
class TestRecording:
    @pytest.mark.parametrize("first, last, faults", [(0, 3, 700), (1, 2, 200), (2, 2, 0)])
    def test_window_counts_its_own_faults(self, recording, first, last, faults):
        report = replay(recording.log, "--from", recording.moments[first],
                        "--to", recording.moments[last], "--view", "summary,maps")
        assert report.row("summary")["minor_faults"] == faults
        assert report.maps(recording.pid) == recording.maps[last]

    def test_window_may_be_open_at_either_end(self, recording):
        for option, faults in ("--to", 100), ("--from", 600):
            report = replay(recording.log, option, recording.moments[1])
            assert report.row("summary")["minor_faults"] == faults

    def test_at_a_time_since_the_start_gives_the_state_then(self, recording):
        table = [each for each in recording.live.tables if each["table"] == "vmas"][1]
        report = replay(recording.log, "--at", f"{table['time_ns'] / 1e9:.9f}", "--view", "maps")
        assert report.intervals() == []
        assert report.rows("vmas") == table["rows"]

    def test_longer_interval_prints_every_second_summary(self, recording):
        every_second = replay(recording.log, "-i", 2 * INTERVAL).intervals()
        assert every_second and set(every_second) < set(recording.live.intervals())

    def test_comes_through_a_pipe(self, recording):
        piped = run("replay", "-", "--json", *VIEWS, stdin=recording.log.read_bytes())
        assert piped.stdout == recording.live.stdout

    def test_is_private(self, recording):
        assert stat.S_IMODE(recording.log.stat().st_mode) == 0o600

    def test_replays_without_privileges(self, lab, recording):
        copy = shutil.copyfile(recording.log, lab.public / "log")
        copy.chmod(0o644)
        report = run("replay", copy, "--json", *VIEWS, program=lab.unprivileged_vmbpf())
        assert report.stdout == recording.live.stdout

    def test_cut_off_replays_with_a_warning(self, lab, recording):
        cut = lab.path("cut")
        cut.write_bytes(recording.log.read_bytes()[:-3])
        report = replay(cut)
        assert str(cut) in report.complaint()
        assert report.intervals()[:3] == recording.live.intervals()[:3]

    def test_damaged_in_the_middle_gives_what_it_can_and_fails(self, lab, recording):
        damaged, content = lab.path("damaged"), bytearray(recording.log.read_bytes())
        content[len(content) * 3 // 4] ^= 0xff
        damaged.write_bytes(content)
        report = run("replay", damaged, "--json", status=1)
        assert str(damaged) in report.complaint()
        assert report.row("summary")["pid"] == recording.pid
