"""--user, capabilities in place of root, and what doctor says of them."""

import os
import pwd
import signal
import subprocess

import pytest

from harness import procfs
from harness.environment import IN_GUEST, MIB, PAGE, PATIENCE, VMBPF, wait_for
from harness.lab import NOBODY
from harness.vmbpf import Report, run

pytestmark = pytest.mark.thorough

LEAST = "bpf", "perfmon"
FOR_SYMBOLS = "sys_ptrace", "dac_read_search"


def with_capabilities(lab, *names):
    """A `program` that runs vmbpf as nobody."""
    setpriv, *rest = lab.unprivileged_vmbpf()
    listed = ",".join(f"+{name}" for name in names)
    return [setpriv, f"--inh-caps={listed}", f"--ambient-caps={listed}", *rest]


def trace_as(lab, program, target, work):
    output = lab.path("output")
    with output.open("wb") as file:
        process = lab.spawn(*program, "--json", "-p", target.pid, stdout=file,
                            stderr=subprocess.PIPE)
    wait_for(lambda: output.stat().st_size or process.poll() is not None, "vmbpf to attach")
    work()
    process.send_signal(signal.SIGINT)
    stderr = process.communicate(timeout=PATIENCE)[1].decode()
    return Report(process.returncode, output.read_bytes(), stderr).expect(0)


def available(report):
    return {row["feature"] for row in report.rows("features", available=True)}


def names_functions(report):
    return any(frame.startswith("serve_steps") for row in report.rows("stacks")
               for frame in row["frames"])


@pytest.mark.parametrize("more", [(), pytest.param(FOR_SYMBOLS, marks=pytest.mark.host_only)],
                         ids=["least", "symbols"])
def test_capabilities_are_enough_to_trace_roots_process(lab, more):
    if IN_GUEST:  # Debian's 3 is a setting of its own, which asks for more
        lab.set("/proc/sys/kernel/perf_event_paranoid", 2)
    puppet, path = lab.private_puppet()[0], lab.file("data", MIB)
    before = procfs.stat(puppet.pid)

    def work():
        start = puppet.region(MIB)
        puppet.write(start, MIB)
        puppet.step("pread64", puppet.open(path, os.O_RDONLY | os.O_DIRECT), start, PAGE, 0)
        puppet.wait_until_idle()

    report = trace_as(lab, with_capabilities(lab, *LEAST, *more), puppet, work)
    assert report.row("health")["unavailable"] == []
    assert report.resident(puppet.pid) == procfs.smaps(puppet.pid)
    assert report.row("summary")["minor_faults"] == procfs.faults_since(puppet.pid, before)[0]
    assert sum(row["faults"] for row in report.rows("vmas")) >= MIB // PAGE
    file = report.row("io_files", name=str(path))
    assert file["read_bytes"] == file["block_read_bytes"] == PAGE
    assert names_functions(report) == bool(more)


@pytest.mark.host_only
@pytest.mark.parametrize("more", [(), ("checkpoint_restore",)], ids=["without", "with"])
def test_names_in_a_deleted_program_take_checkpoint_restore(lab, more):
    puppet, program = lab.private_puppet()
    program.unlink()
    report = trace_as(lab, with_capabilities(lab, *LEAST, *FOR_SYMBOLS, *more), puppet,
                      lambda: puppet.region(MIB))
    assert names_functions(report) == bool(more)


@pytest.mark.host_only
@pytest.mark.parametrize("only", LEAST)
def test_neither_is_enough_alone(lab, only):
    report = run("-p", lab.puppet().pid, program=with_capabilities(lab, only), status=1)
    assert "CAP_BPF and CAP_PERFMON" in report.complaint()


@pytest.mark.host_only
def test_doctor_gives_a_reason_and_a_fix_for_all_that_is_missing(lab):
    sources = {"tracing", "mappings", "faults", "block", "files", "allocations", "interfaces"}
    assert available(run("doctor", "--json")) >= sources | {"symbols", "deleted_files", "user"}

    least = run("doctor", "--json", program=with_capabilities(lab, *LEAST))
    assert available(least) >= sources
    assert "CAP_SYS_PTRACE" in least.row("features", feature="symbols", available=False)["fix"]

    none = run("doctor", "--json", program=lab.unprivileged_vmbpf(), status=1)
    assert not available(none)
    assert all(row["reason"] and row["fix"] for row in none.rows("features"))
    text = run("doctor", program=lab.unprivileged_vmbpf(), status=1).stdout
    assert text.count(b"sudo") == 1


def identity_of(user, program=(VMBPF,)):
    script = 'echo $(id -u) $(id -G) "$USER" "$HOME" $(grep -E "Cap(Prm|Amb)" /proc/self/status)'
    report = run("--user", user, "--report", "/dev/null", "--", "sh", "-c", script,
                 program=program)
    *words, _, permitted, _, ambient = report.stdout.decode().split()
    assert int(permitted, 16) == int(ambient, 16) == 0
    return words


@pytest.mark.host_only
def test_user_runs_the_command_as_someone_else(lab):
    nobody = pwd.getpwuid(NOBODY)
    assert identity_of("nobody") == [str(NOBODY), str(nobody.pw_gid), "nobody", nobody.pw_dir]
    assert identity_of("54321:12345") == ["54321", "12345", "/"]
    capable = with_capabilities(lab, *LEAST, "setuid", "setgid")
    assert identity_of("54321", capable) == ["54321", "54321", "/"]


@pytest.mark.host_only
def test_a_command_of_another_user_is_traced_in_full(lab):
    report = run("--json", "--user", "nobody", "--", "dd", "if=/dev/zero", "of=/dev/null",
                 "bs=1M", "count=1", "status=none")
    assert sum(row["faults"] for row in report.rows("fault_stacks")) >= MIB // PAGE


@pytest.mark.host_only
def test_a_command_is_not_run_as_the_wrong_user(lab):
    unknown = run("--user", "no-such-user", "--", "echo", "ran", status=125)
    assert "no-such-user" in unknown.complaint()
    unable = run("--user", "54321", "--", "echo", "ran", status=125,
                 program=with_capabilities(lab, *LEAST))
    assert "CAP_SETUID" in unable.complaint()
    assert unknown.stdout == unable.stdout == b""
