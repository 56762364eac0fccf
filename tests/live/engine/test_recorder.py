"""The flight recorder and rotation: each file starts with the full state and replays alone."""

import os
import re
import signal
from mmap import MADV_DONTNEED
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import KIB, MIB, PAGE, wait_for
from harness.lab import INTERVAL
from harness.puppet import Puppet
from harness.vmbpf import replay, run


def record(lab, target, *options):
    tracer = lab.start("--json", "-i", INTERVAL, "-o", lab.directory / "a.vmb", *options,
                       "-p", target.pid)
    tracer.wait_for_lines(1)
    return tracer


def written(tracer, count):
    """Waits for a flight recorder's file of that number, and returns it with the reason."""
    def found():
        return re.findall(r"wrote (.*?): (.*)\n", tracer.complained())[count - 1:]

    path, reason = wait_for(found, f"log {count}")[0]
    return Path(path), reason


def let_pass(tracer, seconds):
    tracer.wait_intervals(1)
    until = tracer.intervals()[-1] + seconds * 1e9
    while tracer.intervals()[-1] < until:
        tracer.wait_intervals(1)


def guilty(rows, function):
    return [row for row in rows if any(frame.startswith(function) for frame in row["frames"])]


@pytest.mark.host_only
def test_sigusr1_writes_the_last_seconds_with_the_state_before_them(lab):
    puppet = lab.puppet()
    tracer = record(lab, puppet, "--keep", 0.8)
    path = lab.file("data", PAGE)
    fd, old = puppet.open(path), puppet.region(4 * MIB)
    puppet.write(old, 4 * MIB)
    puppet.step("pread64", fd, old, 10, 0)
    let_pass(tracer, 1.5)
    assert not list(lab.directory.glob("*.vmb"))

    before = procfs.stat(puppet.pid)
    puppet.write(puppet.region(MIB), MIB)
    puppet.step("pread64", fd, old, 100, 0)
    tracer.process.send_signal(signal.SIGUSR1)
    log, reason = written(tracer, 1)
    assert (log.name, log.stat().st_mode & 0o777) == ("a.0001.vmb", 0o600)
    assert "SIGUSR1" in reason

    report = replay(log, "--view", "summary,maps,growth,io", "--strict")
    health, summary = report.row("health"), report.row("summary")
    assert report.stderr == "" and health["end"] == "continued"
    assert report.tables[-1]["time_ns"] - health["counted_from_ns"] >= 0.8e9
    assert report.resident(puppet.pid) == procfs.smaps(puppet.pid)
    assert (summary["minor_faults"], summary["major_faults"]) == \
        procfs.faults_since(puppet.pid, before)
    assert report.row("io_files", name=str(path))["read_bytes"] == 100
    assert sum(row["resident_bytes"] for row in guilty(report.rows("stacks"), "serve")) == 5 * MIB

    tracer.process.send_signal(signal.SIGUSR1)
    assert written(tracer, 2)[0].name == "a.0002.vmb"
    tracer.stop()
    assert len(list(lab.directory.glob("*.vmb"))) == 2


@pytest.mark.host_only
def test_an_rss_threshold_fires_once_for_each_crossing(lab):
    puppet = lab.puppet()
    tracer = record(lab, puppet, "--dump-rss", "16M", "--keep-size", "1M")
    start = puppet.region(32 * MIB)
    puppet.write(start, 8 * MIB)
    tracer.settle()
    assert tracer.complained() == ""
    for crossing in 1, 2:
        puppet.write(start, 20 * MIB)
        log, reason = written(tracer, crossing)
        assert f"{puppet.pid} (puppet)" in reason and "16M" in reason
        assert replay(log).row("summary")["peak_rss_bytes"] >= 16 * MIB
        puppet.write(start, 32 * MIB)
        puppet.step("madvise", start, 32 * MIB, MADV_DONTNEED)
        tracer.settle()
    assert tracer.stop().stderr.count("wrote") == 2


