"""The mirror equals the kernel's tables while four threads change them at random."""

import os
import time
from dataclasses import dataclass

import pytest

from harness import procfs
from harness.environment import IN_GUEST, IS_THOROUGH, PAGE
from harness.vmbpf import Report, replay

SEED = int(os.environ.get("VMBPF_SEED", 1))
# Each moment is replayed from the start of its log, so one long log would cost ten times as much.
RECORDINGS = 1 if IN_GUEST else 2
MOMENTS = 100 if IS_THOROUGH else 30
CALLS_PER_THREAD = 10
AWKWARD_NAMES = ["plain", "two  spaces ", "new\nline", 'back\\slash"quote', "\x1b[31mred", "üñí€",
                 os.fsdecode(b"not\xff\xc3utf8"), "here (deleted)", "n" * 255]


@dataclass(repr=False)
class Race:
    pid: int
    log: os.PathLike
    moments: dict  # CLOCK_MONOTONIC -> the text of /proc/PID/maps
    smaps: dict
    report: Report


def open_files(lab, workload):
    for name in AWKWARD_NAMES:
        workload.step("open", lab.file(name, 64 * PAGE), os.O_RDWR)
    # mprotect fails partway at a shared mapping of this one.
    workload.step("open", lab.file("read-only", 64 * PAGE), os.O_RDONLY)
    unlinked = lab.file("unlinked", 64 * PAGE)
    workload.step("open", unlinked, os.O_RDWR)
    unlinked.unlink()
    workload.step("memfd", "jit/code cache")


@pytest.fixture(scope="module")
def workload(module_lab):
    started = module_lab.workload("racing_mappings", SEED)
    open_files(module_lab, started)
    started.step("round", 200)  # so that there is a state to read at attach
    return started


@pytest.fixture(scope="module", params=range(RECORDINGS))
def race(module_lab, workload, mode):
    tracer = module_lab.attach(workload, "--view", "maps", *mode)

    moments = {}
    for _ in range(MOMENTS):
        workload.step("round", CALLS_PER_THREAD)
        moments[time.monotonic_ns()] = procfs.read(workload.pid, "maps")
    assert workload.step("kinds_never_done") == 0
    assert workload.step("failures") > MOMENTS

    tracer.settle()
    return Race(workload.pid, tracer.log, moments, procfs.smaps(workload.pid), tracer.stop())


def test_maps_are_exact_at_every_moment(race):
    assert len(set(race.moments.values())) == MOMENTS
    for number, (moment, text) in enumerate(race.moments.items()):
        mirrored = replay(race.log, "--at", f"@{moment}", "--view", "maps").maps(race.pid)
        assert mirrored == procfs.parse_maps(text), f"moment {number}: {race.log} --at @{moment}"


def test_resident_bytes_are_exact_afterwards(race):
    assert race.report.resident(race.pid) == race.smaps


def test_nothing_is_lost_or_unexplained(race):
    health = race.report.row("health")
    assert health["events"] > MOMENTS * CALLS_PER_THREAD
    assert (health["lost_events"], health["unexplained_rss_bytes"]) == (0, 0), health
