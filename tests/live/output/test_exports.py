"""The programs that people read the exports with accept them, and find the figures of the JSON."""

import csv
import io
import json
import os
import pty
import re
import select
import subprocess
import time
from collections import Counter, defaultdict
from decimal import Decimal
from types import SimpleNamespace

import pytest

from harness import hostile, procfs
from harness.environment import MIB, PATIENCE, REPOSITORY, VMBPF, wait_for
from harness.vmbpf import replay, run

pytestmark = pytest.mark.host_only

WEIGHTS = {
    "resident": ("stacks", "resident_bytes"),
    "mapped": ("stacks", "mapped_bytes"),
    "faults": ("fault_stacks", "faults"),
    "faulted": ("fault_stacks", "bytes"),
    "released": ("release_stacks", "released_bytes"),
    "refaults": ("refault_stacks", "refaults"),
    "vmas": ("vma_stacks", "vmas_added"),
}
CALLS = b"""\
 0)               |  outer() {
 0)   2.000 us    |    inner();
 0)   3.000 us    |    inner();
 0) + 12.000 us   |  }
"""
MADV_DONTNEED = 4


@pytest.fixture(scope="module")
def trace(module_lab):
    lab = module_lab
    puppet = hostile.start(lab)
    path = lab.file(hostile.NAME, 8 * MIB)
    tracer = lab.attach(puppet, "--stacks", "all")
    start = puppet.region(8 * MIB)
    puppet.write(start, 8 * MIB)
    puppet.step("madvise", start, MIB, MADV_DONTNEED)
    puppet.write(start, MIB)
    puppet.read(puppet.map_file(path), MIB)
    fd = puppet.open(path)
    puppet.step("pwrite64", fd, start, 8 * MIB, 0)
    puppet.step("fsync", fd)
    tracer.settle()
    tracer.stop()
    views = "summary,growth,churn,limits,maps,io,latency,timeline,modules"
    return SimpleNamespace(log=tracer.log, pid=puppet.pid, path=path, program=hostile.program(lab),
                           json=replay(tracer.log, "--view", views))


def export(log, name, *options):
    """The output must be UTF-8, with no control character but the newline."""
    text = run("replay", log, "--format", name, *options).stdout.decode()
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f]", text)
    return text


def total(trace, weight):
    table, key = WEIGHTS[weight]
    figure = sum(row[key] for row in trace.json.rows(table))
    assert figure > 0
    return figure


def csv_field(value):
    if isinstance(value, list):
        value = ";".join(str(item or "").replace(";", r"\x3b") for item in value)
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    return ("'" if value.startswith("=") else "") + value.replace("\x1b", r"\x1b")


@pytest.mark.parametrize("table", ["vmas", "fault_stacks", "io_files", "io_processes", "modules"])
def test_csv_has_the_rows_of_the_json(trace, table):
    text = export(trace.log, "csv", "--table", table)
    assert r"\xff" in text, "the table lacks a hostile name"
    assert list(csv.DictReader(io.StringIO(text, newline=""), strict=True)) == [
        {key: csv_field(value) for key, value in row.items()} for row in trace.json.rows(table)]


def test_csv_knows_every_documented_table():
    pages = "".join(page.read_text() for page in (REPOSITORY / "docs").rglob("*.md"))
    tables = re.findall(r"^##+ `(?!diff`|doctor`)\w+`: `(\w+)`$", pages, re.MULTILINE)
    assert len(tables) > 50
    for table in tables:
        report = run("replay", "-", "--format", "csv", "--table", table, status=None)
        assert "is empty" in report.complaint()


def test_csv_prints_each_interval(trace):
    rows = list(csv.DictReader(io.StringIO(export(trace.log, "csv"), newline="")))
    assert [int(row["time_ns"]) for row in rows if row["final"] == "false"] == \
        trace.json.intervals()
    assert rows[-1]["rss_bytes"] == str(trace.json.row("summary")["rss_bytes"])


