"""Medians with their spread, and how a result is printed beside its target."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

Name = TypeVar("Name")
Result = TypeVar("Result")


def interleave(rounds: int, runs: Mapping[Name, Callable[[], Result]]) -> dict[Name, list[Result]]:
    """Runs each once a round, every second round backwards, so that drift favours none."""
    results: dict[Name, list[Result]] = {name: [] for name in runs}
    for number in range(rounds):
        for name in list(runs)[::-1 if number % 2 else 1]:
            results[name].append(runs[name]())
    return results


def differences(values: Iterable[float], baselines: Iterable[float]) -> list[float]:
    return [value - baseline for value, baseline in zip(values, baselines)]


def ratios(values: Iterable[float], baselines: Iterable[float]) -> list[float]:
    return [value / baseline for value, baseline in zip(values, baselines)]


def spell(values: Sequence[float], pattern: str) -> str:
    """The median and, in brackets, the quartiles."""
    text = pattern.format(statistics.median(values))
    if len(values) < 3:
        return text
    low, _, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{text} [{pattern.format(low)} to {pattern.format(high)}]"


def show(label: str, values: Sequence[float], pattern: str, at_most: float | None = None,
         at_least: float | None = None) -> None:
    median = statistics.median(values)
    verdict = ""
    if at_most is not None:
        verdict = f"{'met' if median <= at_most else 'MISSED'}: <= {pattern.format(at_most)}"
    if at_least is not None:
        verdict = f"{'met' if median >= at_least else 'MISSED'}: >= {pattern.format(at_least)}"
    print(f"  {label:<48} {spell(values, pattern):<36} {verdict}".rstrip(), flush=True)
