"""Snapshots of a forest of processes, beside smem. Run as a program, it is the part inside."""

import json
import os
import subprocess
import sys
import time

from figures import interleave, ratios, show
from programs import MIB, PROGRAMS, VMBPF, Bench, Word, output_of, seconds_for, words

PROCESSES, PRIVATE_MIB, RESERVED_GIB = 200, 41, 1024
TABLES: list[Word] = [VMBPF, "snapshot", "--view", "sharing", "--detail", "files", "--json"]


def time_tables(rounds: int) -> dict[str, list[float]]:
    peaks: list[float] = []

    def vmbpf() -> float:
        began = time.perf_counter()
        process = subprocess.Popen(words(TABLES), stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("bench: the snapshot failed")
        peaks.append(usage.ru_maxrss * 1024)
        return time.perf_counter() - began

    def smem() -> float:
        return seconds_for("smem") + seconds_for("smem", "--mappings")

    return {**interleave(rounds, {"vmbpf": vmbpf, "smem": smem}), "peaks": peaks}


def in_forest(bench: Bench, reserved_gib: int) -> dict[str, list[float]]:
    results: dict[str, list[float]] = json.loads(output_of(
        PROGRAMS / "forest", PROCESSES, PRIVATE_MIB, 0, reserved_gib, sys.executable, "-B",
        __file__, min(bench.rounds, 7)))
    return results


def measure_snapshot(bench: Bench) -> None:
    plain, reserved = in_forest(bench, 0), in_forest(bench, RESERVED_GIB)
    pages = PROCESSES * PRIVATE_MIB * MIB / os.sysconf("SC_PAGE_SIZE")
    show("processes and files", plain["vmbpf"], "{:.2f} s")
    show("  vmbpf / smem", ratios(plain["vmbpf"], plain["smem"]), "{:.2f}", at_most=1)
    show("  peak bytes for each resident page", [peak / pages for peak in plain["peaks"]],
         "{:.1f}", at_most=16)
    for label, key in ("time", "vmbpf"), ("memory", "peaks"):
        show(f"  {label} with 1 TiB reserved in each / without",
             ratios(reserved[key], plain[key]), "{:.2f}", at_most=1.15)


if __name__ == "__main__":
    print(json.dumps(time_tables(int(sys.argv[1]))))
