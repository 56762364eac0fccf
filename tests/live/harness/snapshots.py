"""Takes snapshots, and starts the processes that tests take them of."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import procfs
from .environment import VMBPF, WORKLOADS
from .lab import Lab
from .puppet import Puppet
from .vmbpf import Report, Row, Word, run
from .workload import Workload

ARRAY_BYTES = 409_600  # as in tests/workloads/sharer.c
SHARED_FILE_BYTES = 819_200


def pid_list(processes: Iterable[Workload]) -> str:
    return ",".join(str(process.pid) for process in processes)


def snapshot(processes: Iterable[Workload], *options: Word,
             program: Sequence[Word] = (VMBPF,)) -> Report:
    return run("snapshot", "--json", "-p", pid_list(processes), *options, program=program)


def smaps_total(pid: int, field: str) -> int:
    return sum(procfs.smaps(pid, field).values())


def has_pss(pid: int, claimed: int, tolerance: float) -> bool:
    """smaps_rollup rounds down to a KiB once, where smaps does so for each VMA."""
    floor = int(procfs.read(pid, "smaps_rollup").split(b"Pss:")[1].split()[0]) * 1024
    return floor * (1 - tolerance) <= claimed <= (floor + 1024) * (1 + tolerance)


def copy_of(lab: Lab, workload: str) -> Path:
    """A program whose pages no other test's process maps."""
    copy = lab.disk / lab.path(workload).name
    shutil.copy(WORKLOADS / workload, copy)
    return copy


def start_sharer(lab: Lab, program: Path, file: Path, prefix: Sequence[Word] = ()) -> Workload:
    sharer = lab.channel(Workload)
    lab.spawn(*prefix, program, sharer.channel, file)
    sharer.connect()
    return sharer


def fork(lab: Lab, parent: Puppet) -> Puppet:
    return parent.spawn("fork", lab.channel(Puppet))


def nodes(report: Report) -> dict[str, Row]:
    """The tree by id, once its shape has been checked."""
    rows = report.rows("tree")
    tree = {row["id"]: row for row in rows}
    assert len(tree) == len(rows) and all(row["bytes"] > 0 for row in rows)
    below = dict.fromkeys(tree, 0)
    for row in rows[1:]:
        below[row["parent"]] += row["bytes"]
    assert all(tree[name]["bytes"] >= size for name, size in below.items())
    return tree


def children(report: Report, parent: str) -> dict[str, int]:
    return {row["name"]: row["bytes"] for row in report.rows("tree", parent=parent)}


def meminfo(key: str) -> int:
    lines = Path("/proc/meminfo").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(key + ":"))


def without_frames() -> list[Word]:
    """A `program` that is root, but for the capability that shows page frames."""
    return ["setpriv", "--bounding-set=-sys_admin", os.fspath(VMBPF)]
