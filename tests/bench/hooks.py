"""
The time that a process spends inside the kernel's tracing hooks, by sampling its kernel stacks.

A busy neighbour slows the hooks and the rest alike, so this resolves a tenth of a percent where
timing resolves several. It leaves out what the hooks do to the caches, and the tracer's own CPU.
"""

import re
import subprocess
from collections.abc import Callable
from subprocess import DEVNULL, PIPE

from programs import Bench, words

SAMPLES_PER_SECOND = 8000
SAMPLED_ROUNDS = 3
HOOK = re.compile(r"__traceiter_|bpf_trace_run|bpf_prog_|perf_sw|perf_trace_|__mmap_lock_do_trace"
                  r"|trace_syscall_|syscall_trace_enter|syscall_exit_work"
                  r"|perf_event_(init|exit)_task")
KERNEL_ENTRY = re.compile(r"exc_page_fault|do_syscall|el0_")


def added_in_hooks(bench: Bench, pid: int, work: Callable[[], object]) -> float:
    """As a share of the rest of the CPU time that the process and its new children take."""
    data = bench.directory / "hooks.data"
    data.unlink(missing_ok=True)
    record = words(["perf", "record", "--quiet", "--no-buildid", "--no-bpf-event",
                    "-e", "cpu-clock", "-F", SAMPLES_PER_SECOND, "-g", "--kernel-callchains",
                    "-o", data, "-p", pid, "--", "sh", "-c", "echo; cat"])
    with subprocess.Popen(record, stdin=PIPE, stdout=PIPE) as perf:
        assert perf.stdout
        perf.stdout.readline()
        work()
    script = subprocess.run(words(["perf", "script", "-i", data, "-F", "comm,ip,sym"]), stdout=PIPE,
                            stderr=DEVNULL, check=True, text=True, errors="replace").stdout
    if not KERNEL_ENTRY.search(script):
        raise SystemExit("bench: perf cannot name the kernel's functions")
    stacks = script.strip().split("\n\n")
    inside = sum(bool(HOOK.search(stack)) for stack in stacks)
    return inside / (len(stacks) - inside)
