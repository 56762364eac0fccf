"""Each I/O system call is charged to the right file, whatever became of its descriptor."""

import fcntl
import os
import platform
import socket
import struct
import time
from mmap import MADV_DONTNEED, MAP_SHARED

import pytest

from harness import procfs
from harness.environment import IN_GUEST, MIB, PAGE
from harness.io_puppet import CREATE, MS_BIND, MS_REC, IoPuppet, SharedTrace
from harness.puppet import AT_FDCWD, MADV_POPULATE_WRITE
from harness.vmbpf import replay, run

MS_SYNC = 4
CLOSE_RANGE_CLOEXEC = 4
HAS_OLD_CALLS = platform.machine() == "x86_64"
EARLY_FD = 100


@pytest.fixture(scope="module")
def shared(module_lab):
    puppet = IoPuppet.start(module_lab)
    puppet.step("dup3", puppet.open(module_lab.file("early", 100)), EARLY_FD, 0)
    return SharedTrace(module_lab, puppet, "--events",
                       "mappings,faults,block,files,allocations,interfaces")


def fork(lab, parent):
    return parent.spawn("fork", lab.channel(IoPuppet))


@pytest.fixture
def puppet(lab, trace):
    """A child of its own, so that a test may do what it likes to its descriptors."""
    return fork(lab, trace.puppet)


def moved(report, kind="disk"):
    return {row["name"]: (row["read_bytes"], row["write_bytes"])
            for row in report.rows("io_files", kind=kind) if row["read_bytes"] + row["write_bytes"]}


def named(files):
    return {procfs.json_name(path): figures for path, figures in files.items()}


def calls_seen(report):
    return {row["name"] for row in report.rows("latency_calls") if row["count"] > row["errors"]}


def vector(puppet, size):
    return struct.pack("PNPN", puppet.buffer, 1, puppet.buffer, size - 1)


def test_every_read_and_write_call_on_a_file(lab, trace, puppet):
    twins = [("read", "write"), ("pread64", "pwrite64"), ("readv", "writev"),
             ("preadv", "pwritev"), ("preadv2", "pwritev2")]
    expected = {}
    for size, (read, write) in enumerate(twins, 1000):
        path = lab.disk / read
        # The read asks for more than there is.
        for call, asked in (write, size), (read, 2 * size):
            what = (vector(puppet, asked), 2) if "v" in call else (puppet.buffer, asked)
            assert puppet.step(call, puppet.open(path, CREATE), *what) == size
        expected[path] = (size, size)
    report = trace.report("io,latency")
    assert moved(report) == named(expected)
    assert calls_seen(report) >= {call for pair in twins for call in pair}


def test_transfers_read_one_file_and_write_another(lab, trace, puppet):
    source = puppet.open(lab.file("source", 10000))
    sent, copied, spliced = (lab.disk / name for name in ("sent", "copied", "spliced"))
    puppet.step("pipe2", puppet.buffer, 0)
    pipe_out, pipe_in = puppet.peek("ii")
    puppet.step("sendfile", puppet.open(sent, CREATE), source, 0, 100)
    puppet.step("copy_file_range", source, 0, puppet.open(copied, CREATE), 0, 200, 0)
    puppet.step("splice", source, 0, pipe_in, 0, 400, 0)
    puppet.step("splice", pipe_out, 0, puppet.open(spliced, CREATE), 0, 300, 0)
    report = trace.report()
    assert moved(report) == named({lab.disk / "source": (700, 0), sent: (0, 100),
                                   copied: (0, 200), spliced: (0, 300)})
    assert moved(report, "other")["pipe (io_puppet)"] == (300, 400)


def pipe(puppet, flags=0):
    puppet.step("pipe2", puppet.buffer, flags)
    return puppet.peek("ii")


@pytest.mark.host_only
def test_tee_and_vmsplice_are_counted(trace, puppet):
    (first_out, first_in), (second_out, second_in) = pipe(puppet), pipe(puppet)
    puppet.step("vmsplice", first_in, vector(puppet, 1000), 2, 0)
    puppet.step("tee", first_out, second_in, 300, 0)
    puppet.step("vmsplice", second_out, vector(puppet, 200), 2, 0)
    rows = trace.report().rows("io_descriptors", pid=puppet.pid)
    assert {row["fd"]: (row["read_bytes"], row["write_bytes"]) for row in rows}.items() >= {
        first_in: (0, 1000), first_out: (300, 0), second_in: (0, 300), second_out: (200, 0)}.items()


