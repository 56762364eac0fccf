"""--working-set, on a buffer of which a known part is in use."""

import subprocess

import pytest

from harness import procfs
from harness.environment import IN_GUEST, MIB, PAGE, WORKLOADS, wait_for
from harness.vmbpf import functions, replay, run

pytestmark = pytest.mark.thorough

SIZE, HOT, LAZY = 96 if IN_GUEST else 256, 16, 32
COMMAND = (WORKLOADS / "hot_spot", SIZE, HOT, LAZY, *["flush"] * IN_GUEST)
WINDOW = ("--working-set", "1s" if IN_GUEST else "300ms", "--live", "heat")
SOFT_DIRTY = 1 << 55


def start(lab):
    target = lab.spawn(*COMMAND, stdout=subprocess.PIPE)
    return target, target.stdout.readline().decode().strip()


def await_cold_memory(tracer):
    def is_cold():
        tracer.wait_intervals(1)
        return any(row["cold_bytes"] > SIZE * MIB / 2 for row in tracer.rows("cold_stacks"))

    wait_for(is_cold, "a window with cold memory")
    return tracer.stop(status=None)


def soft_dirty_bits(pid, address):
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        pagemap.seek(int(address, 16) // PAGE * 8)
        words = memoryview(pagemap.read(SIZE * MIB // PAGE * 8)).cast("Q")
    return [word & SOFT_DIRTY for word in words]


def test_a_hot_spot_is_measured_in_a_process_that_grew_before(lab, mode):
    target, address = start(lab)
    bits = soft_dirty_bits(target.pid, address)
    tracer = lab.trace(*mode, *WINDOW, "-p", target.pid)
    report = await_cold_memory(tracer)

    row = report.row("working_set", start=address)
    assert row["resident_bytes"] == SIZE * MIB
    assert row["touched_bytes"] == pytest.approx(HOT * MIB, rel=0.1)
    assert row["touched_2m_entries"] == HOT // 2
    assert row["lazy_free_bytes"] == pytest.approx(LAZY * MIB, rel=0.02)
    assert row["dirty_bytes"] == pytest.approx((SIZE - LAZY) * MIB, rel=0.02)
    best = report.rows("huge_candidates")[0]
    assert (best["start"], best["size_bytes"], best["added_bytes"]) == (address, HOT * MIB, 0)
    assert report.row("findings", kind="cold")["bytes"] >= (SIZE - HOT) * MIB
    assert soft_dirty_bits(target.pid, address) == bits
    assert replay(tracer.log).rows("working_set") == report.rows("working_set")


@pytest.mark.thorough(always_on=(6, 1))
def test_cold_memory_is_charged_to_the_code_that_made_it(lab):
    shell = lab.spawn("sh", "-c", 'read go; exec "$@"', "sh", *COMMAND, stdin=subprocess.PIPE,
                      stdout=subprocess.DEVNULL)
    tracer = lab.trace(*WINDOW, "-p", shell.pid)
    shell.stdin.close()

    coldest = await_cold_memory(tracer).rows("cold_stacks")[0]
    assert "fill_buffer" in functions(coldest)
    assert coldest["idle_ns"] > 0


def test_an_smaps_file_gives_dirty_and_lazy_bytes_and_no_touches(lab):
    target, address = start(lab)
    saved = lab.path("smaps")
    saved.write_bytes(procfs.read(target.pid, "smaps"))

    row = run("replay", saved, "--json", "--view", "heat").row("working_set", start=address)
    assert row["lazy_free_bytes"] == pytest.approx(LAZY * MIB, rel=0.02)
    assert (row["resident_bytes"], row["touched_bytes"]) == (SIZE * MIB, None)