def folded(text):
    lines = [line.rpartition(" ") for line in text.splitlines()]
    return {tuple(stack.split(";")): int(weight) for stack, _, weight in lines}


@pytest.mark.parametrize("weight", WEIGHTS)
def test_folded_stacks_add_up(trace, weight):
    stacks = folded(export(trace.log, "folded", "--weight", weight))
    assert sum(stacks.values()) == total(trace, weight)


def test_folded_names_stay_one_frame(trace):
    stacks = folded(export(trace.log, "folded", "--weight", "faulted"))
    heaviest = max(stacks, key=stacks.get)
    name = hostile.PLAIN.replace(";", r"\x3b")
    assert (heaviest[0], heaviest[-1]) == (f"_start ({name})", f"{name} ({name})")
    assert stacks[heaviest] == 9 * MIB


def pprof(lab, profile, *options):
    path = lab.path("profile")
    path.write_bytes(profile)
    done = subprocess.run(["go", "tool", "pprof", "-symbolize=none", *options, path], check=True,
                          capture_output=True, env={**os.environ, "HOME": str(lab.directory)})
    assert done.stderr == b""
    return done.stdout.decode()


def pprof_total(lab, profile, weight, unit):
    text = pprof(lab, profile, "-top", f"-sample_index={weight}", f"-unit={unit}")
    return int(re.search(r"of (\d+)\w* total", text)[1])


@pytest.fixture(scope="module")
def profile(trace):
    return run("replay", trace.log, "--format", "pprof").stdout


@pytest.mark.parametrize("weight", WEIGHTS)
def test_pprof_finds_the_totals_of_the_json(lab, trace, profile, weight):
    unit = "B" if WEIGHTS[weight][1].endswith("bytes") else "count"
    assert pprof_total(lab, profile, weight, unit) == total(trace, weight)


def test_pprof_finds_names_and_build_ids(lab, trace, profile):
    top = pprof(lab, profile, "-top", "-sample_index=faulted", "-unit=B")
    assert re.search(rf"^ *{9 * MIB}B .*  {re.escape(hostile.PLAIN)}$", top, re.MULTILINE)
    assert f"File: {hostile.PLAIN}\n" in top and "none lost" in top

    raw = pprof(lab, profile, "-raw")
    libc = trace.json.row("modules", name="libc.so.6")["path"]
    for path, shown in (trace.program, trace.program.parent / hostile.PLAIN), (libc, libc):
        notes = subprocess.check_output(["readelf", "-n", path]).decode()
        assert f" {shown} {re.search('Build ID: (.*)', notes)[1]} " in raw


def test_pprof_locations_lie_inside_their_mappings(lab, profile):
    locations, mappings = pprof(lab, profile, "-raw").split("Locations")[1].split("Mappings")
    limits = {number: range(int(start, 16), int(limit, 16))
              for number, start, limit in re.findall(r"(\d+): (0x\w+)/(0x\w+)/", mappings)}
    placed = re.findall(r": (0x\w+) M=(\d+)", locations)
    assert placed and all(int(address, 16) in limits[number] for address, number in placed)


def test_call_profiles_export_too(lab):
    def calls(*options):
        return run("replay", "-", "--format", *options, stdin=CALLS).stdout

    assert folded(calls("folded").decode()) == {("outer",): 7000, ("outer", "inner"): 5000}
    assert pprof_total(lab, calls("pprof"), "time", "ns") == 12000
    assert pprof_total(lab, calls("pprof"), "calls", "count") == 3


def test_a_function_profile_is_flat():
    profile = json.dumps({0: {"f": {"hits": 2, "time": 9.0, "avg": 4.5, "s_2": 0.0}}}).encode()
    assert run("replay", "-", "--format", "folded", stdin=profile).stdout == b"f 9000\n"


def check_slices_nest(slices):
    open_ends = []
    for event in sorted(slices, key=lambda each: (each["ts"], -each["dur"])):
        while open_ends and open_ends[-1] <= event["ts"]:
            open_ends.pop()
        end = event["ts"] + event["dur"]
        assert event["dur"] >= 0 and (not open_ends or end <= open_ends[-1]), event
        open_ends.append(end)


