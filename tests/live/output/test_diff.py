"""vmbpf diff on recordings and snapshots of real runs."""

from pathlib import Path

import pytest

from harness.environment import MIB, WORKLOADS
from harness.lab import Lab
from harness.vmbpf import Report, functions, run

pytestmark = pytest.mark.host_only

MEMORY_CONDITIONS = "peak_rss>+10%,final_rss>+10%,peak_vm>+10%,faults>+10%,refaults>+10%"


@pytest.fixture(scope="module")
def logs(module_lab: Lab) -> dict[str, Path]:
    """The later runs are of a copy with another name, as a new build might have."""
    copy = module_lab.disk / "leaky-2.0"
    copy.write_bytes((WORKLOADS / "leaky").read_bytes())
    copy.chmod(0o755)
    paths = {flaw: module_lab.path(flaw) for flaw in ("base", "same", "leak", "spike")}
    for flaw, path in paths.items():
        program = WORKLOADS / "leaky" if flaw == "base" else copy
        run("-o", path, "--view", "none", "--stacks", "all", "--", program, flaw)
    return paths


def top_cause(report: Report, metric: str, kind: str = "stack"):
    return report.rows("diff_causes", metric=metric, kind=kind)[0]


def test_two_runs_of_one_program_show_no_memory_regression(logs):
    report = run("diff", logs["base"], logs["same"], "--json", "--fail-if", MEMORY_CONDITIONS)
    assert report.stderr == ""
    assert report.row("diff_metrics", metric="peak_rss")["old"] > 16 * MIB
    assert not report.rows("diff_causes", metric="final_vm", kind="stack")
    assert b"No memory regression" in run("diff", logs["base"], logs["same"]).stdout


def test_a_leak_is_traced_to_its_stack(logs):
    report = run("diff", logs["base"], logs["leak"], "--json", "--fail-if", "peak_rss>+10%",
                 status=3)
    assert "crossed peak_rss>+10%" in report.complaint()
    for metric in "peak_rss", "final_rss", "peak_vm", "final_vm":
        cause = top_cause(report, metric)
        assert functions(cause)[1:4] == ["touched", "forget_buffer", "main"]
        assert cause["old"] == 0 and cause["new"] >= 7.75 * MIB
        assert report.row("diff_metrics", metric=metric)["notable"]
    assert top_cause(report, "final_rss")["change"] == 8 * MIB
    assert functions(top_cause(report, "faults"))[:2] == ["touched", "forget_buffer"]
    mmap = report.row("diff_latencies", name="mapping: mmap")
    assert mmap["new_count"] == mmap["old_count"] + 32 and 0 <= mmap["p_value"] <= 1
    assert b"forget_buffer" in run("diff", logs["base"], logs["leak"]).stdout


def test_a_peak_is_explained_as_it_stood_even_through_a_pipe(logs):
    report = run("diff", logs["base"], "-", "--json", stdin=logs["spike"].read_bytes())
    cause = top_cause(report, "peak_rss")
    assert "sort_in_memory" in functions(cause) and cause["change"] == 24 * MIB
    assert not report.row("diff_metrics", metric="final_rss")["notable"]


def test_the_metrics_are_those_of_the_summary(logs):
    summary = run("replay", logs["leak"], "--json").row("summary")
    report = run("diff", logs["base"], logs["leak"], "--json")
    for metric, key in [("peak_rss", "peak_rss_bytes"), ("final_rss", "rss_bytes"),
                        ("final_vm", "vm_bytes"), ("final_vmas", "vmas"),
                        ("minor_faults", "minor_faults"), ("file_read", "file_read_bytes"),
                        ("translation_entries", "translation_entries")]:
        assert report.row("diff_metrics", metric=metric)["new"] == summary[key]
    assert report.row("diff_metrics", metric="peak_vm")["new"] >= summary["vm_bytes"]


def test_more_io_is_traced_to_its_file(lab):
    source, target = lab.file("source", 4 * MIB), lab.disk / "target"
    old, new = lab.path("old"), lab.path("new")
    for log, count in (old, 1), (new, 4):
        run("-o", log, "--", "dd", f"if={source}", f"of={target}", "bs=1M", f"count={count}",
            "oflag=direct")
    report = run("diff", old, new, "--json", "--fail-if", "block_write>+2M", status=3)
    for metric, path in ("file_read", source), ("file_write", target), ("block_write", target):
        cause = top_cause(report, metric, "file")
        assert (cause["name"], cause["change"]) == (str(path), 3 * MIB)


def test_snapshots_name_the_mapping_that_grew(lab):
    puppet = lab.puppet()
    old, new = lab.path("old"), lab.path("new")
    run("snapshot", "-p", puppet.pid, "-o", old)
    puppet.write(puppet.region(8 * MIB), 8 * MIB)
    run("snapshot", "-p", puppet.pid, "-o", new)
    report = run("diff", old, new, "--json", "--fail-if", "pss>+7M", status=3)
    for metric in "final_rss", "effective_rss", "pss":
        cause = top_cause(report, metric, "mapping")
        assert (cause["name"], cause["change"]) == ("[anon]", 8 * MIB)


def test_light_logs_are_compared_like_any_other(lab, logs):
    old, new = lab.path("old"), lab.path("new")
    for log, flaw in (old, "base"), (new, "leak"):
        live = run("--light", "--json", "-o", log, "--", WORKLOADS / "leaky", flaw)
        assert run("replay", log, "--json").stdout == live.stdout
    assert live.row("summary")["file_read_bytes"] is None
    for baseline in old, logs["base"]:
        report = run("diff", baseline, new, "--json", "--fail-if", "peak_rss>+10%", status=3)
        assert "forget_buffer" in functions(top_cause(report, "peak_rss"))
