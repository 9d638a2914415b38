"""Learns which plug-ins and conftest.py files order pytest's tests, so that they can be applied again to our order.

Their hooks first run as they do without us, since some choose tests by their position. Those that wrote to the list of
tests then run again on our order. Nearly all are stable sorts, which keep our order within each of their groups.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

HOOK = "pytest_collection_modifyitems"
WRITING_METHODS = "__setitem__ __delitem__ __iadd__ append clear extend insert pop remove reverse sort"


class WatchedList(list):  # type: ignore[type-arg]
    """Notes each hook that writes to it, with the list as that hook found it."""

    def __init__(self, items: list[Any], hooks: list[Any]) -> None:
        super().__init__(items)
        self.hooks = {getattr(hook.function, "__code__", None): hook for hook in hooks}
        self.writers: list[tuple[Any, list[Any]]] = []

    def note_writer(self) -> None:
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code not in self.hooks:
            frame = frame.f_back
        if frame and not (self.writers and self.writers[-1][0] is self.hooks[frame.f_code]):
            self.writers.append((self.hooks[frame.f_code], list(self)))

    def ordering_hooks(self) -> list[Any]:
        """The hooks that wrote to the list, except those that only removed tests."""
        results = [found for _, found in self.writers[1:]] + [list(self)]
        hooks = []
        for (hook, found), left in zip(self.writers, results):
            kept = set(map(id, left))
            if len(left) == len(found) or [item for item in found if id(item) in kept] != left:
                hooks.append(hook)
        return hooks


def watching(name: str) -> Callable[..., Any]:
    def method(self: WatchedList, *arguments: Any, **options: Any) -> Any:
        self.note_writer()
        return getattr(list, name)(self, *arguments, **options)

    return method


for method_name in WRITING_METHODS.split():
    setattr(WatchedList, method_name, watching(method_name))


@contextmanager
def after_all_hooks(session: Any, then: Callable[[list[Any], list[Any], list[Any]], None]) -> Iterator[None]:
    """Calls `then` with pytest's list of tests, the tests as they were collected, and the hooks that ordered them."""
    collected: list[list[Any]] = []

    def before(name: str, hooks: list[Any], arguments: Any) -> None:
        # Only pytest's own call is watched, and not those that `then` makes.
        if name == HOOK and arguments["items"] is session.items and not collected:
            collected.append(session.items)
            arguments["items"] = session.items = WatchedList(session.items, hooks)

    def after(outcome: Any, name: str, _hooks: list[Any], arguments: Any) -> None:
        if name == HOOK and isinstance(arguments["items"], WatchedList):
            items, watched = collected[0], arguments["items"]
            as_collected = list(items)
            items[:], session.items = session.items, items
            if not outcome.excinfo:
                then(items, as_collected, watched.ordering_hooks())

    undo = session.config.pluginmanager.add_hookcall_monitoring(before, after)
    try:
        yield
    finally:
        undo()


def module_of(hook: Any) -> str:
    return str(getattr(hook.function, "__module__", ""))


def shuffles(hook: Any) -> bool:
    """Whether it is a hook such as pytest-randomly's. A suite that uses one asks for no particular order."""
    return "random" in module_of(hook)


def run_again(hook: Any, session: Any, items: list[Any]) -> list[Any]:
    """Applies the hook to this order. Its other effects are undone, since it has already had them once."""
    config, result = session.config, list(items)
    others = [other.plugin for other in getattr(config.hook, HOOK).get_hookimpls() if other.plugin is not hook.plugin]
    # Its name depends on pytest's version.
    id_field = "_nodeid" if all(hasattr(item, "_nodeid") for item in items[:1]) else "_id"
    saved = [(getattr(item, id_field), list(item.own_markers), list(item.user_properties)) for item in items]
    report_deselected, config.hook.pytest_deselected = config.hook.pytest_deselected, lambda **_: None
    original_items, session.items = session.items, result
    try:
        config.pluginmanager.subset_hook_caller(HOOK, others)(session=session, config=config, items=result)
    finally:
        config.hook.pytest_deselected, session.items = report_deselected, original_items
        for item, (saved_id, marks, properties) in zip(items, saved):
            setattr(item, id_field, saved_id)
            item.own_markers[:], item.user_properties[:] = marks, properties
    return result


def reapply_hooks(hooks: list[Any], session: Any, items: list[Any]) -> list[Any] | None:
    """Returns None if a hook does more than sort, since then only its first result is what the project wants."""
    for hook in hooks:
        if shuffles(hook):
            continue
        result = run_again(hook, session, items)
        if sorted(map(id, result)) != sorted(map(id, items)):
            return None
        if not module_of(hook).startswith("_pytest") and run_again(hook, session, result) != result:
            return None
        items = result
    return items
