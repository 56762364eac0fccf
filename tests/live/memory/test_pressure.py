"""What fills a cgroup and what its limit costs, against the cgroup's own files."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.cgroups import figures, inside, limited_cgroup
from harness.environment import MIB, wait_for
from harness.vmbpf import replay, run

pytestmark = [pytest.mark.guest_only, pytest.mark.thorough(always_on=(6, 12))]

ABOUT_CGROUPS = {"cgroup_cache", "cgroup_shmem", "thrashing"}


class Shell:
    """A traced shell in a cgroup."""

    def __init__(self, lab, cgroup, *options):
        self.process = lab.spawn(*inside(cgroup, "sh"), stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE, bufsize=0)
        self.run("true")
        self.tracer = lab.trace(*options, "--cgroup", cgroup)

    def run(self, script):
        self.process.stdin.write(f"{script}; echo\n".encode())
        self.process.stdout.readline()

    def report(self):
        self.tracer.wait_intervals(2)
        return self.tracer.stop()


def kinds(report):
    return {row["kind"] for row in report.rows("findings")} & ABOUT_CGROUPS


def shared_file(lab):
    path = Path("/dev/shm") / lab.directory.name
    lab.callback(path.unlink, missing_ok=True)
    return path


def test_a_cgroup_full_of_cache_is_no_alarm(lab):
    cgroup, data = limited_cgroup(lab, max="32M"), lab.cold_file("data", 40 * MIB)
    shell = Shell(lab, cgroup)
    shell.run(f"exec 3<{data}; cat <&3 >/dev/null")
    report = shell.report()

    row, stat = report.row("cgroup_memory"), figures(cgroup, "memory.stat")
    assert (row["path"], row["limit_bytes"]) == (f"/{cgroup.name}", 32 * MIB)
    assert row["current_bytes"] == \
        pytest.approx(int((cgroup / "memory.current").read_text()), abs=MIB)
    assert row["file_bytes"] == pytest.approx(stat["file"], abs=MIB)
    assert row["working_set_bytes"] == \
        pytest.approx(row["current_bytes"] - stat["inactive_file"], abs=MIB)
    assert kinds(report) == {"cgroup_cache"}
    assert str(data) in report.row("findings", kind="cgroup_cache", warning=False)["text"]


def test_a_cgroup_full_of_shmem_names_the_file(lab, mode):
    cgroup, path = limited_cgroup(lab, max="48M"), shared_file(lab)
    shell = Shell(lab, cgroup, *mode)
    shell.run(f"dd if=/dev/zero of={path} bs=1M count=36 status=none")
    report = shell.report()

    assert report.row("cgroup_memory")["shmem_bytes"] == pytest.approx(36 * MIB, abs=MIB)
    assert kinds(report) == {"cgroup_shmem"}
    assert str(path) in report.rows("findings")[0]["text"]
    metrics = run("replay", shell.tracer.log, "--format", "prom").stdout.decode()
    assert f'vmbpf_cgroup_limit_bytes{{cgroup="/{cgroup.name}"}} {48 * MIB}\n' in metrics


def test_a_cgroup_that_thrashes_says_who_waited(lab, mode):
    cgroup, data = limited_cgroup(lab, max="16M"), lab.cold_file("data", 24 * MIB)
    shell = Shell(lab, cgroup, *mode)
    shell.run(f"cat {data} {data} {data} {data} >/dev/null")
    report = shell.report()

    assert kinds(report) == {"thrashing"}
    assert report.row("cgroup_memory")["refaults"] == pytest.approx(
        figures(cgroup, "memory.stat")["workingset_refault_file"], rel=0.05)
    worst = report.rows("reclaim_stalls", cause="cgroup_reclaim")[0]
    assert worst["total_ns"] > 0 and "read" in worst["frames"][0]
    assert replay(shell.tracer.log).rows("reclaim_stalls") == report.rows("reclaim_stalls")


def test_throttling_by_memory_high_agrees_with_the_pressure_file(lab):
    cgroup, path = limited_cgroup(lab, high="16M"), shared_file(lab)
    shell = Shell(lab, cgroup)

    def stalled_ns():
        return int(re.search(r"total=(\d+)", (cgroup / "memory.pressure").read_text())[1]) * 1000

    shell.process.stdin.write(
        f"dd if=/dev/zero of={path} bs=64K count=400 status=none; echo\n".encode())
    wait_for(lambda: stalled_ns() > 1e9, "a second of throttling")
    (cgroup / "memory.high").write_text("64M")
    shell.process.stdout.readline()
    report = shell.report()

    stalls = report.rows("reclaim_stalls")
    assert stalls[0]["cause"] == "memory_high"
    assert sum(row["total_ns"] for row in stalls) == pytest.approx(stalled_ns(), rel=0.2)
    assert report.row("cgroup_memory")["throttles"] == figures(cgroup, "memory.events")["high"]
    assert "throttled by memory.high" in report.row("findings", kind="memory_pressure")["text"]


def test_an_oom_kill_is_not_blamed_on_a_bystander(lab):
    cgroup, path = limited_cgroup(lab, max="64M", swap_max="0"), shared_file(lab)
    perl = lab.spawn(*inside(cgroup, "perl", "-e", '$| = 1; $x = "x" x 11e6; print "\\n"; sleep'),
                     stdout=subprocess.PIPE)
    perl.stdout.readline()
    shell = Shell(lab, cgroup)
    # Else the kernel may kill dd too: it looks for another victim before perl's pages are free.
    Path(f"/proc/{shell.process.pid}/oom_score_adj").write_text("-1000")
    shell.run(f"dd if=/dev/zero of={path} bs=64K count=700 status=none")
    report = shell.report()

    kill = report.row("oom_kills")
    assert (kill["pid"], kill["asker_comm"], kill["limit_bytes"]) == (perl.pid, "dd", 64 * MIB)
    assert kill["shmem_bytes"] > 30 * MIB
    assert re.search(rf"dd \(\d+\) hit the 64M limit.*{path}.*perl was only the largest",
                     report.row("findings", kind="oom")["text"])
