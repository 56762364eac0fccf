"""--probe: the calls of the target's and the kernel's functions, against the workload's clock."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import procfs
from harness.environment import IN_GUEST, WORKLOADS, wait_for
from harness.vmbpf import replay, run
from harness.workload import Workload

pytestmark = pytest.mark.thorough(always_on=(6, 1))

TIMERS = ["outer", "middle", "leaf", "recurse", "jumps_nearby", "jumps_to_library",
          "jumps_to_probed", "goes_cold"]
NAP_NS = 10_000_000
PAGES = 64
LOOP_CTL_GET_FREE = 0x4C82
# Of the guests, only this one lacks the direct calls that fentry needs.
HAS_FENTRY = not (os.uname().machine == "aarch64" and os.uname().release.startswith("6.1."))


def counts(report):
    return {row["name"]: (row["count"], row["invalid"]) for row in report.rows("functions")}


def children(report, name):
    parent = report.row("call_tree", name=name)["id"]
    return {row["name"]: row for row in report.rows("call_tree", parent=parent)}


def code_of(pid, name):
    """A file's code as the process has it now, breakpoints and all."""
    code = next(vma for vma in procfs.maps(pid) if vma.name.endswith(name) and "x" in vma.perms)
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(code.start)
        return memory.read(code.end - code.start)


def profile(probes, *command, status=0):
    return run("--json", "-i", 0, "--probe", probes, "--", *command, status=status)


@pytest.fixture(scope="module")
def shapes(module_lab):
    """One attached trace, with a bystander that runs the same program."""
    target, bystander = module_lab.workload("nested_calls"), module_lab.workload("nested_calls")
    original = code_of(target.pid, "nested_calls")
    tracer = module_lab.attach(target, "--probe", "shape_*,kernel:vfs_read,read_zero,often",
                               *["--probe", "kernel:loop_control_ioctl"] * IN_GUEST)
    target.step("shapes", module_lab.file("data", 1 << 16), PAGES)
    target.step("read", 7)
    if IN_GUEST:
        target.step("ioctl", target.step("openat", 0, "/dev/loop-control"), LOOP_CTL_GET_FREE)
    links = subprocess.run(["grep", "-rsh", "link_type", f"/proc/{tracer.process.pid}/fdinfo"],
                           capture_output=True, text=True).stdout
    bystander.step("read", 5)
    bystander.step("often", 5)
    changed = [code_of(each.pid, "nested_calls") != original for each in (target, bystander)]
    tracer.settle()
    return SimpleNamespace(
        maps=procfs.maps(target.pid),
        report=tracer.stop(), log=tracer.log, target=target, original=original, changed=changed,
        links=links, inside={name: target.step("inside", i) for i, name in enumerate(TIMERS)},
        outside={name: target.step("outside", i) for i, name in enumerate(TIMERS)})


@pytest.mark.parametrize("name", TIMERS)
def test_cumulative_time_lies_between_the_callees_clock_and_the_callers(shapes, name):
    row = shapes.report.row("functions", name=f"shape_{name}")
    assert (row["count"], row["invalid"]) == (4 if name == "leaf" else 2, 0)
    assert NAP_NS <= shapes.inside[name] <= row["cum_ns"] <= shapes.outside[name]


@pytest.mark.parametrize("name, callee", [("outer", "middle"), ("middle", "leaf")])
def test_self_time_leaves_out_the_callees(shapes, name, callee):
    row = shapes.report.row("functions", name=f"shape_{name}")
    faults = sum(child["cum_ns"] for child in children(shapes.report, f"shape_{name}").values()
                 if child["kind"] == "fault")
    assert (shapes.inside[name] - shapes.outside[callee] <= row["self_ns"] + faults
            <= shapes.outside[name] - shapes.inside[callee])


def test_recursion_folds_into_the_outermost_call(shapes):
    row = shapes.report.row("functions", name="shape_recurse")
    faults = sum(child["cum_ns"] for child in children(shapes.report, "shape_recurse").values())
    assert row["folded"] == 6
    assert row["self_ns"] + faults == row["cum_ns"] >= 8 * NAP_NS


def test_a_tail_call_is_a_child(shapes):
    assert children(shapes.report, "shape_jumps_to_probed")["shape_jumped_to"]["count"] == 2


