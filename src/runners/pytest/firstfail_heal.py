"""Tells firstfail why tests failed and what they touched, and leaves their failures to it. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pytest
from firstfail_folder import ROOT, escaped, has_flag, lines_of
from firstfail_pytest import has_failed
from firstfail_reruns import RerunServer, allow_more_time, time_limit, write_failure
from firstfail_state import StateWatcher

# An attempt has one process, waits for no person, and leaves the reports and files of the user's own run alone.
ATTEMPT_OPTIONS = {
    "numprocesses": 0,
    "dist": "no",
    "reruns": 0,
    "usepdb": False,
    "trace": False,
    "continue_on_collection_errors": True,
    "xmlpath": None,
    "htmlpath": None,
    "json_report": False,
    "report_log": None,
    "allure_report_dir": None,
    "basetemp": None,
    "store_durations": False,
    "update_snapshots": False,
}


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: Any) -> None:
    config.option.stepwise = False
    if has_flag("attempt"):
        coverage = config.pluginmanager.getplugin("_cov")
        if coverage:
            coverage.options.no_cov = True
        for option, value in ATTEMPT_OPTIONS.items():
            if hasattr(config.option, option):
                setattr(config.option, option, value)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: Any) -> None:
    config.pluginmanager.register(HealingPlugin(config), "firstfail-healer")


def is_from_project(fixture: Any) -> bool:
    return not str(getattr(fixture.func, "__module__", "")).startswith("_pytest")


def declared_resources(item: Any) -> list[str]:
    """The test's fixtures, marks and time limit, and the names in its code."""
    fixtures = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    code = getattr(getattr(item, "function", None), "__code__", None)
    active = {name: definitions[-1] for name, definitions in fixtures.items() if definitions}
    used = [f"fixture:{fixture.baseid}:{name}" for name, fixture in active.items() if is_from_project(fixture)]
    used += [f"mark:{mark.name}" for mark in item.iter_markers()]
    used += ["limit:time"] if time_limit(item)[0] else []
    return used + [f"name:{name}" for name in getattr(code, "co_names", ()) if name[:1].isalpha()]


class HealingPlugin:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.reporter = config.pluginmanager.getplugin("firstfail-reporter")
        self.server = RerunServer(config, self.reporter)
        config.pluginmanager.register(self.server, "firstfail-server")
        self.watcher = None if has_flag("attempt") else StateWatcher(ROOT)
        self.torn_down: set[str] = set()
        self.failures = 0
        self.seconds = 0.0
        if config.option.maxfail:
            config.option.maxfail = 0
            self.write("note", "Healing needs the whole run, so -x and --maxfail are passed over.")

    def write(self, *fields: str) -> None:
        self.reporter.events.write(*fields)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: Any) -> None:
        items = self.server.items = {self.reporter.id_of(item): item for item in session.items}
        if has_flag("only.txt"):
            session.items[:] = [items[test] for test in lines_of("only.txt") if test in items]
        if has_flag("more-time") and session.items:
            allow_more_time(session.items[-1])
        options = self.config.invocation_params.args
        for word in (word for word in map(str, options) if word not in self.config.args):
            self.write("word", word)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.nodeid in self.reporter.ids:
            write_failure(self.reporter.events, self.reporter.ids[report.nodeid], report)
        self.failures += has_failed(report)
        self.seconds += report.duration

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if is_from_project(fixturedef):
            self.torn_down.add(fixturedef.argname)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        """pytest blames a shared fixture's teardown on the last test, which would not run that teardown alone."""
        if call.when == "teardown" and call.excinfo and self.torn_down - set(getattr(item, "fixturenames", ())):
            self.write("blamed-for-teardown", self.reporter.id_of(item))
        self.torn_down.clear()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        watcher, before = None if self.server.is_answering else self.watcher, self.seconds
        if watcher:
            watcher.begin()
        yield
        # A failure to record resources must not fail the test.
        with suppress(Exception):
            if watcher:
                wrote, used = watcher.end(self.seconds - before)
                for kind, names in (("wrote", wrote), ("used", used + declared_resources(item))):
                    self.write(kind, self.reporter.id_of(item), *map(escaped, names))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: Any) -> Iterator[None]:
        """Innermost, so that a check which a failure would switch off, as with --no-cov-on-fail, is still made."""
        with self.server.running() as serve:
            outcome: Any = yield
            if not outcome.excinfo:
                serve()
        # firstfail judges the failed tests. Only other problems, such as too little coverage, decide pytest's status.
        session.testsfailed -= min(self.failures, session.testsfailed)
