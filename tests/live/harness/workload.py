"""Drives a program of tests/workloads one step at a time; see support/steps.h there."""

import os
import select
from pathlib import Path

from . import procfs
from .environment import PATIENCE, wait_for

Argument = int | str | bytes | Path


def encode(argument: Argument) -> str:
    return str(int(argument)) if isinstance(argument, int) else "x" + os.fsencode(argument).hex()


class Workload:
    """One thread that serves steps. It is usable once connect() has returned."""

    pid: int
    tid: int

    def __init__(self, channel: Path) -> None:
        self.channel = channel
        os.mkfifo(f"{channel}.in")
        os.mkfifo(f"{channel}.out")
        # Neither open waits for the workload, which may not have been started yet.
        self._input = os.open(f"{channel}.in", os.O_RDWR)
        self._output = os.open(f"{channel}.out", os.O_RDONLY | os.O_NONBLOCK)

    def connect(self, seen_as: int | None = None) -> None:
        """`seen_as` is the pid here of a workload that is in another pid namespace."""
        self.pid, self.tid = self._read_answer()
        if seen_as:
            self.pid = self.tid = seen_as
        self.wait_until_idle()

    def close(self) -> None:
        os.close(self._input)
        os.close(self._output)

    def step(self, name: str, *arguments: Argument) -> int:
        """Runs a step and returns its answer. One that fails raises OSError."""
        self.begin(name, *arguments)
        return self.finish()

    def begin(self, name: str, *arguments: Argument) -> None:
        os.write(self._input, " ".join([name, *map(encode, arguments)]).encode() + b"\n")

    def finish(self) -> int:
        result, errno = self._read_answer()
        if errno:
            raise OSError(errno, os.strerror(errno))
        return result

    def exit(self, status: int = 0) -> None:
        pidfd = os.pidfd_open(self.pid)
        self.begin("exit", status)
        exited = select.select([pidfd], [], [], PATIENCE)[0]
        os.close(pidfd)
        assert exited, "the workload did not exit"

    def wait_until_idle(self) -> None:
        """After its answer a workload runs on for a moment, and may fault."""
        wait_for(lambda: procfs.stat(self.tid).state == "S", "the workload to sleep")

    def _read_answer(self) -> tuple[int, int]:
        assert select.select([self._output], [], [], PATIENCE)[0], "the workload does not answer"
        words = os.read(self._output, 64).split()
        assert words, "the workload has died"
        return int(words[0]), int(words[1])
