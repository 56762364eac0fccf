"""Shorthand for the steps of tests/workloads/puppet.c."""

import os
from mmap import MADV_NOHUGEPAGE, MAP_ANONYMOUS, MAP_PRIVATE, MAP_SHARED, PROT_READ, PROT_WRITE
from pathlib import Path

from . import procfs
from .environment import PAGE, WORKLOADS
from .workload import Workload

# What Python's modules lack. The values are the same on x86-64 and arm64.
AT_FDCWD = -100
PROT_NONE = 0
MAP_FIXED, MAP_NORESERVE, MAP_HUGETLB = 0x10, 0x4000, 0x40000
MREMAP_MAYMOVE, MREMAP_FIXED, MREMAP_DONTUNMAP = 1, 2, 4
MADV_WIPEONFORK, MADV_PAGEOUT, MADV_COLLAPSE = 18, 21, 25
MADV_POPULATE_READ, MADV_POPULATE_WRITE = 22, 23

READ_WRITE = PROT_READ | PROT_WRITE
ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS
HUGE_PAGE = PAGE * (PAGE // 8)
HAS_HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage").exists()  # real-time kernels do not


class Puppet(Workload):
    def mmap(self, length: int, protection: int = READ_WRITE, flags: int = ANONYMOUS,
             fd: int = -1, offset: int = 0, address: int = 0) -> int:
        return self.step("mmap", address, length, protection, flags, fd, offset)

    def region(self, length: int, flags: int = 0) -> int:
        """Anonymous memory of small pages, aligned for huge ones, and a VMA of its own."""
        fence = self.mmap(length + 2 * HUGE_PAGE, PROT_NONE, ANONYMOUS | MAP_NORESERVE)
        start = (fence + HUGE_PAGE) // HUGE_PAGE * HUGE_PAGE
        self.mmap(length, flags=ANONYMOUS | MAP_FIXED | flags, address=start)
        if HAS_HUGE_PAGES:
            self.step("madvise", start, length, MADV_NOHUGEPAGE)
        return start

    def open(self, path: Path | str, flags: int = os.O_RDWR) -> int:
        return self.step("openat", AT_FDCWD, path, flags, 0o600)

    def map_file(self, path: Path, flags: int = MAP_SHARED) -> int:
        fd = self.open(path)
        start = self.mmap(path.stat().st_size, flags=flags, fd=fd)
        self.step("close", fd)
        return start

    def read(self, start: int, length: int, stride: int = PAGE) -> None:
        self.step("read_pages", start, length, stride)

    def write(self, start: int, length: int, stride: int = PAGE) -> None:
        self.step("write_pages", start, length, stride)

    def smaps(self, start: int, length: int, field: str = "Rss") -> int:
        """A field of smaps, summed over the VMAs that begin in a range."""
        sizes = procfs.smaps(self.pid, field)
        return sum(size for vma, size in sizes.items() if start <= vma.start < start + length)

    def spawn(self, how: str, new: "Puppet", program: Path = WORKLOADS / "puppet") -> "Puppet":
        """Starts a "thread", "fork", "vfork" or "exec" that serves the channel of `new`.

        After a vfork, call finish() once the child has exited or run another program.
        """
        self.begin(how, new.channel, program)
        new.connect()
        if how in ("thread", "fork"):
            self.finish()
        return new
