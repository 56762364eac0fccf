"""Which processes a trace takes in, and how it starts and ends."""

import os
import shutil
import signal
import sys

import pytest

from harness import procfs
from harness.environment import MIB, PAGE, WORKLOADS, wait_for
from harness.puppet import Puppet
from harness.vmbpf import replay, run

pytestmark = pytest.mark.thorough

VIEWS = ("--view", "summary,maps")


def pids(report):
    return sorted(row["pid"] for row in report.rows("summary"))


def grow(*puppets):
    for number, puppet in enumerate(puppets, 1):
        puppet.write(puppet.region(number * MIB), number * 10 * PAGE)


def test_several_pids_with_all_their_threads_and_nothing_else(lab):
    first, second, bystander = lab.puppet(), lab.puppet(), lab.puppet()
    old_thread = first.spawn("thread", lab.channel(Puppet))
    tracer = lab.trace(*VIEWS, "-p", f"{first.pid},{second.pid}")
    new_thread = second.spawn("thread", lab.channel(Puppet))
    unfollowed = first.spawn("fork", lab.channel(Puppet))
    grow(first, second, old_thread, new_thread, bystander, unfollowed)

    tracer.settle()
    report = tracer.stop()
    assert pids(report) == sorted([first.pid, second.pid])
    for target in first, second:
        assert report.resident(target.pid) == procfs.smaps(target.pid)


def test_follow_takes_in_new_descendants_only(lab):
    parent = lab.puppet()
    earlier = parent.spawn("fork", lab.channel(Puppet))
    tracer = lab.attach(parent, "-f", *VIEWS)
    child = parent.spawn("fork", lab.channel(Puppet))
    grandchild = child.spawn("fork", lab.channel(Puppet))
    grow(parent, earlier, child, grandchild)

    expected = {target.pid: procfs.maps(target.pid) for target in (parent, child, grandchild)}
    for target in parent, child:
        target.exit()
    tracer.settle()  # which fails if the trace has ended with the first target
    grandchild.exit()
    report = tracer.wait()
    assert {pid: report.maps(pid) for pid in pids(report)} == expected


@pytest.mark.parametrize("caller", ["main thread", "other thread"])
@pytest.mark.thorough(always_on=(6, 1))
def test_exec_replaces_the_address_space(lab, nursery, puppet, caller):
    program = shutil.copy(WORKLOADS / "puppet", lab.disk / "successor")
    thread = puppet.spawn("thread", lab.channel(Puppet))
    grow(puppet)
    successor = (puppet if caller == "main thread" else thread).spawn(
        "exec", lab.channel(Puppet), program)
    grow(successor)

    nursery.tracer.settle()
    assert nursery.tracer.resident(puppet.pid) == procfs.smaps(puppet.pid)
    assert nursery.tracer.row("summary", pid=puppet.pid)["comm"] == "successor"


@pytest.mark.parametrize("follow", [(), ("-f",)], ids=["alone", "followed"])
@pytest.mark.thorough(always_on=(6, 1))
def test_vfork_child_changes_its_parents_map_until_exec(lab, follow):
    parent = lab.puppet()
    tracer = lab.attach(parent, *follow, *VIEWS)
    before = procfs.maps(parent.pid)
    child = parent.spawn("vfork", lab.channel(Puppet))
    grow(child)
    child = child.spawn("exec", lab.channel(Puppet))
    parent.finish()
    grow(child)
    assert procfs.maps(parent.pid) != before

    tracer.settle()
    report = tracer.stop()
    targets = [parent.pid, child.pid] if follow else [parent.pid]
    assert pids(report) == sorted(targets)
    for pid in targets:
        assert report.resident(pid) == procfs.smaps(pid)


def test_exited_process_is_shown_as_it_last_was(lab):
    puppet = lab.puppet()
    tracer = lab.attach(puppet, *VIEWS)
    grow(puppet)
    expected = procfs.smaps(puppet.pid)
    os.kill(puppet.pid, signal.SIGKILL)
    assert tracer.wait().resident(puppet.pid) == expected


