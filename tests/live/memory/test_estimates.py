"""Peaks and estimates under the conditions that make them hard."""

import signal
import time
from mmap import MAP_ANONYMOUS, MAP_SHARED

import pytest

from harness import procfs
from harness.cgroups import limited_cgroup
from harness.environment import MIB, PAGE, VMBPF
from harness.puppet import HUGE_PAGE, MAP_FIXED, Puppet
from harness.vmbpf import functions, replay, run

MORE_STACKS_THAN_IDS, STACKS_IN_A_BURST = 70_000, 2500


def spike(puppet, size):
    start = puppet.region(size)
    puppet.write(start, size)
    puppet.step("munmap", start, size)


@pytest.mark.guest_only
@pytest.mark.thorough(always_on=(6, 1))
def test_reclaim_between_ticks_keeps_the_peak_true(lab):
    cgroup, puppet = limited_cgroup(lab, max="16M"), lab.puppet()
    data = lab.cold_file("data", 48 * MIB)
    (cgroup / "cgroup.procs").write_text(str(puppet.pid))
    tracer = lab.trace("-p", puppet.pid, "-i", 60)
    puppet.read(puppet.map_file(data), 48 * MIB)
    peak = tracer.stop().row("summary")["peak_rss_bytes"]
    assert peak == pytest.approx(procfs.high_water_mark(puppet.pid), rel=0.02, abs=MIB)


@pytest.mark.host_only
def test_a_spike_during_a_loss_is_in_the_peak_and_fails_the_gate(lab):
    puppet = lab.puppet()
    calm = lab.attach(puppet)
    calm.stop()
    tracer = lab.attach(puppet, "--buffer", "64K")
    tracer.pause()
    spike(puppet, 200 * MIB)
    tracer.process.send_signal(signal.SIGCONT)
    tracer.settle()
    report = tracer.stop()

    assert report.row("health")["lost_events"] > 0
    assert report.row("summary")["peak_rss_bytes"] == \
        pytest.approx(procfs.high_water_mark(puppet.pid), rel=0.02)
    run("diff", calm.log, tracer.log, "--fail-if", "peak_rss>+10%", status=3)


@pytest.mark.parametrize("joins", ["followed", "attached"])
def test_the_mark_that_vfork_hands_down_does_not_hide_a_spike(lab, joins):
    parent = lab.puppet()
    spike(parent, 64 * MIB)
    tracer = lab.attach(parent, "--buffer", "64K", "-f") if joins == "followed" else None
    child = parent.spawn("vfork", lab.channel(Puppet)).spawn("exec", lab.channel(Puppet))
    parent.finish()
    tracer = tracer or lab.attach(child, "--buffer", "64K")
    tracer.pause()
    spike(child, 32 * MIB)
    tracer.process.send_signal(signal.SIGCONT)

    assert tracer.stop().row("summary", pid=child.pid)["peak_rss_bytes"] == \
        pytest.approx(procfs.high_water_mark(child.pid), abs=MIB)


def test_an_unseen_spike_just_before_an_exec_is_in_the_peak(lab):
    parent = lab.puppet()
    tracer = lab.attach(parent, "--buffer", "64K", "-f")
    child = parent.spawn("fork", lab.channel(Puppet))
    tracer.pause()
    spike(child, 32 * MIB)
    mark = procfs.high_water_mark(child.pid)
    child.spawn("exec", lab.channel(Puppet))
    tracer.process.send_signal(signal.SIGCONT)

    assert tracer.stop().row("summary", pid=child.pid)["peak_rss_bytes"] == \
        pytest.approx(mark, abs=MIB)


@pytest.mark.host_only
def test_a_few_slow_faults_do_not_stand_for_many_fast_ones(lab):
    target = lab.workload("extremes")
    tracer = lab.attach(target, "--view", "stalls")
    began_ns = time.monotonic_ns()
    target.step("slow_then_fast", 200, 131_000)
    elapsed_ns = time.monotonic_ns() - began_ns
    rows = tracer.stop().rows("fault_latency")

    assert 0 < sum(row["total_ns"] or 0 for row in rows) <= elapsed_ns
    busiest = max(rows, key=lambda row: row["count"])
    assert busiest["count"] >= 131_000 and busiest["p99_ns"] < 2_000_000


@pytest.mark.host_only
def test_a_shared_page_is_counted_and_costed_once(lab):
    parent, size = lab.puppet(), 128 * MIB
    tracer = lab.attach(parent, "-f", "--view", "summary,pages")
    start = parent.mmap(size, flags=MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED,
                        address=parent.region(size))
    parent.write(start, size)
    for number in range(8):
        child = parent.spawn("fork", lab.channel(Puppet))
        child.read(start + number * 32 * PAGE, size - MIB, HUGE_PAGE // 2)
    tracer.settle()
    report = tracer.stop()

    rows = report.rows("page_regions", start=hex(start))
    assert len(rows) == 9 and sum(row["huge_cost_bytes"] for row in rows) == 0
    assert all(row["page_table_bytes_saved"] > 0 for row in rows)
    total = report.row("summary_total")
    assert size < total["real_bytes"] < size * 1.05 < total["rss_bytes"]


@pytest.mark.host_only
def test_a_leak_is_named_after_more_stacks_than_there_are_ids(lab):
    target = lab.workload("extremes")
    tracer = lab.attach(target, "--stacks", "all", "--buffer", "128M", "--view", "growth")
    for first in range(0, MORE_STACKS_THAN_IDS, STACKS_IN_A_BURST):
        target.step("wander", first, first + STACKS_IN_A_BURST)
        tracer.wait_intervals(1)
    target.step("leak", 40 * MIB)
    report = tracer.stop()

    assert report.row("health")["lost_events"] == 0
    for each in report, replay(tracer.log, "--view", "growth"):
        assert "leak" in functions(each.row("stacks", resident_bytes=40 * MIB))
        assert "leak" in functions(each.rows("fault_stacks")[0])


@pytest.mark.host_only
def test_any_descriptor_limit_gives_the_right_size_or_names_the_limit(lab):
    puppet = lab.puppet()
    for _ in range(20):
        puppet.spawn("thread", lab.channel(Puppet))
    resident = sum(procfs.smaps(puppet.pid).values())

    def works(limit):
        report = run("--json", "-d", "10ms", "-p", puppet.pid, status=None,
                     program=["prlimit", f"--nofile={limit}", VMBPF])
        if report.status:
            assert "ulimit -n" in report.complaint()
        else:
            assert report.row("summary")["rss_bytes"] == resident
        return not report.status

    # The trouble lies around the least limit that works.
    low, high = 16, 528
    assert works(high) and not works(low)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if works(middle) else (middle, high)
    assert works(high + 1) and not works(low - 1)