def check_trace_events(events):
    """The rules of the Trace Event Format, for the phases that vmbpf uses."""
    threads, open_requests = defaultdict(list), {}
    for event in events:
        assert isinstance(event["name"], str) and event["ts"] >= 0
        assert isinstance(event["pid"], int) and isinstance(event["tid"], int)
        request = event["pid"], event.get("cat"), event.get("id2", {}).get("local"), event["name"]
        if event["ph"] == "X":
            threads[event["pid"], event["tid"]].append(event)
        elif event["ph"] == "b":
            assert all(request) and request not in open_requests
            open_requests[request] = event["ts"]
        elif event["ph"] == "e":
            assert open_requests.pop(request) <= event["ts"]
        elif event["ph"] == "C":
            assert event["args"] and all(isinstance(each, int) for each in event["args"].values())
        elif event["ph"] == "i":
            assert event["s"] in ("g", "p", "t")
        else:
            assert event["ph"] == "M" and event["name"] in ("process_name", "thread_name")
            assert isinstance(event["args"]["name"], str)
    assert not open_requests
    for slices in threads.values():
        check_slices_nest(slices)


def test_chrome_trace_keeps_the_rules_and_the_figures(trace):
    events = json.loads(export(trace.log, "chrome"), parse_float=Decimal)["traceEvents"]
    check_trace_events(events)

    def of(phase, name):
        return [each for each in events if each["ph"] == phase and each["name"].startswith(name)
                and each["pid"] == trace.pid]

    summary = trace.json.row("summary")
    [write] = of("X", "pwrite64")
    assert write["args"]["name"] == procfs.json_name(trace.path) and write["dur"] > 0
    assert of("M", "process_name")[-1]["args"]["name"] == procfs.json_name(hostile.COMM)
    assert of("C", "resident bytes")[-1]["args"]["value"] == summary["rss_bytes"]
    written = of("b", "write")
    assert sum(each["args"]["bytes"] for each in written) == summary["block_write_bytes"] >= 8 * MIB
    assert {each["args"]["disk"] for each in written} == {trace.json.row("io_disks")["name"]}


def test_the_counters_of_a_process_end_with_it(lab):
    log = lab.path("log")
    run("-o", log, "-i", 0.05, "--", "sh", "-c", "sleep 0.2; sleep 0.2; :")
    counters = defaultdict(list)
    for each in json.loads(export(log, "chrome"))["traceEvents"]:
        if each["ph"] == "C":
            counters[each["pid"], each["name"]].append(max(each["args"].values()))
    sizes = [values for (_, name), values in counters.items() if name.startswith("resident bytes")]
    assert len(sizes) >= 3 and all(max(values) > 0 for values in sizes)
    assert {values[-1] for values in counters.values()} == {0}


def test_a_metrics_file_that_node_exporter_would_pass_over_is_mentioned(lab):
    assert "*.prom" in run("--prom", lab.path("metrics"), "--", "true").complaint()
    assert run("--prom", lab.directory / "a.prom", "--", "true").stderr == ""


