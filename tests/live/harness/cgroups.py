"""Memory cgroups, for the guests."""

from pathlib import Path

from .environment import IN_GUEST, wait_for
from .lab import Lab
from .vmbpf import Word

ROOT = Path("/sys/fs/cgroup")


def limited_cgroup(lab: Lab, **settings: str) -> Path:
    """Each keyword names a file, as swap_max does memory.swap.max."""
    assert IN_GUEST, "a test that makes a cgroup must be guest_only"
    (ROOT / "cgroup.subtree_control").write_text("+memory")
    cgroup = ROOT / f"{lab.directory.name}-{lab.path('cgroup').name}"
    cgroup.mkdir()
    lab.callback(remove, cgroup)
    for name, value in settings.items():
        (cgroup / f"memory.{name.replace('_', '.')}").write_text(value)
    return cgroup


def remove(cgroup: Path) -> None:
    (cgroup / "cgroup.kill").write_text("1")
    wait_for(lambda: "populated 0" in (cgroup / "cgroup.events").read_text(), "the cgroup to empty")
    cgroup.rmdir()


def inside(cgroup: Path, *command: Word) -> list[Word]:
    """The command, made to join the cgroup first."""
    return ["sh", "-c", f'echo $$ >{cgroup}/cgroup.procs && exec "$@"', "sh", *command]


def figures(cgroup: Path, file: str) -> dict[str, int]:
    """Of a file with a name and a number on each line."""
    lines = (cgroup / file).read_text().splitlines()
    return {name: int(value) for name, value in map(str.split, lines)}
