"""Measures `firstfail test` beside plain pytest: `overhead` on 10,000 generated tests, or `gain` on Flask.

It needs git, PyPI, a quiet machine, and firstfail on the PATH or in $FIRSTFAIL.
"""

from __future__ import annotations

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import harness

FIRSTFAIL = [*harness.FIRSTFAIL, "test", "--"]
GRAPH = Path(__file__).resolve().parent.parent / "src/collect/python/helpers/firstfail_graph.py"
FLASK = "flask-3.1.3"
FAULTS = 40
LONGEST_SECONDS = 300
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
# It fails on the unchanged release with the current Werkzeug.
BROKEN = "tests/test_reqctx.py::test_bad_environ_raises_bad_request"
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
    for name in ("reorder", "pytest_collection_finish"):
        setattr(reporter, name, timed(getattr(reporter, name)))
"""


class Failure(NamedTuple):
    rank: int
    seconds_to_report: float
    seconds_to_exit: float


def run(folder: Path, *words: str | Path, check: bool = True) -> tuple[str, float]:
    started = time.perf_counter()
    done = subprocess.run(
        words,
        cwd=folder,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        check=check,
        timeout=LONGEST_SECONDS,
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


def overhead(scratch: Path, python: Path) -> None:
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


def gain(scratch: Path, python: Path) -> None:
    run(
        scratch,
        python,
        "-m",
        "pip",
        "download",
        "--no-deps",
        "--no-binary",
        "flask",
        FLASK.replace("-", "=="),
    )
    with tarfile.open(scratch / f"{FLASK}.tar.gz") as archive:
        archive.extractall(scratch, filter="data")
    project = scratch / FLASK
    run(
        project,
        python,
        "-m",
        "pip",
        "install",
        "-e",
        ".",
        "asgiref",
        "python-dotenv",
        "greenlet",
    )
    commit(project)
    files = sorted(path.relative_to(project).as_posix() for path in project.glob("src/**/*.py"))
    (scratch / "request.json").write_text(json.dumps({"root": str(project), "files": files}))
    run(scratch, python, "-B", GRAPH, "request.json", "graph.json")
    sites = [site for site in json.loads((scratch / "graph.json").read_text())["sites"] if site["in_function"]]
    random.Random(0).shuffle(sites)
    pytest: list[str | Path] = [
        python,
        "-m",
        "pytest",
        "-q",
        "-x",
        "--tb=line",
        "--deselect",
        BROKEN,
    ]
    run(project, *FIRSTFAIL, *pytest)
    rows: list[list[Failure]] = []
    while len(rows) < FAULTS:
        site = sites.pop()
        path = project / site["file"]
        faulty = original = path.read_bytes()
        for start, end, text in reversed(site["splices"]):
            faulty = faulty[:start] + text.encode() + faulty[end:]
        save(path, faulty)
        # firstfail goes first, and so pays for compiling the edit.
        ours = first_failure(project, *FIRSTFAIL, *pytest)
        plain = ours and first_failure(project, *pytest)
        if ours and plain:
            rows.append([plain, ours])
            print(
                f"{site['file']}:{site['line']} {site['operator']}: test {plain[0]}, then {ours[0]}",
                file=sys.stderr,
            )
        save(path, original)
    print(f"{FAULTS} seeded faults in {FLASK}, one uncommitted edit each. Up to the first failure:")
    for name, own in zip(("pytest -x", "firstfail test -- pytest -x"), zip(*rows)):
        ranks, to_report, to_exit = zip(*own)
        middle, usual = statistics.median(ranks), statistics.mean(ranks)
        seconds = f"reported after {statistics.mean(to_report):.2f} s, ended after {statistics.mean(to_exit):.2f} s"
        print(f"{name}: median {middle} tests, mean {usual:.0f}; {seconds}")


def save(path: Path, text: bytes) -> None:
    path.write_bytes(text)
    # An edit of the same length in the same second would leave the old bytecode in use.
    for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):
        compiled.unlink()


def first_failure(project: Path, *words: str | Path) -> Failure | None:
    """A fault that stops the collection has none."""
    started = time.perf_counter()
    with subprocess.Popen(
        words,
        cwd=project,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as child:
        assert child.stdout
        deadline = threading.Timer(LONGEST_SECONDS, child.terminate)
        deadline.start()
        lines = [(line, time.perf_counter() - started) for line in child.stdout]
        deadline.cancel()
    totals = [(line, seconds) for line, seconds in lines if re.match(r"\d+ .* in [\d.]+s", line)]
    if not totals or not any(re.match(r"(FAILED|ERROR) \S+::", line) for line, _ in lines):
        return None
    line, seconds = totals[0]
    rank = 1 + sum(map(int, re.findall(r"(\d+) (?:passed|skipped)", line)))
    return Failure(rank, seconds, time.perf_counter() - started)


def main() -> None:
    benchmark = {"overhead": overhead, "gain": gain}.get(" ".join(sys.argv[1:]))
    if benchmark is None:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(scratch, sys.executable, "-m", "venv", "venv")
        run(scratch, scratch / "venv/bin/python", "-m", "pip", "install", "pytest<9")
        benchmark(scratch, scratch / "venv/bin/python")


if __name__ == "__main__":
    main()
