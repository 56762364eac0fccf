"""The function_graph reader, on the kernel's own text and on random traces with known answers."""

import itertools
import os
import platform
import random
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness.vmbpf import run

pytestmark = pytest.mark.thorough(always_on=(6, 12))

COLUMNS = ["funcgraph-abstime", "funcgraph-proc", "funcgraph-cpu", "funcgraph-duration",
           "funcgraph-overhead", "funcgraph-tail", "funcgraph-overrun", "funcgraph-retval",
           "funcgraph-args", "latency-format"]
NANOSLEEP, INTERRUPT = {
    "x86_64": ("__x64_sys_clock_nanosleep", "__sysvec_apic_timer_interrupt"),
    "aarch64": ("__arm64_sys_clock_nanosleep", "gic_handle_irq"),
}[platform.machine()]
SLEEPS = 5
SLEEP_NS = 2_000_000
SLEEPER = f"import time\nfor _ in range({SLEEPS}): time.sleep({SLEEP_NS / 1e9})"


def read(text: str, *options: str):
    report = run("replay", "-", "--json", *options, stdin=text.encode())
    assert report.stderr == ""
    return report


def figures(report, *keys: str):
    return {row["name"]: [row[key] for key in keys] for row in report.rows("functions")}


@pytest.fixture
def tracefs(lab) -> Path:
    directory = lab.path("tracefs")
    directory.mkdir()
    subprocess.run(["mount", "-t", "tracefs", "none", directory], check=True)
    lab.callback(subprocess.run, ["umount", directory], check=True)
    for name, value in [("tracing_cpumask", (directory / "tracing_cpumask").read_text()),
                        ("set_ftrace_filter", "\n"), ("current_tracer", "nop"),
                        ("tracing_on", "1")]:
        lab.callback((directory / name).write_text, value)
    return directory


def take_trace(lab, tracefs: Path) -> None:
    """Two tasks sleep in turns on one CPU, so that a trace with no CPU column is one stream."""
    (tracefs / "tracing_on").write_text("0")
    (tracefs / "tracing_cpumask").write_text("1")
    (tracefs / "set_ftrace_filter").write_text(
        f"{NANOSLEEP} hrtimer_nanosleep do_nanosleep hrtimer_start_range_ns {INTERRUPT} "
        "hrtimer_interrupt")
    (tracefs / "current_tracer").write_text("function_graph")
    (tracefs / "tracing_on").write_text("1")
    sleepers = [lab.spawn("/usr/bin/python3", "-ISc", SLEEPER,
                          preexec_fn=lambda: os.sched_setaffinity(0, {0})) for _ in range(2)]
    assert [sleeper.wait() for sleeper in sleepers] == [0, 0]
    (tracefs / "tracing_on").write_text("0")


@pytest.mark.guest_only
def test_a_fresh_trace_reads_alike_with_each_column_on_and_off(lab, tracefs):
    take_trace(lab, tracefs)
    switches = [path for name in COLUMNS if (path := tracefs / "options" / name).exists()]
    assert len(switches) >= 8
    for switch in switches:
        lab.callback(switch.write_text, switch.read_text())

    def read_with(wanted: set[str], *options: str):
        for switch in switches:
            switch.write_text(str(int(switch.name in wanted)))
        return read((tracefs / "trace").read_text(), *options)

    full = read_with(set(COLUMNS), "--comm", "python*")
    sleep = full.row("functions", name=NANOSLEEP)
    assert (sleep["count"], sleep["invalid"]) == (2 * SLEEPS, 0)
    assert SLEEPS * SLEEP_NS < sleep["cum_ns"]
    assert full.row("call_tree", name="do_nanosleep")["depth"] == 2

    expected = read_with(set(COLUMNS))
    assert expected.row("call_tree", name=INTERRUPT, depth=0)["preempts"]
    names = [switch.name for switch in switches]
    for wanted in [set(), {"funcgraph-cpu"}, *(set(names) - {name} for name in names),
                   *({name, "funcgraph-duration"} for name in names)]:
        keys = ["count", "invalid"] + ["self_ns", "cum_ns"] * ("funcgraph-duration" in wanted)
        assert figures(read_with(wanted), *keys) == figures(expected, *keys), wanted


@dataclass
class Call:
    name: str
    own_ns: int
    children: list["Call"] = field(default_factory=list)
    folded: bool = False

    @property
    def duration_ns(self) -> int:
        return self.own_ns + sum(child.duration_ns for child in self.children)

    @property
    def preempts(self) -> bool:
        return self.name == "irq"

    def fold(self, callers: list["Call"]) -> None:
        chain = [self] if self.preempts else [*callers, self]
        outermost = next(depth for depth, call in enumerate(chain)
                         if call.name == self.name and not call.folded)
        for call in chain[outermost + 1:]:
            call.folded = True
        for child in self.children:
            child.fold(chain)

    def unfolded_children(self):
        for child in self.children:
            yield from child.unfolded_children() if child.folded else [child]

    def lines(self, depth: int = 0):
        duration, indent = f"{self.duration_ns / 1000:.3f} us", "  " * depth
        if self.children:
            yield f"             |  {indent}{self.name}() {{"
            for child in self.children:
                yield from child.lines(depth + 1)
        yield f" {duration:>11} |  {indent}" + ("}" if self.children else f"{self.name}();")

    def count(self, totals: Counter, path: tuple[str, ...] = ()) -> int:
        """Adds the call to the totals straight from the definitions, and returns its cum."""
        path = (self.name,) if self.preempts else (*path, self.name)
        children = list(self.unfolded_children())
        self_ns = self.duration_ns - sum(child.duration_ns for child in children)
        cum_ns = self_ns + sum(child.count(totals, path) * (not child.preempts)
                               for child in children)
        for place in self.name, path:
            totals.update({(place, "count"): 1, (place, "self_ns"): self_ns,
                           (place, "cum_ns"): cum_ns})
        return cum_ns


def random_call(chance: random.Random, depth: int) -> Call:
    width = chance.choice([0, 1, 1, 2, 3]) if depth else 0
    return Call(chance.choice([*"abcdefg", "irq"]), chance.randint(1, 5000),
                [random_call(chance, depth - 1) for _ in range(width)])


def totals_of(report) -> Counter:
    paths = {None: ()}
    for row in report.rows("call_tree"):
        paths[row["id"]] = (*paths[row["parent"]], row["name"])
    places = [(row["name"], row) for row in report.rows("functions")]
    places += [(paths[row["id"]], row) for row in report.rows("call_tree")]
    return Counter({(place, key): row[key] for place, row in places
                    for key in ("count", "self_ns", "cum_ns")})


@pytest.mark.host_only
@pytest.mark.parametrize("seed", range(5))
def test_random_traces_match_the_definitions(seed):
    chance = random.Random(seed)
    expected: Counter = Counter()
    streams = []
    for task in range(3):
        calls = [random_call(chance, 7) for _ in range(40)]
        for call in calls:
            call.fold([])
            call.count(expected)
        streams.append([f" {chance.randrange(4)})  job-{task + 1}  |{line}\n"
                        for call in calls for line in call.lines()])
    text = "".join(itertools.chain(*itertools.zip_longest(*streams, fillvalue="")))
    assert totals_of(read(text, "--preempt", "irq")) == expected
