"""The CPU time that vmbpf adds to each piece of a real program's work."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE

from figures import differences, interleave, ratios, show
from hooks import SAMPLED_ROUNDS, added_in_hooks
from programs import REPOSITORY, Bench, Loops, Word, attached, output_of, words

ROUNDS_FOR_EACH = 2  # short rounds, and many, to resolve a hundredth
SAMPLED_WORKS = 2
REDIS_REQUESTS, TRANSACTIONS_FOR_EACH_CLIENT, CLIENTS = 25_000, 600, 4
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


def cpu_seconds(pid: int) -> float:
    """Of a process's threads, and of the children that it has waited for."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    children = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    return (sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
            + sum(map(int, children)) / os.sysconf("SC_CLK_TCK"))


def under_each_mode(bench: Bench, pid: int, idle: Loops,
                    measure: Callable[[], float]) -> dict[str, Callable[[], float]]:
    def tracing(root: int, *options: Word) -> float:
        with attached(bench, [root], "--tree", *options) as tracer:
            figure = measure()
        if tracer.lost_events:
            raise SystemExit("bench: vmbpf lost events")
        return figure

    return {"--light": partial(tracing, pid, "--light"),
            "the hooks alone": partial(tracing, idle.process.pid),
            "the full mode": partial(tracing, pid)}


def show_modes(label: str, how: str, added: dict[str, list[float]]) -> None:
    for name, shares in added.items():
        show(f"  {how}: {name}", shares, "{:.2%}", at_most=0.01 if name == "--light" else None)
    show(f"  {how}: the full mode less its hooks",
         differences(added["the full mode"], added["the hooks alone"]), "{:.2%}",
         at_most=0.01 if "Redis" in label else None)


def compare(bench: Bench, label: str, pid: int, work: Callable[[], int]) -> None:
    """`work` returns how many pieces it has had done."""
    def cpu_for_each() -> float:
        before, children = cpu_seconds(pid), with_children(pid)
        pieces = work()
        while set(with_children(pid)) - set(children):
            time.sleep(0.005)
        return (cpu_seconds(pid) - before) / pieces

    def in_hooks() -> float:
        return added_in_hooks(bench, pid, lambda: [work() for _ in range(SAMPLED_WORKS)])

    work()  # to warm it up
    with Loops() as idle:
        timed = interleave(ROUNDS_FOR_EACH * bench.rounds, {
            "nothing (the noise)": cpu_for_each, "bare": cpu_for_each,
            **under_each_mode(bench, pid, idle, cpu_for_each)})
        sampled = interleave(SAMPLED_ROUNDS, under_each_mode(bench, pid, idle, in_hooks))
    bare = timed.pop("bare")
    show(f"{label}: CPU time", [seconds * 1e6 for seconds in bare], "{:,.1f} us")
    show_modes(label, "timed", {name: ratios(differences(times, bare), bare)
                                for name, times in timed.items()})
    show_modes(label, "sampled", sampled)


def measure_redis(bench: Bench) -> None:
    socket = bench.directory / "redis"

    def send_requests() -> int:
        output_of("taskset", "-c", last_cpu, "redis-benchmark", "-s", socket, "-t", "set,get",
                  "-n", REDIS_REQUESTS, "-r", 100_000, "-q")
        return 2 * REDIS_REQUESTS

    first_cpu, last_cpu = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
    with serving(socket, "taskset", "-c", first_cpu, "redis-server", "--port", 0, "--unixsocket",
                 socket, "--save", "") as pid:
        compare(bench, "a Redis request", pid, send_requests)


def measure_postgres(bench: Bench) -> None:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    home = bench.directory / "postgres"
    home.mkdir()
    os.chown(home, NOBODY, NOBODY)

    def pgbench(*options: Word) -> str:
        return output_of(*AS_NOBODY, programs / "pgbench", "-h", home, *options, "postgres")

    def run_transactions() -> int:
        pgbench("-n", "-c", CLIENTS, "-t", TRANSACTIONS_FOR_EACH_CLIENT)
        return CLIENTS * TRANSACTIONS_FOR_EACH_CLIENT

    output_of(*AS_NOBODY, programs / "initdb", "--auth=trust", "--locale=C", home / "data")
    with serving(home / ".s.PGSQL.5432", *AS_NOBODY, programs / "postgres", "-D", home / "data",
                 "-h", "", "-k", home, "--autovacuum=off") as pid:
        subprocess.run(words([*AS_NOBODY, programs / "pgbench", "-h", home, "-i", "-s", 10,
                              "postgres"]), stderr=DEVNULL, check=True, cwd="/")
        compare(bench, "a pgbench transaction", pid, run_transactions)


def measure_compile(bench: Bench) -> None:
    sources = sorted(REPOSITORY.glob("user/view/*/*.c"))[:6]
    script = """while read -r _; do
        for source; do gcc -O2 -D_GNU_SOURCE -Iuser -c "$source" -o /dev/null; done
        echo
    done"""

    with subprocess.Popen(words(["sh", "-c", script, "sh", *sources]), cwd=REPOSITORY, stdin=PIPE,
                          stdout=PIPE, bufsize=0) as shell:
        def compile_files() -> int:
            assert shell.stdin and shell.stdout
            shell.stdin.write(b"\n")
            shell.stdout.readline()
            return len(sources)

        compare(bench, "a file compiled", shell.pid, compile_files)


def measure_applications(bench: Bench) -> None:
    measure_redis(bench)
    measure_postgres(bench)
    measure_compile(bench)
