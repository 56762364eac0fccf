"""Resident bytes per VMA equal smaps' Rss, for each way that pages come and go.

Each test first has the kernel confirm that the scenario did what it is meant to.
"""

import os
import subprocess
from mmap import (MADV_DONTFORK, MADV_DONTNEED, MADV_FREE, MADV_HUGEPAGE, MADV_MERGEABLE,
                  MADV_NOHUGEPAGE, MADV_REMOVE, MAP_ANONYMOUS, MAP_POPULATE, MAP_PRIVATE,
                  MAP_SHARED, PROT_READ)
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import GIB, MIB, PAGE, wait_for
from harness.puppet import (ANONYMOUS, HUGE_PAGE, MADV_COLLAPSE, MADV_PAGEOUT, MADV_POPULATE_READ,
                            MADV_POPULATE_WRITE, MADV_WIPEONFORK, MAP_HUGETLB, MAP_NORESERVE,
                            MREMAP_DONTUNMAP, MREMAP_FIXED, MREMAP_MAYMOVE, PROT_NONE, Puppet)

SIZE = 2 * HUGE_PAGE
needs_huge_pages = pytest.mark.skipif(not Path("/sys/kernel/mm/transparent_hugepage").exists(),
                                      reason="real-time kernels have no transparent huge pages")


def assert_exact(tracer, *puppets):
    def steady_sizes():
        """khugepaged may collapse pages at any time, and vmbpf has two intervals to notice."""
        sizes = [procfs.smaps(puppet.pid) for puppet in puppets]
        tracer.settle()
        return sizes == [procfs.smaps(puppet.pid) for puppet in puppets] and sizes

    for puppet, expected in zip(puppets, wait_for(steady_sizes, "the kernel to leave pages be")):
        assert tracer.resident(puppet.pid) == expected
        assert tracer.row("summary", pid=puppet.pid)["rss_bytes"] == sum(expected.values())


def touched(puppet, stride=PAGE):
    start = puppet.region(SIZE)
    puppet.write(start, SIZE, stride)
    return start


def huge(puppet):
    start = puppet.region(SIZE)
    puppet.step("madvise", start, SIZE, MADV_HUGEPAGE)
    puppet.write(start, SIZE, HUGE_PAGE)
    if puppet.smaps(start, SIZE, "AnonHugePages") != SIZE:
        pytest.skip("this kernel gives no transparent huge pages")
    return start


def test_first_touch(nursery, puppet):
    assert puppet.smaps(touched(puppet, 4 * PAGE), SIZE) == SIZE // 4
    assert_exact(nursery.tracer, puppet)


def test_touch_by_a_system_call(nursery, puppet):
    start = puppet.region(SIZE)
    puppet.step("pread64", puppet.open("/dev/zero"), start, MIB, 0)
    # Direct I/O pins its buffer, which raises no fault event.
    direct = puppet.open(nursery.lab.file("direct", MIB), os.O_RDONLY | os.O_DIRECT)
    puppet.step("pread64", direct, start + MIB, MIB, 0)
    assert puppet.smaps(start, SIZE) == 2 * MIB
    assert_exact(nursery.tracer, puppet)


def test_touch_by_a_debugger(nursery, puppet):
    start = puppet.region(SIZE)
    with open(f"/proc/{puppet.pid}/mem", "r+b", buffering=0) as memory:
        os.pwrite(memory.fileno(), bytes(3 * PAGE), start)
    assert puppet.smaps(start, SIZE) == 3 * PAGE
    assert_exact(nursery.tracer, puppet)


def test_populate(nursery, puppet):
    by_flag = puppet.region(SIZE, MAP_POPULATE)
    by_advice, by_lock = puppet.region(SIZE), puppet.region(SIZE)
    of_file = puppet.map_file(nursery.lab.file("populated", SIZE))
    puppet.step("madvise", by_advice, SIZE, MADV_POPULATE_WRITE)
    puppet.step("mlock", by_lock, SIZE)
    puppet.step("madvise", of_file, SIZE, MADV_POPULATE_READ)
    for start in by_flag, by_advice, by_lock, of_file:
        assert puppet.smaps(start, SIZE) == SIZE
    assert_exact(nursery.tracer, puppet)


def test_dontneed_and_touch_again(nursery, puppet):
    start = touched(puppet)
    puppet.step("madvise", start + 3 * PAGE, 700 * PAGE, MADV_DONTNEED)
    puppet.write(start + 100 * PAGE, 10 * PAGE)
    assert puppet.smaps(start, SIZE) == SIZE - 690 * PAGE
    assert_exact(nursery.tracer, puppet)


def test_pages_that_stay_though_freed_lazily_or_inaccessible(nursery, puppet):
    freed, hidden = touched(puppet), touched(puppet)
    puppet.step("madvise", freed, SIZE, MADV_FREE)
    puppet.step("mprotect", hidden + PAGE, MIB, PROT_NONE)
    assert puppet.smaps(freed, SIZE) == puppet.smaps(hidden, SIZE) == SIZE
    assert_exact(nursery.tracer, puppet)


