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

from firstfail_folder import is_project_file

MAX_ITEMS = 200
ITEMS_BY_DEPTH = {2: MAX_ITEMS, 1: 10}
# Watching may take this long, and then this share of the tests' own time.
INITIAL_SECONDS, SHARE_OF_TEST_TIME = 0.15, 0.04
SCALARS = (str, int, float, bool, bytes, type(None))
WRITING = os.O_WRONLY | os.O_RDWR
FILE_EVENTS = {"open", "os.remove", "os.mkdir", "os.rmdir", "os.rename", "sqlite3.connect"}
# Bound now, since a test may leave the name patched.
getcwd, clock = os.getcwd, (process_time,)


def identity(value: object) -> object:
    return value if type(value) in SCALARS and value == value else id(value)  # noqa: PLR0124


def fingerprint(value: Any, depth: int = 2) -> object:
    """A shallow summary of the value, made without calling the project's own code."""
    for base in (dict, list, set) if depth else ():
        if issubclass(type(value), base):
            items = dict.values(value) if base is dict else base.__iter__(value)
            return base.__len__(value), [fingerprint(item, depth - 1) for item in islice(items, ITEMS_BY_DEPTH[depth])]
    return identity(value)


class StateWatcher:
    def __init__(self, root: str) -> None:
        self.root = root
        self.modules: dict[str, bool] = {}
        self.files: dict[str, bool] | None = None
        self.last: dict[str, object] = {}
        self.seconds_left = INITIAL_SECONDS
        if hasattr(sys, "addaudithook"):
            # It is called for every event, so it does as little as it can for the others.
            sys.addaudithook(lambda event, arguments: self.audit(event, arguments) if event in FILE_EVENTS else None)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.files is not None and isinstance(arguments[0], (str, os.PathLike)):
            path = str(arguments[0]).replace(self.root + os.sep, "")
            is_incidental = ".py" in path or "__pycache__" in path or "pytest-of-" in path or "firstfail-" in path
            if not is_incidental and len(self.files) < MAX_ITEMS:
                self.files[path] = self.files.get(path) or event != "open" or bool(arguments[2] & WRITING)

    def owners(self) -> Iterable[tuple[str, Any]]:
        """The project's modules, their classes, and their objects of those classes."""
        for name, module in list(sys.modules.items()):
            if name not in self.modules:
                file = vars(module).get("__file__") if type(module) is ModuleType else None
                self.modules[name] = is_project_file(file, self.root)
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
                    state[f"state:{owner}.{name}"] = fingerprint(value)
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
            # A failure to record resources must not fail the test.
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
        self.seconds_left += SHARE_OF_TEST_TIME * seconds
        wrote = self.changes()[:MAX_ITEMS] + [f"file:{path}" for path, is_written in files.items() if is_written]
        return wrote, [f"file:{path}" for path, is_written in files.items() if not is_written]