@pytest.mark.host_only
def test_rotated_files_replay_alone_and_add_up(lab):
    earlier = lab.directory / "a.0007.vmb"
    earlier.write_text("from an earlier run")
    workload = lab.workload("racing_mappings", 1)
    workload.step("memfd", "any")
    tracer = record(lab, workload, "--rotate", "64K", "--view", "summary,maps")
    while len(list(lab.directory.glob("*.vmb"))) < 6:
        workload.step("round", 500)
        tracer.wait_intervals(1)
    tracer.settle()
    live = tracer.stop()

    logs = sorted(lab.directory.glob("*.vmb"))[1:]
    assert earlier.read_text() == "from an earlier run" and logs[0].name == "a.0008.vmb"
    assert f"{logs[0]} to {logs[-1]}" in live.complaint()
    # A file keeps the whole read-back of its last call, and that of mlockall() is the whole map.
    assert all(48 * KIB < log.stat().st_size <= 80 * KIB for log in logs[:-1])
    reports = [replay(log, "--view", "summary,maps") for log in logs]
    assert not any(report.stderr for report in reports)
    assert reports[-1].resident(workload.pid) == procfs.smaps(workload.pid)
    assert sum(report.row("summary")["minor_faults"] for report in reports) == \
        live.row("summary")["minor_faults"]
    for report, following in zip(reports, logs[1:]):
        start = replay(following, "--view", "maps", "--at", 0)
        assert start.resident(workload.pid) == report.resident(workload.pid)
        assert "starts" in start.complaint()


@pytest.mark.host_only
def test_max_files_deletes_only_its_own_and_passes_over_planted_names(lab):
    parent = lab.puppet()
    tracer = record(lab, parent, "-f", "--rotate", "1G", "--max-files", 2)
    child = parent.spawn("fork", lab.channel(Puppet))
    victim = lab.path("victim")
    (lab.directory / "a.0002.vmb").symlink_to(victim)
    os.mkfifo(lab.directory / "a.0003.vmb")
    for number in 4, 5:
        tracer.process.send_signal(signal.SIGUSR1)
        wait_for((lab.directory / f"a.000{number}.vmb").exists, "the next file")
    tracer.stop()
    assert [log.name[5] for log in sorted(lab.directory.glob("*.vmb"))] == list("2345")
    assert not victim.exists()
    report = replay(lab.directory / "a.0005.vmb", "--view", "maps")
    assert report.resident(child.pid) == procfs.smaps(child.pid)


@pytest.mark.host_only
def test_max_files_holds_across_restarts(lab):
    puppet = lab.puppet()
    for _ in range(4):
        record(lab, puppet, "--light", "--rotate", "1G", "--max-files", 2).stop()
    assert [log.name for log in sorted(lab.directory.glob("*.vmb"))] == ["a.0003.vmb", "a.0004.vmb"]


@pytest.mark.guest_only
@pytest.mark.thorough(always_on=(6, 1))
def test_an_oom_kill_leaves_a_log_that_names_the_guilty_stack(lab):
    lab.set("/sys/kernel/mm/transparent_hugepage/enabled", "never")
    Path("/sys/fs/cgroup/cgroup.subtree_control").write_text("+memory")
    cgroup = Path("/sys/fs/cgroup/hog")
    cgroup.mkdir()
    lab.callback(cgroup.rmdir)
    (cgroup / "memory.max").write_text("40M")
    (cgroup / "memory.swap.max").write_text("0")
    hog = lab.workload("hog")
    (cgroup / "cgroup.procs").write_text(str(hog.pid))
    tracer = record(lab, hog, "--keep", 4)
    hog.step("fill_cache", 24 * MIB)  # the larger part, but old and innocent
    let_pass(tracer, 6)
    hog.begin("leak_sessions")
    live = tracer.wait()

    assert "oom_kill 1" in (cgroup / "memory.events").read_text()
    assert live.row("oom_kills")["pid"] == hog.pid
    log, reason = written(tracer, 1)
    assert f"{hog.pid} (hog) was killed" in reason
    assert b"The OOM killer ended hog (%d)" % hog.pid in run("replay", log).stdout
    report = replay(log)
    assert report.row("oom_kills")["rss_bytes"] > 36 * MIB
    rows = report.rows("oom_growth", pid=hog.pid)
    assert guilty(rows, "leak_sessions") == rows[:1]
    assert 12 * MIB < rows[0]["grown_bytes"] <= 16 * MIB
    [cache] = guilty(rows, "fill_cache")
    assert (cache["grown_bytes"], cache["resident_bytes"]) == (0, 24 * MIB)
