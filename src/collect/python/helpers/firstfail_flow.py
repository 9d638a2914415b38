"""The statements of one function, class body or module, with their control flow and def-use."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Function = (ast.FunctionDef, ast.AsyncFunctionDef)
Definition = (*Function, ast.ClassDef)
Loop = (ast.While, ast.For, ast.AsyncFor)
BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


@dataclass
class Statement:
    kind: str
    lines: range
    # All of it that runs here: a compound statement's blocks are statements of their own.
    parts: list[ast.AST]
    source: ast.AST

    def walk(self) -> Iterator[ast.AST]:
        for part in self.parts:
            yield from ast.walk(part)

    def names(self, context: type) -> set[str]:
        return {part.id for part in self.walk() if isinstance(part, ast.Name) and isinstance(part.ctx, context)}

    def written(self) -> set[str]:
        parts = [self.source, *self.walk()]
        bound = {getattr(part, "asname", None) or getattr(part, "name", None) for part in parts}
        parameters = {part.arg for part in parts if isinstance(part, ast.arg) and self.kind == "method"}
        return self.names(ast.Store) | parameters | {name for name in bound if isinstance(name, str)}

    def read(self) -> set[str]:
        return self.names(ast.Load) | (self.names(ast.Store) if isinstance(self.source, ast.AugAssign) else set())


@dataclass
class Jumps:
    start: int
    breaks: list[int] = field(default_factory=list)


def first_line(node: ast.AST) -> int:
    parts: list[Any] = [getattr(node, "pattern", node), *getattr(node, "decorator_list", [])]
    return min(int(part.lineno) for part in parts)


def is_inert(node: ast.AST) -> bool:
    """It has no line in the bytecode."""
    is_bare_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_bare_text or isinstance(node, (ast.Global, ast.Nonlocal))


def header(node: ast.AST) -> tuple[range, list[ast.AST]]:
    inner = [child for name in BLOCKS for child in getattr(node, name, [])]
    parts = [child for child in ast.iter_child_nodes(node) if child not in inner]
    ends = [getattr(part, "end_lineno", 0) for own in (parts if inner else [node]) for part in ast.walk(own)]
    return range(first_line(node), max([getattr(node, "lineno", 0), *ends]) + 1), parts


def kind_of(node: ast.AST, parts: list[ast.AST]) -> str:
    if isinstance(node, (ast.If, *Loop)) or hasattr(node, "pattern"):
        return "branch"
    if hasattr(node, "cases"):
        return "switch"
    if isinstance(node, (ast.Return, ast.Raise)):
        return "return" if isinstance(node, ast.Return) else "throw"
    if any(isinstance(part, ast.Call) for own in parts for part in ast.walk(own)):
        return "call"
    return "assignment" if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign, *Definition)) else "other"


class Body:
    """Statement 0 is the entry."""

    def __init__(self, owner: ast.AST, block: list[ast.stmt]) -> None:
        line = getattr(owner, "lineno", 1)
        parameters: list[ast.AST] = [owner.args] if isinstance(owner, Function) else []
        self.statements = [Statement("method", range(line, line + 1), parameters, ast.Pass())]
        self.flow: set[tuple[int, int]] = set()
        self.catches: set[tuple[int, int]] = set()
        self.loops: list[Jumps] = []
        # These end it with no `return`.
        self.open_ends = self.block(block, [0])

    def add(self, node: ast.AST, before: list[int]) -> int:
        lines, parts = header(node)
        self.statements.append(Statement(kind_of(node, parts), lines, parts, node))
        self.flow.update((earlier, len(self.statements) - 1) for earlier in before)
        return len(self.statements) - 1

    def block(self, block: list[ast.stmt], before: list[int]) -> list[int]:
        for node in block:
            before = before if is_inert(node) else self.statement(node, before)
        return before

    def statement(self, node: ast.stmt, before: list[int]) -> list[int]:
        """Gives the statements from which control goes on to the next."""
        if isinstance(node, (ast.Try, getattr(ast, "TryStar", ast.Try))):
            return self.attempt(node, before)  # type: ignore[arg-type]
        own = self.add(node, before)
        if isinstance(node, ast.If):
            return self.block(node.body, [own]) + self.block(node.orelse, [own])
        if isinstance(node, Loop):
            self.loops.append(Jumps(own))
            self.flow.update((last, own) for last in self.block(node.body, [own]))
            return self.loops.pop().breaks + self.block(node.orelse, [own])
        if isinstance(node, (ast.With, ast.AsyncWith)):
            return self.block(node.body, [own])
        if isinstance(node, ast.Break) and self.loops:
            self.loops[-1].breaks.append(own)
        if isinstance(node, ast.Continue) and self.loops:
            self.flow.add((own, self.loops[-1].start))
        ends = []
        for case in getattr(node, "cases", []):
            own = self.add(case, [own])
            ends += self.block(case.body, [own])
        return [] if isinstance(node, (ast.Return, ast.Raise, ast.Break, ast.Continue)) else [*ends, own]

    def attempt(self, node: ast.Try, before: list[int]) -> list[int]:
        start = len(self.statements)
        ends = self.block(node.orelse, self.block(node.body, before))
        start = min(start, len(self.statements) - 1)
        for handler in node.handlers:
            own = self.add(handler, [])
            self.catches.add((start, own))
            ends = ends + self.block(handler.body, [own])
        return self.block(node.finalbody, ends or [start]) if node.finalbody else ends

    def data(self) -> Counter[tuple[int, int]]:
        """How many variables each statement takes from each that may have written them last."""
        return Counter((writer, reader) for writer, reader, _ in self.reaching())

    def reaching(self) -> Iterator[tuple[int, int, str]]:
        """A statement that writes a variable, one that may read that value, and the variable."""
        successors: list[list[int]] = [[] for _ in self.statements]
        for earlier, later in self.flow | self.catches:
            successors[earlier].append(later)
        written, read = [own.written() for own in self.statements], [own.read() for own in self.statements]
        for writer, names in enumerate(written):
            for name in names:
                seen: set[int] = set()
                pending = list(successors[writer])
                while pending:
                    at = pending.pop()
                    if at not in seen:
                        seen.add(at)
                        yield from [(writer, at, name)] if name in read[at] else []
                        pending += [] if name in written[at] else successors[at]
