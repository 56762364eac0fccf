"""Each failure gets one line that names the cause and the fix, and harms nothing."""

import os
import re
import shlex
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness.environment import KIB, MIB, PAGE, PATIENCE, VMBPF
from harness.vmbpf import replay, run

pytestmark = pytest.mark.host_only


def with_mount(*arguments):
    """A command prefix that mounts something for that command alone."""
    script = f'mount {shlex.join(map(str, arguments))} && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, "sh"]


def with_tmpfs(directory, size):
    return with_mount("-t", "tmpfs", "-o", f"size={size}", "tmpfs", directory)


def assert_unharmed(puppet):
    puppet.write(puppet.region(MIB), MIB)


def test_no_such_pid(lab):
    never_a_pid = Path("/proc/sys/kernel/pid_max").read_text().strip()
    for pids in never_a_pid, f"{lab.puppet().pid},{never_a_pid}":
        report = run("-p", pids, status=1)
        assert never_a_pid in report.complaint()
        assert report.stdout == b""


def test_pid_that_has_exited_but_not_been_reaped(lab):
    zombie = lab.puppet()
    zombie.exit()
    assert str(zombie.pid) in run("-p", zombie.pid, status=1).complaint()


def test_no_privilege(lab):
    program = lab.unprivileged_vmbpf()
    for target, status in (("-p", lab.puppet().pid), 1), (("--", "echo", "ran"), 125):
        report = run(*target, program=program, status=status)
        assert re.search("root|sudo", report.complaint())
        assert report.stdout == b""


def test_no_btf(lab):
    program = [*with_tmpfs("/sys/kernel/btf", PAGE), VMBPF]
    report = run("-d", 1, "-p", lab.puppet().pid, program=program, status=1)
    assert "CONFIG_DEBUG_INFO_BTF" in report.complaint()


def test_kernel_too_old(lab):
    """To vmbpf, a kernel is old if its BTF lacks what 6.1's has. This one describes only int."""
    types, strings = struct.pack("IIII", 1, 1 << 24, 4, 32), b"\0int\0"
    header = struct.pack("HBBIIIII", 0xeb9f, 1, 0, 24, 0, len(types), len(types), len(strings))
    btf = lab.path("btf")
    btf.write_bytes(header + types + strings)
    program = [*with_mount("--bind", btf, "/sys/kernel/btf/vmlinux"), VMBPF]
    report = run("-d", 1, "-p", lab.puppet().pid, program=program, status=1)
    assert "6.1" in report.complaint()


def test_disk_fills_up_during_the_recording(lab):
    workload, small = lab.workload("racing_mappings", 1), lab.path("small")
    workload.step("memfd", "any")
    small.mkdir()
    holder = lab.spawn(*with_tmpfs(small, 64 * KIB), "sh", "-c", "echo; exec sleep infinity",
                       stdout=subprocess.PIPE)
    holder.stdout.readline()
    log = Path(f"/proc/{holder.pid}/root{small}/log")
    tracer = lab.start("--json", "-i", 0.1, "-o", log, "-p", workload.pid)
    tracer.wait_for_lines(1)
    tracer.wait_intervals(1)
    workload.step("round", 5000)

    complaint = tracer.wait(status=1).complaint()
    assert str(log) in complaint and re.search("space|full", complaint)
    assert replay(log).intervals()
    workload.step("round", 1)


def test_report_cannot_be_written(lab):
    puppet = lab.puppet()
    complaint = run("--report", "/dev/full", "-i", 0.1, "-p", puppet.pid, status=1).complaint()
    assert re.search("space|full", complaint)
    assert_unharmed(puppet)


@pytest.mark.parametrize("output", [(), ("-o", "-")], ids=["report", "log"])
def test_closed_pipe(lab, output):
    puppet = lab.puppet()
    process = lab.spawn(VMBPF, *output, "-i", 0.1, "-p", puppet.pid,
                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.stdout.read(1)
    process.stdout.close()
    assert process.wait(PATIENCE) == 1
    assert re.fullmatch(rb".*(pipe|closed).*\n", process.stderr.read())
    assert_unharmed(puppet)


def test_closed_pipe_leaves_the_recording_whole(lab):
    log = lab.path("log")
    process = lab.spawn(VMBPF, "-o", log, "-i", 0.1, "-d", 1, "-p", lab.puppet().pid,
                        stdout=subprocess.PIPE)
    assert process.stdout.read(1)
    process.stdout.close()
    assert process.wait(PATIENCE) != -signal.SIGPIPE
    assert replay(log).stderr == ""


@pytest.mark.parametrize("content", [b"", b"some notes\n", bytes(range(256)) * 64],
                         ids=["empty", "text", "binary"])
def test_replay_of_a_file_that_is_no_log(lab, content):
    path = lab.path("file")
    path.write_bytes(content)
    report = run("replay", path, status=1)
    assert str(path) in report.complaint()
    assert report.stdout == b""


def test_replay_of_what_is_no_file(lab):
    for path in lab.path("missing"), lab.directory:
        assert str(path) in run("replay", path, status=1).complaint()


def test_output_does_not_overwrite_another_file(lab):
    path = lab.path("thesis")
    path.write_text("years of work\n")
    assert str(path) in run("-o", path, "-d", 1, "-p", lab.puppet().pid, status=1).complaint()
    assert path.read_text() == "years of work\n"


def test_output_replaces_an_earlier_log_only_once_the_trace_starts(lab):
    log = lab.path("log")
    run("-o", log, "--", "true")
    earlier = log.read_bytes()
    run("-o", log, "--", "no-such-program", status=127)
    assert log.read_bytes() == earlier

    os.chmod(log, 0o644)
    run("-o", log, "--", "false", status=1)
    assert replay(log).row("summary")["comm"] == "false"
    assert log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("arguments", [
    ("--no-such-option",), ("-p", "redis"), ("replay",), ("replay", "log", "--view", "nonsense"),
    ("replay", "log", "-i", "soon"),
], ids=" ".join)
def test_usage(arguments):
    report = run(*arguments, status=2)
    assert arguments[-1] in report.stderr
    assert report.stdout == b""
