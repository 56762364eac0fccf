"""Logs that a released vmbpf wrote must replay to the values that it printed for them.

Beside each log in tests/golden/ lies the released program's output for OPTIONS. Neither file is
ever written again. Tables and keys may be added, and notes reworded, as they are prose for people.
"""

import hashlib
import json
import lzma

import pytest

from harness.environment import REPOSITORY
from harness.vmbpf import replay

pytestmark = pytest.mark.host_only

GOLDEN = REPOSITORY / "tests/golden"
OPTIONS = ("--per-cpu", "--tlb-entries", 64, "--view",
           "summary,growth,maps,pages,churn,limits,stalls,timeline,layout,events,history,io,"
           "latency,iolog,allocations,interfaces,modules,oom,calls,sharing,tree")

# The first half of the SHA-256 of each log, and of its output. Those in 0.1.0/ are of a program
# that forks, faults, does I/O and is probed: launched, attached to, in a flight recorder's file
# and in a snapshot.
CHECKSUMS = {
    "snapshot-v1": ("2942cbbf27f466da1b32eb50561d9488", "4b0863562c35ee9d4985928ab7c7b511"),
    "v1": ("b2d27e45e2242e2723fe50bdaae2093d", "cc2b0a49c3e5c23ef0873f8d3ddeb46e"),
    "0.1.0/attached": ("eb753f4b54b33363e5964f96cb8952d2", "e9cb81df734bffbccd5d0c55bd222b63"),
    "0.1.0/continued": ("b7b2be241cd4c7f99150579969eac80e", "798daf0a63865a6b956afb55e3151fb8"),
    "0.1.0/launched": ("fada9ae43b681348fe8f37160ee43a87", "b3c6dd558115d91d815e4ce6f41d56a8"),
    "0.1.0/snapshot": ("e2d7a4bd7a60ac89ce4c7d43767c3bb7", "311ee8dc40a6119494e72357d4ed59b9"),
}

# Values that the released program got wrong, each under a comment that says why:
# (log, view, table, row, key): (released value, right value). Rows count from 0 through all the
# tables of that name.
CORRECTIONS = {
    # EAGAIN, which only says that a descriptor is not ready, was counted as an error.
    **{("v1", *place, "errors"): (1, 0) for place in [
        ("io", "io_files", 1), ("io", "io_processes", 0), ("io", "io_threads", 0),
        ("io", "io_descriptors", 1), ("latency", "latency_classes", 0),
        ("latency", "latency_calls", 1)]},
    # Faults that were sampled at different rates were given the same weight.
    ("0.1.0/launched", "stalls", "fault_latency", 0, "mean_ns"): (2481, 2484),
    ("0.1.0/launched", "stalls", "fault_latency", 0, "total_ns"): (312629, 313092),
    ("0.1.0/launched", "stalls", "fault_latency", 2, "mean_ns"): (4624, 4597),
    ("0.1.0/launched", "stalls", "fault_latency", 2, "total_ns"): (231203, 229854),
}


def rows_by_table(tables):
    """Each row also carries the moment of its table, under keys that no table has."""
    rows = {}
    for table in tables:
        moment = {"(time_ns)": table["time_ns"], "(final)": table["final"]}
        rows.setdefault((table["view"], table["table"]), []).extend(
            row | moment for row in table["rows"])
    return rows


def released_rows(log):
    lines = lzma.decompress((GOLDEN / f"{log}.jsonl.xz").read_bytes()).splitlines()
    rows = rows_by_table(map(json.loads, lines))
    for (name, view, table, row, key), (wrong, right) in CORRECTIONS.items():
        if name == log:
            assert rows[view, table][row][key] == wrong != right
            rows[view, table][row][key] = right
    return rows


def differences(released, replayed):
    for name, rows in released.items():
        if name not in replayed:
            yield f"{name} is missing"
        elif len(replayed[name]) != len(rows):
            yield f"{name} has {len(replayed[name])} rows, and had {len(rows)}"
        else:
            for number, (old, new) in enumerate(zip(rows, replayed[name])):
                yield from (f"{(*name, number, key)} is {new.get(key, 'missing')!r}, "
                            f"and was {old[key]!r}"
                            for key in old if key not in new or repr(new[key]) != repr(old[key]))


def test_the_files_are_as_released():
    def checksum(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()[:32]

    assert CHECKSUMS == {str(log.relative_to(GOLDEN).with_suffix("")):
                         (checksum(log), checksum(log.with_suffix(".jsonl.xz")))
                         for log in GOLDEN.rglob("*.vmb")}


@pytest.mark.parametrize("log", CHECKSUMS)
def test_a_released_log_replays_to_the_released_values(log):
    report = replay(GOLDEN / f"{log}.vmb", *OPTIONS)
    assert report.stderr == ""
    replayed = rows_by_table(report.tables)
    assert list(differences(released_rows(log), replayed))[:20] == []


@pytest.mark.parametrize("replayed, count", [
    ({("a", "b"): [{"x": 1, "y": None, "added": 2}], ("a", "added"): []}, 0),
    ({("a", "b"): [{"x": 2, "y": None}]}, 1),
    ({("a", "b"): [{"x": True, "y": None}]}, 1),
    ({("a", "b"): [{"x": 1}]}, 1),
    ({("a", "b"): []}, 1),
    ({}, 1),
])
def test_only_additions_pass_the_comparison(replayed, count):
    assert len(list(differences({("a", "b"): [{"x": 1, "y": None}]}, replayed))) == count