def metrics(text):
    """What promtool accepts, by series."""
    done = subprocess.run(["promtool", "check", "metrics"], input=text.encode(),
                          capture_output=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")
    samples = [line.rpartition(" ") for line in text.splitlines() if not line.startswith("#")]
    assert set(Counter(series for series, _, _ in samples).values()) == {1}
    return {series.removeprefix("vmbpf_"): Decimal(value) for series, _, value in samples}


def test_promtool_accepts_metrics_that_equal_the_json(trace):
    found = metrics(export(trace.log, "prom"))
    summary, disk = trace.json.row("summary"), trace.json.row("io_disks")
    writes = trace.json.row("latency_disks", operation="write")
    comm = f"{{comm={json.dumps(hostile.PLAIN_COMM)}}}"
    labels = f'disk="{disk["name"]}",operation="write"'
    assert found["resident_bytes" + comm] == summary["rss_bytes"]
    assert found["minor_faults_total" + comm] == summary["minor_faults"]
    assert found[f'disk_write_bytes_total{{disk="{disk["name"]}"}}'] == disk["write_bytes"]
    assert found[f'disk_latency_seconds_bucket{{{labels},le="+Inf"}}'] == writes["count"]
    assert found[f"disk_latency_seconds_sum{{{labels}}}"] * 10**9 == writes["total_ns"]
    for series, count in found.items():
        if bound := re.fullmatch(rf'disk_latency_seconds_bucket{{{labels},le="([\d.]+)"}}', series):
            assert (count > 0) == (writes["min_ns"] < Decimal(bound[1]) * 10**9)
            assert (count == writes["count"]) == (writes["max_ns"] < Decimal(bound[1]) * 10**9)


def test_the_metrics_file_is_always_whole_and_follows_no_link(lab):
    puppet = lab.puppet()
    path, precious = lab.disk / "app.prom", lab.file("precious", 10)
    tracer = lab.trace("--prom", path, "-p", puppet.pid, interval=0.02)
    puppet.write(puppet.region(MIB), MIB)
    versions = set()

    def read_many_versions():
        text = path.read_text()
        assert text.startswith("# HELP vmbpf_info") and "\nvmbpf_net_write_bytes_total{" in text
        assert text.endswith("\n")
        versions.add(text)
        return len(versions) >= 20

    wait_for(read_many_versions, "the metrics to change")
    (lab.disk / "link").symlink_to(precious)
    (lab.disk / "link").rename(path)
    wait_for(lambda: not path.is_symlink(), "the link to be replaced")
    tracer.settle()
    found = metrics(path.read_text())
    assert found['running{trace="app"}'] == 1
    assert found['resident_bytes{trace="app",comm="puppet"}'] == \
        sum(procfs.smaps(puppet.pid).values())
    tracer.stop()
    assert metrics(path.read_text())['running{trace="app"}'] == 0
    assert precious.read_bytes() == b"v" * 10
    assert sorted(lab.disk.iterdir()) == [path, precious]


def test_a_trace_outlives_failed_updates_of_the_metrics(lab):
    path = lab.disk / "app.prom"
    tracer = lab.attach(lab.puppet(), "--prom", path)

    def put_directory_in_its_place():
        path.unlink(missing_ok=True)
        try:
            path.mkdir()
        except FileExistsError:
            return False
        return True

    wait_for(put_directory_in_its_place, "a gap between updates")
    tracer.settle()
    path.rmdir()
    wait_for(path.is_file, "the metrics to come back")
    assert "trying again" in tracer.stop().complaint()
    assert list(lab.disk.iterdir()) == [path]


def test_pprof_is_kept_off_a_terminal(lab, trace):
    ours, theirs = terminal(lab)
    done = subprocess.run([VMBPF, "replay", trace.log, "--format", "pprof"], stdout=theirs,
                          stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"--report FILE" in done.stderr
    assert written_to(ours) == b""


def terminal(lab):
    ends = pty.openpty()
    for end in ends:
        lab.callback(os.close, end)
    return ends


def written_to(ours):
    text = b""
    while select.select([ours], [], [], 0.05)[0]:
        text += os.read(ours, 4096)
    return text


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_long_replay_shows_progress_only_on_a_terminal(lab, trace, on_terminal):
    """It is made long by not reading its output for over a second."""
    ours, theirs = terminal(lab)
    process = lab.spawn(VMBPF, "replay", trace.log, "--json", "--view", "events",
                        stdout=subprocess.PIPE, stderr=theirs if on_terminal else subprocess.PIPE)
    process.stdout.peek()
    time.sleep(1.1)
    _, messages = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0
    if on_terminal:
        assert re.fullmatch(rb"(\rReplaying +\[#* *\] +\d+%)+\r +\r", written_to(ours))
    else:
        assert messages == b""
