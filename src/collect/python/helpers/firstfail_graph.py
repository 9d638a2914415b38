"""Reads a program's files, listed in the first argument, and writes its graph and its sites to the second."""

from __future__ import annotations

import ast
import bisect
import itertools
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from firstfail_flow import Body, Definition, Function, Statement, first_line
from firstfail_sites import Sites

# A name with more definitions than this says too little of which is called.
MOST_TARGETS = 3
MOST_FIELD_PAIRS = 256
BUILT_IN = {name for kind in (dict, list, set, str, bytes) for name in dir(kind)}


def is_on_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in ("self", "cls")


def called(nodes: Iterable[ast.AST], entries: dict[str, list[int]], home: str = "") -> Iterator[int]:
    """The entries that the calls may lead to, going by names alone."""
    for call in (node.func for node in nodes if isinstance(node, ast.Call)):
        name = getattr(call, "attr", None) or getattr(call, "id", "")
        if is_on_self(call) and f"{home}.{name}" in entries:
            yield from entries[f"{home}.{name}"]
        elif len(entries.get(name, [])) <= MOST_TARGETS and (is_on_self(call) or name not in BUILT_IN):
            yield from entries.get(name, [])


class Graph:
    def __init__(self) -> None:
        self.methods: list[tuple[str, str, str]] = []
        self.nodes: list[tuple[int, str, int]] = []
        self.edges: Counter[tuple[str, int, int]] = Counter()
        self.open_ends: list[int] = []
        self.files: dict[str, dict[str, Any]] = {}
        self.sites: list[dict[str, Any]] = []
        self.entries: dict[str, list[int]] = defaultdict(list)
        self.statements: list[tuple[int, str, Statement]] = []

    def add_file(self, name: str, source: bytes) -> None:
        # Places count bytes of UTF-8.
        source.decode()
        module = ast.parse(source, name)
        compile(module, name, "exec", dont_inherit=True)
        self.sites_in = Sites(source)
        lines = range(len(self.sites_in.starts) + 1)
        # By line: the nodes that it runs, and those that an edit of it changes. By first line: a function's entry.
        self.files[name] = {"runs": [[] for _ in lines], "changes": [[] for _ in lines], "starts": {}}
        self.add_body(name, module, module.body, name.removesuffix(".py").removesuffix("/__init__"), "", "")

    def add_body(self, file: str, owner: ast.AST, block: list[ast.stmt], module: str, home: str, outer: str) -> None:
        body, entry, places = Body(owner, block), len(self.nodes), self.files[file]
        signature = "(body)"
        if isinstance(owner, Function):
            signature = f"{outer}({', '.join(own.arg for own in ast.walk(owner.args) if isinstance(own, ast.arg))})"
            places["starts"][first_line(owner)] = entry
            short = home.rpartition(".")[2] if outer == "__init__" else owner.name
            for name in (short, f"{home}.{outer}"):
                self.entries[name].append(entry)
        for line in range(first_line(owner), (owner.end_lineno or 0) + 1) if isinstance(owner, Definition) else []:
            places["changes"][line] = [entry]
        self.nodes += [(len(self.methods), own.kind, own.lines[0]) for own in body.statements]
        self.methods.append((home, signature, file))
        for kind, pairs in (("flow", body.flow), ("catch", body.catches)):
            self.edges.update({(kind, entry + start, entry + end): 0 for start, end in pairs})
        self.edges.update({("data", entry + start, entry + end): n for (start, end), n in body.data().items()})
        self.open_ends += [entry + end for end in body.open_ends]
        for node, statement in enumerate(body.statements[1:], entry + 1):
            self.add_statement(file, node, home, statement, isinstance(owner, Function))
        for inner in (own.source for own in body.statements):
            if isinstance(inner, ast.ClassDef):
                self.add_body(file, inner, inner.body, module, f"{home or module.replace('/', '.')}.{inner.name}", "")
            elif isinstance(inner, Function):
                self.add_body(file, inner, inner.body, module, home, f"{outer}.{inner.name}".lstrip("."))

    def add_statement(self, file: str, node: int, home: str, statement: Statement, in_function: bool) -> None:
        self.statements.append((node, home, statement))
        for line in statement.lines:
            self.files[file]["runs"][line].append(node)
            changes = self.files[file]["changes"]
            changes[line] = [own for own in changes[line] if self.nodes[own][1] != "method"] + [node]
        for operator, splices in self.sites_in.of(statement):
            line = bisect.bisect_right(self.sites_in.starts, splices[0][0])
            site = {"operator": operator, "splices": splices, "in_function": in_function}
            self.sites.append({"file": file, "line": line, "node": node, **site})

    def link(self) -> None:
        fields: dict[tuple[str, str], tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
        for node, home, statement in self.statements:
            self.edges.update({("call", node, entry): 0 for entry in called(statement.walk(), self.entries, home)})
            for part in statement.walk():
                if isinstance(part, ast.Attribute) and is_on_self(part):
                    fields[home, part.attr][isinstance(part.ctx, ast.Load)].add(node)
        for writers, readers in fields.values():
            if len(writers) * len(readers) <= MOST_FIELD_PAIRS:
                self.edges.update(("data", *pair) for pair in itertools.product(writers, readers))


def main(request: Path, answer: Path) -> None:
    graph, unread, asked = Graph(), [], json.loads(request.read_bytes())
    for name in asked["files"]:
        try:
            graph.add_file(name, Path(asked["root"], name).read_bytes())
        except (SyntaxError, ValueError) as problem:
            unread.append(f"{name}: {problem}")
    graph.link()
    edges = sorted((*edge, variables) for edge, variables in graph.edges.items())
    parts = {name: getattr(graph, name) for name in ("methods", "nodes", "open_ends", "files", "sites", "entries")}
    answer.write_text(json.dumps({**parts, "edges": edges, "unread": unread}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
