"""Faults, page-table entries and mappings that only certain features of the kernel produce."""

import fcntl
import os
import re
import struct
import time
from mmap import MAP_ANONYMOUS, MAP_SHARED

import pytest

from harness import procfs
from harness.environment import MIB, PAGE, WORKLOADS, wait_for
from harness.io_puppet import command
from harness.puppet import Puppet
from harness.storage import mount
from harness.vmbpf import replay

pytestmark = pytest.mark.guest_only

UFFDIO_API, UFFDIO_REGISTER, UFFDIO_WRITEPROTECT = 0xc018aa3f, 0xc020aa00, 0xc018aa06
UFFD_API, UFFD_FEATURE_WP_HUGETLBFS_SHMEM, UFFDIO_REGISTER_MODE_WP = 0xaa, 1 << 12, 2
UDMABUF_CREATE, DMA_BUF_SET_NAME = 0x40187542, 0x40086201


def in_both_modes(always_on):
    """Gives a test the nursery's `mode`. Only the full one runs at every change."""
    return pytest.mark.parametrize("mode", [
        pytest.param((), id="full", marks=pytest.mark.thorough(always_on=always_on)),
        pytest.param(("--light",), id="light", marks=pytest.mark.thorough)], indirect=True)


def report_since(nursery, since, views):
    nursery.tracer.settle()
    return replay(nursery.tracer.log, "--from", f"@{since}", "-i", 0, "--view", views)


@in_both_modes(always_on=(6, 12))
def test_a_numa_hint_is_a_kind_of_its_own(lab, nursery, puppet):
    size, balancing = 16 * MIB, "/proc/sys/kernel/numa_balancing"
    start = puppet.region(size)
    puppet.write(start, size)
    # With a single node, the kernel hides only the pages of a process that has threads.
    puppet.spawn("thread", lab.channel(Puppet))
    nursery.tracer.settle()
    since, before = time.monotonic_ns(), procfs.stat(puppet.pid)
    lab.set(balancing, 1)

    def was_scanned():
        puppet.read(start, size, stride=1)
        return procfs.faults_since(puppet.pid, before)[0] >= size // PAGE

    wait_for(was_scanned, "the kernel to scan the region")
    lab.set(balancing, 0)
    faults, _ = procfs.faults_since(puppet.pid, before)
    report = report_since(nursery, since, "stalls,maps")
    kinds = {row["kind"]: row["count"] for row in report.rows("fault_latency")}
    assert "copy_on_write" not in kinds
    assert kinds["numa_hint"] == pytest.approx(faults, rel=0.05)
    assert report.resident(puppet.pid) == procfs.smaps(puppet.pid)


@in_both_modes(always_on=(6, 12))
@pytest.mark.since_kernel(6, 12)
def test_a_dma_buf_has_the_name_that_it_was_given(nursery, puppet):
    memory = puppet.step("memfd_create", "frames", os.MFD_ALLOW_SEALING)
    puppet.step("ftruncate", memory, PAGE)
    puppet.step("fcntl", memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
    for name in "camera", "screen", None:
        buffer = puppet.step("ioctl", puppet.open("/dev/udmabuf"), UDMABUF_CREATE,
                             struct.pack("IIQQ", memory, 0, 0, PAGE))
        if name:
            puppet.step("ioctl", buffer, DMA_BUF_SET_NAME, name)
        puppet.mmap(PAGE, flags=MAP_SHARED, fd=buffer)
    nursery.tracer.settle()
    maps = nursery.tracer.maps(puppet.pid)
    assert {vma.name for vma in maps} >= {"/dmabuf:camera", "/dmabuf:screen", "/dmabuf:"}
    assert maps == procfs.maps(puppet.pid)


@in_both_modes(always_on=(6, 1))
def test_a_write_protection_marker_is_no_page(nursery, puppet):
    start = puppet.mmap(MIB, flags=MAP_SHARED | MAP_ANONYMOUS)
    puppet.write(start, 4 * PAGE)
    fd = puppet.step("userfaultfd", 0)
    for request, *fields in ((UFFDIO_API, UFFD_API, UFFD_FEATURE_WP_HUGETLBFS_SHMEM, 0),
                             (UFFDIO_REGISTER, start, MIB, UFFDIO_REGISTER_MODE_WP, 0),
                             (UFFDIO_WRITEPROTECT, start, MIB, 1)):
        puppet.step("ioctl", fd, request, struct.pack(f"{len(fields)}Q", *fields))
    # At a fault in a shared mapping, vmbpf reads the entries around it.
    puppet.read(start + MIB // 2, PAGE)
    nursery.tracer.settle()
    assert nursery.tracer.resident(puppet.pid) == procfs.smaps(puppet.pid)


@pytest.mark.thorough(always_on=(6, 12))
@pytest.mark.parametrize("mode", [()], ids=["full"], indirect=True)
def test_faults_whose_program_the_kernel_skips_are_lost(lab, nursery, puppet):
    rounds, size = 20, 16 * PAGE
    preempt = mount(lab, "-t", "debugfs", "debugfs") / "sched/preempt"
    lab.callback(preempt.write_text, re.search(r"\((.*)\)", preempt.read_text())[1])
    preempt.write_text("full")
    start = puppet.region(rounds * size)
    neighbour = lab.spawn(WORKLOADS / "map_reader")
    for pid in puppet.pid, neighbour.pid:
        os.sched_setaffinity(pid, {0})
    # At each step the puppet preempts its neighbour, which is nearly always in a search.
    os.sched_setscheduler(puppet.pid, os.SCHED_FIFO, os.sched_param(1))
    wait_for(lambda: "bpf-map" in command("ls", "-l", f"/proc/{neighbour.pid}/fd"), "the map")
    since, before = time.monotonic_ns(), procfs.stat(puppet.pid)
    for at in range(start, start + rounds * size, size):
        puppet.write(at, size)
    neighbour.kill()
    neighbour.wait()
    faults = sum(procfs.faults_since(puppet.pid, before))
    nursery.tracer.settle()
    report = report_since(nursery, since, "stalls,maps")
    seen = sum(row["count"] for row in report.rows("fault_latency"))
    assert report.row("health")["lost_faults"] == faults - seen > 0
    assert report.resident(puppet.pid) == procfs.smaps(puppet.pid)