def test_each_call_is_counted_once_however_it_ends(shapes):
    expected = {"shape_switches": (6, 0), "shape_loops": (2, 0), "shape_catches": (2, 0),
                "shape_escapes": (0, 2), "shape_threaded": (200, 0)}
    assert expected.items() <= counts(shapes.report).items()
    assert shapes.report.row("health")["lost_calls"] == 0


def test_faults_mapping_calls_and_io_are_children(shapes):
    inside = children(shapes.report, "shape_works")
    assert [inside[name]["count"] for name in ("[mmap]", "[munmap]", "[pread64]")] == [1, 1, 1]
    assert PAGES <= inside["[page fault]"]["count"] <= PAGES + 8


def test_other_processes_are_left_alone_and_the_code_is_restored(shapes):
    assert shapes.changed == [True, False]
    assert "often" not in counts(shapes.report)
    wait_for(lambda: code_of(shapes.target.pid, "nested_calls") == shapes.original,
             "the breakpoints to go")


def test_the_mirror_has_the_page_that_the_kernel_maps_for_probes(shapes):
    assert "[uprobes]" in [vma.name for vma in shapes.maps]
    assert shapes.report.maps(shapes.target.pid) == shapes.maps
    assert shapes.report.row("health")["resyncs"] == 0


@pytest.mark.thorough
def test_the_page_for_another_tracers_probes_is_no_resync(lab):
    target = lab.workload("nested_calls")
    onlooker = lab.attach(target)
    lab.attach(target, "--probe", "shape_*")
    target.step("shapes", lab.file("data", 1 << 16), PAGES)
    onlooker.settle()
    maps = procfs.maps(target.pid)
    report = onlooker.stop()
    assert "[uprobes]" in [vma.name for vma in maps]
    assert report.maps(target.pid) == maps
    assert report.row("health")["resyncs"] == 0


def test_a_function_that_is_unsafe_to_probe_is_refused_with_the_reason(shapes):
    assert "cannot probe shape_keeps_data in nested_calls: it may keep data" in shapes.report.stderr


def test_kernel_functions_are_timed_or_said_to_be_impossible(shapes):
    if IN_GUEST or "neither fentry nor kprobes" not in shapes.report.stderr:
        assert counts(shapes.report)["read_zero"] == (7, 0)
    else:
        assert not Path("/sys/bus/event_source/devices/kprobe").exists()
        assert "kernel functions" in shapes.report.row("health")["unavailable"][0]


@pytest.mark.guest_only
def test_kernel_functions_nest_and_take_fentry_or_else_kprobes(shapes):
    inner = shapes.report.row("call_tree", name="read_zero")
    outer = shapes.report.row("call_tree", id=inner["parent"])
    assert outer["name"] == "vfs_read" and outer["cum_ns"] > inner["cum_ns"] > 0
    assert (shapes.links.count("tracing") >= 2) == HAS_FENTRY
    in_module = shapes.report.row("functions", name="loop_control_ioctl")
    assert (in_module["count"], in_module["module"], in_module["kind"]) == (1, "loop", "kernel")


@pytest.mark.host_only
def test_replay_prints_the_same(shapes):
    assert replay(shapes.log).stdout == shapes.report.stdout


@pytest.mark.host_only
def test_exceptions_pass_through_probed_functions():
    report = profile("shop::take,_ZN4shop4wrap*,shop::serve,shop::open", WORKLOADS / "exceptions")
    assert {"shop::take": (15, 5), "shop::wrap[abi:cxx11]": (15, 5), "shop::serve": (20, 0),
            "shop::open<int, long>": (1, 0)}.items() <= counts(report).items()


@pytest.mark.host_only
def test_goroutines_survive_and_keep_their_own_stacks():
    report = profile("main.descend,main.(*worker).run", WORKLOADS / "goroutines")
    descend = report.row("functions", name="main.descend")
    assert counts(report)["main.(*worker).run"] == (8, 0)
    assert (descend["count"], descend["folded"], descend["invalid"]) == (8, 800, 0)
    assert descend["min_ns"] >= NAP_NS
    assert children(report, "main.(*worker).run")["main.descend"]["count"] == 8


