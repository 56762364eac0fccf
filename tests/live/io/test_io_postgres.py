"""A real PostgreSQL under pgbench: vmbpf names the files behind what reaches the disk."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import PATIENCE, wait_for
from harness.lab import NOBODY

CLIENTS, TRANSACTIONS = 4, 250
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def run_as_nobody(*words):
    return subprocess.run([*AS_NOBODY, *map(str, words)], cwd="/", stdout=subprocess.PIPE,
                          check=True, timeout=PATIENCE).stdout


def title(pid):
    with suppress(OSError):
        return procfs.read(pid, "cmdline")
    return b""


@pytest.mark.host_only
def test_pgbench(lab):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not programs:
        pytest.skip("PostgreSQL is not installed; run scripts/setup")
    os.chown(lab.disk, NOBODY, NOBODY)
    data = lab.disk / "data"
    run_as_nobody(programs / "initdb", "--auth=trust", "--locale=C", data)
    # The server listens on a socket in its own directory, and on no port.
    server = lab.spawn(*AS_NOBODY, programs / "postgres", "-D", data, "-h", "", "-k", lab.disk,
                       cwd="/", stderr=subprocess.DEVNULL)

    def client(program, *arguments):
        return run_as_nobody(programs / program, "-h", lab.disk, *arguments, "postgres")

    def sizes():
        """Of all the WAL so far and of the tables, by the server's own account."""
        answer = client("psql", "-Atc", "SELECT pg_current_wal_flush_lsn() - '0/0', "
                        "sum(pg_relation_size(oid)) FROM pg_class WHERE relname LIKE 'pgbench%'")
        return [int(size or 0) for size in answer.strip().split(b"|")]

    def processes():
        children = procfs.read(server.pid, f"task/{server.pid}/children")
        return [server.pid, *map(int, children.split())]

    # This worker starts last, and every one before it that is still there stays.
    wait_for(lambda: any(b"logical replication" in title(pid) for pid in processes()),
             "PostgreSQL to start")
    pids = processes()
    tracer = lab.trace("--view", "io,latency", "-f", "-p", ",".join(map(str, pids)), interval=1)
    wal_before, _ = sizes()
    client("pgbench", "--initialize", "--scale=3")
    client("pgbench", f"--client={CLIENTS}", f"--transactions={TRANSACTIONS}")
    client("psql", "--command=CHECKPOINT")
    wal_after, table_size = sizes()
    report = tracer.stop()

    wal, tables = (sum(row["block_write_bytes"] for row in report.rows("io_files")
                       if row["name"].startswith(f"{data}/{directory}/"))
                   for directory in ("pg_wal", "base"))
    all_data = sum(row["write_bytes"] for row in report.rows("io_reasons")
                   if row["reason"] != "metadata")
    fdatasync = report.row("latency_calls", name="fdatasync", kind="disk")
    print(f"WAL {wal} and tables {tables} of {all_data} bytes; {fdatasync}")
    assert wal >= wal_after - wal_before > 0
    assert tables >= table_size > 0
    assert wal + tables >= 0.95 * all_data
    assert report.row("latency_errors", name="recvfrom", error="EAGAIN")["count"] > 100
    assert report.row("latency_classes", **{"class": "read"})["errors"] == 0
    assert fdatasync["count"] >= TRANSACTIONS
    assert 0 < fdatasync["p50_ns"] <= fdatasync["p99_ns"] <= fdatasync["max_ns"]
