"""Outputs that block, and files that the target has a hand in."""

import fcntl
import os
import signal
import stat
from mmap import MAP_PRIVATE, PROT_EXEC, PROT_READ
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import MIB, PAGE, wait_for
from harness.lab import NOBODY
from harness.puppet import Puppet
from harness.vmbpf import Report, replay, run

pytestmark = pytest.mark.host_only


def blocked_fifo(lab):
    """A FIFO that takes one page and then no more, and the descriptor that could read it."""
    path = lab.path("fifo")
    os.mkfifo(path)
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    lab.callback(os.close, reader)
    fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, PAGE)
    return path, reader


def read_to_end(reader):
    os.set_blocking(reader, True)
    return b"".join(iter(lambda: os.read(reader, MIB), b""))


def test_a_blocked_log_is_told_and_loses_nothing(lab):
    puppet, (fifo, reader) = lab.puppet(), blocked_fifo(lab)
    tracer = lab.start("--json", "-i", 0.1, "-o", fifo, "--strict", "--buffer", "1M",
                       "--view", "maps", "-p", puppet.pid)
    tracer.wait_for_lines(1)
    for _ in range(20):  # in all, more than the ring holds
        puppet.write(puppet.region(8 * MIB), 8 * MIB)
        tracer.wait_intervals(1)
    wait_for(lambda: f"{fifo} has been blocked" in tracer.complained(), "a warning")
    tracer.process.send_signal(signal.SIGINT)
    log = read_to_end(reader)
    live = tracer.wait()
    assert live.resident(puppet.pid) == procfs.smaps(puppet.pid)
    assert run("replay", "-", "--json", "--view", "maps", stdin=log).stdout == live.stdout


def test_a_blocked_report_does_not_hold_up_the_log(lab):
    puppet, (fifo, reader), log = lab.puppet(), blocked_fifo(lab), lab.path("log")
    tracer = lab.start("--json", "-i", 0.1, "--live", "maps", "-o", log, "--report", fifo,
                       "-p", puppet.pid)
    wait_for(lambda: "blocked" in tracer.complained(), "a warning")
    puppet.write(puppet.region(MIB), MIB)
    puppet.exit()
    wait_for(lambda: "the trace has ended" in tracer.complained(), "another")
    replayed = replay(log, "--live", "maps", "--strict")
    assert read_to_end(reader) == replayed.stdout
    tracer.wait()


def test_past_its_backlog_the_trace_waits_and_says_so(lab):
    puppet, (fifo, reader) = lab.puppet(), blocked_fifo(lab)
    start = puppet.region(64 * MIB)
    puppet.step("split", start, 16 * MIB)
    tracer = lab.start("--json", "-i", 0.01, "--live", "maps", "--view", "none", "--strict",
                       "--buffer", "64K", "--report", fifo, "-p", puppet.pid)
    wait_for(lambda: "the trace must wait" in tracer.complained(), "the backlog to fill")
    puppet.write(start + 32 * MIB, 32 * MIB)
    tracer.process.send_signal(signal.SIGINT)
    last_line = read_to_end(reader).splitlines()[-1]
    lost = Report(0, last_line, "").row("health")["lost_events"]
    assert lost > 0 and f"--strict: {lost} events were lost" in tracer.wait(status=3).stderr


@pytest.mark.parametrize("own_status, status", [(0, 3), (7, 7)])
def test_strict_replaces_only_a_commands_0(lab, own_status, status):
    puppet = lab.channel(Puppet)
    tracer = lab.launch(puppet, "puppet", "--strict", "--buffer", "64K")
    tracer.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: procfs.stat(tracer.process.pid).state == "T", "vmbpf to stop")
    puppet.write(puppet.region(32 * MIB), 32 * MIB)
    puppet.exit(own_status)
    tracer.process.send_signal(signal.SIGCONT)
    assert "--strict" in tracer.wait(status).complaint()
    assert "--strict" in run("replay", tracer.log, "--strict", status=3).complaint()
    run("replay", tracer.log)


def test_links_that_another_user_could_plant_are_refused(lab):
    precious, theirs = lab.path("precious"), lab.path("theirs")
    precious.mkdir()
    (precious / "file").write_text("keep")
    theirs.mkdir()
    os.chown(theirs, NOBODY, NOBODY)
    (theirs / "directory").symlink_to(precious)
    (theirs / "file").symlink_to(precious / "file")
    (theirs / "hard").hardlink_to(precious / "file")
    ours = lab.path("ours")
    ours.symlink_to(theirs / "directory")
    for path in theirs / "directory/file", theirs / "file", theirs / "hard", ours / "new":
        for option in "-o", "--report":
            assert " link" in run(option, path, "--", "true", status=125).complaint()
    assert " link" in run("--prom", ours / "file", "--", "true", status=125).complaint()
    assert "link" in run("-o", ours / "a", "--keep", 1, "--", "true", status=125).complaint()
    assert [(file.name, file.read_text()) for file in precious.iterdir()] == [("file", "keep")]


def test_a_planted_fifo_is_not_waited_for(lab):
    fifo = lab.path("fifo")
    os.mkfifo(fifo)
    os.chown(fifo, NOBODY, NOBODY)
    assert "FIFO" in run("-o", fifo, "--", "true", status=125).complaint()


def test_fifos_and_devices_that_the_target_maps_or_names_are_not_opened(lab):
    puppet, program = lab.private_puppet()
    program.unlink()
    zero = lab.disk / "zero"
    os.mknod(zero, stat.S_IFCHR | 0o600, os.stat("/dev/zero").st_rdev)
    perf_map = Path(f"/tmp/perf-{puppet.pid}.map")
    fifos = program, Path(f"{program} (deleted)"), perf_map
    for fifo in fifos:
        os.mkfifo(fifo)
        lab.callback(fifo.unlink)
    # Each stays in its open() until someone opens the other end.
    writers = [lab.spawn("sh", "-c", ': >"$0"', fifo) for fifo in fifos]

    tracer = lab.attach(puppet, "--view", "maps,growth")
    puppet.mmap(PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, puppet.open(zero))
    puppet.write(puppet.region(MIB), MIB)
    tracer.settle()
    report = tracer.stop()
    assert report.maps(puppet.pid) == procfs.maps(puppet.pid)
    assert any("serve_steps" in frame for row in report.rows("stacks") for frame in row["frames"])
    assert [writer.poll() for writer in writers] == [None] * len(fifos)
