"""Measures `firstfail inspect`, as a whole command, beside lxml's iterparse, on generated reports."""

from __future__ import annotations

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import agree, row, run
from lxml import etree

REPEATS = 5


def junit(rng: random.Random) -> Iterator[str]:
    yield "<testsuites>\n"
    for suite in range(10_000):
        name = f"org.example.shop.Generated{suite}Test"
        yield f'<testsuite name="{name}" tests="30">\n'
        for case in range(30):
            yield f'  <testcase name="handlesCase{case}" classname="{name}" time="{rng.expovariate(20):.3f}"'
            trace = f"\tat {name}.handlesCase{case}(Generated.java:12)\n" * 12
            failure = f'<failure message="expected: &lt;1&gt;"><![CDATA[{trace}]]></failure>'
            yield f">{failure}</testcase>\n" if rng.random() < 0.02 else "/>\n"
        yield "</testsuite>\n"
    yield "</testsuites>\n"


def pit(rng: random.Random) -> Iterator[str]:
    """A full matrix, with JUnit 5's names."""
    classes = [f"org.example.shop.Generated{test // 20}Test" for test in range(5000)]
    tests = [f"{own}.[engine:junit-jupiter]/[class:{own}]/[method:case{at}()]" for at, own in enumerate(classes)]
    yield "<mutations>\n"
    for mutant in range(40_000):
        covering = rng.sample(tests, 1 + int(rng.expovariate(1 / 15)))
        killers = rng.randint(0, len(covering))
        yield (
            f"<mutation detected='{str(killers > 0).lower()}' status='{'KILLED' if killers else 'SURVIVED'}'>"
            f"<sourceFile>Generated{mutant // 200}.java</sourceFile>"
            f"<mutatedClass>org.example.shop.Generated{mutant // 200}</mutatedClass>"
            f"<mutatedMethod>method{mutant // 10}</mutatedMethod><methodDescription>(I)I</methodDescription>"
            f"<lineNumber>{mutant % 200}</lineNumber>"
            "<mutator>org.pitest.mutationtest.engine.gregor.mutators.MathMutator</mutator>"
            f"<indexes><index>{mutant}</index></indexes><blocks><block>0</block></blocks>"
            f"<killingTests>{'|'.join(covering[:killers])}</killingTests>"
            f"<succeedingTests>{'|'.join(covering[killers:])}</succeedingTests>"
            "<description>Replaced integer addition with subtraction</description></mutation>\n"
        )
    yield "</mutations>\n"


def elements(path: Path, tag: str) -> Iterator[Any]:
    for _, element in etree.iterparse(path, tag=tag, remove_blank_text=True, collect_ids=False):
        yield element
        element.clear()


def count_junit(path: Path) -> dict[str, float]:
    tests, failed, seconds = 0, 0, 0.0
    for case in elements(path, "testcase"):
        tests += 1
        failed += len(case) > 0 and case[0].tag == "failure"
        seconds += float(case.get("time"))
    return {"tests": tests, "failed": failed, "seconds": round(seconds, 3)}


def count_pit(path: Path) -> dict[str, float]:
    names: set[str] = set()
    mutants, detected, kills = 0, 0, 0
    for mutation in elements(path, "mutation"):
        killers, others = (mutation.findtext(tag) for tag in ("killingTests", "succeedingTests"))
        killing = killers.split("|") if killers else []
        names.update(killing, others.split("|") if others else [])
        mutants += 1
        detected += mutation.get("detected") == "true"
        kills += len(killing)
    return {"mutants": mutants, "detected": detected, "kill_pairs": kills, "tests": len(names)}


def measure(name: str, text: Iterator[str], peer: Callable[[Path], dict[str, float]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, times = Path(folder, "report.xml"), []
        with path.open("w") as file:
            file.writelines(text)
        for _ in range(REPEATS):
            ours, started = run("inspect", path, "--json"), time.perf_counter()
            theirs = peer(path)
            times.append((ours.seconds, time.perf_counter() - started))
            agree(name, {key: round(ours.json()[key], 3) for key in theirs}, theirs)
        mine, peers = zip(*times)
        row(f"reading {name} XML", min(mine), min(peers), f"generated, {path.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    measure("JUnit", junit(random.Random(0)), count_junit)
    measure("PIT", pit(random.Random(0)), count_pit)
