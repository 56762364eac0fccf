"""Storage that holds requests back, copies or compresses them, or has none to show."""

import os
import random
from mmap import MAP_SHARED, PROT_READ
from pathlib import Path

import pytest

from harness import cgroups
from harness.environment import MIB, PAGE, wait_for
from harness.io_puppet import CREATE, DIRECT, IoPuppet, SharedTrace, command, evict
from harness.nfs import mount_over_nfs
from harness.puppet import MADV_PAGEOUT
from harness.storage import load_modules, loop_device, mount, swap_on

pytestmark = [pytest.mark.guest_only, pytest.mark.thorough(always_on=(6, 12))]

SECOND_NS = 10**9


@pytest.fixture(scope="module")
def shared(module_lab):
    # The probes can use the types of only those modules that are there when they load.
    load_modules("crc32c", "btrfs")  # 6.18 lists the first in a way that modprobe overlooks
    module_lab.callback(command, "rmmod", "btrfs")  # or every later trace would read its types
    return SharedTrace(module_lab, IoPuppet.start(module_lab))


@pytest.fixture
def puppet(trace):
    """It outlives the test, so its files must be closed before their devices go."""
    return trace.puppet


def opened(lab, puppet, path, flags=os.O_RDONLY):
    fd = puppet.open(path, flags)
    lab.callback(puppet.step, "close", fd)
    return fd


