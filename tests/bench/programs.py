"""Starts the workloads and the tracers."""

import json
import re
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
VMBPF = REPOSITORY / "build/vmbpf"
PROGRAMS = REPOSITORY / "build/bench"
MIB, GIB = 1 << 20, 1 << 30
RING_MAP = "map_type:\t27\n"
CALLS = ("mmap", "munmap", "mprotect", "pread64")
CALL_EVENTS = [f"syscalls:sys_{side}_{call}" for call in CALLS for side in ("enter", "exit")]

Word = str | int | float | Path


@dataclass
class Bench:
    rounds: int
    directory: Path  # on a disk, and removed at the end


def words(command: Iterable[Word]) -> list[str]:
    return [str(word) for word in command]


def output_of(*command: Word) -> str:
    return subprocess.run(words(command), stdout=PIPE, check=True, text=True, cwd="/").stdout


def seconds_for(*command: Word) -> float:
    began = time.perf_counter()
    subprocess.run(words(command), stdout=DEVNULL, check=True)
    return time.perf_counter() - began


def vmbpf_around(bench: Bench, *options: Word) -> list[Word]:
    """What to put before a command. Any loss fails the run."""
    return [VMBPF, "--strict", "-o", bench.directory / "log", "--report", "/dev/null", *options,
            "--"]


def perf_record_around(bench: Bench) -> list[Word]:
    (bench.directory / "perf.data").unlink(missing_ok=True)
    return ["perf", "record", "--quiet", "--no-buildid-cache", "-c1", "-d", "-o",
            bench.directory / "perf.data", "-e", ",".join(["page-faults", *CALL_EVENTS]), "--"]


class Loops:
    """tests/bench/loops.c, perhaps under a tracer."""

    def __init__(self, around: Sequence[Word] = ()) -> None:
        self.process = subprocess.Popen(words([*around, PROGRAMS / "loops"]), stdin=PIPE,
                                        stdout=PIPE, text=True, bufsize=1)
        self.run("getppid", 1)

    def begin(self, step: str, amount: int) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{step} {amount}\n")

    def finish(self) -> float:
        assert self.process.stdout
        return float(self.process.stdout.readline())

    def run(self, step: str, amount: int) -> float:
        self.begin(step, amount)
        return self.finish()

    def pid(self) -> int:
        """Its own, not a tracer's."""
        return int(self.run("pid", 1))

    def __enter__(self) -> "Loops":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()
        if self.process.returncode:
            raise SystemExit(f"bench: {self.process.args!r} ended with {self.process.returncode}")


class Tracer:
    """vmbpf, attached and recording."""

    def __init__(self, bench: Bench, pids: Iterable[int], options: Sequence[Word]) -> None:
        self._report = bench.directory / "report"
        self._report.write_text("")
        began = time.perf_counter()
        self.process = subprocess.Popen(words([
            VMBPF, "--json", "--report", self._report, "-o", bench.directory / "log", *options,
            "-p", ",".join(words(pids))]))
        while not self._report.stat().st_size:
            if self.process.poll() is not None:
                raise SystemExit("bench: vmbpf could not attach")
            time.sleep(0.002)
        self.start_seconds = time.perf_counter() - began
        self.exit_seconds = 0.0
        self.lost_events = 0

    def stop(self) -> None:
        began = time.perf_counter()
        self.process.send_signal(signal.SIGINT)
        self.process.wait()
        self.exit_seconds = time.perf_counter() - began
        self.lost_events = self.final_rows("health")[0]["lost_events"]

    def final_rows(self, name: str) -> list[dict[str, Any]]:
        """Until the next tracer starts."""
        tables = map(json.loads, self._report.read_text().splitlines())
        return list([table for table in tables if table["table"] == name][-1]["rows"])

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def memory_bytes(self) -> int:
        """Its resident pages and its BPF maps, without the ring."""
        smaps = Path(f"/proc/{self.process.pid}/smaps").read_text()
        mappings = re.findall(r"^[0-9a-f]+-(.*)\n(?:.*\n)*?Rss: +(\d+) kB", smaps, re.MULTILINE)
        own = sum(int(size) for head, size in mappings if "bpf-map" not in head) * 1024
        return own + self.kernel_bytes()

    def kernel_bytes(self) -> int:
        """Locked by its BPF maps and programs, without the ring."""
        texts = (path.read_text() for path in Path(f"/proc/{self.process.pid}/fdinfo").iterdir())
        return sum(int(size) for text in texts if RING_MAP not in text
                   for size in re.findall(r"memlock:\s+(\d+)", text))


@contextmanager
def attached(bench: Bench, pids: Iterable[int], *options: Word) -> Iterator[Tracer]:
    tracer = Tracer(bench, pids, options)
    try:
        yield tracer
    finally:
        tracer.stop()
