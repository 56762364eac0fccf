"""--heap: planted leaks, sieves and hoards on each allocator, and real programs."""

import gzip
import re
import subprocess
import sys

import pytest

from harness import procfs
from harness.environment import IN_GUEST, MIB, WORKLOADS, wait_for
from harness.servers import is_listening
from harness.vmbpf import functions, replay, run
from harness.workload import Workload

pytestmark = pytest.mark.thorough

PRELOADED = {"glibc": "", "jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4",
             "mimalloc": "libmimalloc.so.2"}
LINKED = ("static", "musl", "musl_static")
DIAGNOSES = {"leak", "fragmentation", "untrimmed"}
LEAKS, KEYS = (3000, 2000) if IN_GUEST else (15000, 8000)

each_allocator = pytest.mark.parametrize("allocator",
                                         ["glibc"] if IN_GUEST else [*PRELOADED, *LINKED])


def start(lab, allocator):
    target = lab.channel(Workload)
    program = f"heaps_{allocator}" if allocator in LINKED else "heaps"
    lab.spawn(WORKLOADS / program, target.channel, env={"LD_PRELOAD": PRELOADED.get(allocator, "")})
    target.connect()
    return target


def plant(lab, allocator, *step):
    target = start(lab, allocator)
    # This ring holds every stack of the step, even if the reader gets no CPU until its end.
    tracer = lab.attach(target, "--heap", "--buffer", "256M" if IN_GUEST else "512M")
    target.step(*step)
    tracer.wait_intervals(1)
    return target, tracer, tracer.stop()


def total(report, function, key):
    return sum(row[key] for row in report.rows("heap_stacks") if function in functions(row))


def diagnoses(report):
    return {row["kind"]: row for row in report.rows("findings") if row["kind"] in DIAGNOSES}


@each_allocator
@pytest.mark.thorough(always_on=(6, 1))
def test_a_leak_amid_churn_is_charged_to_the_leaker(lab, allocator):
    _, tracer, report = plant(lab, allocator, "leak", LEAKS)

    assert total(report, "forget_block", "live_bytes") == pytest.approx(LEAKS * 1000, rel=0.15)
    assert total(report, "forget_block", "live_blocks") == pytest.approx(LEAKS, rel=0.15)
    assert total(report, "borrow_block", "live_bytes") == 0
    assert diagnoses(report).keys() == {"leak"}
    assert re.search("forget_block .* grows and is never freed", report.rows("findings")[0]["text"])
    assert not any("borrow_block" in row["text"] for row in report.rows("findings"))
    assert replay(tracer.log).rows("heap_stacks") == report.rows("heap_stacks")


@pytest.mark.host_only
@each_allocator
def test_a_sieve_is_charged_to_its_survivors(lab, allocator):
    target, _, report = plant(lab, allocator, "sieve", KEYS)

    assert total(report, "keep_key", "live_bytes") == pytest.approx(KEYS * 64, rel=0.15)
    assert total(report, "keep_key", "pinned_bytes") == pytest.approx(KEYS * 4096, rel=0.15)
    assert "fragmentation" in diagnoses(report) and "leak" not in diagnoses(report)
    assert re.search("fragmented: .* is held by .* of blocks from .*keep_key",
                     diagnoses(report)["fragmentation"]["text"])
    assert "untrimmed" not in diagnoses(report)
    assert report.row("heap_processes")["resident_bytes"] == pytest.approx(
        procfs.anonymous_bytes(target.pid), abs=3 * MIB)


@pytest.mark.host_only
@each_allocator
def test_free_memory_is_blamed_on_the_allocator_if_it_keeps_it(lab, allocator):
    target, _, report = plant(lab, allocator, "hoard", 48000)
    kept = procfs.anonymous_bytes(target.pid)

    assert kept > 16 * MIB or "musl" in allocator  # which gives pages back at once
    assert diagnoses(report).keys() == (set() if "musl" in allocator else {"untrimmed"})
    assert report.row("heap_processes")["returnable_bytes"] == \
        pytest.approx(kept, rel=0.1, abs=3 * MIB)


@each_allocator
def test_each_member_of_the_family_is_counted_once(lab, allocator):
    _, _, report = plant(lab, allocator, "family")

    live = {name: row["live_bytes"] for row in report.rows("heap_stacks")
            for name in functions(row) if name.startswith("by_")}
    assert live == {f"by_{name}": 65536 for name in (
        "calloc realloc realloc_null reallocarray memalign aligned_alloc posix_memalign".split())}
    assert len(report.rows("heap_stacks")) == len(live)


