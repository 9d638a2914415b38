"""Sorts pytest's tests by firstfail's ranks, within and between the groups that must stay together."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

import pytest

UNKNOWN_TESTS = "*"
SHARED_SCOPES = {"package": pytest.Package, "module": pytest.Module, "class": pytest.Class}
DEPENDENCY_MARKS = {"dependency", "depends"}
NUMBERED_STEP = re.compile(r"test_?(step_?)?\d")
# A test's dependencies may be in any file that has such marks, so those files are one sequence.
FILES_WITH_DEPENDENCIES = "files with dependencies"


def enclosing_ids(test: str) -> Iterator[str]:
    """A test's function, then its classes and its file."""
    names = test.partition("[")[0].split("::")
    for count in range(len(names), 0, -1):
        yield "::".join(names[:count])


def ranks_of(ids: list[str], order: list[str]) -> list[int]:
    """A test that the order does not name has the best rank in its function, or else in its class or file."""
    ranks = {test: rank for rank, test in enumerate(order)}
    if any(test not in ranks for test in ids):
        for rank, test in enumerate(order):
            for name in enclosing_ids(test):
                ranks.setdefault(name, rank)
        unknown = ranks.get(UNKNOWN_TESTS, len(order))
        for test in ids:
            ranks.setdefault(test, next((ranks[name] for name in enclosing_ids(test) if name in ranks), unknown))
    return [ranks[test] for test in ids]


def has_class_set_up(item: Any) -> bool:
    """pytest gives every unittest class fixtures of class scope, even where they have nothing to do."""
    unittest = sys.modules.get("unittest")
    for name in ("setUpClass", "tearDownClass"):
        own, default = (getattr(owner, name, None) for owner in (item.cls, getattr(unittest, "TestCase", None)))
        if getattr(own, "__func__", own) is not getattr(default, "__func__", None):
            return True
    return False


def shared_nodes(item: Any, marks: list[Any]) -> Iterator[Any]:
    """The nodes whose fixtures or event loop would be set up again if their tests were separated."""
    fixtures = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    used = (name for name in fixtures if not name.startswith("_unittest_") or has_class_set_up(item))
    scopes = {fixtures[name][-1].scope for name in used if fixtures[name]}
    scopes.update(mark.kwargs.get("loop_scope") for mark in marks if mark.name == "asyncio")
    kinds = tuple(kind for scope, kind in SHARED_SCOPES.items() if scope in scopes)
    return (node for node in item.listchain() if isinstance(node, kinds)) if kinds else iter(())


def sequence_node(item: Any, marks: list[Any]) -> Any:
    """The node whose tests are steps, each of which may build on those before it."""
    if not isinstance(item, pytest.Function):
        # A docstring's examples are one test. Any other item may be one of a document's examples.
        return None if type(item).__name__ == "DoctestItem" else item.getparent(pytest.File)
    parameters = getattr(getattr(item, "callspec", None), "params", ())
    has_steps = any(name == "test_step" or name.endswith("_step_name_") for name in parameters)
    is_step = has_steps or any(mark.name == "incremental" for mark in marks)
    return item.parent if is_step else None


def numbered_parents(items: list[Any]) -> set[int]:
    """The classes and files in which most tests are numbered. Elsewhere, a number is probably a bug id or a status."""
    counts = Counter(id(item.parent) for item in items)
    numbered = Counter(id(item.parent) for item in items if NUMBERED_STEP.match(item.name))
    return {parent for parent, count in numbered.items() if 2 * count > counts[parent]}


def group_paths(items: list[Any]) -> tuple[list[list[Hashable]], set[Hashable]]:
    """Returns each test's path of groups, outermost first, and the groups that are sequences. Those end a path.

    A sequence has all the tests of its node. A fixture's group has only the tests that use it, so that one such test
    does not hold a whole file together.
    """
    sequences: set[Hashable] = {FILES_WITH_DEPENDENCIES, *numbered_parents(items)}
    dependent_files, shared = set(), []
    for item in items:
        marks = list(item.iter_markers())
        shared.append(frozenset(map(id, shared_nodes(item, marks))))
        sequences.add(id(sequence_node(item, marks)))
        if any(mark.name in DEPENDENCY_MARKS for mark in marks):
            dependent_files.add(id(item.getparent(pytest.File)))
    kinds = {(id(item.parent), own): item.parent for item, own in zip(items, shared)}
    chains: dict[tuple[int, frozenset[int]], list[Hashable]] = {}
    for (parent_id, own), parent in kinds.items():
        nodes, chain = [id(node) for node in parent.listchain()], chains.setdefault((parent_id, own), [])
        for node in nodes if dependent_files.isdisjoint(nodes) else [FILES_WITH_DEPENDENCIES]:
            if not (chain and chain[-1] in sequences):
                chain.append(node)
    members = {kind: {node for node in chain if node in kind[1] or node in sequences} for kind, chain in chains.items()}
    # A group lies wholly inside any outer group that one of its tests belongs to. Inner groups are settled first.
    for depth in reversed(range(max(map(len, chains.values()), default=0))):
        at_depth = [kind for kind, chain in chains.items() if depth < len(chain) and chain[depth] in members[kind]]
        outer: dict[Hashable, set[Hashable]] = {}
        for kind in at_depth:
            outer.setdefault(chains[kind][depth], set()).update(members[kind].intersection(chains[kind][:depth]))
        for kind in at_depth:
            members[kind] |= outer[chains[kind][depth]]
    paths = {kind: [node for node in chain if node in members[kind]] for kind, chain in chains.items()}
    return [paths[id(item.parent), own] for item, own in zip(items, shared)], sequences


def ordered(items: list[Any], ids: list[str], order: list[str], precedences: list[list[str]]) -> list[Any]:
    """A group runs where its best test would."""
    ranks, (paths, sequences) = ranks_of(ids, order), group_paths(items)
    by_rank = sorted(range(len(items)), key=ranks.__getitem__)
    in_sequence = [bool(path) and path[-1] in sequences for path in paths]
    best: dict[Hashable, int] = {}
    keys: dict[int, list[int]] = {}
    for position, index in enumerate(by_rank):
        group_positions = [best.setdefault(group, position) for group in paths[index]]
        keys[index] = [*group_positions, index if in_sequence[index] else position]
    # A sequence moves as a whole.
    units: dict[Hashable, list[int]] = {}
    for index in sorted(by_rank, key=keys.__getitem__):
        units.setdefault(paths[index][-1] if in_sequence[index] else (index,), []).append(index)
    return [items[index] for unit in with_precedences(list(units.values()), ids, precedences) for index in unit]


def with_precedences(units: list[list[int]], ids: list[str], precedences: list[list[str]]) -> Iterator[list[int]]:
    """Each unit is preceded by those that must come before it. In a cycle, the one that came first goes last."""
    unit_of = {ids[index]: number for number, unit in enumerate(units) for index in unit}
    earlier: dict[int, list[int]] = {}
    for first, second in precedences:
        if first in unit_of and second in unit_of:
            earlier.setdefault(unit_of[second], []).append(unit_of[first])
    stack, visited = [(number, False) for number in reversed(range(len(units)))], set()
    while stack:
        number, are_predecessors_placed = stack.pop()
        if are_predecessors_placed:
            yield units[number]
        elif number not in visited:
            visited.add(number)
            stack.append((number, True))
            stack.extend((other, False) for other in earlier.get(number, ()))