def test_heap_shrinks_and_grows_again(nursery, puppet):
    start = puppet.step("brk", 0)
    puppet.step("brk", start + MIB)
    puppet.write(start, MIB)
    puppet.step("brk", start + 5 * PAGE)
    assert puppet.step("brk", start + MIB) == start + MIB
    assert_exact(nursery.tracer, puppet)


@needs_huge_pages
def test_huge_pages_and_their_splitting(nursery, puppet):
    start = huge(puppet)
    assert_exact(nursery.tracer, puppet)
    puppet.step("madvise", start, SIZE, MADV_NOHUGEPAGE)  # or khugepaged may undo the splits
    puppet.step("madvise", start + 7 * PAGE, PAGE, MADV_DONTNEED)
    puppet.step("mprotect", start + HUGE_PAGE + PAGE, PAGE, PROT_READ)
    assert puppet.smaps(start, SIZE, "AnonHugePages") == 0
    assert_exact(nursery.tracer, puppet)


@needs_huge_pages
def test_collapse_into_huge_pages(nursery, puppet):
    start = touched(puppet, HUGE_PAGE)
    puppet.step("madvise", start, SIZE, MADV_HUGEPAGE)
    puppet.step("madvise", start, SIZE, MADV_COLLAPSE)
    assert puppet.smaps(start, SIZE) == SIZE
    assert_exact(nursery.tracer, puppet)


@pytest.mark.guest_only
def test_a_page_that_ksm_replaces_with_the_zero_page(nursery, lab, puppet):
    start = puppet.region(PAGE)
    puppet.step("madvise", start, PAGE, MADV_POPULATE_WRITE)
    puppet.step("madvise", start, PAGE, MADV_MERGEABLE)
    assert_exact(nursery.tracer, puppet)
    lab.set("/sys/kernel/mm/ksm/use_zero_pages", 1)
    lab.set("/sys/kernel/mm/ksm/run", 1)
    wait_for(lambda: puppet.smaps(start, PAGE) == 0, "KSM to replace the page")
    assert_exact(nursery.tracer, puppet)


