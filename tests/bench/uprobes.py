"""What --probe adds to a call, and --heap to a malloc and its free."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE

from figures import differences, interleave, ratios, show
from programs import Bench, Loops, Word, attached

TURNS = 50_000
TARGET_NS = 4000
MEMLEAK_ROUNDS = 7


def time_traced(bench: Bench, loops: Loops, step: str, *options: Word) -> float:
    with attached(bench, [loops.process.pid], *options):
        return loops.run(step, TURNS)


def merge_kernel_headers(bench: Bench) -> Path:
    """bcc compiles against a kernel's headers, but for user probes any kernel's will do."""
    merged = bench.directory / "headers"
    for directory in sorted(Path("/usr/src").glob("linux-headers-*")):
        subprocess.run(["cp", "-rsf", f"{directory}/.", merged], check=True)
    return merged


@contextmanager
def memleak(headers: Path, pid: int) -> Iterator[None]:
    environment = {**os.environ, "BCC_KERNEL_SOURCE": str(headers), "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(["memleak-bpfcc", "-p", str(pid), "1"], stdout=PIPE, stderr=DEVNULL,
                          env=environment) as tool:
        assert tool.stdout
        if not any(b"stacks with outstanding" in line for line in tool.stdout):
            raise SystemExit("bench: bcc's memleak did not start")
        yield
        tool.send_signal(signal.SIGINT)


def measure_calls(bench: Bench, loops: Loops) -> None:
    for step, label, target in (("call", "added to a call by --probe", TARGET_NS),
                                ("guarded", "  if it starts with a test and a branch", None),
                                ("leaf", "  if its entry is single-stepped too", None)):
        times = interleave(bench.rounds, {
            "bare": partial(loops.run, step, TURNS),
            "vmbpf": partial(time_traced, bench, loops, step, "--probe", "probed_*")})
        show(label, differences(times["vmbpf"], times["bare"]), "{:.0f} ns", at_most=target)


def measure_blocks(bench: Bench, loops: Loops) -> None:
    headers = merge_kernel_headers(bench)

    def under_memleak() -> float:
        with memleak(headers, loops.process.pid):
            return loops.run("malloc", TURNS)

    runs: dict[str, Callable[[], float]] = {
        "bare": partial(loops.run, "malloc", TURNS), "memleak": under_memleak,
        "vmbpf": partial(time_traced, bench, loops, "malloc", "--heap")}
    times = interleave(min(bench.rounds, MEMLEAK_ROUNDS), runs)
    ours, theirs = (differences(times[tool], times["bare"]) for tool in ("vmbpf", "memleak"))
    show("added to a malloc and free by --heap", ours, "{:.0f} ns", at_most=TARGET_NS)
    show("  by bcc's memleak", theirs, "{:.0f} ns")
    show("  vmbpf / memleak", ratios(ours, theirs), "{:.2f}", at_most=0.5)


def measure_uprobes(bench: Bench) -> None:
    with Loops() as loops:
        measure_calls(bench, loops)
        measure_blocks(bench, loops)
