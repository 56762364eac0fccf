"""Memory is charged to the code that holds it, in a program without frame pointers."""

import shutil
from pathlib import Path

import pytest

from harness.environment import MIB, PAGE, WORKLOADS
from harness.vmbpf import functions, replay, run
from harness.workload import Workload

# Each process keeps a size of its own. malloc's header takes one more page.
KEPT = {"intact": MIB, "deleted": 2 * MIB, "replaced": 3 * MIB}
BORROWED = 8 * MIB
CHAIN = ["b", "a", "keep", "run_step", "serve_steps", "main"]  # run_step is inlined


@pytest.fixture(scope="module")
def log(module_lab):
    """The binaries go before the attach, and the processes before the replay."""
    chains = {}
    for name in KEPT:
        program = Path(shutil.copy(WORKLOADS / "call_chain", module_lab.disk / name))
        chains[name] = module_lab.channel(Workload)
        module_lab.spawn(program, chains[name].channel)
        chains[name].connect()
    (module_lab.disk / "deleted").unlink()
    (module_lab.disk / "replaced").unlink()
    shutil.copy(WORKLOADS / "puppet", module_lab.disk / "replaced")

    pids = ",".join(str(chain.pid) for chain in chains.values())
    tracer = module_lab.trace("-p", pids)
    for name, chain in chains.items():
        chain.step("keep", KEPT[name])
        chain.step("borrow", BORROWED)
        chain.exit()
    tracer.wait()
    (module_lab.disk / "intact").unlink()
    return tracer.log


def through(rows, frame):
    return [row for row in rows if frame in row["frames"]]


@pytest.mark.parametrize("name", KEPT)
def test_the_creating_stack_has_every_function_and_the_exact_bytes(log, name):
    report = replay(log, "--view", "growth")
    [row] = through(report.rows("stacks", made_by="mmap"), f"keep ({name})")
    names = functions(row)
    assert names[names.index("malloc"):][:7] == ["malloc", *CHAIN]
    assert (row["mapped_bytes"], row["resident_bytes"]) == (KEPT[name] + PAGE, KEPT[name] + PAGE)
    assert (row["mappings"], row["truncated"]) == (1, False)


def test_the_touching_stack_starts_in_memset(log):
    rows = through(replay(log, "--view", "growth").rows("fault_stacks"), "keep (intact)")
    assert "memset" in functions(rows[0])[0]
    assert functions(rows[0])[1:7] == CHAIN


def test_memory_given_back_is_charged_to_nobody(log):
    report = replay(log, "--view", "summary,growth,churn")
    holders = report.rows("stacks")
    assert not [row for row in holders if "borrow" in functions(row)]
    assert sum(row["resident_bytes"] for row in holders) == \
        sum(row["rss_bytes"] for row in report.rows("summary"))
    for name in KEPT:
        [release] = through(report.rows("release_stacks"), f"borrow ({name})")
        assert (release["released_by"], release["released_bytes"]) == ("munmap", BORROWED + PAGE)


def test_text_shows_the_chain_on_one_screen(log):
    text = run("replay", log, "-i", 0, "--view", "growth").stdout.decode()
    assert "  b ← a ← keep (intact) ← run_step (steps.c:" in text and "[via malloc]" in text
    assert len(text.splitlines()) <= 50
