"""Problems that people bring to a memory tracer, each with the answer that vmbpf must give."""

import ctypes
import errno
import os
from mmap import MADV_DONTNEED, MADV_FREE, MADV_HUGEPAGE, PROT_READ
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import IN_GUEST, KIB, MIB, PAGE, wait_for
from harness.puppet import HUGE_PAGE, MADV_COLLAPSE, READ_WRITE, Puppet
from harness.vmbpf import functions, replay, run

pytestmark = pytest.mark.thorough

SCALE = 8 if IN_GUEST else 1  # a guest is ten times slower
MAX_MAP_COUNT = "/proc/sys/vm/max_map_count"
ARENA = 64 * MIB
SYS_PROCESS_MADVISE = 440


def moment(tracer):
    """A time, for replay, at which everything done so far has been seen."""
    tracer.settle()
    return f"{tracer.intervals()[-1]}ns"


def prose(log, view, *options):
    """A view's text, without its line breaks."""
    return " ".join(run("replay", log, "-i", 0, "--view", view, *options).stdout.decode().split())


def rss(pid):
    return sum(procfs.smaps(pid).values())


def total(rows, key, function):
    return sum(row[key] for row in rows if function in functions(row))


@pytest.mark.host_only
def test_arenas_hold_what_the_heap_has_freed(lab):
    threads, each = 16, 32 * MIB
    workload = lab.workload("arenas")
    tracer = lab.attach(workload, "--buffer", "64M")
    workload.step("fill", threads, each)
    filled = moment(tracer)
    arenas = [size for vma, size in procfs.smaps(workload.pid).items()
              if vma.start % ARENA == 0 and vma.perms == "rw-p" and size >= each]
    assert len(arenas) == threads
    before_trim = rss(workload.pid)
    workload.step("trim")
    tracer.settle()
    dropped = before_trim - rss(workload.pid)
    assert dropped > threads * each * 0.8
    tracer.stop()

    full = replay(tracer.log, "--view", "growth", "--at", filled)
    region = full.rows("growth_regions")[0]
    assert (region["guess"], region["vmas"], region["resident_bytes"]) == \
        ("glibc_arena", threads, sum(arenas))
    assert full.row("growth_regions", guess="thread_stack")["vmas"] == threads
    holder = full.rows("stacks")[0]
    assert holder["made_by"] == "mprotect" and "allocate_blocks" in functions(holder)
    assert total(full.rows("stacks"), "resident_bytes", "allocate_blocks") >= threads * each
    text = prose(tracer.log, "growth", "--at", filled)
    assert "16 regions that look like glibc arenas (a guess" in text and "leak" not in text

    trimmed = replay(tracer.log, "--view", "growth,churn", "--from", filled)
    assert trimmed.row("growth_processes")["change_bytes"] == -dropped
    release = trimmed.rows("release_stacks")[0]
    assert release["released_by"] == "madvise" and "malloc_trim" in functions(release)
    assert trimmed.row("refaults")["released_bytes"] >= dropped


@pytest.fixture
def sparse(lab):
    """A traced puppet and a range of it that will be touched once in each huge page."""
    puppet, size = lab.puppet(), 256 * MIB // SCALE
    start = puppet.region(size)
    return puppet, lab.attach(puppet, "--view", "growth,pages,maps"), start, size


def test_one_byte_brings_a_huge_page(sparse):
    puppet, tracer, start, size = sparse
    puppet.step("madvise", start, size, MADV_HUGEPAGE)
    puppet.write(start, size, HUGE_PAGE)
    if puppet.smaps(start, size, "AnonHugePages") != size:
        pytest.skip("this kernel gives no transparent huge pages")
    report, count = tracer.stop(), size // HUGE_PAGE

    region = report.row("growth_regions", start=hex(start))
    assert (region["faults"], region["change_bytes"], region["main_cause"]) == \
        (count, size, "first_touch")
    pages = report.row("page_regions", start=hex(start))
    assert (pages["huge_entries"], pages["base_entries"]) == (count, 0)
    assert pages["huge_bloat_max_bytes"] == size - count * PAGE
    assert "may be bloat: a bound" in prose(tracer.log, "pages")


