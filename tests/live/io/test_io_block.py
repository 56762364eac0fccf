"""Block requests are counted once, and charged to the right process, file and reason."""

import json
import os
import struct
from mmap import MADV_DONTNEED, MADV_RANDOM, MADV_WILLNEED, MAP_SHARED, PROT_READ
from pathlib import Path

import pytest

from harness import procfs
from harness.environment import IN_GUEST, KIB, MIB, PAGE
from harness.io_puppet import BLOCK, CREATE, DIRECT, IoPuppet, command, evict
from harness.puppet import MADV_POPULATE_WRITE
from harness.vmbpf import replay

IORING_SETUP_SQPOLL, IOSQE_ASYNC = 2, 16


@pytest.fixture
def puppet(io_puppet):
    return io_puppet


def test_requests_and_bytes_equal_fio_s_counts(lab, trace, puppet):
    arguments = ["--direct=1", "--bs=8k", "--iodepth=8", "--number_ios=200", "--thread"]
    # An emulated probe is slow enough for six threads to preempt it and its understudy at once.
    arguments += ["--stonewall"] * IN_GUEST
    for engine in "sync", "libaio", "io_uring":
        for direction in "read", "write":
            name = f"{engine}-{direction}"
            # The gaps keep the kernel from merging requests.
            arguments += [f"--name={name}", f"--filename={lab.file(name, 4 * MIB)}",
                          f"--ioengine={engine}", f"--rw={direction}:8k"]
    puppet.run("fio", "--output-format=json", f"--output={lab.directory}/fio", *arguments)
    report = trace.report()
    output = (lab.directory / "fio").read_text()  # notes come before the JSON
    jobs = json.loads(output[output.index("{"):])["jobs"]
    assert len(jobs) == 6
    for job in jobs:
        direction = job["jobname"].split("-")[1]
        row = report.row("io_causes", file=str(lab.disk / job["jobname"]), reason="direct")
        assert (row["requests"], row[f"{direction}_bytes"]) == (job[direction]["total_ios"],
                                                                job[direction]["io_bytes"])


def test_a_neighbour_on_the_same_disk_is_left_out(lab, trace, puppet):
    mine, theirs = lab.file("mine", 4 * MIB), lab.file("theirs", 4 * MIB)
    neighbour = IoPuppet.start(lab)
    fd = puppet.open(mine, DIRECT)
    neighbour.begin("uring_read", neighbour.open(theirs, DIRECT), neighbour.buffer, 1000)
    for block in range(100):
        puppet.step("pread64", fd, puppet.buffer, BLOCK, block * BLOCK)
    puppet.step("pwrite64", fd, puppet.buffer, 2 * MIB, 0)
    neighbour.finish()
    report = trace.report("io,latency")
    row = report.row("io_causes", reason="direct", pid=puppet.pid, file=str(mine))
    assert (row["read_bytes"], row["write_bytes"]) == (100 * BLOCK, 2 * MIB)
    assert not report.rows("io_files", name=str(theirs))
    disk = report.row("io_disks")
    assert (disk["read_requests"], disk["read_bytes"]) == (100, 100 * BLOCK)
    assert report.row("io_devices", name=disk["name"])["device_read_requests"] >= 1100
    latency = report.row("latency_disks", operation="read")
    assert 0 < latency["count"] <= 100 <= latency["count"] + disk["untimed_requests"]
    assert 0 < latency["total_ns"] < report.row("latency_calls", name="pread64")["total_ns"]


@pytest.mark.parametrize("setup, entry", [(0, 0), (0, IOSQE_ASYNC), (IORING_SETUP_SQPOLL, 0)],
                         ids=["inline", "async", "sqpoll"])
def test_io_uring_reads_are_charged_to_the_process(lab, trace, puppet, setup, entry):
    path = lab.file("data", 1000 * BLOCK)
    puppet.step("uring_read", puppet.open(path, DIRECT), puppet.buffer, 1000, setup, entry)
    row = trace.report().row("io_causes", file=str(path))
    assert (row["pid"], row["reason"], row["requests"], row["read_bytes"]) == (
        puppet.pid, "direct", 1000, 1000 * BLOCK)


def test_a_release_through_io_uring_is_seen(trace, puppet):
    start = puppet.region(8 * MIB)
    puppet.step("madvise", start, 8 * MIB, MADV_POPULATE_WRITE)
    puppet.step("uring_madvise", start, 6 * MIB, MADV_DONTNEED)
    trace.tracer.settle()
    resident = trace.report("maps").resident(puppet.pid)
    assert [size for vma, size in resident.items() if vma.start == start] == [2 * MIB]
    assert resident == procfs.smaps(puppet.pid)


