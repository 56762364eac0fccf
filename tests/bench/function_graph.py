#!/usr/bin/python3
"""Prints a function_graph trace of at least LINES lines, the same for the same arguments.

Four CPUs take turns. Each walks a random call graph of 2,000 functions, with recursion, interrupts
and task switches, in the kernel's default columns.
"""

import argparse
import itertools
import random
import sys
from collections.abc import Iterator

CPUS = 4
FUNCTIONS = 2000
ROOTS = 40
DEEPEST = 12
RULE = " " + "-" * 42


class Kernel:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = [f"subsystem{n % 37}_do_work_{n}" for n in range(FUNCTIONS)]
        self.callees = [self.choose_callees(n) for n in range(FUNCTIONS)]
        self.names.append("__sysvec_apic_timer_interrupt")
        self.callees.append([ROOTS, ROOTS + 1])

    def choose_callees(self, caller: int) -> list[int]:
        if caller >= ROOTS and self.random.random() < 0.5:
            return []
        return self.random.sample(range(ROOTS, FUNCTIONS), self.random.randint(2, 4))

    def call(self, lines: list[str], cpu: int, function: int, depth: int) -> int:
        """Adds the lines of one call, and returns its duration in nanoseconds."""
        callees = [c for c in self.callees[function] if self.random.random() < 0.9]
        if self.random.random() < 0.004:
            callees.append(self.random.choice([function, FUNCTIONS]))
        duration = self.random.randint(40, 900)
        indent, text = "  " * depth, f"{self.names[function]}();"
        if callees and depth < DEEPEST:
            lines.append(f" {cpu})               |  {indent}{self.names[function]}() {{")
            duration += sum(self.call(lines, cpu, callee, depth + 1) for callee in callees)
            text = "}"
        mark = "!" if duration > 100_000 else "+" if duration > 10_000 else " "
        lines.append(f" {cpu}) {mark} {f'{duration / 1000:.3f} us':<12}|  {indent}{text}")
        return duration

    def run(self, cpu: int) -> Iterator[str]:
        for turn in itertools.count():
            lines: list[str] = []
            self.call(lines, cpu, self.random.randrange(ROOTS), 0)
            yield from lines
            if turn % 8 == 7:
                old, new = (1000 * (cpu + 1) + n % 5 for n in (turn // 8, turn // 8 + 1))
                yield f"{RULE}\n {cpu})  worker-{old}  =>  worker-{new}\n{RULE}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    kernel = Kernel(arguments.seed)
    cpus = [kernel.run(cpu) for cpu in range(CPUS)]
    left = arguments.lines
    print("# tracer: function_graph")
    while left > 0:
        burst = min(left, kernel.random.randint(1, 60))
        lines = itertools.islice(kernel.random.choice(cpus), burst)
        sys.stdout.write("\n".join(lines) + "\n")
        left -= burst


if __name__ == "__main__":
    main()
