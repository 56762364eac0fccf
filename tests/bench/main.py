"""Runs the sections of scripts/bench."""

import argparse
import os
import platform
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from applications import measure_applications
from languages import measure_languages
from logs import measure_import, measure_logs
from overhead import measure_floods, measure_hooks, measure_overhead, measure_peers
from programs import Bench
from resources import measure_resources, measure_scale, measure_soak
from sharing import measure_snapshot
from uprobes import measure_uprobes
from working_set import measure_working_set

SECTIONS: dict[str, Callable[[Bench], None]] = {
    "overhead": measure_overhead,
    "hooks": measure_hooks,
    "peers": measure_peers,
    "applications": measure_applications,
    "uprobes": measure_uprobes,
    "working-set": measure_working_set,
    "languages": measure_languages,
    "floods": measure_floods,
    "logs": measure_logs,
    "resources": measure_resources,
    "scale": measure_scale,
    "soak": measure_soak,
    "snapshot": measure_snapshot,
    "import": measure_import,
}


def describe_machine() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = names[0] if names else platform.machine()
    return f"{os.cpu_count()} cores of {processor}, Linux {platform.release()}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("sections", nargs="*")
    options = parser.parse_args()
    if options.rounds < 1 or not set(options.sections) <= set(SECTIONS):
        parser.error(f"give at least one round, and sections from: {', '.join(SECTIONS)}")
    print(f"{describe_machine()}; medians of {options.rounds} rounds [quartiles]")
    with tempfile.TemporaryDirectory(".bench", dir="/var/tmp") as directory:
        os.chmod(directory, 0o755)
        for name in options.sections or SECTIONS:
            print(name, flush=True)
            SECTIONS[name](Bench(options.rounds, Path(directory)))


if __name__ == "__main__":
    main()
