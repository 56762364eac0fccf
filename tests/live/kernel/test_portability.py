"""What scripts/matrix asks of every compiler on every kernel: all loads, and the map is exact."""

import re
from mmap import MADV_DONTNEED
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import MIB, PAGE
from harness.puppet import MREMAP_MAYMOVE, Puppet

VERIFIER_LIMIT = 1_000_000
EVERY_SOURCE = "mappings,faults,block,files,allocations"


@pytest.mark.guest_only
def test_every_program_loads_with_room_to_spare_and_the_map_is_exact(lab, monkeypatch):
    cgroup = Path("/sys/fs/cgroup/portability")
    cgroup.mkdir(exist_ok=True)
    parent = lab.puppet()
    (cgroup / "cgroup.procs").write_text(str(parent.pid))
    monkeypatch.setenv("VMBPF_DEBUG", "1")
    tracer = lab.trace("--cgroup", cgroup, "--events", EVERY_SOURCE, "--probe", "write_pages",
                       "--probe-wait", "--view", "maps")

    start = parent.region(4 * MIB)
    parent.write(start, 4 * MIB)
    parent.step("split", start, 40 * PAGE)
    parent.step("madvise", start + MIB, MIB, MADV_DONTNEED)
    parent.step("mremap", start + 2 * MIB, MIB, 8 * MIB, MREMAP_MAYMOVE)
    parent.read(parent.map_file(lab.file("data", MIB)), MIB)
    child = parent.spawn("fork", lab.channel(Puppet))
    tracer.settle()
    expected = {each.pid: procfs.smaps(each.pid) for each in (parent, child)}
    report = tracer.stop()

    assert {pid: report.resident(pid) for pid in expected} == expected
    health = report.row("health")
    assert (health["lost_events"], health["unavailable"]) == (0, []), str(health)
    verified = re.findall(r"(\w+): (\d+) instructions verified", report.stderr)
    print("".join(f"\nverified {name} {count}" for name, count in verified))
    assert {"audit", "on_cgroup_move", "on_page_alloc", "on_site"} <= dict(verified).keys()
    assert all(0 < int(count) < VERIFIER_LIMIT / 2 for _, count in verified)
