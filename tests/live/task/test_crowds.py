"""Threads and processes by the thousand, a shared address space and a reused pid."""

import pytest

from harness import procfs
from harness.environment import IN_GUEST

pytestmark = pytest.mark.thorough

VIEWS = ("--view", "summary,maps")
THREADS, CHILDREN = (150, 100) if IN_GUEST else (2_000, 10_000)


def faults(row):
    return row["minor_faults"] + row["major_faults"]


def test_threads_from_before_and_after_the_attach(lab):
    crowd = lab.workload("crowd")
    crowd.step("threads", THREADS)
    crowd.wait_until_idle()
    tracer = lab.attach(crowd, *VIEWS)
    before = procfs.stat(crowd.pid)
    crowd.step("threads", THREADS)
    tracer.settle()
    report = tracer.stop()
    assert report.resident(crowd.pid) == procfs.smaps(crowd.pid)
    assert faults(report.row("summary")) == sum(procfs.faults_since(crowd.pid, before))
    assert report.row("health")["resyncs"] == 0


@pytest.mark.host_only
def test_short_lived_children_are_all_counted(lab):
    crowd = lab.workload("crowd")
    tracer = lab.attach(crowd, "-f", "--view", "summary")
    kernel_faults = crowd.step("children", CHILDREN)
    report = tracer.stop()
    children = [row for row in report.rows("summary") if row["pid"] != crowd.pid]
    assert sum(row["processes"] for row in children) == CHILDREN
    assert len(children) < CHILDREN / 2
    assert sum(map(faults, children)) == kernel_faults


def test_a_sharer_and_a_reused_pid(lab):
    crowd = lab.workload("crowd")
    tracer = lab.attach(crowd, "-f", *VIEWS)
    crowd.step("sharer", 30)
    pid = crowd.step("child", 100)
    crowd.step("child", 300, pid)
    tracer.settle()
    report = tracer.stop()
    assert report.resident(crowd.pid) == procfs.smaps(crowd.pid)
    first, second = sorted(map(faults, report.rows("summary", pid=pid)))
    assert (first // 100, second // 100) == (1, 3)
