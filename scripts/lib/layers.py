"""Checks the #include lines of bpf/ and user/ against LAYERS, and that none lead in a circle.

Usage: layers.py [ROOT]
"""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# What each part of the tree may include besides itself. docs/architecture.md draws this table.
GROUND = "base text"
LAYERS = {
    "cli": f"engine output diff top export view format capture snapshot log import model symbols "
           f"host event {GROUND}",
    "engine": f"output diff top export view format capture snapshot log import model symbols host "
              f"event {GROUND}",
    "output": f"format log event {GROUND}",
    "diff": f"view model event {GROUND}",
    "top": f"view format model event {GROUND}",
    "export": f"view format event {GROUND}",
    "view": f"model event {GROUND}",
    "format": GROUND,
    "capture": f"bpf vmlinux symbols host event {GROUND}",
    "snapshot": f"symbols host event {GROUND}",
    "log": f"event {GROUND}",
    "import": f"host event {GROUND}",
    "model": f"event {GROUND}",
    "symbols": f"bpf host event {GROUND}",
    "host": f"event {GROUND}",
    "bpf": "vmlinux event",
    "event": "base",
    "text": "base",
    "base": "",
}

# Modules that may include each other, being one concept in several files.
ONE_CONCEPT = {
    "capture/calls/capstone": "capture/calls/disassembler",
    "model/memory/map/booking": "model/memory/map/space",
    "model/memory/map/claiming": "model/memory/map/space",
    "model/memory/map/vma_share": "model/memory/map/space",
    "model/memory/pages/page_tree_shape": "model/memory/pages/page_tree",
}

Include = tuple[Path, Path]


def find_includes(root: Path) -> Iterator[Include]:
    """Each file with each header of the project that it includes, both named as includes are."""
    for base, top in (root, "bpf"), (root / "user", "."):
        for path in sorted((base / top).rglob("*.[ch]")):
            for header in re.findall(r'^#\s*include "(.+/.+)"', path.read_text(), re.MULTILINE):
                yield path.relative_to(base), Path(header)


def breaches(includes: list[Include]) -> Iterator[str]:
    for source, header in includes:
        part, used = source.parts[0], header.parts[0]
        if part not in LAYERS:
            yield f"{source}: {part}/ has no row in LAYERS"
        elif used != part and used not in LAYERS[part].split():
            yield f"{source} includes {header}, but {part}/ may use only: {LAYERS[part]}"


def module_of(path: Path) -> str:
    """A header and its source file are one module."""
    module = str(path).partition(".")[0]
    return ONE_CONCEPT.get(module, module)


def folder_of(path: Path) -> str:
    return f"{path.parent}/"


def circles(includes: list[Include], group_of: Callable[[Path], str]) -> Iterator[str]:
    """Takes one link out of each circle that it reports, and so finds every tangle."""
    uses: dict[str, dict[str, Include]] = defaultdict(dict)
    for source, header in includes:
        if group_of(source) != group_of(header):
            uses[group_of(source)].setdefault(group_of(header), (source, header))
    while True:
        try:
            return TopologicalSorter(uses).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
        links = [uses[user][used] for user, used in zip(circle, circle[1:])]
        yield "a circle: " + "; ".join(f"{source} includes {header}" for source, header in links)
        del uses[circle[0]][circle[1]]


def stray_kernel_tests(root: Path) -> Iterator[str]:
    for path in sorted((root / "bpf").rglob("*.[ch]")):
        if path.name != "kernel.h" and re.search(r"bpf_core_\w+_exists", path.read_text()):
            yield f"{path.relative_to(root)} tests the kernel's types; move that to kernel.h"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    includes = list(find_includes(root))
    faults = [*breaches(includes), *circles(includes, folder_of), *circles(includes, module_of),
              *stray_kernel_tests(root)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
