"""What vmbpf could not see, or did not see to its end, never reads as good news."""

import signal

import pytest

from harness import procfs
from harness.environment import MIB, VMBPF, WORKLOADS, wait_for
from harness.puppet import Puppet
from harness.vmbpf import run

pytestmark = pytest.mark.host_only


@pytest.fixture(scope="module")
def logs(module_lab):
    paths = {name: module_lab.path(name) for name in ("whole", "cut", "damaged", "crashed")}
    run("-o", paths["whole"], "-i", "0.01", "--", WORKLOADS / "planted", "peak")
    whole = paths["whole"].read_bytes()
    middle = len(whole) // 2
    paths["cut"].write_bytes(whole[:middle])
    paths["damaged"].write_bytes(whole[:middle] + bytes(16) + whole[middle + 16:])
    run("-o", paths["crashed"], "--", "sh", "-c", "kill -SEGV $$", status=139)
    return paths


@pytest.mark.parametrize("flaw, status", [("cut", 3), ("damaged", 1)])
def test_the_peak_of_a_flawed_log_is_not_vouched_for(logs, flaw, status):
    assert b"none lost" in run("replay", logs["whole"], "--at", "peak-rss", "--strict").stdout
    report = run("replay", logs[flaw], "--at", "peak-rss", "--strict", status=status)
    assert str(logs[flaw]) in report.stderr and "true peak" in report.stderr


@pytest.mark.parametrize("flaw, words", [("cut", b"cut off"), ("crashed", b"died of signal 11")])
def test_an_incomplete_run_gets_no_verdict(logs, flaw, words):
    text = run("diff", logs["whole"], logs[flaw]).stdout
    assert words in text and b"No memory regression" not in text
    run("diff", logs["whole"], logs[flaw], "--strict", status=3)
    run("diff", logs["whole"], logs["whole"], "--strict")


def test_children_from_before_the_trace_are_mentioned_or_traced(lab):
    parent = lab.puppet()
    child = parent.spawn("fork", lab.channel(Puppet))
    grandchild = child.spawn("fork", lab.channel(Puppet))
    without = lab.attach(parent, "-f")
    assert without.stop().row("health")["untraced_descendants"] == 2
    assert b"--tree" in run("replay", without.log).stdout

    tracer = lab.attach(parent, "--tree", "--view", "summary,maps")
    family = [parent, child, grandchild, grandchild.spawn("fork", lab.channel(Puppet))]
    grandchild.write(grandchild.region(MIB), MIB)
    tracer.settle()
    report = tracer.stop()
    assert report.row("health")["untraced_descendants"] == 0
    assert all(report.resident(each.pid) == procfs.smaps(each.pid) for each in family)


def test_sigusr1_without_a_recorder_ends_nothing(lab):
    tracer = lab.attach(lab.puppet())
    tracer.process.send_signal(signal.SIGUSR1)
    tracer.wait_intervals(2)
    assert "--keep" in tracer.stop().complaint()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_the_probes_load_starts_no_command(lab, how):
    mark = lab.path("mark")
    tracer = lab.start("--", "touch", mark)
    pid = tracer.process.pid

    def is_caught():
        caught = procfs.read(pid, "status").split(b"SigCgt:")[1].split()[0]
        return int(caught, 16) >> how - 1 & 1

    wait_for(is_caught, "vmbpf to catch the signal")
    report = tracer.stop(how, status=125)
    assert "before touch was started" in report.complaint() and not mark.exists()


@pytest.mark.parametrize("source", ["faults", "files", "block"])
def test_health_names_a_source_that_is_switched_off(source):
    others = ",".join({"mappings", "faults", "files", "block"} - {source})
    text = run("--events", others, "--", "true").stdout.decode()
    assert f"Not captured: {source}" in text.partition("Health")[2]


def test_what_the_kernel_counted_and_no_probe_saw_is_unattributed(lab):
    """The kernel brings in the pages of a buffer for O_DIRECT itself, with no fault event."""
    data = lab.file("data", 32 * MIB)
    report = run("--json", "--", "dd", f"if={data}", "of=/dev/null", "bs=32M", "iflag=direct")
    failed = report.rows("checks", agrees=False)
    assert [row["check"] for row in failed] == ["faults"]
    assert report.row("health")["failed_checks"] == 1
    assert report.row("checks", check="disk_read")["seen"] >= 32 * MIB


def test_running_out_of_memory_is_not_called_bad_json(lab):
    large = lab.path("large")
    large.write_text('[{"id": "a", "parent": "", "x": [' + "[0]," * 3_000_000 + "[0]]}]")
    report = run("replay", large, status=1, program=["prlimit", f"--as={200 * MIB}", VMBPF])
    assert report.complaint().endswith(": out of memory\n")