@pytest.mark.host_only
def test_a_call_that_would_have_waited_has_not_failed(trace, puppet):
    empty, write_only = pipe(puppet, os.O_NONBLOCK)
    for fd in empty, empty, write_only:
        with pytest.raises(OSError):
            puppet.get(fd, 1)
    report = trace.report("io,latency")
    assert {row["error"]: row["count"] for row in report.rows("latency_errors")} == {
        "EAGAIN": 2, "EBADF": 1}
    assert report.row("io_processes", pid=puppet.pid)["errors"] == 1
    exported = run("replay", trace.tracer.log, "--from", f"@{trace.since}", "--format", "prom")
    assert b'io_call_errors_total{class="read"} 1\n' in exported.stdout


@pytest.mark.host_only
@pytest.mark.parametrize("path", ["log.1", "old/log"])
def test_a_renamed_open_file_gets_its_new_name(lab, trace, puppet, path):
    (lab.disk / "old").mkdir()
    fd = puppet.open(lab.disk / "log", CREATE)
    puppet.put(fd, 10)
    (lab.disk / "log").rename(lab.disk / path)
    puppet.put(fd, 20)
    puppet.step("fsync", fd)
    report = trace.report()
    assert moved(report) == named({lab.disk / path: (0, 30)})
    assert report.row("io_causes", reason="writeback")["file"] == str(lab.disk / path)


def test_every_way_to_open_and_duplicate(lab, trace, puppet):
    opens = {"openat": lambda path: (AT_FDCWD, path, CREATE, 0o600),
             "openat2": lambda path: (AT_FDCWD, path, struct.pack("QQQ", CREATE, 0o600, 0), 24)}
    dups = {"dup": (), "dup3": (50, 0), "fcntl": (fcntl.F_DUPFD_CLOEXEC, 60)}
    if HAS_OLD_CALLS:
        opens |= {"open": lambda path: (path, CREATE, 0o600), "creat": lambda path: (path, 0o600)}
        dups |= {"dup2": (50,)}
    for call, arguments in opens.items():
        puppet.put(puppet.step(call, *arguments(lab.disk / call)), 7)
    for call, arguments in dups.items():
        original = puppet.open(lab.disk / call, CREATE)
        copy = puppet.step(call, original, *arguments)
        puppet.step("close", original)
        puppet.put(copy, 7)
    report = trace.report("io,latency")
    assert moved(report) == named({lab.disk / call: (0, 7) for call in opens | dups})
    assert calls_seen(report) >= {*opens, *dups, "close"}
    assert all(row["opened_ns"] for row in report.rows("io_descriptors", kind="disk"))


def test_sync_calls_and_failures(lab, trace, puppet):
    path = lab.file("synced", PAGE)
    fd = puppet.open(path)
    steps = {"fsync": (fd,), "fdatasync": (fd,), "sync_file_range": (fd, 0, 0, 0),
             "msync": (puppet.mmap(PAGE, flags=MAP_SHARED, fd=fd), PAGE, MS_SYNC),
             "syncfs": (puppet.step("openat", AT_FDCWD, "/proc", os.O_RDONLY),)}
    if IN_GUEST:
        steps["sync"] = ()
    for call, arguments in steps.items():
        puppet.step(call, *arguments)
    with pytest.raises(FileNotFoundError):
        puppet.open(lab.disk / "missing")
    with pytest.raises(OSError):
        puppet.step("read", fd, 0, 10)
    report = trace.report("io,latency")
    assert report.row("latency_classes", **{"class": "sync"})["count"] == len(steps)
    row = report.row("io_files", name=str(path))
    assert (row["syncs"], row["errors"], row["read_bytes"]) == (3, 1, 0)
    assert {(row["name"], row["error"]) for row in report.rows("latency_errors")} == {
        ("openat", "ENOENT"), ("read", "EFAULT")}


