"""32-bit x86 system calls, from a 32-bit process and from a 64-bit one."""

import platform
from subprocess import PIPE

import pytest

from harness import procfs
from harness.environment import GIB, PAGE, WORKLOADS

WIDTHS = 32, 64

pytestmark = [pytest.mark.parametrize("width", WIDTHS),
              pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 calls")]


@pytest.fixture(scope="module")
def traced(module_lab):
    """One trace of both programs."""
    path = module_lab.file("mapped", 4 * PAGE)
    with path.open("rb") as file:
        programs = {width: module_lab.spawn(WORKLOADS / f"i386_calls_{width}", stdin=PIPE,
                                            stdout=PIPE, stderr=file, bufsize=0)
                    for width in WIDTHS}
    pids = ",".join(str(program.pid) for program in programs.values())
    tracer = module_lab.trace("--compat", "--view", "summary,maps,limits,events", "-p", pids)
    for program in programs.values():
        program.stdin.write(b"x")
        assert program.stdout.read(1)
    tracer.settle()
    return tracer.stop(), {width: program.pid for width, program in programs.items()}, path


def test_the_map_follows_from_the_calls_alone(traced, width):
    report, pids, path = traced
    assert report.resident(pids[width]) == procfs.smaps(pids[width])
    assert report.row("vmas", pid=pids[width], name=str(path))["offset"] == 2 * PAGE
    assert report.row("health")["resyncs"] == 0


def test_each_call_has_its_own_name(traced, width):
    report, pids, _ = traced
    names = [row["event"] for table in report.tables if table["table"] == "events"
             for row in table["rows"] if row["pid"] == pids[width]]
    assert [name for name in names if name in ("mmap", "mprotect", "shmat", "brk")] == [
        "mmap", "mprotect", "mmap", "shmat"]


def test_bytes_are_counted(traced, width):
    report, pids, _ = traced
    summary = report.row("summary", pid=pids[width])
    assert (summary["file_read_bytes"], summary["net_write_bytes"]) == (1000, 100)


def test_holes_lie_in_the_space_that_the_process_has(traced, width):
    report, pids, _ = traced
    largest = report.row("map_count", pid=pids[width])["largest_hole_bytes"]
    assert (largest < 4 * GIB) == (width == 32)
