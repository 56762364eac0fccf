"""Disks, partitions, stacked devices and swap, held to the kernel's own counters."""

import os
import time
from pathlib import Path

import pytest

from harness.environment import KIB, MIB, PAGE, wait_for
from harness.io_puppet import BLOCK, CREATE, DIRECT, command, evict
from harness.storage import swap_on

pytestmark = [pytest.mark.guest_only, pytest.mark.thorough(always_on=(6, 1))]

MADV_PAGEOUT = 21
NAME_TRUSTED_SECONDS = 0.1


@pytest.fixture
def puppet(io_puppet):
    return io_puppet


def diskstats(name):
    fields = next(line.split() for line in Path("/proc/diskstats").read_text().splitlines()
                  if line.split()[2] == name)
    return {"read_requests": int(fields[3]), "read_bytes": 512 * int(fields[5]),
            "write_requests": int(fields[7]), "write_bytes": 512 * int(fields[9])}


def diskstats_since(name, before):
    return {key: value - before[key] for key, value in diskstats(name).items()}


def become_quiet(trace):
    os.sync()
    trace.tracer.wait_intervals(2)
    trace.restart()


def test_a_filesystem_s_totals_equal_diskstats(lab, trace, puppet):
    cold = lab.file("cold", 4 * MIB)
    evict(cold)
    become_quiet(trace)
    name = Path("/dev/scratch").resolve().name
    before = diskstats(name)
    puppet.get(puppet.open(cold), 4 * MIB)
    puppet.put(puppet.open(lab.disk / "direct", DIRECT | os.O_CREAT), 4 * MIB)
    fd = puppet.open(lab.disk / "buffered", CREATE)
    for _ in range(10):
        puppet.put(fd, 100 * KIB)
        puppet.step("fsync", fd)
    puppet.step("sync")
    kernel = diskstats_since(name, before)
    report = trace.report()
    device = report.row("io_devices", name=name)
    disk = report.row("io_disks")
    assert {key: device[f"device_{key}"] for key in kernel} == kernel
    assert (disk["read_requests"], disk["read_bytes"]) == (kernel["read_requests"],
                                                           kernel["read_bytes"])
    assert (disk["write_bytes"] + device["journal_bytes"] + device["unattributed_bytes"]
            == kernel["write_bytes"])
    assert (device["mount"], disk["untimed_requests"]) == ("/var/tmp", 0)


def test_direct_reads_that_a_cgroup_delays_keep_their_owner(lab, trace, puppet):
    path, root = lab.file("data", 100 * BLOCK), Path("/sys/fs/cgroup")
    (root / "cgroup.subtree_control").write_text("+io")
    (root / "limited").mkdir()
    lab.callback((root / "limited").rmdir)
    disk = path.stat().st_dev
    (root / "limited/io.max").write_text(f"{os.major(disk)}:{os.minor(disk)} riops=200")
    (root / "limited/cgroup.procs").write_text(str(puppet.pid))
    puppet.step("uring_read", puppet.open(path, DIRECT), puppet.buffer, 100)
    row = trace.report().row("io_causes", file=str(path))
    assert (row["pid"], row["requests"]) == (puppet.pid, 100)


@pytest.fixture
def loop(lab):
    """The name of a loop device with two partitions."""
    image = lab.disk / "image"
    image.write_bytes(bytes(24 * MIB))
    command("sfdisk", "--quiet", image, given=",4M\n,16M\n")
    device = command("losetup", "--find", "--show", "--partscan", image)
    lab.callback(command, "losetup", "--detach", device)
    return Path(device).name


def split_and_merge(trace, puppet, path, counted_on):
    """Does I/O of many sizes on a device, and returns what the kernel counted."""
    direct, buffered = puppet.open(path, DIRECT), puppet.open(path)
    become_quiet(trace)
    before = diskstats(counted_on)
    puppet.put(direct, 4 * MIB)
    puppet.get(direct, 4 * MIB)
    puppet.step("uring_read", direct, puppet.buffer, 10)
    puppet.put(buffered, MIB)
    puppet.step("sync_file_range", buffered, 0, 0, 7)
    kernel = diskstats_since(counted_on, before)
    os.sync()
    return kernel


def test_merged_and_split_requests_on_a_partition_equal_diskstats(lab, loop, trace, puppet):
    kernel = split_and_merge(trace, puppet, f"/dev/{loop}p2", counted_on=loop)
    report = trace.report()
    for row in report.row("io_disks"), report.row("io_devices", name=f"{loop}p2"):
        assert {key: row[key] for key in kernel} == kernel
    assert report.row("io_disks")["alias"] == str(lab.disk / "image")
    assert report.row("io_devices", name=f"{loop}p2")["disk"] == loop
    file = report.row("io_files", name=f"/dev/{loop}p2")
    assert (file["block_read_bytes"], file["block_write_bytes"]) == (4 * MIB + 10 * BLOCK, 5 * MIB)


def test_requests_on_multipath_nvme_equal_diskstats(trace, puppet):
    disk = Path("/dev/multipath").resolve()
    [path] = Path("/sys/block").glob("nvme*c*n1")
    kernel = split_and_merge(trace, puppet, disk, counted_on=path.name)
    row = trace.report().row("io_disks", name=disk.name)
    assert {key: row[key] for key in kernel} == kernel
    assert row["untimed_requests"] == 0


