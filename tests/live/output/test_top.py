"""vmbpf top, driven through tmux."""

import os
import re
import signal
from types import SimpleNamespace

import pytest

from harness import hostile
from harness.environment import MIB, VMBPF, WORKLOADS, wait_for
from harness.puppet import Puppet
from harness.tmux import Tmux
from harness.vmbpf import replay

pytestmark = pytest.mark.host_only

MADV_DONTNEED = 4
FIRST_ROW = 5


@pytest.fixture(scope="module")
def trace(module_lab):
    """A region that holds 8M, then 24M for a moment, and 4M at the end."""
    lab = module_lab
    puppet = hostile.start(lab)
    fd = puppet.open(lab.file(hostile.NAME + "é日", 0))
    tracer = lab.attach(puppet, "--stacks", "all")
    start = puppet.region(32 * MIB)
    puppet.write(start, 8 * MIB)
    puppet.step("pwrite64", fd, start, 3 * MIB, 0)
    puppet.step("fsync", fd)
    tracer.settle()
    middle_ns = tracer.intervals()[-1]
    puppet.write(start, 24 * MIB)
    puppet.step("madvise", start + 4 * MIB, 20 * MIB, MADV_DONTNEED)
    tracer.settle()
    report = tracer.stop()
    return SimpleNamespace(log=tracer.log, pid=puppet.pid, start=start, middle_ns=middle_ns,
                           intervals=report.intervals(), disk=report.row("io_disks")["name"])


def region(start, resident):
    return rf" {start:x} +32M +{resident} "


def test_it_leads_from_a_process_to_its_stacks_files_and_disks(lab, trace):
    top = Tmux(lab, VMBPF, "top", trace.log)
    top.expect(rf'^ *{trace.pid} .* ="\\n\\x1b\[2J')
    top.press("Enter")
    top.expect(rf"^Mappings of {trace.pid} {re.escape(hostile.PLAIN_COMM)}  1/")
    top.expect(region(trace.start, "4M"))
    top.press("Enter")
    top.expect(r" 4M +32M mmap +run_step")
    top.press("Enter")
    top.expect(rf"^ +\d+ main \(puppet.c:\d+\)\n(.*\n)+.* _start \({re.escape(hostile.PLAIN)}\)$")
    top.press("Escape")
    top.expect(rf"^Stacks of .* > {trace.start:x} ")
    top.press("4")
    top.expect(rf" 24M first_touch +{re.escape(hostile.PLAIN)} ")
    top.press("5")
    top.expect(r" 3M .*\(c\) 7é日$")
    top.press("6")
    top.expect(r"^writeback +0 +3M ")
    top.press("1", "6")
    top.expect(rf" 3(\.\d+)?M .* {trace.disk}$")
    top.press("?")
    top.expect("reverse the order")
    top.press("q")
    top.expect(r"\[6 Disks\]")
    top.press("q")
    top.expect_restored(0)


def rows(top):
    return [line.split() for line in top.screen().splitlines()[FIRST_ROW:-1] if line]


def test_it_sorts_and_filters(lab, trace):
    vmas = replay(trace.log, "--view", "maps").rows("vmas")
    starts = [row["start"].removeprefix("0x") for row in vmas]

    def expect_starts(expected):
        wait_for(lambda: [row[1] for row in rows(top)] == expected[:18], f"the rows {expected}")

    top = Tmux(lab, VMBPF, "top", trace.log)
    top.expect("RSS▼")
    top.press("2", "<", "<")
    top.expect("START▲")
    expect_starts(starts)
    top.press("r")
    expect_starts(starts[::-1])
    top.press("End")
    expect_starts(starts[17::-1])
    top.press("/", "LIBC.q", "BSpace", "Enter")
    expect_starts([start for start, row in zip(starts, vmas) if "libc." in row["name"]][::-1])
    top.press("Escape")
    expect_starts(starts[::-1])


def test_it_steps_through_time(lab, trace):
    def expect_time(time_ns):
        top.expect(rf"^vmbpf top +log +{time_ns / 1e9:.2f}s of ")

    top = Tmux(lab, VMBPF, "top", "-", "--at", f"{trace.middle_ns}ns", before=f"cat {trace.log} |")
    expect_time(trace.middle_ns)
    top.press("Enter")
    top.expect(region(trace.start, "8M"))
    top.press("Left")
    expect_time(trace.intervals[trace.intervals.index(trace.middle_ns) - 1])
    top.press("Right")
    expect_time(trace.middle_ns)
    top.press("m")
    top.expect(region(trace.start, "24M"))
    top.press("e")
    top.expect(region(trace.start, "4M"))
    top.press("b")
    wait_for(lambda: f" {trace.start:x} " not in top.screen(), "the region to be gone")
    top.press("Space")
    top.expect("^vmbpf top +end ")
    top.expect(region(trace.start, "4M"))


