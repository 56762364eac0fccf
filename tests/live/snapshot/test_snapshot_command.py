"""vmbpf snapshot and --snapshot as they are used: saved, drilled into, and on unruly targets."""

import os
import shutil
import stat
import sys

import pytest

from harness import procfs
from harness.environment import MIB, wait_for
from harness.lab import NOBODY
from harness.puppet import Puppet
from harness.snapshots import fork, pid_list, smaps_total, snapshot
from harness.vmbpf import replay, run

pytestmark = pytest.mark.host_only

AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def children_of(pid):
    return [int(word) for word in procfs.read(pid, f"task/{pid}/children").split()]


@pytest.mark.parametrize("options", [[], ["--json"], ["--file", "libc*", "--top", "3"],
                                     ["--format", "csv", "--table", "files"]])
def test_replay_prints_the_same_bytes_for_anyone(lab, options):
    parent, log = lab.puppet(), lab.public / "saved"
    live = run("snapshot", "-p", pid_list([parent, fork(lab, parent)]), "-o", log, *options)
    assert stat.S_IMODE(log.stat().st_mode) == 0o600 and b"libc.so" in live.stdout
    log.chmod(0o644)
    assert run("replay", log, *options, program=lab.unprivileged_vmbpf()).stdout == live.stdout


def test_a_saved_snapshot_holds_more_than_was_printed(lab):
    puppet, log = lab.puppet(), lab.path("log")
    run("snapshot", "-p", puppet.pid, "-o", log, "--view", "tree")
    assert replay(log).row("symbols", pid=puppet.pid, name="read_pages")["section"] == ".text"


def test_no_cmdline_keeps_it_out_of_the_log_too(lab):
    puppet, log = lab.puppet(), lab.path("log")
    assert os.fsencode(puppet.channel) not in snapshot([puppet], "--no-cmdline", "-o", log).stdout
    assert replay(log).row("processes", pid=puppet.pid)["cmdline"] is None


def test_a_trace_ends_with_a_snapshot(lab):
    puppet = lab.puppet()
    tracer = lab.attach(puppet, "-f", "--snapshot")
    puppet.write(puppet.region(MIB), MIB)
    child, gone = fork(lab, puppet), fork(lab, puppet)
    gone.exit()
    tracer.settle()
    report = tracer.stop()
    assert {row["pid"] for row in report.rows("processes")} == {puppet.pid, child.pid, None}
    assert report.row("processes", pid=child.pid)["resident_bytes"] == smaps_total(child.pid, "Rss")
    assert report.rows("summary") and report.rows("tree")
    assert replay(tracer.log).stdout == report.stdout


def test_a_command_is_snapshot_just_before_it_exits(lab):
    puppet = lab.channel(Puppet)
    tracer = lab.launch(puppet, "puppet", "--snapshot")
    puppet.write(puppet.region(8 * MIB), 8 * MIB)
    puppet.exit(7)
    assert tracer.wait(7).row("processes", pid=puppet.pid)["resident_bytes"] > 8 * MIB


def test_the_missing_and_the_unreadable_are_named(lab):
    mine = lab.spawn(*AS_NOBODY, "sleep", "600")
    roots, gone = lab.puppet(), lab.puppet()
    gone.exit()
    wait_for(lambda: procfs.read(mine.pid, "comm") == b"sleep\n"
             and procfs.stat(mine.pid).state == "S", "sleep to start")
    vmbpf = lab.unprivileged_vmbpf()
    report = snapshot([gone, roots, mine], program=vmbpf)
    assert report.row("processes", pid=mine.pid)["resident_bytes"] == smaps_total(mine.pid, "Rss")
    assert "Permission denied" in report.row("skipped", pid=roots.pid, name="puppet")["reason"]
    assert "exited" in report.row("skipped", pid=gone.pid)["reason"]
    assert b"2 of 3 processes" in report.stdout
    assert "run as root" in run("snapshot", "-p", roots.pid, program=vmbpf, status=1).complaint()
    assert "has exited" in run("snapshot", "-p", gone.pid, status=1).complaint()


def test_a_process_whose_main_thread_has_exited(lab):
    script = ("import ctypes, threading, time\n"
              "threading.Thread(target=time.sleep, args=[600]).start()\n"
              "ctypes.CDLL(None).pthread_exit(0)")
    process = lab.spawn(sys.executable, "-c", script)
    wait_for(lambda: procfs.stat(process.pid).state == "Z", "the main thread to exit")
    report = snapshot([process], "--detail", "files")
    assert report.row("processes", pid=process.pid)["resident_bytes"] > MIB


def test_processes_that_come_go_and_exec_meanwhile(lab):
    shell = lab.spawn("sh", "-c", "for i in 1 2 3; do while :; do env env true; done & done; wait")
    wait_for(lambda: len(children_of(shell.pid)) == 3, "the loops to start")
    for _ in range(10):
        report = snapshot([shell], "-f", "--detail", "files", "-o", lab.directory / "log")
        assert len(report.rows("processes")) > 4 and b"contradict" not in report.stdout
        assert all(row["resident_bytes"] <= row["vm_bytes"] for row in report.rows("files"))


def test_what_an_nginx_worker_costs(lab):
    nginx = shutil.which("nginx", path="/usr/sbin")
    if not nginx:
        pytest.skip("nginx is not installed; run scripts/setup")
    # With no server block it listens on nothing.
    configuration = lab.path("nginx.conf")
    configuration.write_text(f"daemon off; worker_processes 4; pid {lab.path('pid')}; events {{}}")
    master = lab.spawn(nginx, "-c", configuration, "-e", lab.path("errors"))

    def idle_workers():
        return [pid for pid in children_of(master.pid)
                if b"worker" in procfs.read(pid, "cmdline")
                and b"poll" in procfs.read(pid, "wchan")]

    wait_for(lambda: len(idle_workers()) == 4, "the workers")
    report = snapshot([master], "-f")
    pool = report.row("workers", name="nginx", parent_pid=master.pid, workers=4)
    costs = sorted(smaps_total(pid, "Private_Dirty")
                   + report.row("processes", pid=pid)["page_table_bytes"] for pid in idle_workers())
    assert pool["cost_bytes"] == costs[2] < pool["resident_bytes"] / 2
    text, bss = (report.row("sections", pid=None, name=name, file=nginx)
                 for name in (".text", ".bss"))
    assert text["own_bytes"] == 0 < bss["own_bytes"]
    printed = b" ".join(run("snapshot", "-p", master.pid, "-f").stdout.split())
    assert b"One more nginx worker would cost" in printed and b".bss of nginx" in printed