@pytest.mark.host_only
def test_a_slow_fault_has_a_stack_after_quick_ones_used_up_the_sample(sparse):
    puppet, tracer, start, size = sparse
    puppet.step("madvise", start + HUGE_PAGE, HUGE_PAGE, MADV_HUGEPAGE)
    tracer.settle()
    puppet.read(start, 60 * PAGE)
    puppet.write(start + HUGE_PAGE, PAGE)
    tracer.stop()
    slow = replay(tracer.log, "--view", "stalls").row("worst_faults", what="huge_page")
    assert "write_pages" in functions(slow)


@pytest.mark.parametrize("by", ["madvise",
                                pytest.param("khugepaged", marks=pytest.mark.guest_only)])
@pytest.mark.thorough(always_on=(6, 1))
def test_growth_without_a_fault_is_put_down_to_collapse(lab, sparse, by):
    puppet, tracer, start, size = sparse
    puppet.write(start, size, HUGE_PAGE)
    if by == "khugepaged":
        lab.set("/sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs", 10)
    puppet.step("madvise", start, size, MADV_HUGEPAGE)
    if by == "madvise":
        puppet.step("madvise", start, size, MADV_COLLAPSE)
    wait_for(lambda: puppet.smaps(start, size, "AnonHugePages") == size, "the collapse")
    tracer.settle()

    region = tracer.stop().row("growth_regions", start=hex(start))
    touched = size // HUGE_PAGE * PAGE
    assert (region["main_cause"], region["first_touch_bytes"], region["change_bytes"]) == \
        ("collapse", touched, size)
    # A check that races with khugepaged can put a window down to another cause.
    assert region["collapse_bytes"] == \
        pytest.approx(size - touched, rel=0.25 if by == "khugepaged" else 0)


