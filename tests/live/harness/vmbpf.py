"""Runs build/vmbpf and reads what it prints."""

import json
import mmap
import os
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .environment import PATIENCE, VMBPF, wait_for
from .procfs import Vma, stat

Row = dict[str, Any]
Table = dict[str, Any]
Word = str | int | float | Path


def vma_of(row: Row) -> Vma:
    return Vma(int(row["start"], 16), int(row["end"], 16), row["perms"], row["offset"], row["name"])


def functions(row: Row) -> list[str]:
    """The names in a row's stack, innermost first, without their modules."""
    return [frame.partition(" (")[0] for frame in row["frames"]]


class Tables:
    """JSON output, whole or so far. Keywords pick rows by their values, as in pid=1."""

    tables: list[Table]

    def rows(self, table: str, /, **wanted: Any) -> list[Row]:
        """The rows of the last table of that name: the final one, once vmbpf has ended."""
        found = [each for each in self.tables if each["table"] == table]
        assert found, f"vmbpf printed no table {table}"
        return [row for row in found[-1]["rows"] if wanted.items() <= row.items()]

    def row(self, table: str, /, **wanted: Any) -> Row:
        rows = self.rows(table, **wanted)
        assert len(rows) == 1, f"{len(rows)} rows of {table} have {wanted}"
        return rows[0]

    def maps(self, pid: int) -> list[Vma]:
        """To compare with procfs.maps()."""
        return [vma_of(row) for row in self.rows("vmas", pid=pid)]

    def resident(self, pid: int) -> dict[Vma, int]:
        """To compare with procfs.smaps()."""
        return {vma_of(row): row["resident_bytes"] for row in self.rows("vmas", pid=pid)}

    def intervals(self) -> list[int]:
        """The time of each interval's tables."""
        return sorted({each["time_ns"] for each in self.tables[1:] if not each["final"]})


@dataclass(repr=False)
class Report(Tables):
    """What a run of vmbpf left when it ended."""

    status: int
    stdout: bytes
    stderr: str

    @cached_property
    def tables(self) -> list[Table]:  # type: ignore[override]
        return [json.loads(line) for line in self.stdout.splitlines()]

    def complaint(self) -> str:
        """The message on standard error, which must be a single line."""
        assert self.stderr.count("\n") == 1, f"not one line: {self.stderr!r}"
        return self.stderr

    def expect(self, status: int | None) -> "Report":
        assert status in (None, self.status), f"vmbpf ended with {self.status}: {self.stderr}"
        return self


class Tracer(Tables):
    """A running vmbpf. Its output goes to memory, so it neither blocks nor loads a disk."""

    def __init__(self, arguments: Sequence[Word], log: Path | None = None,
                 program: Sequence[Word] = (VMBPF,)) -> None:
        self.log = log
        self.tables = []
        self._parsed = self._forgotten = 0
        self._stdout, self._stderr = os.memfd_create("stdout"), os.memfd_create("stderr")
        self.process = subprocess.Popen([*map(str, program), *map(str, arguments)],
                                        stdin=subprocess.DEVNULL, stdout=self._stdout,
                                        stderr=self._stderr)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        print(self.complained(), end="")  # shown if the test fails
        os.close(self._stdout)
        os.close(self._stderr)

    def printed(self) -> bytes:
        return contents(self._stdout, self._forgotten)

    def complained(self) -> str:
        """Standard error so far."""
        return contents(self._stderr).decode(errors="replace")

    def wait_for_lines(self, count: int) -> None:
        """Waits until that many lines have been printed in all, in any format."""
        def arrived() -> bool:
            status = self.process.poll()
            if self.printed().count(b"\n") >= count:
                return True
            assert status is None, f"vmbpf ended with {status}"
            return False

        wait_for(arrived, f"{count} lines from vmbpf")

    def wait_intervals(self, count: int) -> None:
        """Waits for the tables of that many more intervals, and reads them."""
        def arrived() -> bool:
            assert self.process.poll() is None, f"vmbpf ended with {self.process.returncode}"
            return self._read_tables() and len(self.intervals()) >= wanted

        self._read_tables()
        wanted = len(self.intervals()) + count
        wait_for(arrived, f"{count} intervals")

    def forget(self) -> None:
        """Drops what has been printed so far, for a run too long to parse and keep."""
        self._parsed += contents(self._stdout, self._parsed).rfind(b"\n") + 1
        self._forgotten = self._parsed
        del self.tables[1:]
        if whole_pages := self._forgotten - self._forgotten % mmap.PAGESIZE:
            with mmap.mmap(self._stdout, whole_pages) as output:
                output.madvise(mmap.MADV_REMOVE)

    def settle(self) -> None:
        """Waits out the interval under way and the two that vmbpf may take to be exact."""
        self.wait_intervals(3)

    def pause(self) -> None:
        """Until SIGCONT, so that the ring fills."""
        self.process.send_signal(signal.SIGSTOP)
        wait_for(lambda: stat(self.process.pid).state == "T", "vmbpf to stop")

    def stop(self, how: signal.Signals = signal.SIGINT, status: int | None = 0) -> Report:
        self.process.send_signal(how)
        return self.wait(status)

    def wait(self, status: int | None = 0) -> Report:
        """Waits for vmbpf to end by itself with that status, or with any for None."""
        self.process.wait(PATIENCE)
        stderr = self.complained()
        return Report(self.process.returncode, self.printed(), stderr).expect(status)

    def _read_tables(self) -> bool:
        lines = contents(self._stdout, self._parsed).split(b"\n")[:-1]
        self._parsed += sum(len(line) + 1 for line in lines)
        self.tables += map(json.loads, lines)
        return bool(lines)


def contents(fd: int, offset: int = 0) -> bytes:
    return os.pread(fd, os.fstat(fd).st_size - offset, offset)


def run(*arguments: Word, status: int | None = 0, program: Sequence[Word] = (VMBPF,),
        stdin: bytes = b"") -> Report:
    """Runs vmbpf to its end. `program` may put a wrapper such as setpriv before it."""
    done = subprocess.run([*map(str, program), *map(str, arguments)], input=stdin,
                          capture_output=True, timeout=PATIENCE)
    return Report(done.returncode, done.stdout, done.stderr.decode(errors="replace")).expect(status)


def replay(log: Path | None, *options: Word) -> Report:
    assert log, "the trace was not recorded"
    return run("replay", log, "--json", *options)
