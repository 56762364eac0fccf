"""Drives tests/workloads/io_puppet.c under one trace that the tests of a module share."""

import os
import shlex
import struct
import subprocess
import time
from pathlib import Path

from .environment import KIB, MIB, WORKLOADS
from .lab import Lab
from .puppet import Puppet
from .vmbpf import Report, Word, replay

BLOCK = 4 * KIB
BUFFER_SIZE = 4 * MIB
CREATE = os.O_RDWR | os.O_CREAT
DIRECT = os.O_RDWR | os.O_DIRECT
CLONE_NEWNS = 0x20000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000


class IoPuppet(Puppet):
    buffer: int  # the address of BUFFER_SIZE bytes, aligned for direct I/O

    @classmethod
    def start(cls, lab: Lab) -> "IoPuppet":
        puppet = lab.channel(cls)
        lab.spawn(WORKLOADS / "io_puppet", puppet.channel)
        puppet.connect()
        return puppet

    def connect(self, seen_as: int | None = None) -> None:
        super().connect(seen_as)
        self.buffer = self.mmap(BUFFER_SIZE)

    def peek(self, layout: str, offset: int = 0) -> tuple[int, ...]:
        """Unpacks what a call left in the buffer."""
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            memory.seek(self.buffer + offset)
            return struct.unpack(layout, memory.read(struct.calcsize(layout)))

    def place(self, data: bytes, offset: int) -> int:
        """Puts a structure in the buffer, for another to point to, and returns its address."""
        with open(f"/proc/{self.pid}/mem", "r+b", buffering=0) as memory:
            memory.seek(self.buffer + offset)
            memory.write(data)
        return self.buffer + offset

    def put(self, fd: int, size: int) -> None:
        """Writes that many bytes."""
        while size:
            size -= self.step("write", fd, self.buffer, min(size, BUFFER_SIZE))

    def get(self, fd: int, size: int) -> None:
        assert self.step("read", fd, self.buffer, size) == size

    def isolate_mounts(self) -> None:
        """What it mounts from now on is seen by no one else, and goes when it exits."""
        self.step("unshare", CLONE_NEWNS)
        self.step("mount", "none", "/", 0, MS_REC | MS_PRIVATE, 0)

    def run(self, *command: Word) -> None:
        assert self.step("shell", shlex.join(map(str, command))) == 0


class SharedTrace:
    """Follows a puppet and its children. Each test replays just its own part of the log."""

    def __init__(self, lab: Lab, puppet: IoPuppet, *options: Word) -> None:
        self.puppet = puppet
        self.tracer = lab.attach(puppet, "-f", "--stacks", "none", *options)
        self.restart()

    def restart(self) -> None:
        self.since = time.monotonic_ns()

    def report(self, views: str = "io", *options: Word) -> Report:
        self.tracer.wait_intervals(2)
        report = replay(self.tracer.log, "--from", f"@{self.since}", "-i", 0, "--view", views,
                        *options)
        assert report.row("health")["lost_events"] == 0
        return report


def command(*words: Word, given: str | None = None) -> str:
    """Runs an untraced program, and returns what it printed."""
    return subprocess.run([*map(str, words)], check=True, stdout=subprocess.PIPE, text=True,
                          input=given).stdout.strip()


def evict(path: Path) -> None:
    """Drops a clean file's pages from the cache."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
