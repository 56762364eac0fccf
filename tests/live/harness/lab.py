"""Everything that one test starts or creates, and its removal afterwards."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from .environment import IN_GUEST, VMBPF, WORKLOADS
from .puppet import Puppet
from .vmbpf import Tracer, Word
from .workload import Workload

INTERVAL = 0.2 if IN_GUEST else 0.1
NOBODY = 65534

Kind = TypeVar("Kind", bound=Workload)


class Lab(ExitStack):
    """Add clean-up of your own with callback(); it runs in reverse order."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self.directory = directory  # pytest keeps it, with the logs, for a few runs
        self._numbers = count(1)

    def path(self, stem: str) -> Path:
        return self.directory / f"{stem}{next(self._numbers)}"

    @cached_property
    def disk(self) -> Path:
        """An empty directory on a real disk."""
        return Path(self.enter_context(tempfile.TemporaryDirectory(".vmbpf", dir="/var/tmp")))

    def file(self, name: str, size: int) -> Path:
        """A file on that disk, with its pages cached and clean."""
        path = self.disk / name
        with path.open("wb") as file:
            file.write(b"v" * size)
            file.flush()
            os.fsync(file)
        return path

    def cold_file(self, name: str, size: int) -> Path:
        """The same with none of its pages cached."""
        path = self.file(name, size)
        with path.open() as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return path

    def set(self, setting: str, value: int | str) -> None:
        """Changes a file of /proc/sys or /sys until the test ends."""
        assert IN_GUEST, "a test that changes the system must be guest_only"
        path = Path(setting)
        old = path.read_text()
        chosen = re.search(r"\[(.*)\]", old)  # as in "always [madvise] never"
        self.callback(path.write_text, chosen[1] if chosen else old)
        path.write_text(str(value))

    def spawn(self, *command: Word, **options: Any) -> "subprocess.Popen[bytes]":
        """Starts any program, to be killed with its children when the test ends."""
        process = subprocess.Popen([*map(str, command)], start_new_session=True, **options)
        self.callback(kill_group, process)
        return process

    def channel(self, kind: type[Kind]) -> Kind:
        """The test's end of a workload that something else will start; then call connect()."""
        workload = kind(self.path("channel"))
        self.callback(workload.close)
        return workload

    def workload(self, name: str, *arguments: Word) -> Workload:
        """Starts build/workloads/NAME CHANNEL ARGUMENT... and waits until it takes steps."""
        return self._start(self.channel(Workload), name, arguments)

    def puppet(self) -> Puppet:
        return self._start(self.channel(Puppet), "puppet", ())

    def private_puppet(self) -> tuple[Puppet, Path]:
        """A puppet that runs a copy of its program, which only root can reach."""
        program = Path(shutil.copy(WORKLOADS / "puppet", self.disk))
        puppet = self.channel(Puppet)
        self.spawn(program, puppet.channel)
        puppet.connect()
        return puppet, program

    def start(self, *arguments: Word, log: Path | None = None) -> Tracer:
        """Starts vmbpf with just these arguments."""
        tracer = Tracer(arguments, log)
        self.callback(tracer.close)
        return tracer

    def trace(self, *arguments: Word, interval: float = INTERVAL) -> Tracer:
        """Starts vmbpf, recording and printing JSON at a short interval, and lets it attach."""
        log = self.path("log")
        tracer = self.start("--json", "-o", log, "-i", interval, *arguments, log=log)
        tracer.wait_for_lines(1)
        return tracer

    def attach(self, target: Workload, *options: Word) -> Tracer:
        return self.trace(*options, "-p", target.pid)

    def launch(self, workload: Workload, name: str, *options: Word) -> Tracer:
        """Has vmbpf start build/workloads/NAME, on a channel()."""
        tracer = self.trace(*options, "--", WORKLOADS / name, workload.channel)
        workload.connect()
        return tracer

    @cached_property
    def public(self) -> Path:
        """A directory that any user can read, which the repository may not be."""
        directory = Path(self.enter_context(tempfile.TemporaryDirectory(".vmbpf")))
        directory.chmod(0o755)
        return directory

    def unprivileged_vmbpf(self) -> list[Word]:
        """A `program` for run()."""
        copy = shutil.copy(VMBPF, self.public)
        return ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", copy]

    def _start(self, workload: Kind, name: str, arguments: Sequence[Word]) -> Kind:
        self.spawn(WORKLOADS / name, workload.channel, *arguments)
        workload.connect()
        return workload


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    # Once the leader has been reaped, its number may be another's.
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
