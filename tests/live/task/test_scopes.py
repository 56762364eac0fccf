"""--cgroup and --all, and what a cgroup is charged."""

import os
from pathlib import Path

import pytest

from harness import procfs
from harness.cgroups import inside, limited_cgroup
from harness.environment import MIB, PAGE, VMBPF, wait_for
from harness.puppet import Puppet
from harness.vmbpf import run

pytestmark = pytest.mark.thorough(always_on=(6, 12))

ROOT = Path("/sys/fs/cgroup")
VIEWS = ("--view", "summary,maps")


def make_cgroup(lab, path):
    path.mkdir()

    def remove():
        if path.exists():
            for pid in (path / "cgroup.procs").read_text().split():
                os.kill(int(pid), 9)
            wait_for(lambda: not (path / "cgroup.procs").read_text(), "the cgroup to empty")
            path.rmdir()

    lab.callback(remove)
    return path


def move(puppet, cgroup):
    (cgroup / "cgroup.procs").write_text(str(puppet.pid))


def grow(*puppets):
    for puppet in puppets:
        puppet.write(puppet.region(MIB), 10 * PAGE)


@pytest.fixture(params=["version 1", "version 2"])
def hierarchy(request, lab):
    if request.param == "version 2":
        return ROOT
    directory = lab.path("hierarchy")
    directory.mkdir()
    run("-t", "cgroup", "-o", "none,name=test", "none", directory, program=["mount"])
    lab.callback(run, directory, program=["umount"])
    return directory


@pytest.mark.guest_only
def test_cgroup_follows_processes_as_they_come_and_go(lab, hierarchy):
    cgroup = make_cgroup(lab, hierarchy / "service")
    below = make_cgroup(lab, cgroup / "below")
    resident, newcomer, leaver, outsider = (lab.puppet() for _ in range(4))
    move(resident, below)
    move(leaver, cgroup)
    grow(newcomer)
    tracer = lab.trace(*VIEWS, "--live", "summary,maps", "--cgroup", cgroup)
    move(newcomer, cgroup)
    child = resident.spawn("fork", lab.channel(Puppet))
    outsider.spawn("fork", lab.channel(Puppet))
    at_departure = procfs.maps(leaver.pid)
    move(leaver, hierarchy)
    grow(resident, newcomer, leaver, outsider, child)

    tracer.settle()
    members = [resident, newcomer, child]
    for member in members:
        assert tracer.resident(member.pid) == procfs.smaps(member.pid)
        member.exit()
    tracer.settle()  # an empty cgroup is still watched
    below.rmdir()
    cgroup.rmdir()
    report = tracer.wait()
    assert {row["pid"] for row in report.rows("summary")} == {p.pid for p in [*members, leaver]}
    assert report.maps(leaver.pid) == at_departure
    assert report.row("health")["resyncs"] == 0


@pytest.mark.guest_only
def test_all_takes_every_process_but_vmbpf(lab):
    earlier = lab.puppet()
    tracer = lab.trace(*VIEWS, "--all")
    later = lab.puppet()
    grow(earlier, later)
    tracer.settle()
    report = tracer.stop()
    pids = {row["pid"] for row in report.rows("summary")}
    assert {1, os.getpid()} <= pids and not {2, tracer.process.pid} & pids
    for target in earlier, later:
        assert report.resident(target.pid) == procfs.smaps(target.pid)


@pytest.mark.guest_only
def test_the_charge_is_not_the_resident_size(lab):
    (ROOT / "cgroup.subtree_control").write_text("+memory")
    parent = make_cgroup(lab, ROOT / "limited")
    (parent / "memory.max").write_text(str(256 * MIB))
    (parent / "cgroup.subtree_control").write_text("+memory")
    cgroup = make_cgroup(lab, parent / "reader")
    cold = lab.file("cold", 50 * MIB)
    with cold.open() as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    puppet = lab.puppet()
    tracer = lab.attach(puppet, "--view", "summary")
    move(puppet, cgroup)
    buffer = puppet.region(10 * MIB)
    fd = puppet.open(cold)
    for offset in [*range(0, 50 * MIB, 10 * MIB)] * 2:
        puppet.step("pread64", fd, buffer, 10 * MIB, offset)
    puppet.step("pwrite64", puppet.step("memfd_create", "unmapped", 0), buffer, 10 * MIB, 0)

    tracer.settle()
    report = tracer.stop()
    summary, charge = report.row("summary"), report.row("cgroups", name="/limited/reader")
    assert (summary["cgroup"], summary["cgroup_limit_bytes"]) == ("/limited/reader", 256 * MIB)
    assert summary["cgroup_bytes"] == int((cgroup / "memory.current").read_text())
    parts = [charge[f"{part}_bytes"] / MIB for part in ("rss", "anonymous", "cache", "shared")]
    assert parts == pytest.approx([11, 10, 50, 10], abs=1.5)


@pytest.mark.host_only
@pytest.mark.parametrize("path", ["/no/such/cgroup", "/tmp"])
def test_a_path_that_is_no_cgroup_is_refused(path):
    assert path in run("--cgroup", path, status=1).complaint()


@pytest.mark.guest_only
def test_a_process_outside_the_cgroup_namespace_is_not_given_its_root(lab):
    outsider, container = lab.puppet(), limited_cgroup(lab, max="512M")
    script = f'umount {ROOT} && mount -t cgroup2 none {ROOT} && exec "$@"'
    vmbpf = inside(container, "unshare", "--cgroup", "--mount", "sh", "-c", script, "sh", VMBPF)
    summary = run("--json", "-d", "10ms", "-p", outsider.pid, program=vmbpf).row("summary")
    assert (summary["cgroup_bytes"], summary["cgroup_limit_bytes"]) == (None, None)


@pytest.mark.guest_only
def test_a_threaded_cgroup_has_the_processes_of_its_threads(lab):
    puppet, domain = lab.puppet(), make_cgroup(lab, ROOT / "domain")
    threaded = domain / "threaded"
    threaded.mkdir()
    lab.callback(threaded.rmdir)
    (threaded / "cgroup.type").write_text("threaded")
    move(puppet, threaded)
    lab.callback(move, puppet, ROOT)
    report = run("--json", "-d", "10ms", "--cgroup", threaded)
    assert report.row("summary", pid=puppet.pid)["rss_bytes"] > 0
    assert run("snapshot", "--json", "--cgroup", threaded).row("processes", pid=puppet.pid)
