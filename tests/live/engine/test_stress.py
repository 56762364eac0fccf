"""stress-ng under vmbpf. Now and then it is frozen, and the mirror must equal procfs.

VMBPF_STRESS_SECONDS makes the run longer, and then vmbpf's memory must stay flat too.
"""

import os
import signal
import statistics
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import IN_GUEST, MIB, wait_for

SECONDS = int(os.environ.get("VMBPF_STRESS_SECONDS", 0))
ROUND_SECONDS = 10 if SECONDS else 1.5
STRESSORS = ("--mmap 1 --mmap-bytes 32M --mremap 1 --mremap-bytes 16M --madvise 1 --fork 1 "
             "--hdd 1 --hdd-bytes 16M")
SWAPPER = "--vm 1 --vm-bytes 64M --vm-keep"
CGROUPS = Path("/sys/fs/cgroup")
FLAT_AFTER_ROUNDS = 12


def states(session):
    found = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if os.getsid(int(name)) == session:
                found[int(name)] = procfs.stat(int(name)).state
    return found


@contextmanager
def frozen(session):
    def stopped():
        os.killpg(session, signal.SIGSTOP)
        now = states(session)
        return set(now.values()) <= set("TZ") and [pid for pid in now if now[pid] == "T"]

    yield wait_for(stopped, "stress-ng to stop")
    os.killpg(session, signal.SIGCONT)


def anonymous_bytes(pid):
    return sum(procfs.smaps(pid, "Anonymous").values())


def check_mirror(tracer, pids):
    """Returns how many were compared. Reclaim goes on, so one may have changed meanwhile."""
    before = {pid: procfs.smaps(pid) for pid in pids}
    tracer.forget()
    tracer.settle()
    steady = [pid for pid in pids if before[pid] == procfs.smaps(pid)]
    for pid in steady:
        assert tracer.resident(pid) == before[pid]
    return len(steady)


def use_swap(lab):
    """Returns a cgroup that is too small for the stressors."""
    path = lab.disk / "swap"
    subprocess.run(["sh", "-c", 'fallocate -l 512M "$0" && chmod 600 "$0" && mkswap -q "$0" && '
                    'swapon "$0"', path], check=True)
    lab.callback(subprocess.run, ["swapoff", path], check=True)
    (CGROUPS / "cgroup.subtree_control").write_text("+memory")
    cgroup = CGROUPS / "stress"
    cgroup.mkdir()
    (cgroup / "memory.max").write_text("100M")
    return cgroup


def test_the_mirror_survives_stress(lab):
    cgroup = use_swap(lab) if IN_GUEST else None
    command = f"read _; exec stress-ng --quiet {STRESSORS} {SWAPPER if IN_GUEST else ''}"
    stress = lab.spawn("sh", "-c", command, stdin=subprocess.PIPE, cwd=lab.disk)
    if cgroup:
        (cgroup / "cgroup.procs").write_text(str(stress.pid))
    tracer = lab.start("--json", "-o", "/dev/null", "-i", 1 if SECONDS or IN_GUEST else 0.2,
                       "--live", "maps", "--view", "summary", "-f", "-p", stress.pid)
    tracer.wait_for_lines(1)
    stress.stdin.close()

    sizes, compared, busy_seconds = [], 0, 0
    while busy_seconds < max(SECONDS, 2 * ROUND_SECONDS):
        time.sleep(ROUND_SECONDS)
        busy_seconds += ROUND_SECONDS
        with frozen(stress.pid) as pids:
            compared += check_mirror(tracer, pids)
            sizes.append(anonymous_bytes(tracer.process.pid) / MIB)
    health = tracer.stop().row("health")
    print(f"{compared} address spaces compared; {health}; MiB: {[round(s) for s in sizes]}")
    assert not cgroup or int((cgroup / "memory.swap.current").read_text()) > MIB
    assert compared >= 4 * len(sizes)
    if len(sizes) >= FLAT_AFTER_ROUNDS:
        quarter = len(sizes) // 4
        late, earlier = sizes[-quarter:], sizes[-3 * quarter:-2 * quarter]
        assert statistics.median(late) <= 1.1 * statistics.median(earlier) + 2


# A guest is too slow for it to tell much in a few seconds.
pytestmark = [] if SECONDS else [pytest.mark.host_only]