def compressible(size):
    """It shrinks to about half."""
    return random.Random(1).randbytes(size // 2).hex().encode()


def own_counter(puppet, name):
    return cgroups.figures(Path(f"/proc/{puppet.pid}"), "io")[f"{name}:"]


def read_in_pieces(puppet, fd, size):
    for _ in range(size // MIB):
        puppet.get(fd, MIB)


def by_reason(report, key, **wanted):
    return {row["reason"]: row[key] for row in report.rows("io_causes", **wanted) if row[key]}


def test_a_buffered_read_that_a_cgroup_delays_keeps_its_reader(lab, trace):
    size, rate = 16 * MIB, 8 * MIB
    path, cgroup = lab.file("cold", size), cgroups.limited_cgroup(lab)
    evict(path)
    reader = trace.puppet.spawn("fork", lab.channel(IoPuppet))
    (cgroups.ROOT / "cgroup.subtree_control").write_text("+io")
    disk = path.stat().st_dev
    (cgroup / "io.max").write_text(f"{os.major(disk)}:{os.minor(disk)} rbps={rate}")
    (cgroup / "cgroup.procs").write_text(str(reader.pid))
    read_in_pieces(reader, reader.open(path), size)
    report = trace.report()
    causes = by_reason(report, "read_bytes", pid=reader.pid, file=str(path))
    assert (causes.keys(), sum(causes.values())) == ({"read", "readahead"}, size)
    # The limit makes it take two seconds, for most of which some request is held back.
    row = report.row("io_disks")
    assert row["mean_queue_ns"] * row["read_requests"] > size / rate / 2 * SECOND_NS


@pytest.fixture
def btrfs(lab):
    device = loop_device(lab, 128 * MIB)
    command("mkfs.btrfs", "--quiet", "--nodiscard", device)
    return mount(lab, "-o", "compress=zstd:1", device)


def data_on_disk(btrfs):
    """By the filesystem's own account."""
    command("sync", "--file-system", btrfs)
    [used] = Path("/sys/fs/btrfs").glob("*/allocation/data/bytes_used")
    return int(used.read_text())


def test_compressed_btrfs_data_belongs_to_its_file(lab, btrfs, trace, puppet):
    path, size = btrfs / "packed", 2 * MIB
    fd = opened(lab, puppet, path, CREATE)
    puppet.step("write", fd, puppet.place(compressible(size), 0), size)
    stored = data_on_disk(btrfs)
    assert 0 < stored < size
    evict(path)
    read_in_pieces(puppet, opened(lab, puppet, path), size)
    report = trace.report()
    mine = {"pid": puppet.pid, "file": str(path)}
    assert by_reason(report, "write_bytes", **mine) == {"writeback": stored}
    reads = by_reason(report, "read_bytes", **mine)
    assert "read" in reads and reads.keys() <= {"read", "readahead"}
    assert sum(reads.values()) == stored


@pytest.mark.thorough
@pytest.mark.parametrize("flags, reason", [(CREATE, "writeback"), (CREATE | DIRECT, "direct")],
                         ids=["buffered", "direct"])
def test_btrfs_data_that_does_not_compress_belongs_to_its_file(lab, btrfs, trace, puppet, flags,
                                                               reason):
    path, size = btrfs / "noise", 2 * MIB
    if flags & os.O_DIRECT:
        # A file with checksums may be written through the cache all the same.
        command("chattr", "+C", btrfs)
    fd = opened(lab, puppet, path, flags)
    puppet.step("write", fd, puppet.place(random.Random(1).randbytes(size), 0), size)
    assert data_on_disk(btrfs) == size
    evict(path)
    read_in_pieces(puppet, opened(lab, puppet, path, flags), size)
    report = trace.report()
    assert by_reason(report, "write_bytes", pid=puppet.pid, file=str(path)) == {reason: size}
    assert report.row("io_files", name=str(path))["block_read_bytes"] == size


@pytest.mark.parametrize("level", [1, 10], ids=["raid1", "raid10"])
def test_a_mirror_with_a_bitmap_counts_each_byte_once(lab, trace, puppet, level):
    load_modules(f"raid{level}")
    size, raid = 8 * MIB, Path(f"/dev/md{level}")
    command("mdadm", "--create", raid, "--quiet", "--run", "--assume-clean", f"--level={level}",
            "--bitmap=internal", "--raid-devices=2", *(loop_device(lab, 2 * size) for _ in "ab"))
    lab.callback(command, "mdadm", "--stop", "--quiet", raid)
    fd = opened(lab, puppet, raid, DIRECT)
    puppet.put(fd, size)
    puppet.step("pread64", fd, puppet.buffer, 2 * MIB, 0)
    report = trace.report()
    row = report.row("io_causes", reason="direct")
    assert (row["pid"], row["write_bytes"], row["read_bytes"]) == (puppet.pid, size, 2 * MIB)
    assert report.row("io_disks", name=raid.name)["write_bytes"] == size


@pytest.mark.since_kernel(6, 3)  # older ones swap to zram without block requests
def test_swap_on_zram_is_swap_both_ways(lab, trace, puppet):
    load_modules("zram")
    Path("/sys/block/zram0/disksize").write_text("16M")
    lab.callback(Path("/sys/block/zram0/reset").write_text, "1")
    swap_on(lab, Path("/dev/zram0"))
    size = MIB
    start = puppet.region(size)
    puppet.step("read", opened(lab, puppet, lab.file("not zeros", size)), start, size)
    # Until a page has reached the LRU lists it cannot be paged out.
    wait_for(lambda: puppet.step("madvise", start, size, MADV_PAGEOUT) == 0
             and puppet.smaps(start, size, "Swap") == size, "the pages to be swapped")
    puppet.read(start, size, PAGE)
    report = trace.report()
    for key in "read_bytes", "write_bytes":
        assert by_reason(report, key, pid=puppet.pid) == {"swap": size}


@pytest.mark.parametrize("mapped", [False, pytest.param(True, marks=pytest.mark.thorough)],
                         ids=["read", "mapped"])
def test_squashfs_data_is_read_for_its_file(lab, trace, mapped):
    load_modules("squashfs")
    size, image = 2 * MIB, lab.disk / "image"
    (lab.directory / "packed").write_bytes(compressible(size))
    command("mksquashfs", lab.directory / "packed", image, "-quiet", "-Xcompression-level", 1)
    path = mount(lab, "-o", "loop,ro", image) / "packed"
    reader = trace.puppet.spawn("fork", lab.channel(IoPuppet))
    lab.callback(reader.exit)
    fd = reader.open(path, os.O_RDONLY)
    before = own_counter(reader, "read_bytes")
    if mapped:
        reader.read(reader.mmap(size, PROT_READ, MAP_SHARED, fd), size)
    else:
        read_in_pieces(reader, fd, size)
    read = own_counter(reader, "read_bytes") - before
    report = trace.report()
    reads = by_reason(report, "read_bytes", pid=reader.pid, file=str(path))
    assert reads.keys() - {"readahead"} == {"fault" if mapped else "read"}
    assert sum(reads.values()) == read > size // 4


def mount_over_fuse(lab, directory):
    image, mounted = lab.directory / "image", lab.public
    command("mkfs.ext2", "-q", "-d", directory, image, "32M")
    lab.spawn("fuse2fs", "-f", image, mounted)
    wait_for(mounted.is_mount, "fuse2fs to mount")
    lab.callback(command, "umount", mounted)
    return mounted


@pytest.mark.thorough
@pytest.mark.since_kernel(6, 12)
@pytest.mark.parametrize("serve, counted", [(mount_over_fuse, "disk_write"),
                                            (mount_over_nfs, "disk_read")], ids=["fuse", "nfs"])
def test_a_served_file_has_calls_but_no_requests(lab, trace, puppet, serve, counted):
    """`counted` is the check for which the kernel's own account has bytes that no disk saw."""
    size = 4 * MIB
    evict(lab.file("old", size))
    mounted = serve(lab, lab.disk)
    read_in_pieces(puppet, opened(lab, puppet, mounted / "old"), size)
    new = opened(lab, puppet, mounted / "new", CREATE)
    puppet.put(new, size)
    puppet.step("fsync", new)
    report = trace.report()
    assert {row["name"]: (row["read_bytes"], row["write_bytes"])
            for row in report.rows("io_files", kind="disk")} == {
        f"{mounted}/old": (size, 0), f"{mounted}/new": (0, size)}
    assert not report.rows("io_causes", pid=puppet.pid)
    check = report.row("checks", check=counted)
    assert (check["unattributed"], check["agrees"]) == (size, False)
