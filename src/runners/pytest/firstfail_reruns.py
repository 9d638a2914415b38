"""Runs tests again as firstfail asks, in this process or in a fork from before the first test."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from linecache import getline
from pathlib import Path
from time import sleep
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from firstfail_folder import ROOT, SHARED_FOLDER, EventFile, escaped, has_flag, is_project_file, lines_of, set_flag
from firstfail_forks import ForkServer, can_fork
from firstfail_pytest import TestResult, is_subtest

# Set when ROOT is a copy of an earlier commit. The tests must then import nothing from the working tree.
WORKING_TREE = os.environ.get("FIRSTFAIL_WORKING_TREE")
MAX_LOG_CHARACTERS = 20_000
MORE_TIME_FACTOR = 4


def time_limit(item: Any) -> tuple[float, dict[str, Any]]:
    """The test's limit under pytest-timeout, and the other settings of its mark."""
    marker = item.get_closest_marker("timeout")
    settings = dict(marker.kwargs) if marker else {}
    marked = settings.pop("timeout", marker.args[0] if marker and marker.args else None)
    return float(marked or getattr(item.config, "_env_timeout", None) or 0), settings


def allow_more_time(item: Any) -> bool:
    seconds, settings = time_limit(item)
    if seconds:
        item.add_marker(pytest.mark.timeout(MORE_TIME_FACTOR * seconds, **settings), append=False)
    return bool(seconds)


def write_failure(events: EventFile, test: str, report: Any) -> None:
    if report.skipped and is_subtest(report):
        events.write("skipped-subtest", test)
    if not report.failed:
        return
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        message, location = crash.message.strip().partition("\n")[0], getline(str(crash.path), crash.lineno)
    else:
        # A doctest's text ends with its example, what that gave, and its file.
        location, _, rest = report.longreprtext.rpartition(">>> ")[2].partition("\n")
        message = " ".join(f"{location} {rest.rpartition(chr(10))[0]}".split())
    parts = [report.longreprtext] + [text for _, text in report.sections]
    log = "\n".join(part[-MAX_LOG_CHARACTERS:] for part in parts)
    events.write("why", test, escaped(message[:500]), escaped(location.strip()[:200]), escaped(log))


@contextmanager
def only_listener(hook: Any, plugin: object) -> Iterator[None]:
    """Hides the hook's calls from other plug-ins. Subtests always report, and would add to the first run's reports."""
    listeners = getattr(hook, "_hookimpls", [])
    original = listeners[:]
    listeners[:] = [listener for listener in original if listener.plugin is plugin]
    try:
        yield
    finally:
        listeners[:] = original


def project_packages() -> set[str]:
    names = {path.stem for folder in (Path(ROOT), Path(ROOT, "src")) for path in folder.glob("*.py")}
    packages = (path.parent for path in Path(ROOT).rglob("__init__.py"))
    return names | {folder.name for folder in packages if not (folder.parent / "__init__.py").exists()}


class RerunServer:
    def __init__(self, config: Any, reporter: Any) -> None:
        self.config, self.reporter = config, reporter
        self.items: dict[str, Any] = {}
        self.packages = project_packages() - {"__main__"} if WORKING_TREE else set()
        self.is_answering = False
        # The reports of the test that is being run again.
        self.reports: list[Any] = []

    @contextmanager
    def running(self) -> Iterator[Callable[[], None]]:
        """Wraps the first run, and yields the function that answers requests after it."""
        can_serve = has_flag("asked") and bool(self.items) and not hasattr(self.config, "workerinput")
        forks = can_serve and has_flag("may-fork") and can_fork()
        fork_server = ForkServer(self.answer, self.finish) if forks else None
        try:
            yield lambda: self.serve(fork_server) if can_serve else self.check_imports(self.reporter.events)
        finally:
            if fork_server:
                with suppress(OSError):
                    fork_server.dismiss()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        """Skips the first run. The tests stay in the session, since fixtures such as Django's database need them."""
        return True if has_flag("stand-by") else None

    def serve(self, fork_server: ForkServer | None) -> None:
        set_flag("forking" if fork_server else "serving")
        number = 0
        with suppress(KeyboardInterrupt):
            while has_flag("asked") and not has_flag("dismissed"):
                if not has_flag(f"asked/{number}"):
                    sleep(0.001)
                    continue
                process, seconds, *_ = lines_of(f"asked/{number}")[0].split()
                if fork_server and process == "fresh":
                    fork_server.ask(number, seconds)
                else:
                    self.answer(number)
                    self.finish(number)
                number += 1

    @staticmethod
    def finish(number: int) -> None:
        set_flag(f"answers/{number}.done")

    def answer(self, number: int) -> None:
        heading, *tests = lines_of(f"asked/{number}")
        items = [self.items[test] for test in tests if test in self.items]
        self.is_answering = True
        # pytest's own style parses each file of a traceback, which would take longer than most tests.
        style, self.config.option.tbstyle = self.config.option.tbstyle, "native"
        factory = getattr(self.config, "_tmp_path_factory", None)
        if factory and heading.startswith("fresh"):
            factory._given_basetemp, factory._basetemp = Path(SHARED_FOLDER, "temporary"), None
        with closing(EventFile(f"answers/{number}/events")) as events:
            is_extended = "more-time" in heading and bool(items) and allow_more_time(items[-1])
            for item, following in zip(items, [*items[1:], None]):
                self.run_again(events, item, following)
            if is_extended:
                del items[-1].own_markers[0]
            self.check_imports(events)
        self.config.option.tbstyle = style

    def run_again(self, events: EventFile, item: Any, following: Any) -> None:
        test, result, self.reports = self.reporter.id_of(item), TestResult(), []
        events.write("start", test)
        with only_listener(self.config.hook.pytest_runtest_logreport, self):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        for report in self.reports:
            result.add(report)
            write_failure(events, test, report)
        events.write_result(test, result.outcome if self.reports else "skipped", result.seconds)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool | None:
        """Runs inside the other plug-ins' wrappers, so that time limits and warnings apply as usual."""
        if not self.is_answering:
            return None
        vars(item).pop("_instance", None)
        if isinstance(item, pytest.Function) and item.cls:
            # A test gets a new object of its class.
            item._obj = None
        self.reports.extend(runtestprotocol(item, nextitem=nextitem, log=False))
        return True

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.is_answering:
            self.reports.append(report)

    def check_imports(self, events: EventFile) -> None:
        for name, module in list(sys.modules.items()) if WORKING_TREE else ():
            file = getattr(module, "__dict__", {}).get("__file__")
            is_ours = name in self.packages or is_project_file(file, str(WORKING_TREE))
            if file and is_ours and not is_project_file(file, ROOT):
                events.write("foreign")