def test_paths_are_absolute(lab, trace, puppet):
    deep = lab.disk.joinpath(*["d" * 100] * 20)
    deep.mkdir(parents=True)
    odd = lab.disk / os.fsdecode(b"new\nline \xff\\")
    (lab.disk / "link").symlink_to("target")
    puppet.step("chdir", lab.disk)
    puppet.put(puppet.open("relative", CREATE), 1)
    puppet.put(puppet.step("openat", puppet.open(deep, os.O_RDONLY), "../up", CREATE, 0o600), 2)
    puppet.put(puppet.open("link", CREATE), 3)
    puppet.put(puppet.open(odd.name, CREATE), 4)
    assert moved(trace.report()) == named({
        lab.disk / "relative": (0, 1), deep.parent / "up": (0, 2), lab.disk / "target": (0, 3),
        odd: (0, 4)})


def test_a_file_opened_before_the_attach(module_lab, trace):
    trace.puppet.get(EARLY_FD, 100)
    row = trace.report().row("io_descriptors", fd=EARLY_FD)
    assert (row["name"], row["read_bytes"]) == (str(module_lab.disk / "early"), 100)
    assert row["opened_ns"] is None


def test_a_container_s_files_have_the_paths_that_it_sees(lab, trace, puppet):
    root = lab.disk / "root"
    (root / "data").mkdir(parents=True)
    (root / "volume").mkdir()
    (lab.disk / "outside").mkdir()
    puppet.isolate_mounts()
    puppet.step("mount", "none", root / "data", "tmpfs", 0, 0)
    puppet.step("mount", lab.disk / "outside", root / "volume", 0, MS_BIND, 0)
    puppet.put(puppet.open(root / "data/before", CREATE), 1)
    puppet.step("mount", root, root, 0, MS_BIND | MS_REC, 0)
    puppet.step("chdir", root)
    puppet.step("pivot_root", ".", ".")
    puppet.put(puppet.open("data/after", CREATE), 2)
    fd = puppet.open("volume/table", CREATE)
    puppet.put(fd, PAGE)
    puppet.step("fsync", fd)
    report = trace.report()
    assert moved(report) == named({root / "data/before": (0, 1), "/data/after": (0, 2),
                                   "/volume/table": (0, PAGE)})
    assert report.row("io_files", name="/volume/table")["block_write_bytes"] == PAGE


def test_descriptors_through_fork_exec_and_reuse(lab, trace, puppet):
    kept, dropped, reused = (lab.disk / name for name in ("kept", "dropped", "reused"))
    kept_fd = puppet.open(kept, CREATE)
    dropped_fd = puppet.step("dup3", puppet.open(dropped, CREATE), 70, os.O_CLOEXEC)
    child = fork(lab, puppet)
    child.put(kept_fd, 1)
    child.put(dropped_fd, 2)
    child = child.spawn("exec", lab.channel(IoPuppet))
    child.put(kept_fd, 4)
    with pytest.raises(OSError):
        child.put(dropped_fd, 1000)
    child.step("close", kept_fd)
    child.step("dup3", child.open(reused, CREATE), 71, 0)
    child.put(71, 8)
    puppet.put(kept_fd, 16)
    report = trace.report("io", "--file", lab.disk / "*")
    assert moved(report) == named({kept: (0, 21), dropped: (0, 2), reused: (0, 8)})
    assert report.row("io_descriptors", pid=child.pid, name=str(kept))["write_bytes"] == 5
    closed_by_exec = report.row("io_descriptors", pid=child.pid, name=str(dropped))
    assert closed_by_exec["closed_ns"] and closed_by_exec["errors"] == 0
    assert report.row("io_descriptors", pid=puppet.pid, name=str(kept))["closed_ns"] is None


def test_close_range_ends_lifetimes_unless_it_only_marks_them(lab, trace, puppet):
    fds = [puppet.open(lab.disk / f"old{number}", CREATE) for number in range(3)]
    puppet.step("close_range", fds[0], fds[0], CLOSE_RANGE_CLOEXEC)
    puppet.step("close_range", fds[1], 0xFFFFFFFF, 0)
    assert puppet.open(lab.disk / "new", CREATE) == fds[1]
    puppet.put(fds[0], 1)
    puppet.put(fds[1], 2)
    report = trace.report()
    assert moved(report) == named({lab.disk / "old0": (0, 1), lab.disk / "new": (0, 2)})
    assert {os.path.basename(row["name"]): row["closed_ns"] is not None
            for row in report.rows("io_descriptors", kind="disk")} == {
        "old0": False, "old1": True, "old2": True, "new": False}