def test_no_call_is_missed_after_dlopen_fork_or_exec(lab):
    first, second = lab.channel(Workload), lab.channel(Workload)
    tracer = lab.launch(first, "nested_calls", "--probe", "often,libz:compressBound",
                        "--probe-wait")
    first.step("library", "libz.so.1", "compressBound", 30)
    first.step("child", 20)
    first.begin("exec", shutil.copy(WORKLOADS / "nested_calls", lab.disk), second.channel)
    second.connect()
    second.step("often", 300)
    second.exit()
    report = tracer.wait()
    assert counts(report)["compressBound"] == (30, 0)
    gaps = report.row("health")["unavailable"]
    if os.uname().machine == "aarch64":  # where a forked child cannot be held
        assert 302 <= counts(report)["often"][0] <= 322 and "1 time a new process" in gaps[0]
    else:
        assert (counts(report)["often"], gaps) == ((322, 0), [])


@pytest.mark.host_only
def test_an_attached_process_is_never_stopped_and_lateness_is_reported(lab):
    target = lab.workload("nested_calls")
    tracer = lab.attach(target, "-f", "--probe", "often,*:compressBound")
    target.step("open", "libz.so.1")
    tracer.settle()
    target.step("library", "libz.so.1", "compressBound", 30)
    assert target.step("child", 1, os.WUNTRACED) == 0
    report = tracer.stop()
    assert counts(report)["compressBound"] == (30, 0)
    assert "2 times a new process or library ran ahead" in report.row("health")["unavailable"][0]


@pytest.mark.host_only
def test_a_library_that_is_overwritten_loses_its_old_probes(lab):
    def install(body):
        subprocess.run(["gcc", "-shared", "-O1", "-xc", "-", "-o", lab.disk / "built.so"],
                       input=f"long plugin(long n) {{ return {body}; }}".encode(), check=True)
        return shutil.copyfile(lab.disk / "built.so", lab.disk / "plugin.so")

    target = lab.channel(Workload)
    tracer = lab.launch(target, "nested_calls", "--probe", "plugin")
    assert target.step("library", install("n"), "plugin", 4) == 6
    assert target.step("library", install("0x123456789a"), "plugin", 3) == 3 * 0x123456789a
    target.exit()
    assert counts(tracer.wait())["plugin"] == (7, 0)


@pytest.mark.host_only
def test_a_held_command_goes_on_if_vmbpf_is_killed(lab):
    target = lab.channel(Workload)
    tracer = lab.launch(target, "nested_calls", "--probe", "often")
    tracer.pause()
    target.begin("open", "libz.so.1")
    wait_for(lambda: procfs.stat(target.pid).state == "T", "the command to be held")
    tracer.process.kill()
    assert target.finish() == 0


@pytest.mark.host_only
def test_every_entry_and_exit_is_either_seen_or_counted_as_lost(lab):
    target = lab.workload("nested_calls")
    tracer = lab.attach(target, "--probe", "often", "--buffer", "64K", "--events", "mappings")
    tracer.pause()
    target.step("often", 5000)
    tracer.process.send_signal(signal.SIGCONT)
    tracer.settle()
    target.step("often", 10)
    report = tracer.stop()
    whole, broken = counts(report)["often"]
    lost = report.row("health")["lost_calls"]
    assert lost > 0 and 2 * whole + broken + lost == 2 * 5010


@pytest.mark.host_only
@pytest.mark.parametrize("probes, complaint", [
    ("shape_outre", "no function matches 'shape_outre'; did you mean shape_outer?"),
    ("often,shape_keeps_data", "cannot probe shape_keeps_data in nested_calls"),
    ("kernel:vfs_reed", "no kernel function matches 'kernel:vfs_reed'; did you mean vfs_read"),
    ("kernel:*", "more than 64 kernel functions match"),
])
def test_a_name_that_cannot_be_had_is_an_error(lab, probes, complaint):
    target = lab.workload("nested_calls")
    assert complaint in run("--probe", probes, "-p", target.pid, status=1).complaint()


@pytest.mark.host_only
def test_a_name_that_a_command_never_has_is_an_error_at_its_end():
    report = profile("take", WORKLOADS / "exceptions", status=125)
    assert "no function matches 'take'; did you mean shop::take" in report.stderr