@pytest.fixture
def raid(lab, loop):
    """A RAID 0 over both partitions, which is built as mdadm would build it."""
    Path("/sys/module/md_mod/parameters/new_array").write_text("md0")
    md = Path("/sys/block/md0/md")
    for name, value in (("metadata_version", "none"), ("level", "raid0"), ("raid_disks", 2),
                        ("chunk_size", 64 * KIB), ("layout", 1)):
        (md / name).write_text(str(value))
    for slot, member in enumerate((f"{loop}p1", f"{loop}p2")):
        (md / "new_dev").write_text(Path(f"/sys/class/block/{member}/dev").read_text())
        (md / f"dev-{member}/size").write_text(str(4 * MIB // KIB))
        (md / f"dev-{member}/slot").write_text(str(slot))
    (md / "array_state").write_text("active")
    lab.callback((md / "array_state").write_text, "clear")
    return md.parent


def test_a_raid_that_passes_on_pieces_unseen_loses_no_byte(lab, raid, trace):
    # Without statistics to keep, Linux 6.1 hands the pieces down instead of copies of them.
    (raid / "queue/iostats").write_text("0")
    puppet = trace.puppet
    fd = puppet.open(f"/dev/{raid.name}", DIRECT)
    lab.callback(puppet.step, "close", fd)
    become_quiet(trace)
    puppet.put(fd, 4 * MIB)
    puppet.get(fd, 2 * MIB)
    row = trace.report().row("io_disks", name=raid.name)
    assert (row["write_bytes"], row["read_bytes"]) == (4 * MIB, 2 * MIB)


def test_a_byte_through_device_mapper_counts_once(lab, loop, trace):
    command("dmsetup", "create", "volume", "--table", f"0 {16 * MIB // 512} linear /dev/{loop}p2 0")
    lab.callback(command, "dmsetup", "remove", "--retry", "volume")
    command("mkfs.ext4", "-q", "-b", BLOCK, "-E", "lazy_itable_init=0", "/dev/mapper/volume")
    mount = lab.public
    command("mount", "/dev/mapper/volume", mount)
    lab.callback(command, "umount", mount)
    (mount / "table").write_bytes(bytes(2 * MIB))
    puppet = trace.puppet
    fd = puppet.open(mount / "table", DIRECT)
    lab.callback(puppet.step, "close", fd)
    become_quiet(trace)
    puppet.get(fd, 2 * MIB)
    report = trace.report()
    disk = report.row("io_disks")
    assert (disk["name"], disk["alias"], disk["read_bytes"]) == ("dm-0", "volume", 2 * MIB)
    assert disk["untimed_requests"] == 0
    assert report.row("io_files", name=str(mount / "table"))["block_read_bytes"] == 2 * MIB
    device = report.row("io_devices", name="dm-0")
    assert (device["mount"], device["lower"]) == (str(mount), f"{loop}p2")
    lower = report.row("io_devices", name=f"{loop}p2")
    assert (lower["disk"], lower["device_read_bytes"], lower["read_bytes"]) == (loop, 2 * MIB, 0)


def test_a_reused_device_number_gets_its_new_name(lab, loop, puppet):
    tracer = lab.trace("--view", "io", "-p", puppet.pid, interval=1000)

    def open_volume(alias):
        """It goes as soon as it is closed, so that no periodic check sees it after its use."""
        command("dmsetup", "create", alias, "--table", f"0 2048 linear /dev/{loop}p2 0")
        fd = puppet.open(f"/dev/mapper/{alias}", DIRECT)
        command("dmsetup", "remove", "--deferred", alias)
        puppet.get(fd, BLOCK)
        return fd

    def close_volume(fd):
        puppet.step("close", fd)
        wait_for(lambda: not Path("/sys/block/dm-0").exists(), "the volume to go")

    close_volume(open_volume("first"))
    time.sleep(NAME_TRUSTED_SECONDS)
    second = open_volume("second")
    report = tracer.stop()
    close_volume(second)
    row = report.row("io_disks", name="dm-0")
    assert (row["alias"], row["read_requests"]) == ("second", 2)


def test_failed_requests_are_counted(lab, trace):
    # The name of a device that another test has just removed must have expired.
    become_quiet(trace)
    command("dmsetup", "create", "broken", "--table", "0 2048 error")
    lab.callback(command, "dmsetup", "remove", "--retry", "broken")
    puppet = trace.puppet
    fd = puppet.open("/dev/mapper/broken", DIRECT)
    lab.callback(puppet.step, "close", fd)
    for _ in range(3):
        with pytest.raises(OSError):
            puppet.get(fd, BLOCK)
    report = trace.report("io,latency")
    disk = report.row("io_disks")
    assert (disk["alias"], disk["read_requests"], disk["errors"]) == ("broken", 3, 3)
    assert report.row("latency_errors", error="EIO")["count"] == 3


def test_swap_is_charged_to_the_owner_of_the_pages(lab, trace, puppet):
    swap, size = lab.file("swap", 16 * MIB), MIB
    swap.chmod(0o600)
    swap_on(lab, swap)
    start = puppet.region(size)
    puppet.step("read", puppet.open(lab.file("not zeros", size)), start, size)
    become_quiet(trace)
    before = swapped_bytes()
    # The first call writes the pages, and a later one drops them.
    for _ in range(2):
        puppet.step("madvise", start, size, MADV_PAGEOUT)
        os.sync()
    puppet.read(start, size, PAGE)
    read, written = (now - then for now, then in zip(swapped_bytes(), before))
    report = trace.report()
    assert written >= size // 2
    row = report.row("io_causes", reason="swap", charged_to="page owner")
    assert (row["pid"], row["write_bytes"]) == (puppet.pid, written)
    assert sum(row["read_bytes"] for row in report.rows("io_causes", reason="swap")) == read


def swapped_bytes():
    counts = dict(map(str.split, Path("/proc/vmstat").read_text().splitlines()))
    return int(counts["pswpin"]) * PAGE, int(counts["pswpout"]) * PAGE
