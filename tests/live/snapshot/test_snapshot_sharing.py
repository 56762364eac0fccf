"""The sharing view against exmap's known answers and against smaps."""

import os
import platform
import struct
import subprocess
from mmap import MAP_SHARED, PROT_READ
from types import SimpleNamespace

import pytest

from harness import procfs
from harness.environment import GIB, MIB, PAGE, REPOSITORY, wait_for
from harness.puppet import ANONYMOUS, MAP_NORESERVE, PROT_NONE, Puppet
from harness.snapshots import (ARRAY_BYTES, SHARED_FILE_BYTES, copy_of, fork, has_pss, smaps_total,
                               snapshot, start_sharer, without_frames)

MEASURES = [f"{name}_bytes" for name in ("vm", "mapped", "effective_mapped", "sole_mapped",
                                         "resident", "effective_resident", "writable", "pss")]
# resident, writable and effective resident, in each of ten processes
KNOWN_ANSWERS = {
    "read_array": (409_600, 0, 40_960),
    "written_array": (409_600, 409_600, 409_600),
    "half_array": (204_800, 204_800, 204_800),
    "zero_array": (0, 0, 0),
}
LARGE = ("--detail", "large")  # the rest would take a guest long to print


def triple(row):
    return row["resident_bytes"], row["writable_bytes"], row["effective_resident_bytes"]


def total(rows, key):
    return pytest.approx(sum(row[key] for row in rows), abs=0.5)


@pytest.fixture(scope="module")
def ten(module_lab):
    program, file = copy_of(module_lab, "sharer"), module_lab.file("shared", SHARED_FILE_BYTES)
    sharers = [start_sharer(module_lab, program, file) for _ in range(10)]
    return SimpleNamespace(program=str(program), file=str(file), sharers=sharers,
                           report=snapshot(sharers, *LARGE))


def test_exmaps_table(ten):
    for sharer in ten.sharers:
        for name, answer in KNOWN_ANSWERS.items():
            assert triple(ten.report.row("symbols", pid=sharer.pid, name=name)) == answer, name
        row = ten.report.row("files", pid=sharer.pid, name=ten.file)
        assert triple(row) == (819_200, 0, 81_920)
        assert (row["sole_mapped_bytes"], row["pss_bytes"]) == (0, 81_920)


def test_sums_over_processes(ten):
    for name, answer in KNOWN_ANSWERS.items():
        row = ten.report.row("symbols", pid=None, name=name)
        assert triple(row) == tuple(10 * size for size in answer)
        assert row["processes"] == 10
    assert triple(ten.report.row("files", pid=None, name=ten.file)) == (8_192_000, 0, 819_200)


def test_a_symbol_counts_only_its_own_bytes_of_a_page(ten):
    row = ten.report.row("symbols", pid=ten.sharers[0].pid, name="ragged_array")
    assert (row["vm_bytes"], row["section"]) == (PAGE + 100, ".bss")
    # Its second page is resident only if the linker put something there that is written.
    assert row["resident_bytes"] in (PAGE, PAGE + 100)


@pytest.mark.host_only
def test_small_symbols_have_rows_by_default(ten):
    row = snapshot(ten.sharers).row("symbols", pid=ten.sharers[0].pid, name="small_array")
    assert triple(row) == (100, 100, 100)


def test_the_pieces_tile_each_process(ten):
    for sharer in ten.sharers:
        process = ten.report.row("processes", pid=sharer.pid)
        program = ten.report.row("files", pid=sharer.pid, name=ten.program)
        assert process["vm_bytes"] == sum(vma.end - vma.start for vma in procfs.maps(sharer.pid))
        assert program["vm_bytes"] > 4 * ARRAY_BYTES  # two of them lie in anonymous memory
        for key in MEASURES:
            assert process[key] == total(ten.report.rows("files", pid=sharer.pid), key)
            assert program[key] == total(
                ten.report.rows("sections", pid=sharer.pid, file=ten.program), key)


def test_resident_is_rss(ten):
    for sharer in ten.sharers:
        row = ten.report.row("processes", pid=sharer.pid)
        assert row["resident_bytes"] == smaps_total(sharer.pid, "Rss")
        assert row["cmdline"] == f"{ten.program} {sharer.channel} {ten.file}"


@pytest.mark.guest_only  # elsewhere, other programs come and go with the same libraries
def test_pss_is_that_of_smaps(ten):
    report = snapshot(ten.sharers, "--detail", "files")
    for sharer in ten.sharers:
        pss = report.row("processes", pid=sharer.pid)["pss_bytes"]
        assert has_pss(sharer.pid, pss, tolerance=0.002)