def test_it_fits_any_size(lab, trace):
    top = Tmux(lab, VMBPF, "top", trace.log)
    top.expect(r"FILE/s COMMAND$")
    assert top.screen().splitlines()[23].startswith("? help  q quit")
    top.resize(140, 40)
    top.expect(r"NET/s .* PEAK +LAT COMMAND\n(.*\n){34}\? help")
    top.resize(20, 3)
    top.expect("^Too small")
    top.resize(45, 8)
    top.expect(r"VIRT COMMAND\n(.*\n){2}\? help")
    top.resize(80, 24)
    top.expect(r"FILE/s COMMAND\n(.*\n){18}\? help")
    top.press("q")
    top.expect_restored(0)


def test_it_keeps_to_ascii_in_the_c_locale(lab, trace):
    top = Tmux(lab, VMBPF, "top", trace.log, locale="C")
    top.expect("RSSv")
    top.press("5")
    top.expect(r" 3M .*~.*7\\u00e9\\u65e5$")
    assert top.screen().isascii()


@pytest.mark.parametrize("name, status", [("SIGINT", 0), ("SIGTERM", 0), ("SIGHUP", 0),
                                          ("SIGQUIT", 131), ("SIGSEGV", 139)])
def test_a_signal_restores_the_terminal(lab, trace, name, status):
    top = Tmux(lab, VMBPF, "top", trace.log)
    top.expect("COMMAND")
    os.kill(top.pid(), signal.Signals[name])
    top.expect_restored(status)


def test_a_bad_file_or_terminal_is_explained(lab, trace):
    cut = lab.path("cut")
    cut.write_bytes(trace.log.read_bytes()[:-5])
    top = Tmux(lab, VMBPF, "top", cut)
    top.expect("COMMAND")
    top.press("q")
    top.expect_restored(0)
    top.expect("^vmbpf: ")

    top = Tmux(lab, VMBPF, "top", VMBPF)
    top.expect_restored(1)
    assert "not a vmbpf log" in top.unwrapped_screen()
    profile = lab.path("profile")
    profile.write_text("0) 1.0 us | f();\n")
    top = Tmux(lab, VMBPF, "top", profile)
    top.expect_restored(1)
    assert "is no trace" in top.unwrapped_screen()
    top = Tmux(lab, VMBPF, "top", trace.log, before="TERM=dumb")
    top.expect_restored(1)
    top.expect("type 'dumb'")


def test_live_it_follows_pauses_and_records(lab):
    puppet, log = lab.puppet(), lab.path("log")
    start = puppet.region(32 * MIB)
    top = Tmux(lab, VMBPF, "top", "-p", puppet.pid, "-i", "0.1", "-o", log)
    top.expect(rf"^ *{puppet.pid} .* puppet$")
    puppet.write(start, 8 * MIB)
    top.press("Enter")
    top.expect(region(start, "8M"))
    top.press("Space", "1")
    top.expect(r"^vmbpf top +paused(.*\n)+\[1 Processes")
    puppet.write(start, 16 * MIB)
    wait_for(lambda: replay(log).row("summary")["rss_bytes"] > 16 * MIB, "the trace to go on")
    top.press("Enter")
    top.expect(region(start, "8M"))
    top.press("Space")
    top.expect(region(start, "16M"))
    os.kill(top.pid(), signal.SIGTERM)
    top.expect_restored(0)
    assert replay(log).row("health")["end"] == "signal"


def test_a_launched_command_is_off_the_screen_and_gives_its_status(lab):
    top = Tmux(lab, VMBPF, "top", "--", "sh", "-c", "echo noise; echo noise >&2; read x; exit 7")
    top.expect(r"^vmbpf top +ended (.*\n)+.* sh \(exited\)$")
    top.press("q")
    top.expect_restored(7)
    assert "noise" not in top.screen()


def test_quitting_says_that_a_launched_command_still_runs(lab):
    puppet = lab.channel(Puppet)
    top = Tmux(lab, VMBPF, "top", "-i", "0.1", "--", WORKLOADS / "puppet", puppet.channel)
    puppet.connect()
    top.expect(" puppet$")
    top.press("q")
    top.expect_restored(0)
    top.expect(f"puppet is still running, as process {puppet.pid}")
    puppet.exit()