def test_fault_around(nursery, puppet):
    start = puppet.map_file(nursery.lab.file("cached", SIZE))
    puppet.read(start + 5 * PAGE, SIZE // 2, 64 * PAGE)
    assert puppet.smaps(start, SIZE) > SIZE // 2 // 64
    assert_exact(nursery.tracer, puppet)


@needs_huge_pages
def test_zero_page_is_not_resident_until_written(nursery, puppet):
    small, large = puppet.region(SIZE), puppet.region(SIZE)
    puppet.step("madvise", large, SIZE, MADV_HUGEPAGE)
    for start in small, large:
        puppet.read(start, SIZE)
        assert puppet.smaps(start, SIZE) == 0
    assert_exact(nursery.tracer, puppet)
    for start in small, large:
        puppet.write(start, 5 * PAGE)
    assert_exact(nursery.tracer, puppet)


def test_mremap_takes_pages_along(nursery, puppet):
    old, new = touched(puppet, 2 * PAGE), touched(puppet)
    puppet.step("mremap", old + PAGE, MIB, 2 * MIB, MREMAP_MAYMOVE | MREMAP_FIXED, new + 9 * PAGE)
    assert puppet.smaps(new, SIZE) == SIZE - 2 * MIB + MIB // 2
    emptied = touched(puppet)
    puppet.step("mremap", emptied, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, 0)
    assert puppet.smaps(emptied, SIZE) == 0
    puppet.step("mremap", touched(puppet), SIZE, 3 * PAGE, 0)
    assert_exact(nursery.tracer, puppet)


@needs_huge_pages
def test_mremap_of_huge_pages_to_an_unaligned_address(nursery, puppet):
    new = puppet.region(2 * SIZE) + PAGE
    puppet.step("mremap", huge(puppet), SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, new)
    assert_exact(nursery.tracer, puppet)


@needs_huge_pages
def test_fork_copies_some_pages_only(lab, nursery, puppet):
    copied, wiped, withheld = touched(puppet), touched(puppet), touched(puppet)
    puppet.step("madvise", wiped, SIZE, MADV_WIPEONFORK)
    puppet.step("madvise", withheld, SIZE, MADV_DONTFORK)
    file = nursery.lab.file("forked", SIZE)
    shared, private = puppet.map_file(file), puppet.map_file(file, MAP_PRIVATE)
    puppet.read(shared, SIZE)
    puppet.write(private, MIB)
    huge(puppet)

    child = puppet.spawn("fork", lab.channel(Puppet))
    inherited = [child.smaps(start, SIZE) for start in (copied, wiped, withheld, shared, private)]
    assert inherited == [SIZE, 0, 0, 0, MIB]
    assert_exact(nursery.tracer, puppet, child)

    child.write(copied, MIB)
    puppet.step("madvise", copied, SIZE, MADV_DONTNEED)
    assert_exact(nursery.tracer, puppet, child)


def test_truncate_by_another_process(nursery, puppet):
    file = nursery.lab.file("truncated", SIZE)
    shared, private = puppet.map_file(file), puppet.map_file(file, MAP_PRIVATE)
    puppet.read(shared, SIZE)
    puppet.write(private, SIZE)
    assert_exact(nursery.tracer, puppet)
    os.truncate(file, SIZE - PAGE)
    assert_exact(nursery.tracer, puppet)
    os.truncate(file, 5 * PAGE)
    assert puppet.smaps(private, SIZE) == 5 * PAGE
    assert_exact(nursery.tracer, puppet)


def test_hole_punched_through_another_mapping(nursery, puppet):
    start = puppet.mmap(SIZE, flags=MAP_ANONYMOUS | MAP_SHARED | MAP_POPULATE)
    alias = puppet.step("mremap", start, 0, SIZE, MREMAP_MAYMOVE)
    puppet.step("madvise", alias, MIB, MADV_REMOVE)
    assert puppet.smaps(start, SIZE) == SIZE - MIB
    assert_exact(nursery.tracer, puppet)


def test_unseen_gain_and_loss_that_cancel_out(nursery, puppet):
    """The kernel's total does not move, so it cannot be the only thing that is checked."""
    file, gaining = nursery.lab.file("losing", 8 * PAGE), puppet.region(SIZE)
    losing = puppet.map_file(file, MAP_PRIVATE)
    puppet.write(losing, 8 * PAGE)
    assert_exact(nursery.tracer, puppet)
    with open(f"/proc/{puppet.pid}/mem", "r+b", buffering=0) as memory:
        os.truncate(file, 0)
        os.pwrite(memory.fileno(), bytes(8 * PAGE), gaining)
    assert (puppet.smaps(losing, 8 * PAGE), puppet.smaps(gaining, SIZE)) == (0, 8 * PAGE)
    assert_exact(nursery.tracer, puppet)


def test_file_pages_paged_out(nursery, puppet):
    start = puppet.map_file(nursery.lab.file("paged out", SIZE))
    puppet.read(start, SIZE)
    puppet.step("madvise", start, SIZE // 2, MADV_PAGEOUT)
    assert puppet.smaps(start, SIZE) < SIZE
    assert_exact(nursery.tracer, puppet)


@pytest.mark.guest_only
def test_reclaim_to_swap_and_back(lab, nursery, puppet):
    swap = lab.file("swap", 4 * SIZE)
    swap.chmod(0o600)
    subprocess.run(["mkswap", "--quiet", swap], check=True)
    subprocess.run(["swapon", swap], check=True)
    lab.callback(subprocess.run, ["swapoff", swap], check=True)
    Path("/sys/fs/cgroup/cgroup.subtree_control").write_text("+memory")
    group = Path("/sys/fs/cgroup") / f"reclaimed-{puppet.pid}"
    group.mkdir()
    (group / "cgroup.procs").write_text(str(puppet.pid))

    start = touched(puppet)
    assert_exact(nursery.tracer, puppet)
    (group / "memory.reclaim").write_text(str(SIZE // 2))
    assert puppet.smaps(start, SIZE, "Swap") > 0
    assert_exact(nursery.tracer, puppet)
    puppet.read(start, SIZE, 3 * PAGE)
    assert_exact(nursery.tracer, puppet)


@pytest.mark.guest_only
@needs_huge_pages
def test_khugepaged_fills_holes_unasked(lab, nursery, puppet):
    start = touched(puppet, HUGE_PAGE)
    lab.set("/sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs", 10)
    puppet.step("madvise", start, SIZE, MADV_HUGEPAGE)
    wait_for(lambda: puppet.smaps(start, SIZE) == SIZE, "khugepaged")
    assert_exact(nursery.tracer, puppet)


@pytest.mark.guest_only
def test_hugetlb_pages_are_not_resident(lab, nursery, puppet):
    lab.set("/proc/sys/vm/nr_hugepages", 2)
    start = puppet.mmap(SIZE, flags=ANONYMOUS | MAP_HUGETLB)
    puppet.write(start, SIZE, HUGE_PAGE)
    assert puppet.smaps(start, SIZE, "Private_Hugetlb") == SIZE
    assert_exact(nursery.tracer, puppet)


def sparse(puppet):
    length = 16384 * GIB
    start = puppet.region(length, MAP_NORESERVE)
    puppet.write(start + 3 * PAGE, length - 3 * PAGE, length // 64)
    assert puppet.smaps(start, length) == 64 * PAGE
    return start, length


def test_vast_sparse_reservation(nursery, puppet):
    start, length = sparse(puppet)
    assert_exact(nursery.tracer, puppet)
    puppet.step("madvise", start, length // 2, MADV_DONTNEED)
    assert_exact(nursery.tracer, puppet)


@needs_huge_pages
def test_state_at_attach(lab):
    puppet = lab.puppet()
    touched(puppet, 3 * PAGE)
    huge(puppet)
    sparse(puppet)
    puppet.read(puppet.region(SIZE), SIZE)
    puppet.read(puppet.map_file(lab.file("mapped before", SIZE)), MIB)
    puppet.step("split", touched(puppet), SIZE)
    assert_exact(lab.attach(puppet, "--live", "summary,maps"), puppet)
