"""How much of a hot spot --working-set misses, and how long it keeps the target waiting."""

import subprocess
import time
from subprocess import PIPE

from figures import show
from programs import MIB, REPOSITORY, Bench, Loops, Word, attached, words

WINDOW_SECONDS = 0.5
WINDOW = ("--working-set", WINDOW_SECONDS, "--view", "heat")
HELD_MIB = 1024


def missed_share(bench: Bench, hot_mib: int) -> float:
    command: list[Word] = [REPOSITORY / "build/workloads/hot_spot", 256, hot_mib, 0]
    with subprocess.Popen(words(command), stdout=PIPE, text=True) as target:
        assert target.stdout
        start = target.stdout.readline().strip()
        with attached(bench, [target.pid], *WINDOW) as tracer:
            time.sleep(3 * WINDOW_SECONDS)
        target.kill()
    [row] = [row for row in tracer.final_rows("working_set") if row["start"] == start]
    return 1 - float(row["touched_bytes"]) / (hot_mib * MIB)


def measure_working_set(bench: Bench) -> None:
    rounds = range(min(bench.rounds, 7))
    for hot_mib, target in (16, 0.1), (1, None):
        show(f"missed of {hot_mib} MiB in use", [missed_share(bench, hot_mib) for _ in rounds],
             "{:.1%}", at_most=target)
    with Loops() as loops:
        loops.run("hold", HELD_MIB)
        bare = [loops.run("worst", 1000) / 1e6 for _ in rounds]
        with attached(bench, [loops.process.pid], *WINDOW):
            watched = [loops.run("worst", 1000) / 1e6 for _ in rounds]
    show("slowest mmap with 1 GiB resident: bare", bare, "{:.1f} ms")
    show("  with --working-set", watched, "{:.1f} ms")
