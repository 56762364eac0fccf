"""--probe on programs that move their code, lose their main thread or switch stacks."""

import pytest

from harness import procfs
from harness.environment import MIB, WORKLOADS, wait_for
from harness.vmbpf import functions
from harness.workload import Workload

pytestmark = pytest.mark.thorough

VIEWS = ("--view", "calls,growth")


def calls(report):
    return {row["name"]: row["count"] for row in report.rows("functions", kind="user")}


@pytest.mark.parametrize("launched", [False, True], ids=["attached", "launched"])
def test_a_program_that_moves_its_probed_code_is_unharmed(lab, launched):
    options = ("--probe", "fill_buffer", *VIEWS)
    target = lab.channel(Workload) if launched else lab.workload("unusual")
    tracer = lab.launch(target, "unusual", *options) if launched else lab.attach(target, *options)
    assert target.step("move_code", True) == 1
    tracer.settle()
    report = tracer.stop(status=None)

    assert target.step("fill") == 1
    assert "moved the code of unusual" in report.stderr
    assert functions(report.rows("stacks", resident_bytes=8 * MIB)[0])[1] == "fill_buffer"
    target.exit()


@pytest.mark.host_only
def test_code_that_moved_before_the_trace_is_named(lab):
    target = lab.workload("unusual")
    target.step("move_code", False)
    assert not [vma for vma in procfs.maps(target.pid)
                if vma.name == str(WORKLOADS / "unusual") and "x" in vma.perms]
    tracer = lab.attach(target, "--view", "growth")
    target.step("fill")
    assert functions(tracer.stop().row("stacks", resident_bytes=8 * MIB))[1] == "fill_buffer"


@pytest.mark.thorough(always_on=(6, 1))
def test_calls_are_counted_after_the_main_thread_has_exited(lab):
    target = lab.workload("unusual", "headless")
    wait_for(lambda: procfs.stat(target.pid).state == "Z", "the main thread to exit")
    tracer = lab.attach(target, "--probe", "fill_buffer", *VIEWS)
    target.step("fill")
    assert calls(tracer.stop()) == {"fill_buffer": 1}


def test_calls_that_take_turns_on_their_own_stacks_are_all_counted(lab):
    target = lab.workload("unusual")
    tracer = lab.attach(target, "--probe", "first_task,second_task", *VIEWS)
    rounds = target.step("take_turns")
    assert calls(tracer.stop()) == {"first_task": rounds, "second_task": rounds}


@pytest.mark.host_only
def test_two_tracers_of_one_function_both_count_it(lab):
    target = lab.workload("unusual")
    tracers = [lab.attach(target, "--probe", "fill_buffer", *VIEWS) for _ in range(2)]
    assert [target.step("fill") for _ in range(3)] == [1, 1, 1]
    assert [calls(tracer.stop()) for tracer in tracers] == [{"fill_buffer": 3}] * 2
