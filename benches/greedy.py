"""Measures additional greedy beside the textbook algorithm on Python sets. The arguments are subjects."""

from __future__ import annotations

import statistics
import sys
import time

from harness import agree, row, run


def textbook(covered: list[set[int]]) -> list[int]:
    """Keeps what each test would still add, and starts over when none adds anything. The first of equals wins."""
    order: list[int] = []
    left = {test: set(units) for test, units in enumerate(covered) if units}
    while left:
        best = max(left, key=lambda test: len(left[test]))
        if not left[best]:
            left = {test: set(covered[test]) for test in left}
            continue
        order.append(best)
        taken = left.pop(best)
        for units in left.values():
            # Intersecting first walks the smaller set.
            units -= units & taken
    return order + [test for test, units in enumerate(covered) if not units]


def main() -> None:
    for subject in sys.argv[1:]:
        ours = run("bench", "greedy", subject).json()
        covered: list[set[int]] = [set() for _ in ours["order"]]
        for unit, tests in enumerate(ours["units"]):
            for test in tests:
                covered[test].add(unit)
        started = time.perf_counter()
        order = textbook(covered)
        seconds = time.perf_counter() - started
        agree(f"the order of {subject}", ours["order"], order)
        note = f"{len(covered):,} tests, {sum(map(len, covered)):,} pairs"
        row(f"additional greedy, {subject}", statistics.median(ours["seconds"]), seconds, note)


if __name__ == "__main__":
    main()