def test_writeback_is_charged_to_whoever_dirtied_the_pages(lab, trace, puppet):
    size = 16 * MIB if IN_GUEST else 64 * MIB
    mine, theirs = lab.disk / "mine", lab.disk / "theirs"
    puppet.put(puppet.open(mine, CREATE), size)
    theirs.write_bytes(bytes(size // 2))
    # In a guest the kernel's flusher threads do the writing; elsewhere, this process does.
    command("sync", *(["--file-system", mine] if IN_GUEST else [mine, theirs]))
    report = trace.report()
    row = report.row("io_causes", reason="writeback", pid=puppet.pid)
    assert (row["file"], row["charged_to"], row["write_bytes"]) == (str(mine), "dirtier", size)
    assert not report.rows("io_causes", file=str(theirs))
    assert size <= report.row("io_disks")["write_bytes"] < size + MIB
    assert report.row("io_reasons", reason="unattributed")["write_bytes"] < size // 2
    if IN_GUEST:
        assert report.row("io_reasons", charged_to="journal")["write_bytes"] > 0


def test_pages_that_another_dirtied_are_unattributed(lab, trace, puppet):
    theirs = lab.disk / "theirs"
    theirs.write_bytes(bytes(4 * MIB))
    puppet.step("fsync", puppet.open(theirs))
    report = trace.report()
    assert report.row("io_files", name=str(theirs))["block_write_bytes"] == 0
    assert report.row("io_reasons", reason="unattributed")["write_bytes"] == 4 * MIB


def test_one_request_with_many_dirtiers_loses_no_byte(lab, trace):
    path, size = lab.disk / "shared", 64 * KIB
    pids = []
    for _ in range(10):
        child = trace.puppet.spawn("fork", lab.channel(IoPuppet))
        child.put(child.open(path, CREATE | os.O_APPEND), size)
        pids.append(child.pid)
        child.exit()
    command("sync", path)
    report = trace.report()
    owned = {row["pid"]: row["write_bytes"] for row in report.rows("io_causes", file=str(path))}
    assert owned.items() >= {pid: size for pid in pids[:7]}.items()
    unattributed = report.row("io_reasons", reason="unattributed")["write_bytes"]
    assert sum(owned.values()) + unattributed == len(pids) * size


@pytest.mark.host_only
def test_writeback_keeps_its_owner_past_a_flood_of_scattered_dirty_pages(lab, trace, puppet):
    path, pages = lab.disk / "early", 50000
    puppet.put(puppet.open(path, CREATE), 4 * MIB)
    # A page in each 128K, of a file that is gone before it reaches the disk.
    puppet.run("fio", "--name=scatter", f"--directory={lab.disk}", "--rw=write:124k", "--bs=4k",
               f"--size={pages * 128}k", f"--io_size={pages * 4}k", "--fallocate=none",
               "--create_on_open=1", "--invalidate=0", "--unlink=1", "--output=/dev/null")
    command("sync", path)
    row = trace.report().row("io_causes", file=str(path))
    assert (row["pid"], row["write_bytes"]) == (puppet.pid, 4 * MIB)


@pytest.mark.host_only
@pytest.mark.parametrize("without", ["", "block_rq_complete:silently"])
def test_writeback_of_very_many_files_keeps_their_names(lab, monkeypatch, without):
    monkeypatch.setenv("VMBPF_WITHOUT", without)
    files, puppet = 40000, IoPuppet.start(lab)
    tracer = lab.trace("--view", "io", "--stacks", "none", "--buffer", "64M", "-f",
                       "-p", puppet.pid, interval=1000)
    puppet.run("sh", "-c", f"for n in $(seq {files}); do echo >>{lab.disk}/$n; done")
    command("sync", "--file-system", lab.disk)
    b"x" * (256 * MIB)  # overwrites pages in which the kernel had finished bios
    tracer.stop()
    # The filter takes only what has a name, even if its row has been folded into "others".
    report = replay(tracer.log, "--view", "io", "--file", f"{lab.disk}/*")
    assert report.row("health")["lost_events"] == 0
    # The table of dirty files is a cache, in which one set may overflow by chance.
    assert files - 10 <= report.row("io_reasons", reason="writeback")["write_bytes"] / PAGE <= files


def test_files_of_an_overlay_have_the_names_that_the_process_uses(lab, trace, puppet):
    lower, upper, work, merged = (lab.disk / name for name in ("lower", "upper", "work", "merged"))
    for directory in lower, upper, work, merged:
        directory.mkdir()
    evict(lab.file("lower/image", MIB))
    lab.file("lower/direct", MIB)
    puppet.isolate_mounts()
    puppet.step("mount", "none", merged, "overlay", 0,
                f"lowerdir={lower},upperdir={upper},workdir={work}")
    image, written = puppet.open(merged / "image", os.O_RDONLY), puppet.open(merged / "new", CREATE)
    puppet.get(image, MIB)
    puppet.put(written, MIB)
    puppet.step("sendfile", written, image, bytes(8), MIB)
    puppet.step("fsync", written)
    puppet.step("uring_read", puppet.open(merged / "direct", os.O_DIRECT), puppet.buffer, 10)
    assert {row["name"]: (row["block_read_bytes"], row["block_write_bytes"])
            for row in trace.report().rows("io_files", kind="disk")} == {
        f"{merged}/image": (MIB, 0), f"{merged}/new": (0, 2 * MIB),
        f"{merged}/direct": (10 * BLOCK, 0)}


def test_writeback_of_a_mapping_outlives_the_process(lab, trace):
    path = lab.file("mapped", MIB)
    evict(path)
    child = trace.puppet.spawn("fork", lab.channel(IoPuppet))
    child.step("madvise", child.map_file(path), MIB, MADV_POPULATE_WRITE)
    child.exit()
    command("sync", path)
    row = trace.report().row("io_causes", reason="writeback")
    assert (row["pid"], row["comm"], row["file"], row["write_bytes"]) == (
        child.pid, "io_puppet", str(path), MIB)


def test_a_sequential_read_is_mostly_readahead(lab, trace, puppet):
    path = lab.file("cold", 16 * MIB)
    evict(path)
    fd = puppet.open(path)
    for _ in range(256):
        puppet.get(fd, 64 * KIB)
    report = trace.report()
    causes = {row["reason"]: row["read_bytes"] for row in report.rows("io_causes", file=str(path))}
    assert causes.keys() == {"read", "readahead"}
    assert causes["read"] < causes["readahead"] == 16 * MIB - causes["read"]
    assert report.row("io_amplification", name=str(path))["amplification"] == 1


def read_cold_by(lab, puppet, call, size, piece):
    """Reads a new file through, and returns its path."""
    path = lab.file(call, size)
    evict(path)
    fd, sink = puppet.open(path), puppet.open("/dev/null")
    vector = struct.pack("PNPN", puppet.buffer, 1, puppet.buffer, piece - 1)
    for offset in range(0, size, piece):
        arguments = {"read": (fd, puppet.buffer, piece), "readv": (fd, vector, 2),
                     "pread64": (fd, puppet.buffer, piece, offset),
                     "preadv": (fd, vector, 2, offset), "preadv2": (fd, vector, 2, -1),
                     "sendfile": (sink, fd, 0, piece)}
        assert puppet.step(call, *arguments[call]) == piece
    return path


def bytes_by_reason(report, path):
    return {row["reason"]: row["read_bytes"] for row in report.rows("io_causes", file=str(path))}


@pytest.mark.host_only
def test_readahead_is_the_same_whichever_call_reads(lab, trace, puppet):
    size = 4 * MIB
    paths = [read_cold_by(lab, puppet, call, size, BLOCK)
             for call in ("read", "readv", "pread64", "preadv", "preadv2", "sendfile")]
    paths.append(lab.file("io_uring", size))
    evict(paths[-1])
    puppet.step("uring_read", puppet.open(paths[-1]), puppet.buffer, size // BLOCK)
    report = trace.report()
    causes = {path.name: bytes_by_reason(report, path) for path in paths}
    first = causes["read"]["read"]
    assert first < size // 16
    assert causes == {path.name: {"read": first, "readahead": size - first} for path in paths}


@pytest.mark.host_only
@pytest.mark.parametrize("call", ["fadvise64", "readahead", "madvise"])
def test_what_is_asked_for_in_advance_is_readahead(lab, trace, puppet, call):
    size = 128 * KIB
    path = lab.file("cold", size)
    evict(path)
    fd = puppet.open(path)
    arguments = {"fadvise64": (fd, 0, size, os.POSIX_FADV_WILLNEED), "readahead": (fd, 0, size),
                 "madvise": (puppet.map_file(path), size, MADV_WILLNEED)}
    puppet.step(call, *arguments[call])
    puppet.get(fd, size)
    assert bytes_by_reason(trace.report(), path) == {"readahead": size}


@pytest.mark.parametrize("random", [False, True], ids=["normal", "random"])
def test_readahead_amplification_of_a_mapping(lab, trace, puppet, random):
    touches, stride = 32, MIB
    path = lab.file("index", touches * stride)
    evict(path)
    start = puppet.mmap(touches * stride, PROT_READ, MAP_SHARED, puppet.open(path))
    if random:
        puppet.step("madvise", start, touches * stride, MADV_RANDOM)
    faults, read = procfs.stat(puppet.pid).major_faults, bytes_read(puppet.pid)
    puppet.read(start + stride // 2, touches * stride - stride // 2, stride)
    faults, read = procfs.stat(puppet.pid).major_faults - faults, bytes_read(puppet.pid) - read
    report = trace.report()
    row = report.row("io_amplification", name=str(path))
    assert (row["demanded_bytes"], row["block_read_bytes"]) == (touches * PAGE, read)
    assert row["major_faults"] == row["fault_requests"] == faults
    assert row["fault_wait_ns"] > 0
    queue = Path("/sys/block", report.row("io_disks")["name"], "queue")
    assert row["read_ahead_kb"] == int((queue / "read_ahead_kb").read_text())
    assert row["amplification"] == 1 if random else row["amplification"] >= 16


def bytes_read(pid):
    return int(procfs.read(pid, "io").split(b"read_bytes: ")[1].split()[0])
