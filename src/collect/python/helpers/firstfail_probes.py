"""Rewrites a module so that it reports the outcomes of its conditions, and when a mutant would differ from it."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from firstfail_sites import SWAPS, Sites, Splice

# The name under which the rewritten code finds the one `Probes`.
PROBES = "_firstfail_probes_"
PLAIN = (bool, int, float, str, bytes, type(None))
SEQUENCES = (str, bytes, list, tuple)
WIDEST_SHIFT = 4096
OPERATORS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
    ast.Lt: ("<", operator.lt),
    ast.Gt: (">", operator.gt),
    ast.LtE: ("<=", operator.le),
    ast.GtE: (">=", operator.ge),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
}
FUNCTIONS = dict(OPERATORS.values())


class Probes:
    def __init__(self) -> None:
        self.outcomes: set[tuple[int, bool]] = set()
        self.infected: set[int] = set()
        # Mutants whose operator met an object, where trying the other would run the program's code.
        self.doubtful: set[int] = set()

    def outcome(self, goal: int, value: Any) -> bool:
        truth = bool(value)
        self.outcomes.add((goal, truth))
        return truth

    def always(self, mutant: int, value: Any) -> Any:
        self.infected.add(mutant)
        return value

    def swap(self, mutant: int, symbol: str, left: Any, right: Any) -> Any:
        result = FUNCTIONS[symbol](left, right)
        are_plain = type(left) in PLAIN and type(right) in PLAIN
        if symbol in ("==", "!=") or symbol in ("+", "*", "%") and type(left) in SEQUENCES:
            self.infected.add(mutant)
        elif not are_plain or symbol == ">>" and right > WIDEST_SHIFT:
            self.doubtful.add(mutant)
        elif differs(result, FUNCTIONS[SWAPS[symbol]], left, right):
            self.infected.add(mutant)
        return result


def differs(result: Any, swapped: Callable[[Any, Any], Any], left: Any, right: Any) -> bool:
    try:
        other = swapped(left, right)
    except (ArithmeticError, TypeError, ValueError):
        return True
    return type(other) is not type(result) or bool(other != result)


def probe(name: str, like: ast.expr, *arguments: int | str | ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(PROBES, ast.Load()), name, ast.Load())
    parts = [own if isinstance(own, ast.expr) else ast.Constant(own) for own in arguments]
    return ast.copy_location(ast.Call(function, parts, []), like)


class Rewriter(ast.NodeTransformer):
    def __init__(self, source: bytes, mutants: dict[tuple[Splice, ...], int], goals: list[tuple[str, int]]) -> None:
        """It adds each decision and condition to `goals`, with its line."""
        self.sites, self.mutants, self.goals = Sites(source), mutants, goals
        self.observed: set[int] = set()

    def visit(self, node: ast.AST) -> ast.AST:
        # A pattern takes no calls, and annotations may be read as text.
        if isinstance(node, (ast.JoinedStr, ast.arg)) or type(node).__name__.startswith("MatchValue"):
            return node
        found = [] if isinstance(node, ast.Call) else list(self.sites.at(node))
        own = [(kind, self.mutants[tuple(splices)]) for kind, splices in found if tuple(splices) in self.mutants]
        tests = [node.test] if isinstance(node, (ast.If, ast.IfExp, ast.While)) else list(getattr(node, "ifs", []))
        negated = [self.mutants.get(tuple(splices)) for kind, splices in found if kind == "negate-condition"]
        is_fixed = [isinstance(test, ast.Constant) for test in tests]
        self.generic_visit(node)
        if isinstance(node, (ast.If, ast.IfExp, ast.While)):
            node.test = self.decision(node.test, negated[0], is_fixed[0])
        elif isinstance(node, ast.comprehension):
            node.ifs = list(map(self.decision, node.ifs, negated, is_fixed))
        for kind, mutant in own:
            if isinstance(node, ast.expr) and kind != "negate-condition":
                return self.watched(node, mutant)
        return node

    def watched(self, node: ast.expr, mutant: int) -> ast.expr:
        if isinstance(node, ast.Constant):
            watched = probe("always", node, mutant, node)
        elif isinstance(node, ast.BinOp):
            watched = probe("swap", node, mutant, OPERATORS[type(node.op)][0], node.left, node.right)
        elif isinstance(node, ast.Compare) and len(node.ops) == 1:
            watched = probe("swap", node, mutant, OPERATORS[type(node.ops[0])][0], node.left, node.comparators[0])
        else:
            return node
        self.observed.add(mutant)
        return watched

    def decision(self, test: ast.expr, negated: int | None, is_fixed: bool) -> ast.expr:
        test = test if is_fixed else self.goal("branches", self.conditions(test))
        if negated is None:
            return test
        self.observed.add(negated)
        return probe("always", test, negated, test)

    def conditions(self, test: ast.expr) -> ast.expr:
        if isinstance(test, ast.BoolOp):
            test.values = [self.conditions(own) for own in test.values]
        elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test.operand = self.conditions(test.operand)
        else:
            return self.goal("conditions", test)
        return test

    def goal(self, kind: str, test: ast.expr) -> ast.expr:
        self.goals.append((kind, test.lineno))
        return probe("outcome", test, len(self.goals) - 1, test)
