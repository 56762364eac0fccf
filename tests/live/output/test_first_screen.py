"""With no options, the first screen names the cause, and a quiet program raises no warning."""

import os
import sys

import pytest

from harness import procfs
from harness.chromium import Chromium
from harness.environment import MIB, WORKLOADS
from harness.vmbpf import functions, replay, run

pytestmark = pytest.mark.host_only

FIRST_SCREEN, WHOLE_REPORT = 24, 60
CAUSES = {"peak": "hold_briefly", "growth": "add_to_cache", "refault": "reuse_scratch",
          "copy_on_write": "rewrite_in_child", "huge_bloat": "touch_sparsely",
          "huge_gain": "fill_table", "map_limit": "add_guards", "fault_stalls": "wait_for_disk",
          "readahead": "look_up_rows", "busy_file": "journal.db"}
FILE_SIZES = {"fault_stalls": 64 * MIB, "readahead": 64 * MIB, "busy_file": MIB}


@pytest.fixture(scope="module")
def browser(module_lab):
    return Chromium(module_lab)


@pytest.mark.parametrize("kind, cause", CAUSES.items())
def test_text_and_html_name_the_planted_cause(lab, browser, kind, cause):
    log, page = lab.path("log"), lab.path("page").with_suffix(".html")
    file = [lab.cold_file("journal.db", FILE_SIZES[kind])] if kind in FILE_SIZES else []
    live = run("-o", log, "--", WORKLOADS / "planted", kind, *file)
    assert run("replay", log).stdout == live.stdout

    sentence = replay(log).row("findings", kind=kind)["text"]
    lines = run("replay", log, "-i", 0).stdout.decode().splitlines()
    assert cause in sentence and len(lines) <= WHOLE_REPORT
    assert sentence in " ".join(" ".join(lines[:FIRST_SCREEN]).split())

    run("replay", log, "--format", "html", "--report", page)
    browser.open(page)
    assert cause in browser.first_screen()


@pytest.mark.parametrize("command", [
    ["ls", "-lR", "/usr/include/linux"], ["sleep", "2"], ["gzip", "-c", "/usr/bin/ls"],
    [sys.executable, "-c", "import json, decimal; print(json.dumps(str(decimal.Decimal(2))))"],
    ["sh", "-c", "sort /etc/passwd | uniq | wc -l"],
], ids=lambda command: os.path.basename(command[0]))
def test_a_quiet_program_raises_no_warning(lab, command):
    log = lab.path("log")
    for _ in "to read its files", "with them in the cache":
        run("-o", log, "--", *command)
    assert replay(log).rows("findings", warning=True) == []
    assert b"Nothing stands out" in run("replay", log).stdout


def test_the_peak_of_a_short_spike_adds_up_to_the_high_water_mark(lab, mode):
    puppet = lab.puppet()
    tracer = lab.attach(puppet, "--view", "peak,summary", *mode)
    start = puppet.region(160 * MIB)
    puppet.write(start, 160 * MIB)
    puppet.step("munmap", start, 160 * MIB)
    rows = tracer.stop().rows("peak_stacks")

    mark = procfs.high_water_mark(puppet.pid)
    assert sum(row["resident_bytes"] for row in rows) == pytest.approx(mark, rel=0.02)
    assert "serve_steps" in functions(rows[0])
    assert rows[0]["resident_bytes"] == pytest.approx(160 * MIB, rel=0.02)


def test_a_launched_command_grows_from_nothing(lab):
    log = lab.path("log")
    run("-o", log, "--", WORKLOADS / "planted", "peak")
    text = replay(log).row("findings", kind="peak")["text"]
    assert "up from" not in text and "160M of it" in text


def test_processes_that_never_lived_together_are_not_summed():
    script = 'for _ in 1 2 3; do "$0" peak; done'
    report = run("--json", "--", "sh", "-c", script, WORKLOADS / "planted")
    assert 160 * MIB < report.row("summary_total")["peak_real_bytes"] < 168 * MIB
    assert report.rows("peak_stacks")[0]["resident_bytes"] == 160 * MIB


def test_a_budget_needs_no_baseline():
    command = ("--", WORKLOADS / "planted", "peak")
    assert "peak_rss>100M" in run("--fail-if", "peak_rss>100M", *command, status=3).complaint()
    assert run("--fail-if", "peak_rss>200M", *command).stderr == ""
