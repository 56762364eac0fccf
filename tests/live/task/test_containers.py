"""A target with its own pids and files, traced from outside and from inside."""

import os
import shutil

import pytest

from harness import procfs
from harness.environment import MIB, PAGE, VMBPF, WORKLOADS, wait_for
from harness.puppet import Puppet
from harness.vmbpf import Tracer, run

pytestmark = pytest.mark.thorough

VIEWS = ("--view", "summary,maps,growth,io", "--stacks", "all")


def children(pid):
    return [int(word) for word in procfs.read(pid, f"task/{pid}/children").split()]


class Container:
    """A puppet as pid 1. Its program lies on an overlay, at a path where the host has another."""

    def __init__(self, lab):
        lower, upper, work, merged = (lab.disk / name for name in ("l", "u", "w", "merged"))
        for directory in lower, upper, work, merged:
            directory.mkdir()
        self.program, self.data = merged / "server", merged / "data"
        shutil.copy(WORKLOADS / "puppet", lower / "server")
        shutil.copy("/bin/true", self.program)
        (lower / "data").write_bytes(b"d" * 4 * PAGE)
        self.puppet = lab.channel(Puppet)
        script = (f"mount -t overlay none -o lowerdir={lower},upperdir={upper},workdir={work} "
                  f"{merged} && exec {self.program} {self.puppet.channel}")
        outer = lab.spawn("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script)
        self.puppet.connect(seen_as=wait_for(lambda: children(outer.pid), "the container")[0])

    def trace_from_inside(self, lab):
        tracer = Tracer(("--json", "-i", 0.2, *VIEWS, "-p", 1),
                        program=("nsenter", "--pid", "--mount", "-t", self.puppet.pid, VMBPF))
        lab.callback(tracer.close)
        tracer.wait_for_lines(1)
        return tracer


@pytest.fixture(scope="module")
def traced(module_lab):
    container = Container(module_lab)
    puppet = container.puppet
    outside, inside = module_lab.attach(puppet, *VIEWS), container.trace_from_inside(module_lab)
    before = procfs.stat(puppet.pid)
    region = puppet.region(MIB)
    puppet.write(region, MIB)
    fd = puppet.open(container.data, os.O_RDONLY)
    puppet.step("pread64", fd, region, 3 * PAGE, 0)
    puppet.wait_until_idle()
    for tracer in outside, inside:
        tracer.settle()
    expected = procfs.smaps(puppet.pid), procfs.faults_since(puppet.pid, before)
    os.kill(children(inside.process.pid)[0], 2)
    return container, {"outside": outside.stop(), "inside": inside.wait()}, expected


@pytest.mark.parametrize("side", ["outside", "inside"])
class TestEitherSide:
    def test_pids_are_the_callers(self, traced, side):
        container, reports, _ = traced
        row = reports[side].row("summary")
        assert (row["pid"], row["inner_pid"]) == (
            (container.puppet.pid, 1) if side == "outside" else (1, None))

    def test_memory_and_faults_equal_the_kernels(self, traced, side):
        _, reports, (resident, faults) = traced
        row = reports[side].row("summary")
        assert reports[side].resident(row["pid"]) == resident
        assert (row["minor_faults"], row["major_faults"]) == faults

    def test_paths_are_the_targets(self, traced, side):
        container, reports, _ = traced
        assert reports[side].rows("vmas", name=str(container.program))
        assert reports[side].row("io_files", name=str(container.data))["read_bytes"] == 3 * PAGE

    def test_symbols_come_from_the_targets_file(self, traced, side):
        _, reports, _ = traced
        frames = reports[side].row("stacks", resident_bytes=MIB)["frames"]
        assert "serve_steps (server)" in frames


@pytest.mark.host_only
def test_a_proc_of_another_namespace_is_refused():
    report = run("--", "true", program=("unshare", "--pid", "--fork", VMBPF), status=125)
    assert "mount -t proc" in report.complaint()


@pytest.mark.host_only
def test_a_pid_from_outside_is_no_process_inside():
    inside = ("unshare", "--pid", "--fork", "--mount-proc", VMBPF)
    assert "no such process" in run("-p", os.getpid(), program=inside, status=1).complaint()
