"""vmbpf's own time and memory, and how they grow with the target."""

import os
import statistics
import time
from functools import partial

from figures import differences, interleave, ratios, show
from programs import GIB, MIB, Bench, Loops, attached

IDLE_SECONDS = 10
SOAK_MINUTES = 10
LARGE_GIB = 16
FEW_VMAS, MANY_VMAS = 1_000, 60_000
# Caches make a large target somewhat dearer; a cost that followed its size would be 16 or 60 times.
FLAT = 1.5


def memory_allowed(resident_bytes: int, vmas: int) -> float:
    return 32 + resident_bytes / GIB + 300 * vmas / MIB


def measure_resources(bench: Bench) -> None:
    with Loops() as loops:
        tracers = []
        for _ in range(bench.rounds):
            with attached(bench, [loops.process.pid]) as tracer:
                tracers.append(tracer)
        show("start to first event", [each.start_seconds for each in tracers], "{:.2f} s", 0.5)
        show("exit", [each.exit_seconds for each in tracers], "{:.2f} s", 0.5)
        loops.run("hold", 1024)
        with attached(bench, [loops.process.pid]) as tracer:
            before = tracer.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            share = (tracer.cpu_seconds() - before) / IDLE_SECONDS
            show("idle target of 1 GiB: share of a core", [share], "{:.2%}", at_most=0.002)
            show("  memory", [tracer.memory_bytes() / MIB], "{:.1f} MiB", memory_allowed(GIB, 0))
            show("  the kernel's part, in BPF maps", [tracer.kernel_bytes() / MIB], "{:.1f} MiB")


def cost_per_turn(bench: Bench, loops: Loops, step: str, turns: int) -> float:
    """What the target loses and what vmbpf spends, in nanoseconds."""
    bare = loops.run(step, turns)
    with attached(bench, [loops.process.pid]) as tracer:
        before = tracer.cpu_seconds()
        traced = loops.run(step, turns)
        time.sleep(0.1)
        return traced - bare + (tracer.cpu_seconds() - before) * 1e9 / turns


def compare_sizes(bench: Bench, label: str, small: Loops, large: Loops, step: str,
                  turns: int) -> None:
    costs = interleave(bench.rounds, {loops: partial(cost_per_turn, bench, loops, step, turns)
                                      for loops in (small, large)})
    show(f"cost of a {step}, {label}", ratios(costs[large], costs[small]), "{:.2f}", at_most=FLAT)


def measure_many_vmas(bench: Bench) -> None:
    with Loops() as few, Loops() as many:
        few.run("vmas", FEW_VMAS)
        many.run("vmas", MANY_VMAS)
        compare_sizes(bench, f"{MANY_VMAS:,} VMAs / {FEW_VMAS:,}", few, many, "cycle", 100_000)
        with attached(bench, [many.process.pid]) as tracer:
            many.run("cycle", 100_000)
            show("  memory", [tracer.memory_bytes() / MIB], "{:.1f} MiB",
                 memory_allowed(0, MANY_VMAS))


def measure_large_target(bench: Bench) -> None:
    with Loops() as small, Loops() as large:
        small.run("hold", 1024)
        large.run("hold", LARGE_GIB * 1024)
        compare_sizes(bench, f"{LARGE_GIB} GiB / 1 GiB", small, large, "touch", 600_000)
        starts, worst, memory = [], [], []
        for _ in range(3):
            large.begin("worst", 3000)
            with attached(bench, [large.process.pid]) as tracer:
                worst.append(large.finish() / 1e6)
                starts.append(tracer.start_seconds)
                memory.append(tracer.memory_bytes() / MIB)
        show("  memory", memory, "{:.1f} MiB", memory_allowed(LARGE_GIB * GIB, 0))
        show("  time to attach", starts, "{:.2f} s", at_most=1)
        show("  the target's worst mmap meanwhile", worst, "{:.2f} ms", at_most=10)


def measure_scale(bench: Bench) -> None:
    measure_many_vmas(bench)
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < (LARGE_GIB + 3) * GIB:
        print(f"  skipped: {LARGE_GIB} GiB resident needs a larger machine")
    else:
        measure_large_target(bench)


def measure_soak(bench: Bench) -> None:
    by_minute = []
    with Loops() as loops, attached(bench, [loops.process.pid]) as tracer:
        for _ in range(SOAK_MINUTES):
            sizes, end = [], time.monotonic() + 60
            while time.monotonic() < end:
                for step, turns in ("touch", 16_384), ("cycle", 2_000), ("pread", 20_000):
                    loops.run(step, turns)
                time.sleep(0.3)
                sizes.append(tracer.memory_bytes() / MIB)
            by_minute.append(statistics.median(sizes))
    show(f"memory after {SOAK_MINUTES} minutes", by_minute[-1:], "{:.1f} MiB", memory_allowed(0, 0))
    show("  change since the second", differences(by_minute[-1:], by_minute[1:]), "{:.1f} MiB", 1)
    show("  lost", [tracer.lost_events], "{:.0f}", at_most=0)
