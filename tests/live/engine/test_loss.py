"""What is left when vmbpf cannot keep up, or is killed."""

import os
import re
import signal
import subprocess

import pytest

from harness import procfs
from harness.environment import IN_GUEST, MIB, PAGE, wait_for
from harness.puppet import Puppet
from harness.vmbpf import replay, run

FLOOD = (16 if IN_GUEST else 128) * MIB
VIEWS = ("--view", "summary,maps")
THREADS = 4500  # more than io_threads keeps of those that have ended
THREADED_SERVER = f"""
import mmap, os, threading
done = threading.Event()
def start():
    thread = threading.Thread(target=lambda: (os.write(2, b""), done.wait()))
    thread.start()
    return thread
input()
threads = [start() for _ in range({THREADS})]
input("started\\n")
for _ in range(20_000): mmap.mmap(-1, 4096)
done.set()
for thread in threads: thread.join()
input("joined\\n")
start().join()
input("one more\\n")
"""


def flood(puppet):
    start = puppet.region(FLOOD)
    puppet.write(start, FLOOD)
    puppet.step("split", start, 1000 * PAGE)
    puppet.step("munmap", start + FLOOD // 2, FLOOD // 4)


def test_flood_while_paused_is_reported_and_put_right(lab, mode):
    puppet = lab.puppet()
    doomed = puppet.region(MIB)
    puppet.write(doomed, MIB)
    puppet.wait_until_idle()
    before = procfs.stat(puppet.pid)
    tracer = lab.attach(puppet, "--buffer", "64K", *VIEWS, *mode)
    tracer.wait_intervals(1)
    calm = f"{tracer.intervals()[-1] / 1e9:.9f}"

    tracer.pause()
    flood(puppet)
    puppet.step("munmap", doomed, MIB)
    tracer.process.send_signal(signal.SIGCONT)
    tracer.settle()
    report = tracer.stop()

    health, summary = report.row("health"), report.row("summary")
    assert health["lost_events"] > 0 and health["resyncs"] > 0
    assert health["unexplained_rss_bytes"] == 0
    assert (summary["minor_faults"], summary["major_faults"]) == \
        procfs.faults_since(puppet.pid, before)
    assert report.resident(puppet.pid) == procfs.smaps(puppet.pid)

    assert replay(tracer.log, *VIEWS).stdout == report.stdout
    assert replay(tracer.log, "--at", calm).row("health")["lost_events"] == 0
    text = run("replay", tracer.log, "--view", "summary").stdout
    assert b"%d" % health["lost_events"] in text and b"--buffer" in text


@pytest.mark.thorough
def test_processes_that_come_and_go_during_a_loss_are_found(lab):
    parent = lab.puppet()
    tracer = lab.attach(parent, "-f", "--buffer", "64K", *VIEWS)
    leaver = parent.spawn("fork", lab.channel(Puppet))
    tracer.wait_intervals(1)

    tracer.pause()
    flood(parent)
    leaver.exit()
    children = [parent.spawn("fork", lab.channel(Puppet)) for _ in range(3)]
    children[0] = children[0].spawn("exec", lab.channel(Puppet))
    tracer.process.send_signal(signal.SIGCONT)
    tracer.settle()

    expected = {target.pid: procfs.smaps(target.pid) for target in (parent, *children)}
    for pid in expected:
        os.kill(pid, signal.SIGKILL)
    report = tracer.wait()  # which shows that it is not still waiting for the leaver
    assert report.row("health")["lost_events"] > 0
    assert {pid: report.resident(pid) for pid in expected} == expected


@pytest.mark.host_only
def test_threads_that_exit_during_a_loss_are_not_kept_for_ever(lab):
    server = lab.spawn("/usr/bin/python3", "-uc", THREADED_SERVER, stdin=subprocess.PIPE,
                       stdout=subprocess.PIPE, bufsize=0)

    def step():
        server.stdin.write(b"\n")
        assert server.stdout.readline()

    tracer = lab.trace("-p", server.pid, "--buffer", "1M", "--stacks", "none", "--view", "io")
    step()
    tracer.pause()
    step()
    tracer.process.send_signal(signal.SIGCONT)
    tracer.settle()
    step()
    report = tracer.stop()
    assert report.row("health")["lost_tasks"] > 0.9 * THREADS
    assert 1000 < len(report.rows("io_threads")) < THREADS / 2 + 100


@pytest.mark.host_only
def test_a_flood_that_never_lets_up_does_not_hold_back_ticks_or_the_end(lab):
    bystander = lab.puppet()
    floods = [lab.spawn("sh", "-c", "read _; exec dd if=/dev/zero of=/dev/null bs=1",
                        stdin=subprocess.PIPE) for _ in range(24)]
    pids = [bystander.pid, *(each.pid for each in floods)]
    tracer = lab.trace("-p", ",".join(map(str, pids)), *VIEWS)
    for pid in tracer.process.pid, *pids[1:]:
        os.sched_setaffinity(pid, [min(os.sched_getaffinity(0))])
    for each in floods:
        each.stdin.close()
    wait_for(lambda: re.search(rb'"lost_events": [1-9]', tracer.printed()), "a loss")

    bystander.write(bystander.region(MIB), MIB)
    report = tracer.stop()
    assert report.row("health")["lost_files"] > 0
    assert report.resident(bystander.pid) == procfs.smaps(bystander.pid)


@pytest.mark.host_only
def test_the_smallest_ring_has_room_for_a_long_path(lab):
    puppet = lab.puppet()
    puppet.map_file(lab.file("n" * 255, PAGE))
    report = lab.attach(puppet, "--buffer", "4K", *VIEWS).stop()
    assert report.maps(puppet.pid) == procfs.maps(puppet.pid)


@pytest.mark.thorough
def test_kill_leaves_the_target_running_and_the_log_whole(lab):
    puppet = lab.channel(Puppet)
    tracer = lab.launch(puppet, "puppet")
    puppet.write(puppet.region(MIB), MIB)
    tracer.settle()
    live = tracer.stop(signal.SIGKILL, status=-signal.SIGKILL)

    replayed = replay(tracer.log, *VIEWS)
    assert str(tracer.log) in replayed.complaint()
    assert replayed.stdout.startswith(live.stdout)
    assert replayed.resident(puppet.pid) == procfs.smaps(puppet.pid)

    start = puppet.region(MIB)
    puppet.write(start, MIB)
    assert puppet.smaps(start, MIB) == MIB
