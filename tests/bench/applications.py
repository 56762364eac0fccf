"""The throughput that real programs lose under vmbpf with its default options."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE

from figures import interleave, ratios, show
from programs import REPOSITORY, Bench, Loops, Word, attached, output_of, words

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


@contextmanager
def serving(socket: Path, *command: Word) -> Iterator[int]:
    server = subprocess.Popen(words(command), stdout=DEVNULL, stderr=DEVNULL, cwd="/")
    try:
        while not socket.exists():
            if server.poll() is not None:
                raise SystemExit(f"bench: {command!r} ended with {server.returncode}")
            time.sleep(0.05)
        time.sleep(1)  # for its workers to start
        yield server.pid
    finally:
        server.terminate()
        server.wait()


def with_children(pid: int) -> list[int]:
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def compare(bench: Bench, label: str, pid: int, throughput: Callable[[], float]) -> None:
    def tracing(root: int) -> float:
        time.sleep(0.3)  # for the last run's backends to go
        with attached(bench, with_children(root), "-f") as tracer:
            figure = throughput()
        if tracer.lost_events:
            raise SystemExit(f"bench: vmbpf lost events under {label}")
        return figure

    throughput()  # to warm it up
    with Loops() as idle:
        runs: dict[str, Callable[[], float]] = {"bare": throughput, "traced": partial(tracing, pid),
                                                "beside": partial(tracing, idle.process.pid)}
        results = interleave(bench.rounds, runs)
    lost = {name: [1 - kept for kept in ratios(figures, results["bare"])]
            for name, figures in results.items()}
    show(f"{label}: bare, each second", results["bare"], "{:,.1f}")
    show("  throughput lost", lost["traced"], "{:.1%}", at_most=0.03)
    show("  lost while another process is traced", lost["beside"], "{:.1%}")


def measure_redis(bench: Bench) -> None:
    socket = bench.directory / "redis"

    def requests_per_second() -> float:
        table = output_of("redis-benchmark", "-s", socket, "-t", "set,get", "-n", 150_000,
                          "-r", 100_000, "--csv")
        rates = [float(line.split('"')[3]) for line in table.splitlines()[1:]]
        return len(rates) / sum(1 / rate for rate in rates)

    with serving(socket, "redis-server", "--port", 0, "--unixsocket", socket, "--save", "") as pid:
        compare(bench, "Redis requests", pid, requests_per_second)


def measure_postgres(bench: Bench) -> None:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    home = bench.directory / "postgres"
    home.mkdir()
    os.chown(home, NOBODY, NOBODY)

    def pgbench(*options: Word) -> str:
        return output_of(*AS_NOBODY, programs / "pgbench", "-h", home, *options, "postgres")

    def transactions_per_second() -> float:
        return float(re.findall(r"tps = ([\d.]+)", pgbench("-n", "-c", 4, "-T", 3))[0])

    output_of(*AS_NOBODY, programs / "initdb", "--auth=trust", "--locale=C", home / "data")
    with serving(home / ".s.PGSQL.5432", *AS_NOBODY, programs / "postgres", "-D", home / "data",
                 "-h", "", "-k", home) as pid:
        subprocess.run(words([*AS_NOBODY, programs / "pgbench", "-h", home, "-i", "-s", 10,
                              "postgres"]), stderr=DEVNULL, check=True, cwd="/")
        compare(bench, "pgbench transactions", pid, transactions_per_second)


def measure_compile(bench: Bench) -> None:
    sources = sorted(REPOSITORY.glob("user/view/*/*.c"))[:16]
    script = """while read -r _; do
        for source; do gcc -O2 -D_GNU_SOURCE -Iuser -c "$source" -o /dev/null; done
        echo
    done"""

    with subprocess.Popen(words(["sh", "-c", script, "sh", *sources]), cwd=REPOSITORY, stdin=PIPE,
                          stdout=PIPE, bufsize=0) as shell:
        def files_per_second() -> float:
            assert shell.stdin and shell.stdout
            began = time.perf_counter()
            shell.stdin.write(b"\n")
            shell.stdout.readline()
            return len(sources) / (time.perf_counter() - began)

        compare(bench, "files compiled", shell.pid, files_per_second)


def measure_applications(bench: Bench) -> None:
    measure_redis(bench)
    measure_postgres(bench)
    measure_compile(bench)