def test_splitting_runs_into_max_map_count(lab):
    if IN_GUEST:
        lab.set(MAX_MAP_COUNT, 4000)
    limit = int(Path(MAX_MAP_COUNT).read_text())
    puppet, size = lab.puppet(), (limit + 100) * PAGE
    start = puppet.region(size)
    tracer = lab.attach(puppet, "--view", "limits", "--buffer", "64M")
    puppet.step("split", start, size // 2 // PAGE * PAGE)
    halfway, vmas_halfway = moment(tracer), len(procfs.maps(puppet.pid))
    with pytest.raises(OSError) as failure:
        puppet.step("split", start, size)
    assert failure.value.errno == errno.ENOMEM
    full, vmas_when_full = moment(tracer), len(procfs.maps(puppet.pid))
    puppet.step("mprotect", start, size, READ_WRITE)
    tracer.settle()

    merged = tracer.stop().row("map_count")
    assert (merged["vmas"], merged["peak_vmas"]) == (len(procfs.maps(puppet.pid)), vmas_when_full)
    assert merged["vmas"] < 100 and merged["max_map_count"] == limit

    rising = replay(tracer.log, "--view", "limits", "--at", halfway).row("map_count")
    assert rising["vmas"] == vmas_halfway and rising["time_left_ns"] > 0

    report = replay(tracer.log, "--view", "limits", "--at", full)
    assert report.row("map_count")["vmas"] == vmas_when_full >= limit
    splitter = report.rows("vma_stacks")[0]
    assert (splitter["call"], functions(splitter)[:2]) == ("mprotect", ["mprotect", "split"])
    assert splitter["splits"] > limit * 0.9
    failed = report.row("failed_calls")
    assert (failed["call"], failed["error"], failed["count"]) == ("mprotect", "ENOMEM", 1)
    assert "vm.max_map_count" in failed["reason"] and "split" in functions(failed)


def test_children_copy_what_they_write(lab):
    size, written = 100 * MIB // SCALE // PAGE * PAGE, 10 * MIB // SCALE
    parent = lab.puppet()
    start = parent.region(size)
    parent.write(start, size)
    # Stacks are dropped if the ring fills while a slow guest reads its first symbols.
    tracer = lab.attach(parent, "-f", "--view", "growth,maps", "--buffer", "64M")
    children = [parent.spawn("fork", lab.channel(Puppet)) for _ in range(4)]
    for child in children:
        child.write(start, written)
    tracer.settle()
    family = [parent, *children]
    real = sum(each.smaps(start, size, "Pss") for each in family)
    assert real == pytest.approx(size + 4 * written, abs=8 * KIB)
    report = tracer.stop()

    vmas = {row["pid"]: row for row in report.rows("vmas", start=hex(start))}
    assert [vmas[each.pid]["resident_bytes"] for each in family] == [size] * 5
    assert [vmas[each.pid]["cow_faults"] for each in family] == [0] + [written // PAGE] * 4
    writer = report.rows("fault_stacks")[0]
    assert (writer["kind"], functions(writer)[0]) == ("copy_on_write", "write_pages")
    assert writer["faults"] == pytest.approx(4 * written // PAGE, rel=0.3)
    assert "shared with the parent until written" in prose(tracer.log, "growth")


@pytest.mark.host_only
def test_churn_and_stalls_name_both_sides(lab):
    puppet, rounds = lab.puppet(), 5
    start = puppet.region(MIB)
    puppet.write(start, MIB)
    tracer = lab.attach(puppet, "--view", "churn,stalls")
    for _ in range(rounds):
        puppet.step("madvise", start, MIB, MADV_DONTNEED)
        puppet.write(start, MIB)
    puppet.step("madvise", start, MIB, MADV_FREE)
    puppet.step("mprotect", start, MIB, PROT_READ)
    report = tracer.stop()

    churn = report.row("refaults")
    assert (churn["released_bytes"], churn["refaults"], churn["lazy_bytes"]) == \
        (rounds * MIB, rounds * MIB // PAGE, MIB)
    pair = report.rows("refault_stacks")[0]
    assert pair["refaults"] == churn["refaults"]
    assert functions(pair)[0] == "write_pages" and pair["release_frames"][0].startswith("syscall")
    assert {row["call"]: row["count"] for row in report.rows("mapping_latency")} == \
        {"madvise": rounds + 1, "mprotect": 1}
    faults = report.row("fault_latency", kind="first_touch")
    assert faults["count"] >= churn["refaults"] and 0 < faults["p50_ns"] <= faults["max_ns"]
    worst = report.rows("worst_mapping_calls")[0]
    assert (worst["tid"], worst["address"]) == (puppet.tid, hex(start))


@pytest.mark.host_only
def test_a_page_that_is_being_copied_is_not_taken_for_gone(lab):
    """Its entry is empty for a moment, which audits as frequent as these often catch."""
    size, parent = 128 * MIB, lab.puppet()
    start = parent.region(size)
    parent.write(start, size)
    tracer = lab.trace("-f", "--view", "maps", "--stacks", "none", "--buffer", "64M",
                       "-p", parent.pid, interval=0.01)
    for _ in range(8):
        parent.spawn("fork", lab.channel(Puppet))
        parent.write(start, size)
    report = tracer.stop()
    assert report.row("health")["lost_events"] == 0
    assert report.row("vmas", pid=parent.pid, start=hex(start))["cow_faults"] == 8 * size // PAGE


@pytest.mark.host_only
def test_pages_that_are_being_collapsed_are_not_taken_for_gone(lab):
    """Like khugepaged, the test collapses them from outside, with no call of the target's."""
    size, puppet = 256 * MIB, lab.puppet()
    start = puppet.region(size)
    puppet.write(start, size)
    puppet.step("madvise", start, size, MADV_HUGEPAGE)
    tracer = lab.trace("--view", "growth", "-p", puppet.pid, interval=0.01)
    pidfd = os.pidfd_open(puppet.pid)
    lab.callback(os.close, pidfd)
    ctypes.CDLL(None).syscall(SYS_PROCESS_MADVISE, pidfd, (ctypes.c_size_t * 2)(start, size),
                              ctypes.c_size_t(1), MADV_COLLAPSE, 0)
    assert puppet.smaps(start, size, "AnonHugePages") > size // 2
    tracer.settle()
    row = tracer.stop().row("growth_processes")
    assert (row["released_bytes"], row["reclaimed_bytes"], row["collapse_bytes"]) == (0, 0, 0)
