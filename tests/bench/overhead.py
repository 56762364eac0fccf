"""The time that tracers add to single faults and calls."""

from collections.abc import Callable, Sequence
from functools import partial

from figures import differences, interleave, ratios, show
from hooks import SAMPLED_ROUNDS, added_in_hooks
from programs import (CALL_EVENTS, CALLS, Bench, Loops, Word, attached, perf_record_around,
                      vmbpf_around)

TURNS = {"touch": 32_768, "cycle": 3_000, "pread": 50_000, "getppid": 200_000}
# The fastest of these counts, since whatever disturbs a burst only slows it.
BURSTS = 9
TRACED = ("touch", "cycle", "pread")
# Enough for the slow peers, whose cost stands far above the noise.
PEER_ROUNDS, PEER_BURSTS = 3, 1

Times = dict[str, float]
Around = Callable[[], Sequence[Word]]


def time_steps(loops: Loops, bursts: int = BURSTS) -> Times:
    return {step: min(loops.run(step, turns) for _ in range(bursts))
            for step, turns in TURNS.items()}


def time_target(around: Around, bursts: int = BURSTS) -> Times:
    with Loops(around()) as loops:
        return time_steps(loops, bursts)


def time_bystander(around: Around, bystander: Loops) -> Times:
    with Loops(around()):
        return time_steps(bystander)


def of_step(rounds: list[Times], step: str) -> list[float]:
    return [times[step] for times in rounds]


def added(results: dict[str, list[Times]], tool: str, step: str) -> list[float]:
    return differences(of_step(results[tool], step), of_step(results["bare"], step))


def tools_of(bench: Bench) -> dict[str, Around]:
    return {"bare": tuple, "perf record": partial(perf_record_around, bench),
            "vmbpf": partial(vmbpf_around, bench),
            "vmbpf --light": partial(vmbpf_around, bench, "--light")}


def targets_for(step: str) -> list[tuple[str, float]]:
    return [("vmbpf", 0.5), ("vmbpf --light", 0.15 if step == "touch" else 0.5)]


def measure_targets(bench: Bench) -> None:
    results = interleave(bench.rounds, {tool: partial(time_target, around)
                                        for tool, around in tools_of(bench).items()})
    for step in TRACED:
        show(f"{step}: bare", of_step(results["bare"], step), "{:.0f} ns")
        for tool in list(results)[1:]:
            show(f"  added by {tool}", added(results, tool, step), "{:.0f} ns")
        for tool, target in targets_for(step):
            shares = ratios(added(results, tool, step), added(results, "perf record", step))
            show(f"  {tool} / perf record", shares, "{:.2f}", at_most=target)


def measure_bystanders(bench: Bench) -> None:
    tools = tools_of(bench)
    tools["bare again"] = tuple
    with Loops() as bystander:
        results = interleave(bench.rounds, {tool: partial(time_bystander, around, bystander)
                                            for tool, around in tools.items()})
    for step in TURNS:
        bare = of_step(results["bare"], step)
        show(f"another process's {step}: bare", bare, "{:.0f} ns")
        for tool in list(results)[1:]:
            is_promised = tool == "vmbpf --light" and step != "cycle"
            show(f"  added by {tool}", ratios(added(results, tool, step), bare), "{:.1%}",
                 at_most=0.01 if is_promised else None)


def sample_steps(bench: Bench, loops: Loops) -> Times:
    return {step: added_in_hooks(bench, loops.pid(), partial(loops.run, step, turns * BURSTS))
            for step, turns in TURNS.items()}


def measure_hooks(bench: Bench) -> None:
    def sample_both(around: Around) -> Times:
        with Loops(around()) as target, Loops() as bystander:
            return {f"{whose}{step}": share
                    for whose, loops in (("", target), ("another process's ", bystander))
                    for step, share in sample_steps(bench, loops).items()}

    results = interleave(SAMPLED_ROUNDS, {tool: partial(sample_both, around)
                                          for tool, around in tools_of(bench).items()
                                          if tool != "bare"})
    for step in results["vmbpf"][0]:
        print(f"  {step}: time in the hooks, sampled")
        for tool, rounds in results.items():
            is_promised = tool == "vmbpf --light" and "other" in step and "cycle" not in step
            show(f"  {tool}", of_step(rounds, step), "{:.2%}", 0.01 if is_promised else None)
        for tool, target in targets_for(step) if step in TRACED else ():
            shares = ratios(of_step(results[tool], step), of_step(results["perf record"], step))
            show(f"  {tool} / perf record", shares, "{:.2f}", at_most=target)


def measure_overhead(bench: Bench) -> None:
    measure_targets(bench)
    measure_bystanders(bench)


def measure_peers(bench: Bench) -> None:
    probes = ["software:page-faults:1", *(f"tracepoint:{event}" for event in CALL_EVENTS)]
    script = " ".join(f'{probe} /pid == cpid/ {{ printf("%llu %d {number}\\n", nsecs, tid); }}'
                      for number, probe in enumerate(probes))
    calls = ",".join(CALLS)
    peers: dict[str, list[Word]] = {
        "perf trace": ["perf", "trace", "-F", "all", "-e", calls, "-o", "/dev/null", "--"],
        "bpftrace": ["bpftrace", "-q", "-o", "/dev/null", "-e", script, "-c"],
        "strace": ["strace", "--seccomp-bpf", "-f", "-e", calls, "-o", "/dev/null"],
    }
    tools = {**tools_of(bench), **{name: command.copy for name, command in peers.items()}}
    results = interleave(PEER_ROUNDS, {tool: partial(time_target, around, PEER_BURSTS)
                                       for tool, around in tools.items()})
    for step in TURNS:
        for tool in list(results)[1:]:
            slowdown = ratios(of_step(results[tool], step), of_step(results["bare"], step))
            show(f"{step}: {tool} / bare", slowdown, "{:.2f}")


def measure_floods(bench: Bench) -> None:
    def lost_in(step: str, amount: int) -> float:
        with Loops() as loops, attached(bench, [loops.process.pid]) as tracer:
            loops.run(step, amount)
        return tracer.lost_events

    for label, step, amount in (("two threads faulting flat out", "flood", 2_000_000),
                                ("60,000 VMAs split in a burst", "vmas", 60_000)):
        worst = max(lost_in(step, amount) for _ in range(3))
        show(f"{label}: lost", [worst], "{:.0f}", at_most=0)
