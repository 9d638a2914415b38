"""Where a statement can be made faulty: by the four operators of Mattis, Dürsch and Hirschfeld."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator

from firstfail_flow import Definition, Statement

# From one byte to another, and what takes their place.
Splice = tuple[int, int, str]
Site = tuple[str, list[Splice]]

SWAPS = {"+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "*", "**": "*", "<<": ">>", ">>": "<<"}
SWAPS |= {"&": "|", "|": "&", "^": "&", "and": "or", "or": "and"}
SWAPS |= {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "!=", "!=": "=="}
# All that lies between two operands is brackets, comments and the operator.
OPERATOR = re.compile(rb"#[^\r\n]*|([a-z]+|[-+*/%<>&|^=!@]+)")


def running(node: ast.AST) -> Iterator[ast.AST]:
    """Less annotations, which do nothing, and f-strings, whose parts have no exact place before Python 3.12."""
    if not isinstance(node, ast.JoinedStr):
        yield node
        for child in ast.iter_child_nodes(node):
            if child is not getattr(node, "annotation", None):
                yield from running(child)


class Sites:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.starts = [0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
        self.starts[0] = 3 if source.startswith(b"\xef\xbb\xbf") else 0

    def span(self, node: ast.expr) -> tuple[int, int]:
        end = self.starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)
        return self.starts[node.lineno - 1] + node.col_offset, end

    def of(self, statement: Statement) -> Iterator[Site]:
        own = statement.source
        if isinstance(own, Definition) or statement.kind == "method":
            return
        parts = [part for part in statement.parts if part is not getattr(own, "annotation", None)]
        if hasattr(own, "pattern"):
            parts = parts[1:]
        for node in [own, *(node for part in parts for node in running(part))]:
            yield from self.at(node)

    def at(self, node: ast.AST) -> Iterator[Site]:
        conditions = [node.test] if isinstance(node, (ast.If, ast.IfExp, ast.While)) else getattr(node, "ifs", [])
        for start, end in map(self.span, conditions):
            yield "negate-condition", [(start, start, " not ("), (end, end, ")")]
        for left, right in zip(operands(node), operands(node)[1:]):
            for found in OPERATOR.finditer(self.source, self.span(left)[1], self.span(right)[0]):
                suffix = "=" if isinstance(node, ast.AugAssign) else ""
                swapped = SWAPS.get((found[1] or b"").decode().removesuffix(suffix))
                if swapped:
                    yield "swap-operator", [(found.start(), found.end(), swapped + suffix)]
        if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)) and type(node.value) is not bool:
            yield "change-number", [(*self.span(node), repr(node.value + 1))]
        if isinstance(node, ast.Call):
            yield "drop-call", [(*self.span(node), " None " if self.is_crowded(node) else "None")]

    def is_crowded(self, node: ast.expr) -> bool:
        """A word touches it, as in `return"".join(x)if y`."""
        start, end = self.span(node)
        return self.source[start - 1 : start].isalpha() or self.source[end : end + 1].isalpha()


def operands(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.BinOp):
        return [node.left, node.right]
    if isinstance(node, ast.AugAssign):
        return [node.target, node.value]
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    return node.values if isinstance(node, ast.BoolOp) else []
