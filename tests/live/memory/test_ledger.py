"""For real programs, the causes of growth add up to what the kernel says, and tell the story."""

import signal
import subprocess
import sys

import pytest

from harness import procfs
from harness.environment import MIB, PAGE, PATIENCE, wait_for
from harness.servers import freeze, is_listening
from harness.vmbpf import functions

pytestmark = pytest.mark.host_only

VIEWS = ("--view", "growth,churn")
CAUSES = ("first_touch", "copy_on_write", "file", "populate", "collapse", "swap", "released",
          "reclaimed", "fork", "exec")

# Keeps a quarter of each large reply, and throws the rest away.
SERVICE = """
import json, os, signal
cache = {}
os.kill(os.getpid(), signal.SIGSTOP)
for request in range(10):
    body = json.dumps([{"id": number, "note": "x" * 100} for number in range(20000)])
    cache[request] = json.loads(body)[::4]
os.kill(os.getpid(), signal.SIGSTOP)
"""


def rss(pid):
    return sum(procfs.smaps(pid).values())


def assert_explained(ledger, change):
    assert change > 20 * MIB
    assert sum(ledger[f"{cause}_bytes"] for cause in CAUSES) == pytest.approx(change, rel=0.01)
    assert abs(ledger["unexplained_bytes"]) + abs(ledger["unseen_bytes"]) < change / 100


def test_redis_with_a_background_save(lab):
    def redis_says(*command):
        return subprocess.run(["redis-cli", "-s", address, *command], check=True, text=True,
                              capture_output=True, timeout=PATIENCE).stdout

    def set_keys():
        subprocess.run(["redis-benchmark", "-s", address, "-q", "-n", "40000", "-r", "40000", "-d",
                        "1000", "-P", "16", "-t", "set"], check=True, timeout=PATIENCE)

    address = lab.disk / "socket"
    redis = lab.spawn("redis-server", "--port", 0, "--unixsocket", address, "--dir", lab.disk,
                      "--save", "", stdout=subprocess.DEVNULL)
    wait_for(lambda: is_listening(address), "Redis")
    freeze(redis.pid)
    before = rss(redis.pid)
    tracer = lab.trace(*VIEWS, "-f", "-p", redis.pid)
    redis.send_signal(signal.SIGCONT)
    set_keys()
    # The save is held up, so that all the writes fall within it.
    redis_says("config", "set", "rdb-key-save-delay", "100000")
    redis_says("bgsave")
    saver = int(procfs.read(redis.pid, f"task/{redis.pid}/children"))
    set_keys()
    freeze(redis.pid)
    freeze(saver)
    tracer.settle()
    report = tracer.stop()

    ledger = report.row("growth_processes", pid=redis.pid)
    assert_explained(ledger, rss(redis.pid) - before)
    assert_explained(report.row("growth_processes", pid=saver), rss(saver))
    # The saver is left with the only reference to each page that the server has copied.
    copied = sum(procfs.smaps(saver, "Private_Dirty").values())
    assert ledger["cow_faults"] * PAGE == pytest.approx(copied, rel=0.1)
    assert "processInputBuffer" in functions(report.rows("fault_stacks", kind="copy_on_write")[0])


def test_python_gives_back_what_it_needs_again(lab):
    python = lab.spawn(sys.executable, "-c", SERVICE)
    wait_for(lambda: procfs.stat(python.pid).state == "T", "Python to start")
    before = rss(python.pid)
    tracer = lab.trace(*VIEWS, "-p", python.pid)
    python.send_signal(signal.SIGCONT)
    wait_for(lambda: procfs.stat(python.pid).state == "T", "Python to finish")
    tracer.settle()
    report, change = tracer.stop(), rss(python.pid) - before

    assert_explained(report.row("growth_processes"), change)
    assert report.row("refaults")["refaulted_bytes"] > 10 * MIB
    assert "_PyEval_EvalFrameDefault" in functions(report.rows("release_stacks")[0])
