"""What stacks with a runtime's frames cost a service and vmbpf, over a trace with no stacks."""

import json
import subprocess
import time
from dataclasses import dataclass
from functools import partial
from subprocess import PIPE

from figures import differences, interleave, ratios, show
from hooks import SAMPLED_ROUNDS, added_in_hooks
from programs import MIB, REPOSITORY, VMBPF, Bench, Word, attached, output_of, words

SERVICES = REPOSITORY / "tests/bench/services"
MODES = ("sampled", "none")


@dataclass
class Cost:
    seconds: float
    share_of_core: float  # that vmbpf used meanwhile
    mebibytes: float


def serve(service: "subprocess.Popen[bytes]", requests: int) -> float:
    assert service.stdin and service.stdout
    began = time.perf_counter()
    service.stdin.write(b"%d\n" % requests)
    if not service.stdout.readline():
        raise SystemExit(f"bench: {service.args!r} ended")
    return time.perf_counter() - began


def require_frames(bench: Bench, language: str) -> None:
    """A trace that named nothing would be cheap."""
    report = output_of(VMBPF, "replay", bench.directory / "log", "--json", "--view", "growth",
                       "--top", "all")
    if not any(language in (row.get("languages") or ())
               for line in report.splitlines() for row in json.loads(line).get("rows", ())):
        raise SystemExit(f"bench: no stack had a frame of {language}")


def measure_service(bench: Bench, language: str, requests: int, *command: Word) -> None:
    def traced(stacks: str) -> Cost:
        with attached(bench, [service.pid], "--stacks", stacks) as tracer:
            before = tracer.cpu_seconds()
            seconds = serve(service, requests)
            cost = Cost(seconds, (tracer.cpu_seconds() - before) / seconds,
                        tracer.memory_bytes() / MIB)
        if stacks != "none":
            require_frames(bench, language)
        return cost

    def in_hooks(stacks: str) -> float:
        with attached(bench, [service.pid], "--stacks", stacks):
            return added_in_hooks(bench, service.pid, partial(serve, service, requests))

    with subprocess.Popen(words(command), stdin=PIPE, stdout=PIPE, bufsize=0) as service:
        serve(service, requests)  # to warm it up
        named, plain = interleave(bench.rounds, {stacks: partial(traced, stacks)
                                                 for stacks in MODES}).values()
        sampled = interleave(SAMPLED_ROUNDS, {stacks: partial(in_hooks, stacks)
                                              for stacks in MODES})

    def of(costs: list[Cost], field: str) -> list[float]:
        return [getattr(cost, field) for cost in costs]

    kept = ratios(of(plain, "seconds"), of(named, "seconds"))
    show(f"{language}: throughput lost to stacks", [1 - each for each in kept], "{:.1%}", 0.02)
    show("  more time in the hooks, sampled", differences(*sampled.values()), "{:.2%}", 0.02)
    show("  more of a core in vmbpf",
         differences(of(named, "share_of_core"), of(plain, "share_of_core")), "{:.1%}")
    show("  more memory in vmbpf", differences(of(named, "mebibytes"), of(plain, "mebibytes")),
         "{:.1f} MiB", at_most=32)


def measure_languages(bench: Bench) -> None:
    measure_service(bench, "python", 60_000, "/usr/bin/python3", SERVICES / "service.py")
    # With a fixed threshold, malloc maps each buffer afresh, and the service never stops faulting.
    measure_service(bench, "java", 700_000, "env", "MALLOC_MMAP_THRESHOLD_=65536", "java",
                    "-XX:+UseSerialGC", "-Xmx512m", SERVICES / "Service.java")
