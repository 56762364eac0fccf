"""The memory tree, and the kinds of page that take a guest to set up."""

import os
import subprocess
from mmap import MADV_HUGEPAGE, MADV_MERGEABLE, MAP_ANONYMOUS, MAP_SHARED
from pathlib import Path

import pytest

from harness.environment import MIB, PAGE, wait_for
from harness.puppet import ANONYMOUS, HUGE_PAGE, MADV_PAGEOUT, MAP_HUGETLB
from harness.snapshots import (children, fork, has_pss, meminfo, nodes, smaps_total, snapshot,
                               without_frames)
from harness.vmbpf import run

BRIEFLY = ("--detail", "files")


def filled_memfd(puppet, name, size):
    fd = puppet.step("memfd_create", name, 0)
    Path(f"/proc/{puppet.pid}/fd/{fd}").write_bytes(b"m" * size)
    return fd


def assert_matches_smaps(report, *puppets):
    for puppet in puppets:
        row = report.row("processes", pid=puppet.pid)
        assert row["resident_bytes"] == smaps_total(puppet.pid, "Rss")
        assert row["swapped_bytes"] == smaps_total(puppet.pid, "Swap")
        assert has_pss(puppet.pid, row["pss_bytes"], tolerance=0.005)


def test_objects_held_mapped_and_merged(lab):
    parent = lab.puppet()
    filled_memfd(parent, "held", 4 * MIB)
    mapped = filled_memfd(parent, "mapped", 2 * MIB)
    child = fork(lab, parent)
    child.read(child.mmap(2 * MIB, flags=MAP_SHARED, fd=mapped), 2 * MIB)
    for _ in range(3):
        filled_memfd(parent, "triplet", MIB)
    in_shm = Path(f"/dev/shm/{lab.disk.name}")
    in_shm.write_bytes(b"s" * MIB)
    lab.callback(in_shm.unlink)
    for path in (in_shm, in_shm, lab.file("on_disk", MIB)):
        child.open(path)

    report = snapshot([parent, child], *BRIEFLY)
    parents, childs = children(report, f"p/{parent.pid}"), children(report, f"p/{child.pid}")
    assert parents["/memfd:held (deleted)"] == childs["/memfd:held (deleted)"] == 2 * MIB
    assert childs["/memfd:mapped (deleted)"] == 2 * MIB and "/memfd:mapped (deleted)" not in parents
    assert parents["/memfd:triplet (deleted)[3]"] == 3 * MIB
    assert childs[str(in_shm)] == MIB and str(lab.disk / "on_disk") not in childs

    tree = nodes(report)
    pss = report.row("processes", pid=parent.pid)["pss_bytes"]
    assert tree[f"p/{parent.pid}"]["bytes"] == pytest.approx(pss + 5 * MIB, abs=len(parents))
    cgroup = report.row("processes", pid=parent.pid)["cgroup"]
    above = "processes" if cgroup == "/" else f"cgroup{cgroup}"
    assert tree[f"p/{parent.pid}"]["parent"] == above


@pytest.mark.guest_only
def test_the_whole_system_adds_up_to_memtotal(lab):
    inner = Path("/sys/fs/cgroup/snapshot/inner")
    for directory in (inner.parent, inner):
        directory.mkdir()
        lab.callback(directory.rmdir)
    puppet = lab.puppet()
    (inner / "cgroup.procs").write_text(str(puppet.pid))
    puppet.write(puppet.region(96 * MIB), 96 * MIB)
    lab.path("tmpfs").write_bytes(b"t" * 32 * MIB)

    report = run("snapshot", "--json", "--view", "tree")
    tree = nodes(report)
    assert tree["physmem"]["bytes"] == meminfo("MemTotal")
    assert sum(children(report, "physmem").values()) == meminfo("MemTotal")
    # The remainder makes any tree add up, so it must be small too.
    assert tree["unknown"]["bytes"] < 64 * MIB
    assert tree[f"p/{puppet.pid}"]["parent"] == "cgroup/snapshot/inner"
    assert tree["cgroup/snapshot/inner"]["parent"] == "cgroup/snapshot"
    assert tree["cgroup/snapshot"]["bytes"] == pytest.approx(96 * MIB, abs=MIB)
    assert tree["cache/shmem"]["bytes"] >= 32 * MIB
    assert {f"p/{os.getpid()}", "kernel/slab", "kernel/page_tables", "free"} <= tree.keys()

    others = nodes(snapshot([lab.puppet()], *BRIEFLY))
    assert others["unknown"]["bytes"] > 96 * MIB

    by_cgroup = run("snapshot", "--json", *BRIEFLY, "--cgroup", inner.parent)
    assert [row["pid"] for row in by_cgroup.rows("processes")] == [puppet.pid, None]