def test_launch_sees_the_command_and_its_children_from_the_start(lab):
    parent = lab.channel(Puppet)
    tracer = lab.launch(parent, "puppet", *VIEWS)
    child = parent.spawn("fork", lab.channel(Puppet))
    grow(parent, child)
    tracer.settle()
    expected = {target.pid: procfs.smaps(target.pid) for target in (parent, child)}
    for target in child, parent:
        os.kill(target.pid, signal.SIGKILL)

    report = tracer.wait(status=128 + signal.SIGKILL)
    assert {pid: report.resident(pid) for pid in pids(report)} == expected
    # The first instruction is the dynamic linker's, which never runs again.
    linker = [row for row in report.rows("vmas", pid=parent.pid, perms="r-xp")
              if "/ld-linux" in row["name"]]
    assert linker[0]["faults"] > 0


@pytest.mark.host_only
@pytest.mark.host_only
def test_a_process_keeps_its_cgroup_when_its_main_thread_exits(lab):
    script = ("import ctypes, threading, time\n"
              "threading.Thread(target=time.sleep, args=[600]).start()\n"
              "ctypes.CDLL(None).pthread_exit(0)")
    headless, sibling = lab.spawn(sys.executable, "-c", script), lab.puppet()
    wait_for(lambda: procfs.stat(headless.pid).state == "Z", "the main thread to exit")
    report = lab.trace("-p", f"{headless.pid},{sibling.pid}").stop()
    assert report.row("summary", pid=headless.pid)["cgroup"] == \
        report.row("summary", pid=sibling.pid)["cgroup"]


class TestLaunchedCommand:
    @pytest.mark.parametrize("status", [0, 1, 42])
    def test_gives_its_exit_status(self, status):
        report = run("--json", "--", "sh", "-c", f"exit {status}", status=status)
        assert report.row("summary")["comm"] == "sh"

    @pytest.mark.host_only
    def test_is_named_if_it_outlives_the_trace(self, lab):
        puppet = lab.channel(Puppet)
        report = lab.launch(puppet, "puppet").stop(signal.SIGTERM)
        assert f"puppet is still running, as process {puppet.pid}" in report.complaint()

    def test_is_not_found(self):
        assert "no-such-program" in run("--", "no-such-program", status=127).complaint()

    def test_cannot_be_run(self, lab):
        path = lab.file("data", 10)
        assert str(path) in run("--", path, status=126).complaint()

    def test_is_not_run_if_the_trace_cannot_start(self, lab):
        log, witness = lab.directory / "missing/log", lab.path("witness")
        assert str(log) in run("-o", log, "--", "touch", witness, status=125).complaint()
        assert not witness.exists()

    def test_keeps_its_input_and_output_with_a_report_file(self, lab):
        path = lab.path("report")
        assert run("--report", path, "--", "cat", stdin=b"passed on").stdout == b"passed on"
        assert "cat" in path.read_text()

    def test_inherits_nothing_of_vmbpf(self, lab):
        script = "ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -a; env"
        files = ("-o", lab.path("log"), "--report", lab.path("report"))
        traced = run(*files, "--", "sh", "-c", script)
        assert traced.stdout == run("-c", script, program=["sh"]).stdout

    def test_does_not_spoil_a_log_on_standard_output(self):
        log = run("-o", "-", "--", "echo", "noise").stdout
        assert run("replay", "-", "--json", stdin=log).row("summary")["comm"] == "echo"


@pytest.mark.host_only
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_signal_ends_the_trace_with_the_final_views(lab, how):
    puppet = lab.puppet()
    tracer = lab.attach(puppet, "--view", "maps")
    grow(puppet)
    report = tracer.stop(how)
    assert report.maps(puppet.pid) == procfs.maps(puppet.pid)
    assert (report.tables[0]["table"], report.tables[-1]["table"]) == ("meta", "health")
    assert replay(tracer.log).stderr == ""
    grow(puppet)


@pytest.mark.host_only
def test_duration_ends_the_trace(lab):
    puppet = lab.puppet()
    report = run("--json", "-i", 0, "-d", "300ms", "-p", puppet.pid)
    assert report.intervals() == []
    assert report.tables[-1]["time_ns"] >= 300_000_000
    assert report.row("summary")["vmas"] == len(procfs.maps(puppet.pid))
    grow(puppet)
