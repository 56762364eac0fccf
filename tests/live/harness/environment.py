"""Where the tests run, and how to wait there."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

REPOSITORY = Path(__file__).resolve().parents[3]
VMBPF = REPOSITORY / os.environ.get("VMBPF_PROGRAM", "build/vmbpf")
WORKLOADS = REPOSITORY / "build/workloads"

IN_GUEST = bool(os.environ.get("VMBPF_GUEST"))
IS_THOROUGH = not IN_GUEST or bool(os.environ.get("VMBPF_THOROUGH"))
IN_CI = bool(os.environ.get("CI"))

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
PAGE = os.sysconf("SC_PAGE_SIZE")

# Seconds before any wait fails. It only turns a hang into a failure, so it is generous.
PATIENCE = 180 if IN_GUEST else 60

Result = TypeVar("Result")


def wait_for(condition: Callable[[], Result | None], what: str) -> Result:
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {PATIENCE} s for {what}"
        time.sleep(0.03 if IN_GUEST else 0.005)
    return result
