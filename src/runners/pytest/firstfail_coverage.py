"""Tells firstfail which of the project's functions and data files each test touches. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from typing import Any

import pytest
from firstfail_calls import Observer, Place
from firstfail_folder import ROOT, lines_of


class ProjectFiles:
    """Finds the repository's file for a path, which may be that of an installed copy, as under tox."""

    def __init__(self) -> None:
        self.found: dict[str, str | None] = {}
        self.by_name: dict[str, list[str]] = {}
        for file in lines_of("project-files.txt"):
            self.by_name.setdefault(file.rpartition("/")[2], []).append(file)

    def of(self, path: str) -> str | None:
        if path not in self.found:
            self.found[path] = self.search(path)
        return self.found[path]

    def search(self, path: str) -> str | None:
        files = self.by_name.get(os.path.basename(path))
        if not files:
            return None
        real = os.path.realpath(path).replace(os.sep, "/")
        _, is_installed, inner = real.rpartition("-packages/")
        if is_installed:
            return min((file for file in files if f"/{file}".endswith(f"/{inner}")), key=len, default=None)
        relative = os.path.relpath(real, ROOT).replace(os.sep, "/")
        return relative if relative in files else None


def coverage_with_contexts(config: Any) -> Any:
    """The project's own coverage.py, if it records which test ran each line."""
    controller = getattr(config.pluginmanager.getplugin("_cov"), "cov_controller", None)
    # The project may have a module of that name too.
    current = getattr(getattr(sys.modules.get("coverage.control"), "Coverage", None), "current", None)
    running = controller.cov if controller else current and current()
    by_function = running and running.get_option("run:dynamic_context") == "test_function"
    return running if by_function or config.getoption("cov_context", None) == "test" else None


class CoveragePlugin:
    def __init__(self, config: Any, reporter: Any) -> None:
        self.config, self.reporter = config, reporter
        rule, *tests = lines_of("measure.txt")
        self.listed, self.measures_listed = set(tests), rule == "only"
        self.files, self.observer = ProjectFiles(), Observer()
        self.with_calls = not coverage_with_contexts(config)
        self.numbers: dict[Place, int | None] = {}
        self.by_file: dict[str, set[Place]] = {}
        self.by_fixture: dict[str, set[Place]] = {}
        self.of_test: set[Place] | None = None

    def is_wanted(self, test: str) -> bool:
        return (test in self.listed) == self.measures_listed

    def observing(self, places: set[Place]) -> Any:
        return nullcontext() if self.of_test is None else self.observer.adding_to(places, self.with_calls)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        """Cases that come from a data file read it when they are collected."""
        with self.observer.adding_to(self.by_file.setdefault(collector.nodeid.partition("::")[0], set()), False):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        """A shared fixture runs once, but counts for each test that uses it."""
        self.by_fixture[fixturedef.argname] = set()
        with self.observing(self.by_fixture[fixturedef.argname]):
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        with self.observing(set() if self.of_test is None else self.of_test):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        test = self.reporter.id_of(item)
        self.of_test = set() if self.is_wanted(test) else None
        yield
        places, self.of_test = self.of_test, None
        # A failure to record must not fail the test.
        with suppress(Exception):
            if places is not None:
                fixtures = (self.by_fixture.get(name, ()) for name in getattr(item, "fixturenames", ()))
                self.write(test, places.union(self.by_file.get(item.nodeid.partition("::")[0], ()), *fixtures))

    def pytest_sessionfinish(self, session: Any) -> None:
        with suppress(Exception):
            if not self.with_calls and not hasattr(self.config, "workerinput"):
                self.write_contexts(coverage_with_contexts(self.config).get_data(), session.items)

    def write_contexts(self, data: Any, items: list[Any]) -> None:
        lines: dict[str, list[Place]] = {}
        for path in filter(self.files.of, data.measured_files()):
            for line, contexts in data.contexts_by_lineno(path).items():
                for context in contexts:
                    lines.setdefault(context, []).append((path, line))
        # pytest-cov names a context by a test's id and phase, and coverage.py itself by a function.
        named = [(context.rpartition("|")[0], context) for context in lines if "::" in context]
        tests = [(self.reporter.id_of_node(nodeid), context) for nodeid, context in named]
        for item in (item for item in items if isinstance(item, pytest.Function)):
            tests.append((self.reporter.id_of(item), f"{item.function.__module__}.{item.function.__qualname__}"))
        for test, context in tests:
            if context in lines and self.is_wanted(test):
                self.write(test, lines[context])

    def write(self, test: str, places: Iterable[Place]) -> None:
        numbers = (self.numbers[place] if place in self.numbers else self.announce(place) for place in places)
        self.reporter.events.write("covers", test, " ".join(str(number) for number in numbers if number is not None))

    def announce(self, place: Place) -> int | None:
        """Numbers a place of the project. A source that was opened is no data: it was imported, or quoted."""
        path, line = place
        file = self.files.of(path) if line or not path.endswith(".py") else None
        self.numbers[place] = len(self.numbers) if file else None
        if file:
            self.reporter.events.write("line", str(self.numbers[place]), file, str(line))
        return self.numbers[place]
