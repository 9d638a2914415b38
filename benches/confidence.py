"""Plays the public histories under `--confidence`, and counts the newly failing builds that it catches.

It needs `firstfail data get t-evos ml-citcp ci-history`, and firstfail on the PATH or in $FIRSTFAIL.
"""

from __future__ import annotations

import re
import statistics
import tempfile
from pathlib import Path

import harness

CONFIGS = Path(__file__).resolve().parent.parent / "configs/subjects"
CI_HISTORIES = ["deeplearning4j", "dune-debian11-gcc10", "iofrol"]
COUNTS = ["newly_failing", "newly_failing_cut", "newly_failing_missed"]


def subjects() -> dict[str, list[str]]:
    """The model's weights were fitted to the development half, so of the datasets with commits only the other is used."""
    listed = (CONFIGS / "commits-lockbox.toml").read_text()
    patterns = re.findall(r'"data:(t-evos|ml-citcp)/([^{"]*)\{(.*)\}"', listed)
    groups = {name: [f"data:{name}/{start}{end}" for end in ends.split(",")] for name, start, ends in patterns}
    return {**groups, "ci-history": [f"data:ci-history/{name}" for name in CI_HISTORIES]}


def main() -> None:
    rows: dict[tuple[str, str], list[dict[str, float]]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for dataset, names in subjects().items():
            for name in names:
                done = harness.run("backtest", name, "--method", "firstfail", "--json", "--out", f"{scratch}/page.html")
                for row in (row for row in done.json()["savings"] if row["flags"].startswith("--confidence")):
                    for group in (dataset, "All"):
                        rows.setdefault((row["flags"], group), []).append(row)
    print(
        "| Flag | Histories | Newly failing builds | Caught (%) | Of them cut short | Caught of those (%) | Time saved (%) |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for (flags, group), own in sorted(rows.items()):
        failing, cut, missed = (sum(row[count] for row in own) for count in COUNTS)
        of_cut = f"{100 - 100 * missed / cut:.1f}" if cut else ""
        # Each history counts the same, since their suites differ in length by orders of magnitude.
        saved = statistics.mean(100 * row["seconds_saved"] / row["seconds"] for row in own)
        print(
            f"| `{flags}` | {group} | {failing} | {100 - 100 * missed / failing:.1f} | {cut} | {of_cut} | {saved:.0f} |"
        )


if __name__ == "__main__":
    main()
