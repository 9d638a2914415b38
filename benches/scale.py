"""Measures each stage on a generated subject, and on one of ten times the size. The argument is the smaller's tests."""

from __future__ import annotations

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


def main() -> None:
    tests, sizes = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000, []
    for size in (tests, 10 * tests):
        with tempfile.TemporaryDirectory() as folder:
            sizes.append(stages(Path(folder), size))
    for stage, small in sizes[0].items():
        large = sizes[1][stage]
        cells = [f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes in (small, large)]
        print(f"| {stage} | {' | '.join(cells)} | {large[0] / small[0]:.1f} | {large[1] / small[1]:.1f} |")


if __name__ == "__main__":
    main()
