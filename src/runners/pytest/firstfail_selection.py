"""Leaves out the tests of other shards, and those that --confidence does not need."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any
from zlib import crc32

from firstfail_folder import has_flag, lines_of
from firstfail_order import group_paths


def units_of(items: list[Any]) -> list[Hashable]:
    """For each test, what it cannot be parted from. That is its sequence, or else only itself."""
    paths, sequences = group_paths(items)
    return [path[-1] if path and path[-1] in sequences else (index,) for index, path in enumerate(paths)]


def is_in_shard(ids: list[str], units: list[Hashable]) -> list[bool]:
    """Every shard must reach the same answer, so nothing here depends on the order, or on the id of a new case."""
    if not has_flag("shard.txt"):
        return [True] * len(ids)
    head, *lines = lines_of("shard.txt")
    own, count = map(int, head.split("/"))
    assigned = {test: int(shard) for test, shard in (line.rsplit("\t", 1) for line in lines)}

    def shard_of(test: str) -> int:
        return assigned.get(test) or 1 + crc32(test.partition("[")[0].encode(errors="replace")) % count

    leaders: dict[Hashable, str] = {}
    for test, unit in zip(ids, units):
        leaders[unit] = min(test, leaders.get(unit, test))
    return [shard_of(leaders[unit]) == own for unit in units]


def select(items: list[Any], id_of: Callable[[Any], str]) -> tuple[list[Any], list[str]]:
    """Returns the tests that are to run, and the ids of this shard's tests that --confidence leaves out."""
    left_out = set(lines_of("left-out.txt"))
    if not left_out and not has_flag("shard.txt"):
        return items, []
    ids, units = list(map(id_of, items)), units_of(items)
    needed = {unit for test, unit in zip(ids, units) if test not in left_out}
    own = [index for index, is_own in enumerate(is_in_shard(ids, units)) if is_own]
    return [items[at] for at in own if units[at] in needed], [ids[at] for at in own if units[at] not in needed]
