"""Times whole commands up to the first failure of real regressions: firstfail, pytest, pytest-ranking and testmon.

    first_failure.py WORK releases                        the unseen half of the `breaking` releases
    first_failure.py WORK fixes CLONE COUNT [PACKAGE...]  a project's own fixes, undone one at a time
    first_failure.py WORK summary                         all that WORK has of the second kind

It needs git, PyPI, uv, pyarrow, a quiet machine, and firstfail on the PATH or in $FIRSTFAIL. It resumes. With
$PREPARE_ONLY it stops before it measures, so the machine need not be quiet.
"""

from __future__ import annotations

import json
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import harness
import regressions
from regressions import Regression

PLAIN, OURS = "pytest", "firstfail test"
# Each command loads only its own plug-in.
COMMANDS = {
    PLAIN: regressions.WITHOUT_TOOLS,
    "pytest-ranking": ["-p", "no:pytest-testmon", "--rank"],
    "pytest-ranking, weights 1-1-1": ["-p", "no:pytest-testmon", "--rank", "--rank-weight=1-1-1"],
    "pytest-testmon": ["-p", "no:pytest_ranking", "--testmon"],
    OURS: regressions.WITHOUT_TOOLS,
}
Timing = dict[str, float]


class ToolCrashed(Exception):
    pass


def run(regression: Regression, name: str, state: Path, *words: str) -> Timing:
    """Without a failure it has only `end`."""
    note = state / "first-failure"
    note.unlink(missing_ok=True)
    command = regression.pytest("-p", "first_failure_clock", f"-ocache_dir={state}/cache", *COMMANDS[name], *words)
    if name == OURS:
        command = [*harness.FIRSTFAIL, "test", "--state", str(state / "firstfail"), "--", *command]
    started = time.time()
    done = regression.run(command, FIRST_FAILURE_NOTE=str(note), TESTMON_DATAFILE=str(state / "testmon"))
    timing = {"end": time.time() - started}
    if note.exists():
        moment, rank = note.read_text().split()
        timing.update(failure=float(moment) - started, rank=int(rank))
    elif done.returncode not in (0, 5):
        raise ToolCrashed(f"{name} ended with {done.returncode}: {(done.stdout + done.stderr)[-300:]}")
    return timing


def measure(regression: Regression, work: Path) -> dict[str, Timing]:
    """Each tool has seen one whole run of the commit that passes."""
    warm, state = work / "warm" / regression.good, work / "state"
    if not (warm / "done").exists():
        shutil.rmtree(warm, ignore_errors=True)
        regression.check_out(regression.good)
        regression.failures("--collect-only")
        for name in COMMANDS:
            (warm / name).mkdir(parents=True)
            if name != PLAIN:
                run(regression, name, warm / name)
        (warm / "done").touch()
    regression.check_out(regression.bad)
    # No command pays for compiling the change.
    regression.failures("--collect-only")
    timings = {}
    for name in COMMANDS:
        shutil.rmtree(state, ignore_errors=True)
        shutil.copytree(warm / name, state)
        timings[name] = run(regression, name, state, "-x")
    return timings


def measure_all(find: Callable[[], Iterator[Regression]], work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    listed, results = work / "regressions.json", work / "results.jsonl"
    if not listed.exists():
        listed.write_text(json.dumps([asdict(regression) for regression in find()]))
    done = len(results.read_text().splitlines()) if results.exists() else 0
    for fields in [] if os.environ.get("PREPARE_ONLY") else json.loads(listed.read_text())[done:]:
        row = {"name": fields["name"], "kind": fields["kind"]}
        try:
            row["timings"] = measure(Regression(**fields), work)
        except ToolCrashed as crash:
            row["crash"] = str(crash)
        with results.open("a") as file:
            print(json.dumps(row), file=file)


def print_table(title: str, rows: list[dict[str, Timing]]) -> None:
    """A tool that misses a failure is charged its own run, and then that of plain pytest."""

    def seconds(row: dict[str, Timing], name: str, moment: str = "failure") -> float:
        return row[name][moment] if "failure" in row[name] else row[name]["end"] + row[PLAIN][moment]

    rows = [row for row in rows if "failure" in row[PLAIN]]
    print(f"\n{title}: {len(rows)} regressions\n")
    print("| Command | Mean (s) | Median (s) | Median rank | firstfail is sooner | Missed | Mean to the end (s) |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in COMMANDS:
        own, caught = [seconds(row, name) for row in rows], [row[name] for row in rows if "failure" in row[name]]
        sooner = "" if name == OURS else sum(seconds(row, OURS) < seconds(row, name) for row in rows)
        print(
            f"| {name} | {statistics.mean(own):.2f} | {statistics.median(own):.2f} "
            f"| {statistics.median(timing['rank'] for timing in caught):.0f} | {sooner} | {len(rows) - len(caught)} "
            f"| {statistics.mean(seconds(row, name, 'end') for row in rows):.2f} |"
        )


def summarize(files: list[Path]) -> None:
    rows = [json.loads(line) for file in files if file.exists() for line in file.read_text().splitlines()]
    for row in (row for row in rows if "crash" in row):
        print(f"{row['name']} is left out, since {row['crash'].partition(':')[0]}")
    rows = [row for row in rows if "timings" in row]
    groups = {"All": [row["timings"] for row in rows]} if rows else {}
    for row in (row for row in rows if row["kind"] != "releases"):
        for group in (row["kind"], row["name"].split()[0]):
            groups.setdefault(group, []).append(row["timings"])
    for title, own in groups.items():
        print_table(title, own)


def main() -> None:
    match sys.argv[1:]:
        case [folder, "releases"]:
            work = Path(folder, "releases").resolve()
            measure_all(lambda: regressions.of_releases(work), work)
            summarize([work / "results.jsonl"])
        case [folder, "fixes", clone, count, *packages]:
            work = Path(folder, "fixes", Path(clone).resolve().name).resolve()
            measure_all(lambda: regressions.of_fixes(Path(clone), int(count), packages, work), work)
            summarize([work / "results.jsonl"])
        case [folder, "summary"]:
            summarize(sorted(Path(folder).glob("fixes/*/results.jsonl")))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
