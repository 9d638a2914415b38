"""A pytest plug-in that observes infection, conditions and def-use in one run, and tries to prove mutants equivalent."""

from __future__ import annotations

import ast
import builtins
import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import pytest
from firstfail_flow import Body, Function, first_line
from firstfail_probes import PROBES, Probes, Rewriter


def without_positions(value: Any) -> Any:
    """Compiled code without its positions in the source. The compiler has folded constants and dropped dead code."""
    if isinstance(value, CodeType):
        return (
            value.co_code,
            value.co_names,
            value.co_varnames,
            [without_positions(constant) for constant in value.co_consts],
        )
    return repr(value)


class DefUsePairs:
    """The def-use pairs of one function, and those that a run has met."""

    def __init__(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        body = Body(function, function.body)
        self.pairs = {(write, read, name) for write, read, name in body.reaching() if name not in ("self", "cls")}
        self.met: set[tuple[int, int, str]] = set()
        self.parameters = dict.fromkeys(body.statements[0].written(), 0)
        self.by_line: dict[int, list[tuple[int, set[str], set[str]]]] = defaultdict(list)
        for number, statement in enumerate(body.statements[1:], 1):
            for line in statement.lines:
                self.by_line[line].append((number, statement.read(), statement.written()))


class CallTracer:
    def __init__(self, variables: DefUsePairs) -> None:
        self.variables, self.writers, self.last = variables, dict(variables.parameters), -1

    def __call__(self, frame: FrameType, event: str, _: Any) -> CallTracer:
        for number, read, written in self.variables.by_line.get(frame.f_lineno or 0, []) if event == "line" else []:
            # A statement of several lines starts only once.
            if number != self.last:
                self.variables.met.update((self.writers[name], number, name) for name in read if name in self.writers)
                self.writers.update(dict.fromkeys(written, number))
                self.last = number
        return self


class MutantAnalyser:
    def __init__(self, root: str, graph: Path, mutants: Path, answer: Path) -> None:
        self.graph, self.answer = json.loads(graph.read_bytes()), answer
        self.sites = [self.graph["sites"][at] for at in json.loads(mutants.read_bytes())]
        self.probes = Probes()
        self.goals: list[tuple[str, int]] = []
        self.methods: list[int] = []
        self.observed: set[int] = set()
        self.equivalent: list[int] = []
        self.code: dict[str, CodeType] = {}
        self.functions: dict[tuple[str, int], tuple[int, DefUsePairs]] = {}
        self.infecting: dict[int, list[str]] = defaultdict(list)
        self.shared: set[int] = set()
        for name in self.graph["files"]:
            self.prepare(name, os.path.join(root, *name.split("/")))
        setattr(builtins, PROBES, self.probes)
        usual = SourceFileLoader.get_code
        SourceFileLoader.get_code = lambda loader, name: self.code.get(str(loader.path)) or usual(loader, name)  # type: ignore[assignment, method-assign, attr-defined]
        sys.settrace(self.on_call)

    def prepare(self, name: str, path: str) -> None:
        source, places = Path(path).read_bytes(), self.graph["files"][name]
        here = {tuple(map(tuple, site["splices"])): at for at, site in enumerate(self.sites) if site["file"] == name}
        original = without_positions(compile(source, path, "exec", dont_inherit=True))
        for splices, mutant in here.items():
            mutated = source
            for start, end, new in reversed(splices):
                mutated = mutated[:start] + new.encode() + mutated[end:]
            try:
                if without_positions(compile(mutated, path, "exec", dont_inherit=True)) == original:
                    self.equivalent.append(mutant)
            except SyntaxError:
                continue
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, Function) and str(first_line(node)) in places["starts"]:
                method = self.graph["nodes"][places["starts"][str(first_line(node))]][0]
                self.functions[path, first_line(node)] = method, DefUsePairs(node)
        rewriter = Rewriter(source, here, self.goals)
        module: Any = ast.fix_missing_locations(rewriter.visit(ast.parse(source)))
        self.code[path] = compile(module, path, "exec", dont_inherit=True)
        self.observed |= rewriter.observed
        for _, line in self.goals[len(self.methods) :]:
            nodes = places["runs"][line] or places["changes"][line]
            self.methods.append(self.graph["nodes"][nodes[0]][0] if nodes else -1)

    def on_call(self, frame: FrameType, _event: str, _: Any) -> Any:
        function = self.functions.get((frame.f_code.co_filename, frame.f_code.co_firstlineno))
        if function is None or frame.f_code.co_name.startswith("<"):
            return None
        # A generator that goes on has its tracer still.
        _method, variables = function
        return frame.f_trace or CallTracer(variables)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        self.shared |= self.probes.infected
        self.probes.infected.clear()
        # Python drops a tracer that raises, as at the limit of recursion.
        sys.settrace(self.on_call)
        yield
        for mutant in self.probes.infected:
            self.infecting[mutant].append(item.nodeid)
        self.probes.infected.clear()

    def pytest_sessionfinish(self, session: Any) -> None:
        sys.settrace(None)
        self.infecting.update({mutant: [item.nodeid for item in session.items] for mutant in self.shared})
        kinds = ("branches", "conditions", "def_uses")
        goals = [{kind: {"met": 0, "all": 0} for kind in kinds} for _ in self.graph["methods"]]
        for goal, ((kind, _), method) in enumerate(zip(self.goals, self.methods)):
            if method >= 0:
                goals[method][kind]["all"] += 2
                goals[method][kind]["met"] += len({(goal, True), (goal, False)} & self.probes.outcomes)
        for method, variables in self.functions.values():
            goals[method]["def_uses"] = {"met": len(variables.met & variables.pairs), "all": len(variables.pairs)}
        known = self.observed - (self.probes.doubtful - set(self.infecting))
        infecting = [self.infecting[at] if at in known else None for at in range(len(self.sites))]
        self.answer.write_text(json.dumps({"goals": goals, "infecting": infecting, "equivalent": self.equivalent}))
