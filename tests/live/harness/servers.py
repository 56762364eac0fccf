"""Helpers for the tests that trace real servers."""

import os
import signal
import socket
from pathlib import Path

from harness import procfs
from harness.environment import wait_for


def freeze(pid: int) -> None:
    """These programs are never quite idle, so they are compared while stopped."""
    os.kill(pid, signal.SIGSTOP)
    threads = Path(f"/proc/{pid}/task")
    wait_for(lambda: all(procfs.stat(int(each.name)).state == "T" for each in threads.iterdir()),
             "every thread to stop")


def is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0
