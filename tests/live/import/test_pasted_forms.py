"""Maps and traces as other tools print them, and as people paste them."""

import subprocess

import pytest

from harness import procfs
from harness.environment import GIB, MIB
from harness.vmbpf import run

pytestmark = pytest.mark.host_only

SPANS = [(0x10000, 0x14000), (0x800000, 0xa00000), (0xbf000000, 0xbf030000)]
MAPS = """00010000-00014000 r-xp 00000000 fe:02 4711 /srv/shop
00800000-00a00000 rw-p 00000000 00:00 0 [heap]
bf000000-bf030000 rw-p 00000000 00:00 0 [stack]
"""
PREFIXES = ["2026-11-02T08:15:00.000000001Z ", "/proc/9/maps:", "shop-1  | ", "17:", "> ",
            "Nov 02 08:15:00 web3 shop[9]: ", "[  12.000001] ", "[pod/shop-7f-9c/main] "]
FORMS = {
    "gdb": """process 9
Mapped address spaces:

  Start Addr   End Addr       Size     Offset  Perms  objfile
     0x10000    0x14000     0x4000        0x0  r-xp   /srv/shop
    0x800000   0xa00000   0x200000        0x0  rw-p   [heap]
  0xbf000000 0xbf030000    0x30000        0x0  rw-p   [stack]
""",
    "tombstone": """memory map (3 entries):
    00010000-00013fff r-x        0     4000  /srv/shop
    00800000-009fffff rw-        0   200000  [anon:scudo:primary]
    bf000000-bf02ffff rw-        0    30000  [stack]
""",
    "wsl1": MAPS.replace("p 0", "- 0"),
    **{prefix: "".join(prefix + line for line in MAPS.splitlines(True)) for prefix in PREFIXES},
}


def read(text, *options, status=0):
    return run("replay", "-", "--json", *options, stdin=text.encode(), status=status)


def spans(report):
    return [(int(row["start"], 16), int(row["end"], 16)) for row in report.rows("vmas")]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_map(form):
    report = read(FORMS[form], "--view", "maps")
    assert spans(report) == SPANS and report.rows("vmas")[0]["name"] == "/srv/shop"
    assert report.stderr == ""


@pytest.mark.parametrize("option", ["-q", "-d", "-p", "-x", "-X", "-XX"])
def test_each_form_of_pmap_gives_the_kernels_map(lab, option):
    puppet = lab.puppet()
    puppet.write(puppet.region(4 * MIB), 3 * MIB)
    puppet.wait_until_idle()
    text = subprocess.check_output(["pmap", option, str(puppet.pid)], text=True)
    report = read(text, "--view", "maps")

    resident = procfs.smaps(puppet.pid)
    assert spans(report) == [(vma.start, vma.end) for vma in resident]
    assert [row["resident_bytes"] for row in report.rows("vmas")] == \
        [size if "x" in option.lower() else None for size in resident.values()]


def test_hugetlb_pages_are_counted_apart():
    text = """7e0000000000-7e00c0000000 rw-s 00000000 00:10 9 /dev/hugepages/pool
Size: 3145728 kB
KernelPageSize: 2048 kB
Rss: 0 kB
Shared_Hugetlb: 1048576 kB
Private_Hugetlb: 6144 kB
"""
    row = read(text, "--view", "summary").row("summary")
    assert (row["hugetlb_bytes"], row["rss_bytes"]) == (GIB + 6 * MIB, 0)


def test_two_readings_are_not_merged():
    later = MAPS.replace("00800000-00a00000", "00c00000-00e00000")
    row = read(MAPS + later, "--view", "summary").row("summary")
    assert (row["vmas"], row["vm_bytes"]) == (3, sum(end - start for start, end in SPANS))


def test_lines_that_look_like_data_are_not_skipped_in_silence():
    report = read(MAPS + "c0000000-c0001000 r?\n" * 2, "--view", "maps", status=1)
    assert spans(report) == SPANS and report.stderr.count("is left out") == 2


def calls(text):
    return {row["name"]: (row["count"], row["cum_ns"]) for row in read(text).rows("functions")}


def test_trace_cmd_may_print_the_time_since_the_last_line():
    assert calls("""cpus=2
 shop-9 [001] 5.000000:         funcgraph_entry:   2.000 us |  fput();
 shop-9 [001] 5.000100: (+100)  funcgraph_entry:            |  ksys_write() {
 shop-9 [001] 5.000102: (+2)    funcgraph_entry:   3.000 us |    fdget();
 shop-9 [001] 5.000140: (+38)   funcgraph_exit: + 40.000 us |  }
""") == {"fput": (1, 2000), "ksys_write": (1, 40_000), "fdget": (1, 3000)}


def test_a_trace_with_a_threshold_has_only_exits():
    assert calls("""# tracer: function_graph
 1) # 1500.000 us |  } /* ext4_sync_file */
 0) # 2500.000 us |  } /* ext4_sync_file */
""") == {"ext4_sync_file": (2, 4_000_000)}