@pytest.mark.parametrize("allocator", ["glibc"] if IN_GUEST else ["glibc", "jemalloc", "tcmalloc"])
@pytest.mark.thorough(always_on=(6, 12))
def test_a_new_that_throws_or_jumps_away_does_no_harm(allocator):
    report = run("--heap", "--json", "--", "env", f"LD_PRELOAD={PRELOADED[allocator]}",
                 WORKLOADS / "throwing_new")

    kept = [row for row in report.rows("heap_stacks") if "keep_array" in str(row["frames"])]
    assert sum(row["live_bytes"] for row in kept) == 20 * 50000


def test_a_time_limit_takes_the_probes_off_and_the_trace_goes_on(lab):
    target = start(lab, "glibc")
    tracer = lab.attach(target, "--heap-for", "2s" if IN_GUEST else "300ms", "--live", "heap")
    wait_for(lambda: tracer.wait_intervals(1) or tracer.rows("heap_processes", stopped=True),
             "the limit")
    target.step("leak", LEAKS)
    report = tracer.stop()

    assert total(report, "forget_block", "live_bytes") == 0
    assert not diagnoses(report)
    assert report.row("summary")["rss_bytes"] > LEAKS * 1000


@pytest.mark.host_only
def test_live_blocks_reach_diff_and_pprof(lab):
    old, new = (plant(lab, "glibc", "leak", count)[1].log for count in (1000, 9000))

    verdict = run("diff", old, new, "--json", "--fail-if", "heap_live>+100%", status=3)
    assert "forget_block" in functions(verdict.rows("diff_causes", metric="heap_live")[0])
    profile = lab.path("profile")
    run("replay", new, "--format", "pprof", "--report", profile)
    assert b"inuse_space" in gzip.decompress(profile.read_bytes())
    top = subprocess.check_output(["go", "tool", "pprof", "-top", "-lines", "-unit=B",
                                   "-sample_index=inuse_space", profile], text=True)
    held = re.search(r"(\d+)B +[\d.]+% +forget_block \S*heaps.c:\d+", top)
    assert int(held[1]) == pytest.approx(9000 * 1000, rel=0.15)


SESSIONS = """
import json, sys
class Session:
    def __init__(self, name): self.name = name
cache, text = [], json.dumps([{"n": n, "s": str(n)} for n in range(50)])
for line in sys.stdin:
    for n in range(int(line)):
        cache.append(Session(f"user{n}"))
        n % 10 or json.loads(text)
    print(flush=True)
"""


@pytest.mark.host_only
def test_python_names_the_class_that_multiplies(lab):
    python = lab.spawn(sys.executable, "-c", SESSIONS, stdin=subprocess.PIPE,
                       stdout=subprocess.PIPE, bufsize=0)

    def add_sessions(count):
        python.stdin.write(b"%d\n" % count)
        python.stdout.readline()

    add_sessions(0)
    tracer = lab.trace("--heap", "--live", "heap", "-p", python.pid)
    wait_for(lambda: tracer.wait_intervals(1) or tracer.rows("heap_types"), "the first count")
    add_sessions(80000)
    report = tracer.stop()

    assert report.row("heap_types", name="Session")["change_objects"] == \
        pytest.approx(80000, rel=0.15)
    assert re.search(r"multiplying: \+\S+ Session", report.rows("findings")[0]["text"])
    assert "json" not in " ".join(row["text"] for row in report.rows("findings"))


@pytest.mark.host_only
def test_live_bytes_agree_with_the_allocator_of_redis(lab):
    socket = lab.path("socket")
    server = lab.spawn("redis-server", "--port", 0, "--unixsocket", socket, "--save", "",
                       "--enable-debug-command", "local", stdout=subprocess.DEVNULL)
    wait_for(lambda: is_listening(socket), "Redis")

    def ask(*words):
        return subprocess.check_output(["redis-cli", "-s", socket, *words], text=True)

    def used():
        return int(re.search(r"^used_memory:(\d+)", ask("info", "memory"), re.MULTILINE)[1])

    before = used()
    tracer = lab.trace("--heap", "-p", server.pid)
    ask("debug", "populate", "100000", "key", "500")
    grown = used() - before
    report = tracer.stop()

    assert sum(row["live_bytes"] for row in report.rows("heap_stacks")) == \
        pytest.approx(grown, rel=0.1)
