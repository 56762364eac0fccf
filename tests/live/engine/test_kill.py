"""kill -9 at random moments. VMBPF_KILLS says how often, and VMBPF_SEED picks the moments."""

import json
import os
import random
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import wait_for
from harness.vmbpf import run

pytestmark = pytest.mark.host_only

KILLS = int(os.environ.get("VMBPF_KILLS", 4))
SEED = int(os.environ.get("VMBPF_SEED", 1))
MODES = (), ("--rotate", "64K")


def programs_of(pid):
    """Those of this vmbpf, as others on the machine have the same names."""
    found = set()
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            found.update(map(int, re.findall(r"^prog_id:\s*(\d+)", info.read_text(), re.M)))
    return found


def loaded_programs():
    listed = subprocess.run(["/usr/sbin/bpftool", "-j", "prog", "show"], capture_output=True)
    return {program.get("id") for program in json.loads(listed.stdout)}


def kill(tracer):
    """Returns its programs. It is stopped first, so that it loads none after they are listed."""
    pid = tracer.process.pid
    tracer.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: procfs.stat(pid).state == "T", "vmbpf to stop")
    programs = programs_of(pid)
    assert programs <= loaded_programs()
    return programs, tracer.stop(signal.SIGKILL, status=-signal.SIGKILL)


def check_log(log, last):
    """Only the file that was being opened may be empty. Returns how many intervals it holds."""
    if last and not log.stat().st_size:
        return 0
    report = run("replay", log, "--json", "--view", "summary,maps")
    assert ("cut off" in report.stderr) if last and report.row("health")["end"] is None \
        else report.stderr == ""
    return len(report.intervals())


def test_logs_replay_the_target_runs_on_and_nothing_stays_loaded(lab):
    moments = random.Random(SEED)
    workload = lab.workload("racing_mappings", 1)
    workload.step("memfd", "any")
    began = time.monotonic()
    run("-d", "1ms", "-p", workload.pid)
    start_up = time.monotonic() - began
    replayed = 0

    for number in range(KILLS):
        directory = lab.path("logs")
        directory.mkdir()
        tracer = lab.start("--json", "-i", 0.05, "-o", directory / "a.vmb", *MODES[number % 2],
                           "-p", workload.pid)
        # One in four falls in the start-up, and the rest in the trace.
        if number % 4 == 2:
            pause = moments.uniform(0, start_up)
        else:
            tracer.wait_for_lines(1)
            pause = moments.uniform(0, 0.5)
        workload.begin("round", 2000)
        time.sleep(pause)
        programs, live = kill(tracer)
        assert programs or not live.stdout

        logs = sorted(directory.iterdir())
        intervals = sum(check_log(log, log == logs[-1]) for log in logs)
        whole_lines = live.stdout[:live.stdout.rfind(b"\n") + 1].splitlines()
        assert intervals >= len({json.loads(line)["time_ns"] for line in whole_lines[1:]})
        assert not live.stdout or logs[0].stat().st_size
        replayed += sum(log.stat().st_size > 0 for log in logs)
        workload.finish()
        workload.step("round", 1)
        wait_for(lambda: not programs & loaded_programs(), "the programs to be unloaded")
    print(f"{KILLS} kills, {replayed} logs replayed")
