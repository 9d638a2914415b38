"""Measures `firstfail reproduce` beside another build's, whose path is the argument. Their scores must be the same."""

from __future__ import annotations

import csv
import sys
import tempfile
from pathlib import Path

from harness import FIRSTFAIL, agree, row, run


def measure(program: list[str]) -> tuple[float, list[dict[str, str]]]:
    with tempfile.TemporaryDirectory() as folder:
        seconds = run("reproduce", "--no-cache", "--out", Path(folder, "run"), program=program).seconds
        with Path(folder, "run/scores.csv").open() as file:
            return seconds, [{**line, "rank_seconds": ""} for line in csv.DictReader(file)]


def main() -> None:
    (ours, scores), (theirs, others) = measure(FIRSTFAIL), measure(sys.argv[1:])
    agree("the number of scores", len(scores), len(others))
    for mine, other in zip(scores, others):
        agree("a score", mine, other)
    row("reproduce", ours, theirs, f"{len(scores):,} scores")


if __name__ == "__main__":
    main()
