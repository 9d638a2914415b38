"""In each pytest of the healing study: no network, seeded chance, seeded faults, and the places for those."""

from __future__ import annotations

import ast
import json
import os
import random
import signal
import sys
from collections.abc import Iterator
from io import FileIO
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

# Holds the run's `seed`, and a count of each name's draws, so that every method meets the same luck.
DRAWS = os.environ["FIRSTFAIL_DRAWS"]
SEED = Path(DRAWS, "seed").read_text()
PLACES = os.environ.get("FIRSTFAIL_PLACES")
ROOT = os.getcwd()
# Of the processor, for one test: a fault may make a loop endless.
MOST_SECONDS = 1
callers: dict[tuple[str, int], set[str]] = {}
tests: list[str] = []
owners: list[str] = []


def refuse(event: str, _: object) -> None:
    if event in (
        "socket.connect",
        "socket.sendto",
        "socket.getaddrinfo",
        "socket.gethostbyname",
        "os.system",
        "subprocess.Popen",
    ):
        raise RuntimeError("the study's tests may reach no socket and start no program")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: Any) -> Iterator[None]:
    if not tests:
        sys.addaudithook(refuse)
    tests.append(item.nodeid)
    signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("it does not end"))
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
    if PLACES:
        sys.setprofile(note_call)
    yield
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    sys.setprofile(None)


def lasting_chance(name: str, share: float) -> bool:
    """The same throughout a run. With no seed, nothing happens by chance."""
    return bool(SEED) and random.Random(f"{SEED} {name}").random() < share


def chance(name: str, share: float) -> bool:
    with FileIO(f"{DRAWS}/{name}", "a") as draws:
        draws.write(b".")
        return lasting_chance(f"{name} {draws.tell()}", share)


def always() -> bool:
    return True


def intermittent() -> bool:
    return chance("fault", 0.4)


def leak() -> bool:
    """The function works for the first test that calls it, and for no other."""
    owners.extend(tests[-1:])
    return bool(owners) and owners[0] != tests[-1]


def unready() -> bool:
    """It works once another test has called it."""
    return bool(tests) and not leak()


def note_call(frame: FrameType, event: str, _: object) -> None:
    if event == "call" and frame.f_code.co_filename.startswith(ROOT):
        callers.setdefault((frame.f_code.co_filename, frame.f_code.co_firstlineno), set()).add(tests[-1])


def places_in(path: str) -> Iterator[dict[str, object]]:
    for node in ast.walk(ast.parse(Path(path).read_bytes())):
        if isinstance(node, ast.FunctionDef) and node.body[0].lineno > node.lineno and node.name != "__next__":
            start, first = min([node.lineno, *(part.lineno for part in node.decorator_list)]), node.body[0]
            if not getattr(first, "decorator_list", None):
                place = {"file": os.path.relpath(path, ROOT), "line": first.lineno, "function": node.name}
                yield {**place, "tests": len(callers.get((path, start), ()))}


def pytest_unconfigure() -> None:
    if PLACES:
        own = sorted({path for path, _ in callers if "test" not in path[len(ROOT) :] and path.endswith(".py")})
        Path(PLACES).write_text(json.dumps([place for path in own for place in places_in(path)]))
