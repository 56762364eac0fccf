"""Nothing is lost where the kernel skips a probe because another task was preempted in it."""

import os

import pytest

from harness import procfs
from harness.environment import MIB, PAGE, WORKLOADS
from harness.puppet import Puppet

pytestmark = [pytest.mark.guest_only, pytest.mark.thorough(always_on=(6, 12))]
TRACES = int(os.environ.get("VMBPF_TRACES", 1))
CALLS = 100


@pytest.mark.parametrize("trace_number", range(TRACES))
def test_a_trace_beside_a_busy_process_loses_nothing(lab, trace_number):
    puppet = lab.puppet()
    tracer = lab.attach(puppet, "--follow", "--strict", "--view", "maps,events")
    neighbour = lab.spawn(WORKLOADS / "neighbour")
    for _ in range(CALLS):
        puppet.write(puppet.mmap(3 * PAGE), 2 * PAGE)
    puppet.step("split", puppet.region(MIB), 16 * PAGE)
    child = puppet.spawn("fork", lab.channel(Puppet))
    neighbour.kill()
    tracer.settle()
    expected = {each.pid: procfs.smaps(each.pid) for each in (puppet, child)}
    report = tracer.stop()

    assert {pid: report.resident(pid) for pid in expected} == expected
    health = report.row("health")
    assert (health["lost_events"], health["resyncs"]) == (0, 0)
    calls = [row for table in report.tables if table["table"] == "events" for row in table["rows"]]
    assert sum(row["event"] == "mmap" for row in calls) == CALLS + 2


@pytest.mark.thorough
def test_the_reader_holds_back_no_fault_while_it_looks_into_the_probes_maps(lab):
    """With so many threads the fault events are on every CPU, where the neighbour meets them."""
    crowd = lab.workload("crowd")
    crowd.step("threads", 150)
    tracer = lab.attach(crowd, "--events", "mappings,faults,allocations")
    crowd.step("threads", 150)
    lab.spawn(WORKLOADS / "neighbour")
    tracer.wait_intervals(20)
    assert tracer.stop().row("health")["lost_faults"] == 0


@pytest.mark.thorough
def test_threads_that_are_preempted_inside_a_uprobe_are_all_counted(lab):
    target, data = lab.workload("nested_calls"), lab.file("data", 1 << 16)
    tracer = lab.attach(target, "--probe", "shape_threaded")
    for _ in range(15):
        target.step("shapes", data, 4)
    row = tracer.stop().row("functions", name="shape_threaded")
    assert (row["count"], row["invalid"]) == (15 * 200, 0)
