"""One binary gives the same answer on each kernel, and says so where a hook is missing."""

import os

import pytest

from harness import procfs
from harness.environment import KIB, MIB
from harness.vmbpf import replay, run

pytestmark = pytest.mark.thorough

BLOCK, READS = 4 * KIB, 100


def trace_direct_reads(lab):
    puppet, path = lab.puppet(), lab.file("data", MIB)
    buffer, fd = puppet.region(MIB), puppet.open(path, os.O_RDONLY | os.O_DIRECT)
    tracer = lab.attach(puppet)
    puppet.write(buffer, MIB)
    for block in range(READS):
        puppet.step("pread64", fd, buffer, BLOCK, 2 * block * BLOCK)
    tracer.settle()
    report = tracer.stop()
    assert report.resident(puppet.pid) == procfs.smaps(puppet.pid)
    assert report.row("io_files", name=str(path))["read_bytes"] == READS * BLOCK
    assert replay(tracer.log).stdout == report.stdout
    return report, tracer.log


def assert_counts_the_reads(report):
    reads = report.row("io_causes", reason="direct")
    assert (reads["requests"], reads["read_bytes"]) == (READS, READS * BLOCK)


def test_a_hook_that_only_saves_work_is_not_missed(lab, monkeypatch):
    monkeypatch.setenv("VMBPF_WITHOUT", "mm_collapse_huge_page")
    report = trace_direct_reads(lab)[0]
    assert_counts_the_reads(report)
    assert report.row("health")["unavailable"] == []


@pytest.mark.parametrize("hook", [
    "block_rq_issue",
    pytest.param("block_split:load", marks=pytest.mark.host_only),
    pytest.param("block_rq_complete:attach", marks=pytest.mark.host_only),
])
def test_without_a_block_hook_its_figures_are_unavailable_and_not_0(lab, monkeypatch, hook):
    monkeypatch.setenv("VMBPF_WITHOUT", hook)
    report, log = trace_direct_reads(lab)
    summary = report.row("summary")
    assert summary["block_read_bytes"] is None and summary["minor_faults"] > 0
    assert report.rows("io_disks") == []
    [reason] = report.row("health")["unavailable"]
    assert reason.startswith("block: ")
    assert b"unavailable: " in run("replay", log, "--view", "io").stdout


@pytest.mark.host_only
def test_without_perf_events_only_faults_are_unavailable(lab, monkeypatch):
    monkeypatch.setenv("VMBPF_WITHOUT", "perf_event")
    report = trace_direct_reads(lab)[0]
    assert_counts_the_reads(report)
    assert report.row("summary")["minor_faults"] is None
    doctor = run("doctor", "--json")
    assert "perf_event" in doctor.row("features", feature="faults", available=False)["reason"]
    assert doctor.row("features", feature="block")["available"]


@pytest.mark.host_only
def test_a_hook_that_everything_needs_is_named(lab, monkeypatch):
    monkeypatch.setenv("VMBPF_WITHOUT", "sched_process_exit")
    assert "sched_process_exit" in run("-p", lab.puppet().pid, status=1).complaint()
