"""Plays the public histories under `--confidence`, and counts the newly failing builds that it catches.

It needs `firstfail data get t-evos ml-citcp ci-history`, and firstfail on the PATH or in $FIRSTFAIL.
"""

from __future__ import annotations

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import harness

CONFIGS = Path(__file__).resolve().parent.parent / "configs/subjects"
CI_HISTORIES = ["deeplearning4j", "dune-debian11-gcc10", "iofrol"]
COUNTS = ["seconds", "seconds_saved", "newly_failing", "newly_failing_missed", "newly_failing_cut"]


def subjects() -> dict[str, list[str]]:
    """The model's weights were fitted to the development half, so of the datasets with commits only the other is used."""
    listed = (CONFIGS / "commits-lockbox.toml").read_text()
    patterns = re.findall(r'"data:(t-evos|ml-citcp)/([^{"]*)\{(.*)\}"', listed)
    groups = {name: [f"data:{name}/{start}{end}" for end in ends.split(",")] for name, start, ends in patterns}
    return {**groups, "ci-history": [f"data:ci-history/{name}" for name in CI_HISTORIES]}


def main() -> None:
    totals: dict[tuple[str, str], Counter[str]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for dataset, names in subjects().items():
            for name in names:
                done = harness.run("backtest", name, "--method", "firstfail", "--json", "--out", f"{scratch}/page.html")
                for row in (row for row in done.json()["savings"] if row["flags"].startswith("--confidence")):
                    print(name, row, file=sys.stderr)
                    for group in (dataset, "All"):
                        totals.setdefault((row["flags"], group), Counter()).update({key: row[key] for key in COUNTS})
    print(
        "| Flag | Histories | Newly failing builds | Caught (%) | Of them cut short | Caught of those (%) | Time saved (%) |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for (flags, group), own in sorted(totals.items()):
        failing, cut, missed = own["newly_failing"], own["newly_failing_cut"], own["newly_failing_missed"]
        of_cut = f"{100 - 100 * missed / cut:.1f}" if cut else ""
        saved = 100 * own["seconds_saved"] / own["seconds"]
        print(
            f"| `{flags}` | {group} | {failing} | {100 - 100 * missed / failing:.1f} | {cut} | {of_cut} | {saved:.0f} |"
        )


if __name__ == "__main__":
    main()
