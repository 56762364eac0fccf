"""The size of logs, and the speed of reading them and other traces."""

import json
import sys
from functools import partial
from pathlib import Path

from figures import interleave, ratios, show
from programs import (VMBPF, Bench, Loops, output_of, perf_record_around, seconds_for,
                      vmbpf_around)

TURNS = {"touch": 1_000_000, "cycle": 100_000, "pread": 500_000}


def measure_log(bench: Bench, step: str) -> None:
    log, data = bench.directory / "log", bench.directory / "perf.data"
    for around in vmbpf_around(bench), perf_record_around(bench):
        with Loops(around) as loops:
            loops.run(step, TURNS[step])
    show(f"{step}: log / perf.data", [log.stat().st_size / data.stat().st_size], "{:.3f}", 0.1)

    end_ns = json.loads(output_of(VMBPF, "replay", log, "--json").splitlines()[-1])["time_ns"]
    middle = end_ns / 2e9
    times = interleave(bench.rounds, {
        "perf": partial(seconds_for, "perf", "report", "--quiet", "--stdio", "-i", data),
        "whole": partial(seconds_for, VMBPF, "replay", log),
        "at": partial(seconds_for, VMBPF, "replay", log, "--at", f"{middle:.3f}"),
        "to": partial(seconds_for, VMBPF, "replay", log, "--to", f"{middle:.3f}"),
    })
    show("  replay", times["whole"], "{:.3f} s")
    show("  perf report / replay", ratios(times["perf"], times["whole"]), "{:.1f}", at_least=5)
    show("  --at the middle / --to it", ratios(times["at"], times["to"]), "{:.1f}", at_most=1.05)


def measure_logs(bench: Bench) -> None:
    for step in TURNS:
        measure_log(bench, step)


def measure_import(bench: Bench) -> None:
    def make_trace(lines: int) -> Path:
        path = bench.directory / f"graph{lines}"
        generator = Path(__file__).with_name("function_graph.py")
        path.write_text(output_of(sys.executable, generator, lines))
        return path

    def megabytes_per_second(path: Path) -> float:
        return path.stat().st_size / 1e6 / seconds_for(VMBPF, "replay", path)

    speeds = interleave(min(bench.rounds, 7), {
        lines: partial(megabytes_per_second, make_trace(lines))
        for lines in (1_000_000, 4_000_000)})
    show("a million lines of function_graph", speeds[1_000_000], "{:.0f} MB/s", at_least=100)
    show("  speed on four million / on one", ratios(speeds[4_000_000], speeds[1_000_000]), "{:.2f}",
         at_least=0.8)
