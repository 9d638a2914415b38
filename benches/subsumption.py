"""Measures `firstfail subsume` on generated kill matrices, beside a pairwise comparison of bit sets.

The argument is the mean number of killers (100).
"""

from __future__ import annotations

import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import agree, run

TESTS = 10_000
MUTANTS_OF_A_METHOD = 20


def generated(mutants: int, killers: int) -> Iterator[list[int]]:
    """A method's mutants draw their killers from the tests that cover it, so that some subsume others."""
    rng = random.Random(0)
    for _ in range(mutants // MUTANTS_OF_A_METHOD):
        covering = rng.sample(range(TESTS), min(TESTS, 1 + int(rng.expovariate(1 / (2 * killers)))))
        for _ in range(MUTANTS_OF_A_METHOD):
            yield rng.sample(covering, rng.randint(0, len(covering)))


def imported(folder: Path, mutants: int, killers: int) -> Path:
    table, subject = folder / "kills.csv", folder / f"generated-{mutants}"
    with table.open("w") as rows:
        rows.write("test,mutant\n")
        for mutant, tests in enumerate(generated(mutants, killers)):
            rows.write("".join(f"t{test},m{mutant}\n" for test in tests) or f",m{mutant}\n")
    run("import", "matrix", "--kills", table, "--out", subject)
    return subject


def pairwise(mutants: int, killers: int) -> tuple[int, float]:
    nodes = {sum(1 << test for test in tests) for tests in generated(mutants, killers) if tests}
    started = time.perf_counter()
    minimal: list[int] = []
    for node in sorted(nodes, key=int.bit_count):
        if not any(other & node == other for other in minimal):
            minimal.append(node)
    return len(minimal), time.perf_counter() - started


def main() -> None:
    killers = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    for mutants in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            ours = run("subsume", imported(Path(folder), mutants, killers), "--json")
        nodes, peer = pairwise(mutants, killers)
        agree("minimal nodes", ours.json()["minimal_nodes"], nodes)
        seconds, megabytes = ours.seconds, ours.megabytes
        print(
            f"{mutants:,} generated mutants by {TESTS:,} tests: {nodes:,} minimal nodes in {seconds:.2f} s and "
            f"{megabytes:.0f} MB; pairwise in Python {peer:.1f} s, {peer / seconds:.0f} times as long"
        )


if __name__ == "__main__":
    main()
