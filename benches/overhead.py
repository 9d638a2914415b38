"""Measures what `firstfail test` adds to the tests' own time.

    overhead.py                          ordering, on 10,000 generated tests
    overhead.py RUNS FOLDER COMMAND...   recording coverage, over a series of runs of your own project

It needs git, PyPI, a quiet machine, and firstfail on the PATH or in $FIRSTFAIL.
"""

from __future__ import annotations

import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness

FIRSTFAIL = [*harness.FIRSTFAIL, "test", "--"]
WORDS = "account basket currency discount invoice ledger order payment price refund shipment stock".split()  # noqa: SIM905
# Collection's own noise is larger than what is measured, so the plug-in's steps are timed from inside.
STOPWATCH = """
import functools, sys, time

def timed(step):
    @functools.wraps(step)
    def run(*arguments):
        started, result = time.perf_counter(), step(*arguments)
        print(f"plug-in: {1000 * (time.perf_counter() - started)} ms", file=sys.__stderr__)
        return result
    return run

if "firstfail_pytest" in sys.modules:
    reporter = sys.modules["firstfail_pytest"].Reporter
    for name in ("arrange", "pytest_collection_finish"):
        setattr(reporter, name, timed(getattr(reporter, name)))
"""


def run(folder: Path, *words: str | Path, check: bool = True) -> tuple[str, float]:
    started = time.perf_counter()
    done = subprocess.run(
        words,
        cwd=folder,
        env=harness.TEST_ENVIRONMENT,
        capture_output=True,
        text=True,
        check=check,
        timeout=harness.LONGEST_TEST_SECONDS,
    )
    return done.stdout + done.stderr, time.perf_counter() - started


def commit(project: Path) -> None:
    (project / ".gitignore").write_text("__pycache__\n")
    for words in (
        "init -q",
        "add -A",
        "-c user.name=bench -c user.email=bench@localhost commit -qm start",
    ):
        run(project, "git", *words.split())


def ordering(scratch: Path, python: Path) -> None:
    project, draw = scratch / "generated", random.Random(0)
    project.mkdir()
    for file in range(200):
        names = ["_".join(draw.sample(WORDS, 3)) for _ in range(50)]
        body = "def test_{0}_{1}():\n    {0} = shop.total({1})\n    assert {0} >= {1}\n    assert {0} is not None\n"
        tests = (body.format(name, number) for number, name in enumerate(names))
        (project / f"test_{file}.py").write_text("import shop\n\n" + "\n".join(tests))
    (project / "conftest.py").write_text(STOPWATCH)
    (project / "shop.py").write_text("def total(price):\n    return price\n")
    commit(project)
    (project / "shop.py").write_text("def total(price, discount=0):\n    return price - discount\n")
    pytest: list[str | Path] = [python, "-m", "pytest", "-q"]
    run(project, *FIRSTFAIL, *pytest)
    plain = run(project, *pytest)[1]
    ours: list[float] = []
    plug_in: list[float] = []
    for _ in range(5):
        said = run(project, *FIRSTFAIL[:-1], "--budget", "1ms", "--", *pytest, check=False)[0]
        ours += map(float, re.findall(r"ordered the tests in (\d+) ms", said))
        plug_in.append(sum(map(float, re.findall(r"plug-in: (\S+) ms", said))))
    first, second = statistics.median(ours), statistics.median(plug_in)
    print(f"Ordering 10,000 generated tests takes {first:.0f} ms, and the plug-in {second:.0f} ms (medians of 5).")
    print(f"Together that is {(first + second) / 10 / plain:.1f}% of plain pytest's {plain:.1f} s.")


def coverage(runs: int, project: Path, command: list[str], scratch: Path) -> None:
    """The two series take turns, so that a drift in the machine's speed meets both."""
    run(project, *command)
    series: dict[str, list[float]] = {"recording": [], "plain": []}
    for _ in range(runs):
        for name, seconds in series.items():
            flags = ["--state", str(scratch / name), *(["--no-coverage"] if name == "plain" else [])]
            seconds.append(run(project, *FIRSTFAIL[:-1], *flags, "--", *command)[1])
    recording, plain = series.values()
    print(
        f"The first run takes {recording[0]:.1f} s with coverage, and a run without it {statistics.mean(plain):.1f} s."
    )
    print(f"Over {runs} runs, coverage adds {100 * (sum(recording) / sum(plain) - 1):.1f}%.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        match sys.argv[1:]:
            case []:
                run(scratch, sys.executable, "-m", "venv", "venv")
                run(scratch, scratch / "venv/bin/python", "-m", "pip", "install", "pytest<9")
                ordering(scratch, scratch / "venv/bin/python")
            case [runs, folder, *command] if runs.isdigit() and command:
                coverage(int(runs), Path(folder), command, scratch)
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
