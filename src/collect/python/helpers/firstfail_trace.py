"""What each test executes: lines and branches by coverage.py's contexts, and calls by a profiler."""

from __future__ import annotations

import ast
import inspect
import json
import os
import sys
import textwrap
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import coverage
import pytest
from firstfail_graph import called

# Imports, and whatever else runs outside a test.
SHARED = "shared"


class Tracer:
    def __init__(self, root: str, graph: Path, answer: Path) -> None:
        self.graph, self.answer = json.loads(graph.read_bytes()), answer
        self.files = {os.path.join(root, *name.split("/")): own for name, own in self.graph["files"].items()}
        self.context = SHARED
        # By context, in the order first made: calls from a node, or from outside the program, to an entry.
        self.calls: dict[str, Counter[tuple[int | None, int]]] = defaultdict(Counter)
        self.fixtures: dict[str, set[str]] = defaultdict(set)
        self.items: list[Any] = []
        self.coverage = coverage.Coverage(data_file=None, config_file=False, branch=True, include=list(self.files))
        self.coverage.start()
        self.enter(SHARED)
        threading.setprofile(self.notice)

    def enter(self, context: str) -> None:
        self.context = context
        self.coverage.switch_context(context)
        # Python drops a profiler that raises, as at the limit of recursion.
        sys.setprofile(self.notice)

    def notice(self, frame: FrameType, event: str, _: Any) -> None:
        file = self.files.get(frame.f_code.co_filename) if event == "call" else None
        entry = file and file["starts"].get(str(frame.f_code.co_firstlineno))
        if entry is not None and not frame.f_code.co_name.startswith("<"):
            caller = frame.f_back
            theirs = caller and self.nodes_at(caller.f_code.co_filename, caller.f_lineno or 0)
            self.calls[self.context][theirs[-1] if theirs else None, entry] += 1

    def nodes_at(self, file: str, line: int) -> list[int]:
        lines = self.files.get(file, {}).get("runs", [])
        found: list[int] = lines[line] if 0 < line < len(lines) else []
        return found

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        self.items.append(item)
        self.enter(f"test {item.nodeid}")
        yield
        self.enter(SHARED)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        """A fixture that is set up once counts for every test that has it."""
        outer = self.context
        if fixturedef.scope != "function":
            self.enter(f"fixture {fixturedef.baseid} {fixturedef.argname}")
            self.fixtures[fixturedef.argname].add(fixturedef.baseid)
        yield
        if self.context != outer:
            self.enter(outer)

    def pytest_sessionfinish(self) -> None:
        sys.setprofile(None)
        self.coverage.stop()
        tests = {item.nodeid: {**self.trace(self.contexts_of(item)), **self.code_of(item)} for item in self.items}
        self.answer.write_text(json.dumps({"tests": tests, "shared": self.trace([SHARED])}))

    def contexts_of(self, item: Any) -> list[str]:
        shared = [(base, name) for name in getattr(item, "fixturenames", []) for base in sorted(self.fixtures[name])]
        own = [f"fixture {base} {name}" for base, name in shared if item.nodeid.startswith(base.rstrip("."))]
        return [*own, f"test {item.nodeid}"]

    def trace(self, contexts: list[str]) -> dict[str, Any]:
        data, nodes = self.coverage.get_data(), self.graph["nodes"]
        entries: Counter[int] = Counter()
        calls: Counter[tuple[int, int]] = Counter()
        statements: set[int] = set()
        branches: set[tuple[int, int]] = set()
        for context in contexts:
            for (caller, entry), count in self.calls[context].items():
                entries[entry] += count
                calls.update({} if caller is None else {(caller, entry): count})
            data.set_query_context(context)
            for file in data.measured_files():
                for start, end in data.arcs(file) or []:
                    before, after = self.nodes_at(file, start), self.nodes_at(file, end)
                    statements.update(before, after)
                    if before and after and nodes[before[0]][1] in ("branch", "switch"):
                        branches.add((before[0], after[0]))
        # coverage.py counts nothing, so a statement or branch that ran counts once.
        return {
            "nodes": sorted([*entries.items(), *((node, 1) for node in statements)]),
            "transfers": sorted([*((*pair, count) for pair, count in calls.items()), *((*own, 1) for own in branches)]),
            "method_order": list(entries),
        }

    def code_of(self, item: Any) -> dict[str, Any]:
        text = ""
        try:
            text = inspect.getsource(item.function)
            tree = ast.parse("if 1:\n" + textwrap.indent(text, " "))
        except (AttributeError, OSError, SyntaxError, TypeError):
            return {"text": text, "calls": []}
        return {"text": text, "calls": sorted(set(called(ast.walk(tree), self.graph["entries"])))}
