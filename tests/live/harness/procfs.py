"""The kernel's account of a process, in the terms of vmbpf's JSON."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from .environment import KIB


class Vma(NamedTuple):
    start: int
    end: int
    perms: str
    offset: int
    name: str

    def __repr__(self) -> str:
        return f"{self.start:x}-{self.end:x} {self.perms} {self.offset:x} {self.name!r}"


class Stat(NamedTuple):
    state: str
    minor_faults: int
    major_faults: int


VMA_LINE = re.compile(rb"^([0-9a-f]+)-([0-9a-f]+) (\S+) (\S+) \S+ \d+ *(.*)$", re.MULTILINE)


def json_name(name: str | bytes | Path) -> str:
    """A file or process name as vmbpf's JSON has it."""
    return os.fsencode(name).replace(b"\\", b"\\\\").decode(errors="backslashreplace")


def read(pid: int, file: str) -> bytes:
    return Path(f"/proc/{pid}/{file}").read_bytes()


def parse_maps(text: bytes) -> list[Vma]:
    return [
        Vma(int(start, 16), int(end, 16), perms.decode(), int(offset, 16),
            json_name(name.replace(b"\\012", b"\n")))
        for start, end, perms, offset, name in VMA_LINE.findall(text)
        if name != b"[vsyscall]"
    ]


def maps(pid: int) -> list[Vma]:
    return parse_maps(read(pid, "maps"))


def smaps(pid: int, field: str = "Rss") -> dict[Vma, int]:
    """One field of every VMA, in bytes."""
    text = read(pid, "smaps")
    sizes = re.findall(rb"^%s: +(\d+) kB$" % field.encode(), text, re.MULTILINE)
    # [vsyscall], which has no Vma, comes last.
    return {vma: int(size) * KIB for vma, size in zip(parse_maps(text), sizes)}


def anonymous_bytes(pid: int) -> int:
    return sum(smaps(pid, "Anonymous").values())


def high_water_mark(pid: int) -> int:
    return int(re.findall(rb"VmHWM:\s+(\d+)", read(pid, "status"))[0]) * KIB


def stat(pid: int) -> Stat:
    """The fault counts are those of all threads together."""
    fields = read(pid, "stat").rpartition(b")")[2].split()
    return Stat(fields[0].decode(), int(fields[7]), int(fields[9]))


def faults_since(pid: int, before: Stat) -> tuple[int, int]:
    """Minor and major."""
    now = stat(pid)
    return now.minor_faults - before.minor_faults, now.major_faults - before.major_faults
