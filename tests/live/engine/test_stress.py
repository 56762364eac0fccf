"""stress-ng under vmbpf. Now and then it is frozen: the mirror must equal procfs, and vmbpf's own
memory must stay flat. VMBPF_STRESS_SECONDS makes the run longer.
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
from harness.environment import IN_GUEST, MIB, VMBPF, wait_for
from harness.vmbpf import Tracer

SECONDS = int(os.environ.get("VMBPF_STRESS_SECONDS", 0))
ROUNDS = max(12, SECONDS // 10)
FAULTS_BY_CHILDREN_IN_A_ROUND = 3_000
STRESSORS = ("--mmap 1 --mmap-bytes 32M --mremap 1 --mremap-bytes 16M --madvise 1 --fork 1 "
             "--hdd 1 --hdd-bytes 16M")
SWAPPER = "--vm 1 --vm-bytes 64M --vm-keep"
# Else glibc keeps the room that a passing backlog of output took, which depends on the load.
RETURN_LARGE_BLOCKS = "MALLOC_MMAP_THRESHOLD_=16384"
CGROUPS = Path("/sys/fs/cgroup")


def states(session):
    found = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if os.getsid(int(name)) == session:
                found[int(name)] = procfs.stat(int(name)).state
    return found


def family(pid):
    children = []
    with suppress(OSError):
        children = procfs.read(pid, f"task/{pid}/children").split()
    return [each for child in children for each in family(int(child))] + [pid]


@contextmanager
def frozen(session):
    def stopped():
        os.killpg(session, signal.SIGSTOP)
        now = states(session)
        return set(now.values()) <= set("TZ") and [pid for pid in now if now[pid] == "T"]

    yield wait_for(stopped, "stress-ng to stop")
    members = family(session)
    os.killpg(session, signal.SIGCONT)
    for pid in members:  # a child can leave the group with its stop still pending
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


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


def faults_by_children(session):
    total = 0
    for pid in states(session):
        with suppress(OSError):
            total += int(procfs.read(pid, "stat").rpartition(b")")[2].split()[8])
    return total


def let_a_round_pass(session):
    """A short round is measured in work, so that a busy machine doesn't stretch the warm-up."""
    if SECONDS:
        time.sleep(SECONDS / ROUNDS)
        return
    goal = faults_by_children(session) + FAULTS_BY_CHILDREN_IN_A_ROUND
    wait_for(lambda: faults_by_children(session) >= goal, "stress-ng to fork")


def trace_stress(lab, cgroup):
    """Returns the size of vmbpf in MiB after each round."""
    command = f"read _; exec stress-ng --quiet {STRESSORS} {SWAPPER if cgroup else ''}"
    stress = lab.spawn("sh", "-c", command, stdin=subprocess.PIPE, cwd=lab.disk)
    if cgroup:
        (cgroup / "cgroup.procs").write_text(str(stress.pid))
    tracer = Tracer(["--json", "-o", "/dev/null", "-i", 1 if SECONDS else 0.1, "--live", "maps",
                     "--view", "summary", "-f", "-p", stress.pid],
                    program=["env", RETURN_LARGE_BLOCKS, VMBPF])
    lab.callback(tracer.close)
    tracer.wait_for_lines(1)
    stress.stdin.close()

    sizes, compared = [], 0
    for _ in range(ROUNDS):
        let_a_round_pass(stress.pid)
        with frozen(stress.pid) as pids:
            compared += check_mirror(tracer, pids)
            sizes.append(anonymous_bytes(tracer.process.pid) / MIB)
    health = tracer.stop().row("health")
    print(f"{compared} address spaces compared; {health}; MiB: {[round(s, 1) for s in sizes]}")
    assert compared >= 4 * ROUNDS
    assert IN_GUEST or not SECONDS or not health["lost_events"]  # a long run has the machine alone
    return sizes


def stays_flat(sizes):
    """Compares the last quarter with the second; in the first, the bounded tables fill up."""
    quarter = len(sizes) // 4
    late, earlier = sizes[-quarter:], sizes[-3 * quarter:-2 * quarter]
    return statistics.median(late) <= 1.1 * statistics.median(earlier) + 2


def test_the_mirror_survives_stress(lab):
    cgroup = use_swap(lab) if IN_GUEST else None
    assert stays_flat(trace_stress(lab, cgroup))
    assert not cgroup or int((cgroup / "memory.swap.current").read_text()) > MIB


# A guest is too slow for it to tell much in a few seconds.
pytestmark = [] if SECONDS else [pytest.mark.host_only]