@pytest.mark.guest_only
def test_a_huge_page_that_a_child_has_copied_part_of(lab):
    parent = lab.puppet()
    start = parent.region(2 * HUGE_PAGE)
    parent.step("madvise", start, 2 * HUGE_PAGE, MADV_HUGEPAGE)
    parent.write(start, HUGE_PAGE)
    parent.read(start + HUGE_PAGE, HUGE_PAGE)  # the huge zero page
    assert parent.smaps(start, HUGE_PAGE, "AnonHugePages") == HUGE_PAGE
    child = fork(lab, parent)
    child.write(start, PAGE)

    report = snapshot([parent, child], *BRIEFLY)
    for puppet in (parent, child):
        row = report.row("files", pid=puppet.pid, name="[anon]")
        assert row["effective_resident_bytes"] == pytest.approx(HUGE_PAGE / 2, abs=16 * PAGE)
    assert_matches_smaps(report, parent, child)
    row = snapshot([parent], *BRIEFLY, program=without_frames()).row("processes", pid=parent.pid)
    assert row["resident_bytes"] == smaps_total(parent.pid, "Rss")


@pytest.mark.guest_only
def test_hugetlb_pages_are_mapped_and_charged_but_not_resident(lab):
    lab.set("/proc/sys/vm/nr_hugepages", 3)
    parent = lab.puppet()
    start = parent.mmap(2 * HUGE_PAGE, flags=MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB)
    child = fork(lab, parent)
    parent.write(start, 2 * HUGE_PAGE, HUGE_PAGE)
    child.read(start, PAGE)

    report, name = snapshot([parent, child], *BRIEFLY), "/anon_hugepage (deleted)"
    row = report.row("files", pid=parent.pid, name=name)
    assert (row["hugetlb_bytes"], row["resident_bytes"]) == (2 * HUGE_PAGE, 0)
    assert (row["effective_mapped_bytes"], row["sole_mapped_bytes"]) == (1.5 * HUGE_PAGE, HUGE_PAGE)
    assert children(report, f"p/{child.pid}")[name] == HUGE_PAGE / 2
    assert nodes(report)["hugetlb"]["bytes"] == HUGE_PAGE
    assert_matches_smaps(report, parent, child)


@pytest.mark.guest_only
def test_a_swap_entry_is_shared_like_a_frame(lab):
    swap = lab.file("swap", 8 * MIB)
    swap.chmod(0o600)
    subprocess.run(["mkswap", "--quiet", swap], check=True)
    subprocess.run(["swapon", swap], check=True)
    lab.callback(subprocess.run, ["swapoff", swap], check=True)
    parent = lab.puppet()
    start = parent.region(MIB)
    parent.write(start, MIB)

    def all_swapped():
        parent.step("madvise", start, MIB, MADV_PAGEOUT)
        return parent.smaps(start, MIB, "Swap") > MIB // 2

    wait_for(all_swapped, "the pages to reach swap")
    swapped = parent.smaps(start, MIB, "Swap")
    child = fork(lab, parent)
    report = snapshot([parent, child], *BRIEFLY)
    row = report.row("files", pid=child.pid, name="[anon]")
    assert row["mapped_bytes"] - row["resident_bytes"] == swapped
    assert row["effective_mapped_bytes"] - row["effective_resident_bytes"] == swapped / 2
    assert_matches_smaps(report, parent, child)


@pytest.mark.guest_only
def test_pages_merged_by_ksm(lab):
    puppets, size = [lab.puppet(), lab.puppet()], 64 * PAGE
    starts = [puppet.mmap(size, flags=ANONYMOUS) for puppet in puppets]
    for puppet, start in zip(puppets, starts):
        puppet.write(start, size)
        puppet.step("madvise", start, size, MADV_MERGEABLE)
    before = snapshot(puppets, *BRIEFLY).row("files", pid=None, name="[anon]")
    lab.set("/sys/kernel/mm/ksm/run", 1)
    merged = Path("/sys/kernel/mm/ksm/pages_sharing")
    wait_for(lambda: merged.read_text() == "127\n", "KSM to merge the pages")

    report = snapshot(puppets, *BRIEFLY)
    after = report.row("files", pid=None, name="[anon]")
    assert after["resident_bytes"] == before["resident_bytes"]
    assert before["effective_resident_bytes"] - after["effective_resident_bytes"] == 127 * PAGE
    assert before["writable_bytes"] - after["writable_bytes"] == 128 * PAGE
    assert_matches_smaps(report, *puppets)
