"""The figures of the summary, pages and io views agree with the kernel's."""

import os
from mmap import MADV_RANDOM, MAP_POPULATE
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import KIB, MIB, PAGE
from harness.puppet import Puppet

pytestmark = pytest.mark.thorough


def cold_file(lab, name, size):
    path = lab.file(name, size)
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return path


@pytest.mark.thorough(always_on=(6, 1))
def test_fault_totals_are_the_kernels(lab):
    puppet = lab.puppet()
    thread = puppet.spawn("thread", lab.channel(Puppet))
    puppet.write(puppet.region(MIB), MIB)  # before the trace, so not counted
    puppet.wait_until_idle()
    before = procfs.stat(puppet.pid)
    tracer = lab.attach(puppet, "--view", "summary,maps")

    touched = puppet.region(300 * PAGE)
    puppet.write(touched, 100 * PAGE)
    thread.write(touched + 100 * PAGE, 200 * PAGE)
    puppet.region(MIB, MAP_POPULATE)  # the kernel counts these faults but raises no event
    cold = puppet.map_file(cold_file(lab, "cold", 20 * PAGE))
    puppet.step("madvise", cold, 20 * PAGE, MADV_RANDOM)
    puppet.read(cold, 20 * PAGE)

    tracer.settle()
    report = tracer.stop()
    minor, major = procfs.faults_since(puppet.pid, before)
    assert minor >= 300 and major >= 20
    summary = report.row("summary")
    assert (summary["minor_faults"], summary["major_faults"]) == (minor, major)
    assert report.row("vmas", start=hex(touched))["faults"] == 300
    assert report.row("vmas", start=hex(cold))["faults"] == 20


def is_counted(vma):
    is_library = "w" not in vma.perms and ".so" in vma.name
    return not is_library and vma.perms[:3] != "---"


def waste(vmas, page_size):
    return sum((vma.start - vma.end) % page_size for vma in vmas)


def aligned_entries(vmas, large=2 * MIB):
    large_entries = sum(max(0, vma.end // large - (vma.start + large - 1) // large) for vma in vmas)
    return large_entries + (virtual_size(vmas) - large_entries * large) // PAGE


def virtual_size(vmas):
    return sum(vma.end - vma.start for vma in vmas)


def test_page_statistics_follow_from_the_map(lab):
    puppet = lab.puppet()
    tracer = lab.attach(puppet, "--view", "summary,pages")
    puppet.step("munmap", puppet.region(9 * MIB + PAGE), PAGE)
    puppet.step("split", puppet.region(6 * MIB), 10 * PAGE)
    report = tracer.stop()

    maps, summary = procfs.maps(puppet.pid), report.row("summary")
    assert (summary["vmas"], summary["vm_bytes"]) == (len(maps), virtual_size(maps))
    assert summary["translation_entries"] == aligned_entries(maps)
    assert summary["waste_bytes"] == waste(maps, 2 * MIB)

    counted, sizes = [vma for vma in maps if is_counted(vma)], [4 * KIB << n for n in range(11)]
    assert [(row["page_size"], row["waste_bytes"]) for row in report.rows("page_sizes")] == \
        [(size, waste(counted, size)) for size in sizes]
    assert report.row("translation", sizes="segments")["aligned"] == len(counted)
    assert report.row("translation", sizes="4K,2M")["aligned"] == aligned_entries(counted)


def disk_name(path):
    device = path.stat().st_dev
    entry = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve()
    return (entry.parent if (entry / "partition").exists() else entry).name


def test_block_bytes_leave_out_a_neighbour_on_the_same_disk(lab):
    block, reads, writes = 64 * KIB, 48, 32
    target, neighbour = lab.puppet(), lab.puppet()
    files = {
        puppet: (puppet.open(lab.file(f"data{puppet.pid}", reads * block), os.O_RDWR | os.O_DIRECT),
                 puppet.region(block, MAP_POPULATE))
        for puppet in (target, neighbour)
    }

    def both(call, count):
        for number in range(count):
            for puppet, (fd, buffer) in files.items():
                puppet.begin(call, fd, buffer, block, number * block)
            assert [puppet.finish() for puppet in files] == [block, block]

    both("pwrite64", 1)  # whatever the file system must read first, it reads now
    tracer = lab.attach(target, "--view", "summary,io")
    both("pread64", reads)
    both("pwrite64", writes)
    report = tracer.stop()

    summary, disk = report.row("summary"), report.row("io_disks", name=disk_name(lab.disk))
    assert summary["block_read_bytes"] == disk["read_bytes"] == reads * block
    assert summary["block_write_bytes"] == disk["write_bytes"] == writes * block
    assert (disk["read_requests"], disk["write_requests"]) == (reads, writes)
