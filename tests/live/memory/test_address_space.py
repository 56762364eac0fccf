"""Changes to the map that the random workload leaves out, and the names of mappings."""

import os
import time
from mmap import MAP_SHARED, PROT_READ

import pytest

from harness import procfs
from harness.environment import IN_GUEST, PAGE
from harness.puppet import MAP_FIXED
from harness.vmbpf import replay


def settled_row(nursery, puppet, start):
    nursery.tracer.settle()
    assert nursery.tracer.maps(puppet.pid) == procfs.maps(puppet.pid)
    return nursery.tracer.row("vmas", pid=puppet.pid, start=hex(start))


def assert_exact_at_once(nursery, puppet):
    """With no time for a periodic check to put a missed change right."""
    moment, expected = time.monotonic_ns(), procfs.maps(puppet.pid)
    nursery.tracer.wait_intervals(2)
    replayed = replay(nursery.tracer.log, "--at", f"@{moment}", "--view", "maps")
    assert replayed.maps(puppet.pid) == expected


def test_mprotect_that_fails_at_a_hole(nursery, puppet):
    start = puppet.region(8 * PAGE)
    puppet.step("munmap", start + 4 * PAGE, PAGE)
    with pytest.raises(OSError):
        puppet.step("mprotect", start + PAGE, 7 * PAGE, PROT_READ)
    assert (start + PAGE, start + 4 * PAGE, "r--p", 0, "") in procfs.maps(puppet.pid)
    assert_exact_at_once(nursery, puppet)


def test_stack_grown_by_a_system_call(nursery, puppet):
    below_stack = next(v.start for v in procfs.maps(puppet.pid) if v.name == "[stack]") - 9 * PAGE
    assert puppet.step("pread64", puppet.open("/dev/zero"), below_stack, 1, 0) == 1
    assert_exact_at_once(nursery, puppet)


def test_remap_file_pages(nursery, puppet):
    start = puppet.map_file(nursery.lab.file("remapped", 16 * PAGE))
    puppet.step("remap_file_pages", start + 2 * PAGE, 3 * PAGE, 0, 9, 0)
    assert_exact_at_once(nursery, puppet)


def test_aio_ring(nursery, puppet):
    puppet.step("io_setup", 8, puppet.mmap(PAGE))
    ring = next(vma for vma in procfs.maps(puppet.pid) if vma.name == "/[aio] (deleted)")
    assert_exact_at_once(nursery, puppet)
    puppet.step("io_destroy", ring.start)
    assert_exact_at_once(nursery, puppet)


def test_one_call_that_changes_thousands_of_vmas(nursery, puppet):
    length = (1000 if IN_GUEST else 5000) * PAGE
    start = puppet.region(length)
    puppet.step("split", start, length)
    assert_exact_at_once(nursery, puppet)
    puppet.mmap(length, flags=MAP_SHARED | MAP_FIXED, address=start, fd=puppet.open("/dev/zero"))
    assert_exact_at_once(nursery, puppet)


def test_path_of_nearly_the_greatest_length(nursery, puppet):
    directory = "/".join(["d" * 60] * 64)
    (nursery.lab.disk / directory).mkdir(parents=True, exist_ok=True)
    puppet.map_file(nursery.lab.file(f"{directory}/deep", PAGE))
    assert_exact_at_once(nursery, puppet)


def test_rename_and_unlink_refresh_the_name(nursery, puppet):
    path = nursery.lab.file("first", PAGE)
    start = puppet.map_file(path)
    row = settled_row(nursery, puppet, start)
    assert (row["name"], row["deleted"]) == (str(path), False)

    path = path.rename(path.with_name("second"))
    assert settled_row(nursery, puppet, start)["name"] == str(path)

    path.unlink()
    row = settled_row(nursery, puppet, start)
    assert (row["name"], row["deleted"]) == (f"{path} (deleted)", True)


def test_rename_of_a_directory_refreshes_the_name(lab, nursery, puppet):
    old, new = lab.disk / "old", lab.disk / "new"
    old.mkdir()
    start = puppet.map_file(lab.file("old/file", PAGE))
    old.rename(new)
    assert settled_row(nursery, puppet, start)["name"] == f"{new}/file"


def test_file_replaced_by_another_of_the_same_name(nursery, puppet):
    path = nursery.lab.file("library", PAGE)
    old = puppet.map_file(path)
    os.replace(nursery.lab.file("upgrade", PAGE), path)
    new = puppet.map_file(path)
    assert settled_row(nursery, puppet, old)["deleted"]
    assert not settled_row(nursery, puppet, new)["deleted"]


def test_file_that_only_looks_deleted(nursery, puppet):
    start = puppet.map_file(nursery.lab.file("alive (deleted)", PAGE))
    assert not settled_row(nursery, puppet, start)["deleted"]


def test_categories(nursery, puppet):
    library = nursery.lab.file("libsome.so.1.2", PAGE)
    starts = {
        "lib": puppet.mmap(PAGE, PROT_READ, MAP_SHARED, puppet.open(library)),
        "file": puppet.map_file(library),
        "anon": puppet.region(2 * PAGE),
    }
    starts["guard"] = starts["anon"] + PAGE
    puppet.step("mprotect", starts["guard"], PAGE, 0)
    nursery.tracer.settle()
    for category, start in starts.items():
        assert nursery.tracer.row("vmas", pid=puppet.pid, start=hex(start))["category"] == category
