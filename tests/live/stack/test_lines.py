"""Lines reach the exports and diff, and code that vmbpf cannot read gets no wrong name."""

import os
import platform
import subprocess

import pytest

from harness.environment import MIB
from harness.vmbpf import functions, replay, run

pytestmark = [pytest.mark.host_only, pytest.mark.skipif(
    platform.machine() != "x86_64", reason="runtimes' frames are read on x86-64 alone")]


def trace_script(lab, blank_lines, mebibytes):
    script, log = lab.directory / "app.py", lab.path("log")
    script.write_text("\n" * blank_lines + f"def remember(): return b'x' * ({mebibytes} << 20)\n"
                      "kept = remember()\nimport os; os._exit(0)\n")
    run("-o", log, "--", "/usr/bin/python3", script)
    return log


@pytest.fixture(scope="module")
def logs(module_lab):
    """The function moves from line 37 to line 53, and keeps 32 MiB more."""
    return trace_script(module_lab, 36, 32), trace_script(module_lab, 52, 64)


def test_pprof_has_files_and_lines(lab, logs):
    profile = lab.path("profile")
    profile.write_bytes(run("replay", logs[0], "--format", "pprof").stdout)
    top = subprocess.check_output(["go", "tool", "pprof", "-symbolize=none", "-top", "-lines",
                                   profile])
    assert b"app.py:37" in top


def test_diff_matches_a_function_whose_line_has_moved(logs):
    cause = run("diff", "--json", *logs).rows("diff_causes", metric="peak_rss", kind="stack")[0]
    assert (cause["old"] // MIB, cause["new"] // MIB) == (32, 64)
    assert cause["lines"][functions(cause).index("remember")] == 53


GENERATOR = """
import ctypes, mmap, os
page = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
page.write(bytes.fromhex("55 4889e5 ffd6 5d c3"))  # in a frame, call the second argument
start = ctypes.addressof(ctypes.c_char.from_buffer(page))
with open(f"/tmp/perf-{os.getpid()}.map", "x") as names:
    print(f"{start:x} 8 made_at_run_time", file=names)
malloc = ctypes.cast(ctypes.CDLL(None).malloc, ctypes.c_void_p)
call = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_long, ctypes.c_void_p)(start)
print(flush=True), input()
ctypes.memset(call(32 << 20, malloc), 1, 32 << 20)
print(flush=True), input()
"""


def test_a_perf_map_names_generated_code(lab):
    program = lab.spawn("/usr/bin/python3", "-c", GENERATOR, stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE, bufsize=0)
    assert program.stdout.readline()
    lab.callback(os.unlink, f"/tmp/perf-{program.pid}.map")
    tracer = lab.trace("-p", program.pid, "--view", "growth")
    program.stdin.write(b"\n")
    assert program.stdout.readline()
    tracer.settle()
    row = tracer.stop().rows("stacks")[0]
    assert "made_at_run_time ([jit])" in row["frames"] and "<module>" in functions(row)


FUTURE_PYTHON = b"""#include <stdlib.h>
#include <string.h>
char _PyRuntime[8], *volatile kept;
const long Py_Version = 0x03630000;
int main(void) { kept = memset(malloc(8 << 20), 1, 8 << 20); }"""


def test_an_unknown_version_has_native_frames_and_a_reason(lab):
    program, log = lab.disk / "python3.99", lab.path("log")
    subprocess.run(["gcc", "-rdynamic", "-xc", "-", "-o", program], input=FUTURE_PYTHON, check=True)
    text = b" ".join(run("-o", log, "--", program).stdout.split())
    assert text.count(b"Python 3.99 shows native frames only: vmbpf knows 3.9 to") == 1
    assert "main" in functions(replay(log, "--view", "peak").rows("peak_stacks")[0])
