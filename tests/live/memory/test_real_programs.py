"""Summaries of real programs agree with /proc."""

import os
import signal
import subprocess

import pytest

from harness import procfs
from harness.environment import MIB, PATIENCE, REPOSITORY, wait_for
from harness.servers import freeze, is_listening

pytestmark = pytest.mark.host_only

VIEWS = ("--view", "summary,maps")


def assert_memory_agrees(tables, pid):
    smaps, summary = procfs.smaps(pid), tables.row("summary", pid=pid)
    assert tables.resident(pid) == smaps
    assert (summary["vmas"], summary["vm_bytes"], summary["rss_bytes"]) == \
        (len(smaps), sum(vma.end - vma.start for vma in smaps), sum(smaps.values()))


def test_redis_under_its_benchmark(lab):
    address = lab.disk / "socket"
    redis = lab.spawn("redis-server", "--port", 0, "--unixsocket", address, "--dir", lab.disk,
                      "--save", "", stdout=subprocess.DEVNULL)
    wait_for(lambda: is_listening(address), "Redis")
    freeze(redis.pid)
    before = procfs.stat(redis.pid)
    tracer = lab.trace(*VIEWS, "-p", redis.pid)

    redis.send_signal(signal.SIGCONT)
    subprocess.run(["redis-benchmark", "-s", address, "-q", "-n", "50000", "-r", "50000", "-d",
                    "1000", "-P", "8", "-t", "set,get,lpush,lpop"], check=True, timeout=PATIENCE)
    freeze(redis.pid)
    tracer.settle()
    report = tracer.stop()

    assert_memory_agrees(report, redis.pid)
    summary = report.row("summary")
    assert summary["rss_bytes"] > 30 * MIB
    assert (summary["minor_faults"], summary["major_faults"]) == \
        procfs.faults_since(redis.pid, before)
    assert report.row("health")["lost_events"] == 0


def test_compile(lab):
    # The compiler waits at the last line for this pipe to be written, and so can be examined.
    gate, source, product = lab.disk / "gate.h", lab.disk / "source.c", lab.disk / "source.o"
    os.mkfifo(gate)
    source.write_text(f'#include "{REPOSITORY}/tests/workloads/racing_mappings.c"\n'
                      f'#include "{gate}"\n')
    tracer = lab.trace("--live", "summary,maps", *VIEWS, "--",
                       "gcc", "-D_GNU_SOURCE", "-O2", "-g", "-c", source, "-o", product)

    with gate.open("w"):
        tracer.settle()
        compiler = tracer.row("summary", comm="cc1")["pid"]
        freeze(compiler)
        tracer.settle()
        assert_memory_agrees(tracer, compiler)
        summary, counted = tracer.row("summary", pid=compiler), procfs.stat(compiler)
        assert (summary["minor_faults"], summary["major_faults"]) == \
            (counted.minor_faults, counted.major_faults)
        os.kill(compiler, signal.SIGCONT)

    report = tracer.wait()
    assert product.exists()
    assert sorted(row["comm"] for row in report.rows("summary")) == ["as", "cc1", "gcc"]
    assert report.row("summary", comm="cc1")["minor_faults"] > counted.minor_faults
    assert report.row("health")["lost_events"] == 0
