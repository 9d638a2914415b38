"""Times the order of `firstfail test` on a generated build with coverage, after 1,000 earlier builds."""

from __future__ import annotations

import statistics

import harness

BUILDS = 1000


def milliseconds(tests: int, suspects: int) -> tuple[float, float]:
    """Of the first ordering, and the median of the later ones."""
    seconds = harness.run("bench", "commit", tests, BUILDS, suspects).json()
    return 1000 * seconds["cold"], 1000 * statistics.median(seconds["warm"])


def main() -> None:
    print("| Changed functions | 10,000 tests, cold | Warm | 100,000 tests, cold | Warm | Ratio, warm |")
    print("|--:|--:|--:|--:|--:|--:|")
    for suspects in (2, 20, 200):
        small, large = milliseconds(10_000, suspects), milliseconds(100_000, suspects)
        times = " | ".join(f"{own:,.0f} ms" for own in (*small, *large))
        print(f"| {suspects} | {times} | {large[1] / small[1]:.0f} |", flush=True)


if __name__ == "__main__":
    main()