def test_a_file_renamed_and_unlinked_while_open_has_one_row(lab, trace, puppet):
    fd = puppet.open(lab.disk / "draft", CREATE)
    puppet.put(fd, PAGE)
    (lab.disk / "draft").rename(lab.disk / "final")
    puppet.put(fd, PAGE)
    (lab.disk / "final").unlink()
    puppet.put(fd, PAGE)
    puppet.step("fsync", fd)
    row = trace.report().row("io_files", kind="disk")
    assert (row["write_bytes"], row["block_write_bytes"]) == (3 * PAGE, 3 * PAGE)
    assert row["name"].startswith(str(lab.disk))


def address(family, port):
    head = struct.pack("H", family) + struct.pack("!H", port)
    if family == socket.AF_INET:
        return head + socket.inet_aton("127.0.0.1") + bytes(8)
    return head + bytes(4) + socket.inet_pton(family, "::1") + bytes(4)


def port_of(puppet, fd):
    puppet.step("getsockname", fd, puppet.buffer, struct.pack("i", 128))
    return puppet.peek("!H", 2)[0]


def bound(puppet, family, kind):
    fd = puppet.step("socket", family, kind, 0)
    puppet.step("bind", fd, address(family, 0), len(address(family, 0)))
    return fd


def connect(puppet, fd, family, port):
    puppet.step("connect", fd, address(family, port), len(address(family, port)))


@pytest.mark.parametrize("family, host, accept", [(socket.AF_INET, "127.0.0.1", "accept"),
                                                  (socket.AF_INET6, "[::1]", "accept4")])
def test_tcp_sockets_are_named_by_their_addresses(trace, puppet, family, host, accept):
    listener = bound(puppet, family, socket.SOCK_STREAM)
    puppet.step("listen", listener, 1)
    client = puppet.step("socket", family, socket.SOCK_STREAM, 0)
    connect(puppet, client, family, port_of(puppet, listener))
    server = puppet.step(accept, listener, 0, 0, 0)
    puppet.put(client, 100)
    puppet.get(server, 100)
    near, far = (f"{host}:{port_of(puppet, fd)}" for fd in (client, server))
    report = trace.report("io,latency")
    assert moved(report, "net") == {f"tcp {near} <-> {far}": (0, 100),
                                    f"tcp {far} <-> {near}": (100, 0)}
    assert calls_seen(report) >= {"socket", accept}
    assert report.row("io_interfaces", name="lo")["sent_bytes"] > 100


def test_every_send_and_receive_call(trace, puppet):
    sender, receiver = (bound(puppet, socket.AF_INET, socket.SOCK_DGRAM) for _ in range(2))
    connect(puppet, sender, socket.AF_INET, port_of(puppet, receiver))
    pieces = puppet.place(vector(puppet, 100), PAGE)
    message = struct.pack("PIPNPNi0P", 0, 0, pieces, 2, 0, 0, 0)
    messages = (message + bytes(8)) * 3
    for fd, calls in ((sender, ("sendto", "sendmsg", "sendmmsg")),
                      (receiver, ("recvfrom", "recvmsg", "recvmmsg"))):
        assert puppet.step(calls[0], fd, puppet.buffer, 10) == 10
        assert puppet.step(calls[1], fd, message) == 100
        assert puppet.step(calls[2], fd, messages, 3) == 3
    near, far = (f"127.0.0.1:{port_of(puppet, fd)}" for fd in (sender, receiver))
    assert moved(trace.report(), "net") == {f"udp {near} <-> {far}": (0, 410),
                                            f"udp {far}": (410, 0)}


