"""The size of logs, and the speed of reading them."""

import json
from functools import partial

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
    times = interleave(min(bench.rounds, 5), {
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
