"""Runs pytest's tests in firstfail's order, and tells firstfail how each ended. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from firstfail_coverage import CoveragePlugin
from firstfail_folder import ROOT, EventFile, has_flag, is_project_file, lines_of, set_flag
from firstfail_hooks import after_all_hooks, reapply_hooks, shuffles
from firstfail_order import ordered
from firstfail_selection import select

ORDERING_OPTIONS = {"failedfirst": "--ff", "newfirst": "--nf", "stepwise": "--sw"}
STOPPED = "firstfail stops here, as asked"
# xdist appends a test's group to its id.
XDIST_GROUP = re.compile(r"@[^\]]*$")


def pytest_configure(config: Any) -> None:
    reporter = Reporter(config)
    config.pluginmanager.register(reporter, "firstfail-reporter")
    if has_flag("measure.txt"):
        try:
            config.pluginmanager.register(CoveragePlugin(config, reporter), "firstfail-coverage")
        except Exception as problem:  # noqa: BLE001
            reporter.events.write("note", f"Coverage is not recorded: {problem!r}")


def is_subtest(report: Any) -> bool:
    return hasattr(report, "context")


def has_failed(report: Any) -> bool:
    """Whether pytest counts the report as a failure."""
    return bool(report.failed) and not hasattr(report, "wasxfail")


def import_folders() -> set[str]:
    """The folders of the repository that modules were imported from."""
    folders = set()
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__") if "." not in name else None
        if is_project_file(file, ROOT):
            path = Path(str(file))
            folders.add(os.path.relpath(path.parents[path.stem == "__init__"], ROOT))
    return folders


def by_function(ids: list[str]) -> dict[str, list[str]]:
    cases: dict[str, list[str]] = {}
    for test in ids:
        cases.setdefault(test.partition("[")[0], []).append(test)
    return cases


def renamed_cases(ids: list[str], first_run_ids: list[str]) -> dict[str, str]:
    """A parameter that is made at random gives a case a new id in each process. Its position stays the same."""
    renamed, earlier = {}, by_function(first_run_ids)
    for function, cases in by_function(ids).items() if earlier else ():
        old_cases = earlier.get(function, [])
        stable = set(cases) & set(old_cases)
        if len(cases) == len(old_cases):
            renamed.update({new: old for new, old in zip(cases, old_cases) if stable.isdisjoint((new, old))})
    return renamed


class TestResult:
    """What the reports of one test have shown so far."""

    def __init__(self) -> None:
        self.outcome, self.seconds, self.awaits_rerun = "passed", 0.0, False

    def add(self, report: Any) -> None:
        if has_failed(report):
            self.outcome = "failed"
        elif report.skipped and not is_subtest(report) and self.outcome != "failed":
            self.outcome = "skipped"
        if not is_subtest(report):
            self.seconds += report.duration
        # Plug-ins that retry give the failed try an outcome of their own.
        if report.outcome not in ("passed", "failed", "skipped"):
            self.awaits_rerun = True
        elif report.when == "call" or not report.passed:
            self.awaits_rerun = False


class Reporter:
    """Under xdist, each worker reports its own tests, and the controller has none."""

    def __init__(self, config: Any) -> None:
        self.config = config
        self.events = EventFile(f"events/{os.getpid()}.tsv")
        self.files: dict[str, str] = {}
        self.renamed: dict[str, str] = {}
        self.ids: dict[str, str] = {}
        self.results: dict[str, TestResult] = {}
        self.session: Any = None
        self.tests_left = 0

    def id_of(self, item: Any) -> str:
        """Our id starts with the file's path in the repository. pytest's is relative to its configuration file."""
        return self.id_in(str(getattr(item, "path", None) or item.fspath), item.nodeid)

    def id_of_node(self, nodeid: str) -> str:
        """For xdist's controller, which has only pytest's ids."""
        return self.id_in(os.path.join(self.config.rootpath, nodeid.partition("::")[0]), nodeid)

    def id_in(self, path: str, nodeid: str) -> str:
        if path not in self.files:
            folder, name = os.path.split(path)
            self.files[path] = os.path.relpath(os.path.join(os.path.realpath(folder), name), ROOT).replace(os.sep, "/")
        _, separator, names = nodeid.partition("::")
        test = self.files[path] + separator + (XDIST_GROUP.sub("", names) if self.has_groups() else names)
        test = test if test.isprintable() else re.sub(r"[\t\r\n]", " ", test)
        return self.renamed.get(test, test)

    def has_groups(self) -> bool:
        return bool(getattr(self.config.option, "loadgroup", False))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: Any) -> Iterator[None]:
        self.session = session
        self.events.write("collecting")
        with after_all_hooks(session, self.arrange):
            yield
        self.events.write("collected")

    def arrange(self, items: list[Any], as_collected: list[Any], hooks: list[Any]) -> None:
        self.reorder(items, as_collected, hooks)
        selected, left_out = select(items, self.id_of)
        if len(selected) < len(items):
            set_flag("deselected")
            self.events.write_each("left-out", left_out)
            kept = set(map(id, selected))
            self.config.hook.pytest_deselected(items=[item for item in items if id(item) not in kept])
            items[:] = selected

    def reorder(self, items: list[Any], as_collected: list[Any], hooks: list[Any]) -> None:
        default_order = items
        if any(map(shuffles, hooks)):
            self.events.write("shuffled")
            positions = {id(item): index for index, item in enumerate(as_collected)}
            default_order = sorted(items, key=lambda item: positions.get(id(item), 0))
        self.renamed = renamed_cases([self.id_of(item) for item in default_order], lines_of("first-run-ids.txt"))
        ids = [self.id_of(item) for item in default_order]
        self.events.write_each("own", ids)
        order, precedences = lines_of("order.txt"), [line.split("\t") for line in lines_of("precedences.txt")]
        if not order:
            return
        flag = next((flag for option, flag in ORDERING_OPTIONS.items() if self.config.getoption(option, False)), None)
        try:
            ours = None if flag else reapply_hooks(hooks, self.session, ordered(default_order, ids, order, precedences))
        except Exception as problem:  # noqa: BLE001
            self.events.write("note", f"Ordering failed, so the tests run in pytest's order: {problem!r}")
            return
        if ours is None:
            reason = flag or "A plug-in or conftest.py"
            self.events.write("note", f"{reason} asks for an order of its own, so the tests run in that one.")
        else:
            items[:] = ours

    def pytest_collection_finish(self, session: Any) -> None:
        self.ids = {item.nodeid: self.id_of(item) for item in session.items}
        self.tests_left = len(session.items)
        if not self.config.getoption("collectonly"):
            self.events.write_each("plan", [self.id_of(item) for item in session.items])
        self.events.write_each("home", sorted(import_folders()))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.events.write("note", "xdist runs tests side by side, so they follow the order only roughly.")
        self.tests_left = len(ids)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.events.write("broken")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        if has_flag("stop") and session.items and not hasattr(self.config, "workerinput"):
            raise session.Interrupted(STOPPED)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> Iterator[None]:
        # Files outside pytest's root folder may give their tests the same id.
        self.ids[item.nodeid] = self.id_of(item)
        yield
        if nextitem is not None and hasattr(self.config, "workerinput") and has_flag("stop"):
            item.session.shouldstop = STOPPED

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if nodeid in self.ids and nodeid not in self.results:
            self.results[nodeid] = TestResult()
            self.events.write("start", self.ids[nodeid])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome == "rerun" and report.when not in ("setup", "call", "teardown"):
            # The test killed its worker, and the project's own reruns give it another.
            self.events.write("overturned", self.id_of_node(report.nodeid))
        result = self.results.setdefault(report.nodeid, TestResult())
        result.add(report)
        if report.when != "teardown" or result.awaits_rerun:
            return
        self.end(report.nodeid)
        if result.outcome == "failed" and has_flag("fail-fast"):
            set_flag("stop")
        # After the last test, a stop would only skip the checks of the whole run.
        self.tests_left -= 1
        if self.tests_left > 0 and has_flag("stop") and not hasattr(self.config, "workerinput"):
            loop = self.config.pluginmanager.getplugin("dsession") or self.session
            loop.shouldstop = STOPPED

    def end(self, nodeid: str) -> None:
        result = self.results.pop(nodeid)
        if nodeid in self.ids:
            outcome = "failed" if result.awaits_rerun else result.outcome
            self.events.write_result(self.ids[nodeid], outcome, result.seconds)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        """Some plug-ins report no teardown."""
        if nodeid in self.results and not self.results[nodeid].awaits_rerun:
            self.end(nodeid)

    def pytest_sessionfinish(self, session: Any) -> None:
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and has_flag("deselected"):
            session.exitstatus = pytest.ExitCode.OK

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        coverage = getattr(self.config.pluginmanager.getplugin("_cov"), "options", None)
        if coverage and coverage.cov_fail_under and lines_of("left-out.txt"):
            coverage.cov_fail_under = 0
            self.events.write("note", "The coverage threshold is checked only in runs that leave no test out.")
        for plugin in self.config.pluginmanager.get_plugins():
            if type(plugin).__name__ == "LogXML":
                root = os.path.relpath(os.path.realpath(self.config.rootpath), ROOT).replace(os.sep, "/")
                self.events.write("report", plugin.logfile, root)

    def pytest_unconfigure(self) -> None:
        for nodeid, result in list(self.results.items()):
            if result.outcome == "failed" or result.awaits_rerun:
                self.end(nodeid)
        self.events.write("done")
        self.events.close()