def test_effective_sizes_count_the_snapshot_and_pss_the_machine(ten):
    row = snapshot(ten.sharers[:2], "--detail", "files").row("files", pid=ten.sharers[0].pid,
                                                             name=ten.file)
    assert (row["effective_resident_bytes"], row["pss_bytes"]) == (409_600, 81_920)
    row = snapshot(ten.sharers[:1], "--detail", "files").row("files", pid=None, name=ten.file)
    assert (row["sole_mapped_bytes"], row["pss_bytes"]) == (819_200, 81_920)


def test_without_frames_it_gives_what_can_be_known(ten):
    sharer = ten.sharers[0]
    report = snapshot([sharer], *LARGE, program=without_frames())
    for name, (resident, writable, _) in KNOWN_ANSWERS.items():
        row = report.row("symbols", pid=sharer.pid, name=name)
        assert row["pss_bytes"] is None
        assert triple(row) == (resident, writable, None), name
    assert report.row("files", pid=None, name=ten.file)["pss_bytes"] == pytest.approx(81_920, 0.02)
    process = report.row("processes", pid=sharer.pid)
    assert process["resident_bytes"] == smaps_total(sharer.pid, "Rss")
    assert process["sole_mapped_bytes"] is process["effective_mapped_bytes"] is None
    assert b"Unavailable without CAP_SYS_ADMIN" in report.stdout


def test_fork_and_copy_on_write(lab):
    parent = lab.puppet()
    start = parent.region(20 * MIB)
    parent.write(start, 20 * MIB)
    workers = [fork(lab, parent) for _ in range(4)]
    for worker in workers:
        worker.write(start, 2 * MIB)
    report = snapshot([parent, *workers], "--detail", "files")
    slack = 256 * 1024
    anonymous = report.row("files", pid=None, name="[anon]")
    assert anonymous["resident_bytes"] == pytest.approx(100 * MIB, abs=slack)
    assert anonymous["effective_resident_bytes"] == pytest.approx(28 * MIB, abs=slack)
    assert anonymous["writable_bytes"] == pytest.approx(10 * MIB, abs=slack)
    pool = report.row("workers")
    assert (pool["parent_pid"], pool["workers"]) == (parent.pid, 4)
    assert 2 * MIB < pool["cost_bytes"] < 2 * MIB + slack
    for process in (parent, *workers):
        row = report.row("processes", pid=process.pid)
        assert row["resident_bytes"] == smaps_total(process.pid, "Rss")
        assert row["pss_bytes"] == pytest.approx(smaps_total(process.pid, "Pss"), rel=0.005)


def test_a_page_mapped_twice_by_one_process_is_not_its_sole(lab):
    puppet, file = lab.puppet(), lab.file("twice", MIB)
    for _ in range(2):
        puppet.read(puppet.mmap(MIB, PROT_READ, MAP_SHARED, puppet.open(file)), MIB)
    row = snapshot([puppet], "--detail", "files").row("files", pid=None, name=str(file))
    assert (*triple(row), row["sole_mapped_bytes"]) == (2 * MIB, 0, MIB, 0)


def test_a_vast_sparse_mapping(lab):
    puppet = lab.puppet()
    before = snapshot([puppet], "--detail", "files").row("files", pid=None, name="[anon]")
    puppet.mmap(32 * 1024 * GIB, PROT_NONE, ANONYMOUS | MAP_NORESERVE)
    puppet.write(puppet.region(16 * GIB, MAP_NORESERVE) + PAGE, 15 * GIB, stride=GIB + PAGE)
    after = snapshot([puppet], "--detail", "files").row("files", pid=None, name="[anon]")
    assert after["resident_bytes"] - before["resident_bytes"] == 15 * PAGE
    assert after["vm_bytes"] > 32 * 1024 * GIB


def test_a_child_of_vfork_is_not_counted_twice(lab):
    parent = lab.puppet()
    child = parent.spawn("vfork", lab.channel(Puppet))
    report = snapshot([parent, child], "--detail", "files")
    reason = report.row("skipped", pid=child.pid)["reason"]
    assert f"address space of process {parent.pid}" in reason
    assert report.row("files", pid=None, name="[stack]")["sole_mapped_bytes"] > 0


