"""Measures each stage on a generated subject, and on one of ten times the size. The argument is the smaller's tests."""

from __future__ import annotations

import itertools
import random
import sys
import tempfile
from pathlib import Path

from harness import run
from subsumption import imported

STUDY = """name = "scale"
title = "Generated"
seeds = [1]
[subjects]
development = ["subject"]
[[runs]]
methods = ["random", "cost", "coverage-total"]
"""
HISTORY_STUDY = """seeds = [1]
subjects.development = ["history"]
[[runs]]
settings = ["history"]
methods = ["firstfail", "decay", "recent-failure"]
"""


def coverage(path: Path, tests: int) -> Path:
    """A tenth of the subject's pairs, since Python is slow to write them."""
    rng = random.Random(0)
    with path.open("w") as rows:
        rows.write("test,unit\n")
        for test in range(tests):
            rows.write("".join(f"t{test},f{unit // 200}.c:{1 + unit % 200}\n" for unit in rng.sample(range(tests), 50)))
    return path


def stages(folder: Path, tests: int) -> dict[str, tuple[float, float]]:
    subject, study = folder / "subject", folder / "study.toml"
    run("bench", "generate", tests, subject)
    study.write_text(STUDY)
    run("run", study, "--no-cache", "--out", folder / "run")
    table = coverage(folder / "coverage.csv", tests)
    runs = {
        "import matrix": run("import", "matrix", "--coverage", table, "--out", folder / "imported"),
        "order, coverage-additional": run("order", subject, "--method", "coverage-additional"),
        "order, firstfail": run("order", subject),
        "subsume": run("subsume", imported(folder, tests, 100)),
        "report": run("report", folder / "run"),
    }
    figures = {name: (own.seconds, own.megabytes) for name, own in runs.items()}
    whole, sampled = (run("bench", "train", subject, "gat", 1, "--most-vertices", most) for most in (10**9, 0))
    print(f"{tests:,} generated tests make a graph of {whole.json()['ends'][2]:,} vertices")
    figures["graph building"] = sampled.json()["graph_seconds"], sampled.megabytes
    figures["an epoch of gat, whole"] = whole.json()["seconds"][0], whole.megabytes
    figures["an epoch of gat, sampled"] = sampled.json()["seconds"][0], sampled.megabytes
    return figures


def history(path: Path, tests: int, cycles: int) -> Path:
    """Each test fails in one cycle of a thousand, so nearly every cycle has a failure."""
    rng = random.Random(0)
    with path.open("w") as rows:
        rows.write("test,cycle,verdict,seconds\n")
        for cycle in range(cycles):
            rows.write("".join(f"t{test},{cycle},{rng.random() < 0.001:d},{1 + test % 7}\n" for test in range(tests)))
    return path


def scores(path: Path, count: int) -> Path:
    """Of ten methods and two seeds."""
    rng = random.Random(path.name)
    with path.open("w") as rows:
        rows.write("dataset,setting,project,episode,method,seed,apfd\n")
        for method, seed, episode in itertools.product(range(10), (1, 2), range(count // 20)):
            rows.write(f"bugs,blind,p{episode % 20},e{episode},m{method},{seed},{rng.random():.4f}\n")
    return path


def hunks(folder: Path, count: int) -> tuple[Path, Path]:
    """A subject of one file, and a diff of every third line of it."""
    table, diff = folder / "lines.csv", folder / "lines.diff"
    table.write_text("test,unit\n" + "".join(f"t{line % 100},a.c:{line}\n" for line in range(1, 3 * count)))
    diff.write_text("--- a/a.c\n+++ b/a.c\n" + "".join(f"@@ -{n} +{n} @@\n-a\n+b\n" for n in range(1, 3 * count, 3)))
    run("import", "matrix", "--coverage", table, "--out", folder / "lines")
    return folder / "lines", diff


def long_inputs(folder: Path, tests: int) -> dict[str, tuple[float, float]]:
    """By default the larger are 5,000 tests by 3,000 cycles, 5 million scores, and 20,000 hunks."""
    cycles, study = history(folder / "history.csv", 5000, 3 * tests // 100), folder / "history.toml"
    study.write_text(HISTORY_STUDY)
    old, new = (scores(folder / name, 50 * tests) for name in ("old.csv", "new.csv"))
    subject, diff = hunks(folder, tests // 5)
    runs = {
        "import history": run("import", "history", cycles, "--out", folder / "history"),
        "order by a history": run("order", folder / "history"),
        "a study of a history": run("run", study, "--no-cache", "--out", folder / "replayed"),
        "gate": run("gate", old, new),
        "compare": run("compare", old, "--baseline", "m0"),
        "order with a diff": run("order", subject, "--diff", diff),
    }
    return {name: (own.processor_seconds, own.megabytes) for name, own in runs.items()}


def main() -> None:
    tests = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    for title, measure in (("In processor time", long_inputs), ("By the clock", stages)):
        print(title)
        sizes = []
        for size in (tests, 10 * tests):
            with tempfile.TemporaryDirectory() as folder:
                sizes.append(measure(Path(folder), size))
        for stage, small in sizes[0].items():
            large = sizes[1][stage]
            cells = " | ".join(f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes in (small, large))
            print(f"| {stage} | {cells} | {large[0] / small[0]:.1f} | {large[1] / small[1]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