def test_unix_sockets(lab, trace, puppet):
    path = lab.public / "socket"
    name = struct.pack("H", socket.AF_UNIX) + bytes(path)
    listener, client = (puppet.step("socket", socket.AF_UNIX, socket.SOCK_STREAM, 0) for _ in "12")
    puppet.step("bind", listener, name, len(name))
    puppet.step("listen", listener, 1)
    puppet.step("connect", client, name, len(name))
    puppet.put(client, 5)
    puppet.get(puppet.step("accept", listener, 0, 0), 5)
    puppet.step("socketpair", socket.AF_UNIX, socket.SOCK_STREAM, 0, puppet.buffer)
    puppet.put(puppet.peek("ii")[1], 9)
    assert moved(trace.report(), "net") == {f"unix {path}": (5, 5), "unix (io_puppet)": (0, 9)}


def test_pipes_take_the_name_of_their_process(trace, puppet):
    calls = ["pipe2", "pipe"] if HAS_OLD_CALLS else ["pipe2"]
    for call in calls:
        puppet.step(call, puppet.buffer, 0)
        puppet.put(puppet.peek("ii")[1], 6)
    report = trace.report("io,latency")
    assert moved(report, "other")["pipe (io_puppet)"] == (0, 6 * len(calls))
    assert calls_seen(report) >= {*calls}


def test_the_log_lists_each_call_and_filters_apply(lab, trace, puppet):
    fd = puppet.open(lab.disk / "logged", CREATE)
    for size in 10, 200, 3000:
        puppet.put(fd, size)
    report = trace.report("iolog", "--file", "logged", "--min-size", 100)
    rows = [row for table in report.tables if table["table"] == "iolog" for row in table["rows"]]
    assert [(row["tid"], row["name"], row["fd"], row["bytes"]) for row in rows] == [
        (puppet.tid, "write", fd, 200), (puppet.tid, "write", fd, 3000)]


@pytest.mark.host_only
def test_filters_select_by_thread_name_cpu_latency_and_time(lab, trace, puppet):
    other, cpu = fork(lab, trace.puppet), max(os.sched_getaffinity(0))
    os.sched_setaffinity(other.pid, {cpu})
    other.put(other.open(lab.disk / "second", CREATE), 20)
    between = time.monotonic_ns()
    puppet.put(puppet.open(lab.disk / "first", CREATE), 10)
    rows = [row for table in trace.report("iolog", "--file", lab.disk / "*").tables
            if table["table"] == "iolog" for row in table["rows"] if row["name"] == "write"]
    assert [row["cpu"] for row in rows if row["bytes"] == 20] == [cpu]

    def written(*options):
        report = replay(trace.tracer.log, "-i", 0, "--view", "io", "--file", lab.disk / "*",
                        *options)
        return sum(size for _, size in moved(report).values())

    slower = max(rows, key=lambda row: row["latency_ns"])
    assert written("--comm", "io_pup*") == 30
    assert written("--comm", "other") == 0
    assert written("--tid", other.tid) == 20
    assert written("--cpu", cpu) == sum(row["bytes"] for row in rows if row["cpu"] == cpu)
    assert written("--cpu", cpu + 1) == 0
    assert written("--min-latency", f"{slower['latency_ns']}ns") == slower["bytes"]
    assert written("--max-size", 15) == 10
    assert (written("--to", f"@{between}"), written("--from", f"@{between}")) == (20, 10)


def test_the_summary_has_file_and_network_bytes(lab, trace, puppet):
    puppet.put(puppet.open(lab.disk / "summed", CREATE), 300)
    puppet.step("socketpair", socket.AF_UNIX, socket.SOCK_STREAM, 0, puppet.buffer)
    puppet.put(puppet.peek("ii")[0], 70)
    row = trace.report("summary").row("summary", pid=puppet.pid)
    assert (row["file_write_bytes"], row["net_write_bytes"]) == (300, 70)


def test_pages_are_counted_for_the_thread_that_allocates_them(trace, puppet):
    size = 32 * MIB
    start = puppet.region(size)  # a huge page that reached past its edge would not be freed
    puppet.step("madvise", start, size, MADV_POPULATE_WRITE)
    puppet.step("madvise", start, size, MADV_DONTNEED)
    row = trace.report("allocations").row("allocations", tid=puppet.tid)
    assert size <= row["allocated_pages"] * PAGE < 1.25 * size
    # The last few can wait in a batch that whoever comes next frees.
    assert 0.99 * size <= row["freed_pages"] * PAGE < 1.25 * size
