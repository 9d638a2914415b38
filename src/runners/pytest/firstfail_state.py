"""Notices what each test leaves changed in its process, and which files and fixtures it uses."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterable
from itertools import islice
from time import process_time
from types import FunctionType, ModuleType
from typing import Any

from firstfail_folder import is_below

MOST_ITEMS = 200
ITEMS_BY_DEPTH = {2: MOST_ITEMS, 1: 10}
# Watching may take this long, and then this share of the tests' own time.
FREE_SECONDS, SHARE = 0.15, 0.04
SCALARS = (str, int, float, bool, bytes, type(None))
WRITING = os.O_WRONLY | os.O_RDWR
FILE_EVENTS = {"open", "os.remove", "os.mkdir", "os.rmdir", "os.rename", "sqlite3.connect"}
# Bound now, since a test may leave the name patched.
getcwd, clock = os.getcwd, (process_time,)


def mark(value: object) -> object:
    return value if type(value) in SCALARS and value == value else id(value)  # noqa: PLR0124


def content(value: Any, depth: int = 2) -> object:
    """With no call into the project's own code."""
    for base in (dict, list, set) if depth else ():
        if issubclass(type(value), base):
            items = dict.values(value) if base is dict else base.__iter__(value)
            return base.__len__(value), [content(item, depth - 1) for item in islice(items, ITEMS_BY_DEPTH[depth])]
    return mark(value)


class Watcher:
    def __init__(self, root: str) -> None:
        self.root = root
        self.modules: dict[str, bool] = {}
        self.files: dict[str, bool] | None = None
        self.last: dict[str, object] = {}
        self.seconds_left = FREE_SECONDS
        if hasattr(sys, "addaudithook"):
            # It hears of every event, so it does as little as it can for the others.
            sys.addaudithook(lambda event, arguments: self.audit(event, arguments) if event in FILE_EVENTS else None)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.files is not None and isinstance(arguments[0], (str, os.PathLike)):
            path = str(arguments[0]).replace(self.root + os.sep, "")
            is_passing = ".py" in path or "__pycache__" in path or "pytest-of-" in path or "firstfail-" in path
            if not is_passing and len(self.files) < MOST_ITEMS:
                self.files[path] = self.files.get(path) or event != "open" or bool(arguments[2] & WRITING)

    def owners(self) -> Iterable[tuple[str, Any]]:
        """The project's modules, their classes, and their objects of those classes."""
        for name, module in list(sys.modules.items()):
            if name not in self.modules:
                self.modules[name] = type(module) is ModuleType and is_below(vars(module).get("__file__"), self.root)
            if self.modules[name] and type(module) is ModuleType:
                yield name, vars(module)
                for key, value in list(vars(module).items()):
                    kind = type(value)
                    if kind is FunctionType or kind is ModuleType or kind in SCALARS:
                        continue
                    if issubclass(kind, type):
                        if vars(value).get("__module__") == name:
                            yield f"{name}.{key}", vars(value)
                    elif kind.__dictoffset__ and (self.modules.get(kind.__module__) or kind is logging.Logger):
                        yield f"{name}.{key}", object.__getattribute__(value, "__dict__")

    def snapshot(self) -> dict[str, object]:
        state: dict[str, object] = {f"env:{name}": value for name, value in os.environ.items()}
        state.pop("env:PYTEST_CURRENT_TEST", None)
        state.update({"process:cwd": getcwd(), "process:path": list(sys.path), "process:argv": list(sys.argv)})
        for name in ("mock.mock", "unittest.mock"):
            patches = getattr(getattr(sys.modules.get(name), "_patch", None), "_active_patches", None)
            if patches:
                state["process:patches"] = len(patches)
        for owner, names in self.owners():
            state[f"state:{owner}"] = None
            for name, value in list(names.items()):
                if not str(name).startswith(("__", "@", "_pytest")):
                    state[f"state:{owner}.{name}"] = content(value)
        return state

    def begin(self) -> None:
        if not self.last:
            self.changes()
        self.files = {}

    def changes(self) -> list[str]:
        if self.seconds_left <= 0:
            self.last = {"": None}
            return []
        started, old = clock[0](), self.last
        try:
            new = self.snapshot()
        except Exception:  # noqa: BLE001
            # The tests matter more than their record.
            return []
        self.last, self.seconds_left = new, self.seconds_left - (clock[0]() - started)
        if "" in old:
            return []
        changed = [name for name, value in old.items() if new.get(name, self) != value]
        # What a module holds when it is first imported is no change.
        added = (name for name in new if name not in old)
        return changed + [name for name in added if not name.startswith("state:") or name.rpartition(".")[0] in old]

    def end(self, seconds: float) -> tuple[list[str], list[str]]:
        """What the test wrote, and what it only used."""
        files, self.files = self.files or {}, None
        self.seconds_left += SHARE * seconds
        wrote = self.changes()[:MOST_ITEMS] + [f"file:{path}" for path, is_written in files.items() if is_written]
        return wrote, [f"file:{path}" for path, is_written in files.items() if not is_written]