def compile_sharer(lab, *flags):
    program, sources = lab.disk / "variant", REPOSITORY / "tests/workloads"
    subprocess.run(["gcc", "-D_GNU_SOURCE", *flags, "-o", program, sources / "sharer.c",
                    sources / "support/steps.c"], check=True)
    return program


def snapshot_of_one(lab, program):
    return snapshot([start_sharer(lab, program, lab.file("shared", PAGE))])


def assert_half_array_is_found(report):
    assert triple(report.row("symbols", pid=None, name="half_array")) == (204_800,) * 3


@pytest.mark.host_only
@pytest.mark.parametrize("flags", ["-no-pie", "-static", "-static-pie", "-rdynamic -s",
                                   "-Wl,-z,max-page-size=0x200000,-z,noseparate-code"])
def test_ways_to_link(lab, flags):
    assert_half_array_is_found(snapshot_of_one(lab, compile_sharer(lab, *flags.split())))


@pytest.mark.host_only
def test_a_stripped_program_keeps_its_sections(lab):
    program = compile_sharer(lab, "-s")
    report = snapshot_of_one(lab, program)
    assert not report.rows("symbols", name="half_array") and not report.rows("skipped")
    bss = report.row("sections", pid=None, name=".bss", file=str(program))
    assert 204_800 < bss["writable_bytes"] < ARRAY_BYTES


I386_PROGRAM = b"""
volatile char half_array[409600] __attribute__((aligned(4096)));
void _start(void)
{
    for (int i = 0; i < 204800; i += 4096)
        half_array[i] = 1;
    __asm__ volatile("int $0x80" : : "a"(29)); /* pause */
}
"""

if platform.machine() == "x86_64":
    @pytest.mark.host_only
    def test_a_32_bit_program(lab):
        program = lab.disk / "i386"
        subprocess.run(["gcc", "-m32", "-nostdlib", "-static", "-xc", "-", "-o", program],
                       input=I386_PROGRAM, check=True)
        process = lab.spawn(program)
        wait_for(lambda: procfs.stat(process.pid).state == "S", "it to pause")
        report = snapshot([process])
        assert_half_array_is_found(report)
        resident = report.row("processes", pid=None)["resident_bytes"]
        assert resident == smaps_total(process.pid, "Rss")


def test_a_program_that_was_replaced_and_has_an_odd_name(lab):
    program = copy_of(lab, "sharer").rename(lab.disk / "a\n\\012 \"b\" ")
    sharer = start_sharer(lab, program, lab.file("shared", PAGE))
    program.unlink()
    program.write_text("something else")
    report = snapshot([sharer], *LARGE)
    assert_half_array_is_found(report)
    assert report.row("symbols", pid=None, name="half_array")["file"] == procfs.json_name(
        f"{program} (deleted)")


def test_a_program_in_another_mount_namespace(lab):
    inside = lab.disk / "inside"
    inside.mkdir()
    (inside / "sharer").write_text("what the path means out here")
    script = f'mount -t tmpfs none {inside} && cp "$0" {inside}/sharer && exec {inside}/sharer "$@"'
    sharer = start_sharer(lab, copy_of(lab, "sharer"), lab.file("shared", PAGE),
                          prefix=["unshare", "--mount", "sh", "-c", script])
    assert_half_array_is_found(snapshot([sharer], *LARGE))


def section_headers(program):
    """The file offset of each, and its type."""
    data = program.read_bytes()
    (first,), (count,) = struct.unpack_from("<Q", data, 0x28), struct.unpack_from("<H", data, 0x3c)
    return [(at, struct.unpack_from("<I", data, at + 4)[0])
            for at in range(first, first + 64 * count, 64)]


@pytest.mark.host_only
@pytest.mark.parametrize("damage", ["table", "symbols", "sizes"])
def test_malformed_elf_is_named(lab, damage):
    program, huge = copy_of(lab, "sharer"), struct.pack("<Q", (1 << 64) - 16)
    places = {"table": [0x28],
              "symbols": [at + 24 for at, kind in section_headers(program) if kind == 2],
              "sizes": [at + 32 for at, kind in section_headers(program) if kind == 8]}[damage]
    with program.open("r+b") as file:
        for place in places:
            os.pwrite(file.fileno(), huge, place)
    report = snapshot_of_one(lab, program)
    assert "malformed" in report.row("skipped", name=str(program))["reason"]
    assert report.row("files", pid=None, name=str(program))["resident_bytes"] > 2 * ARRAY_BYTES
