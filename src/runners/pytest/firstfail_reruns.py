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
from firstfail_folder import ROOT, RUN, EventFile, escaped, has, is_below, lines_of, touch
from firstfail_forks import Spare, can_fork
from firstfail_pytest import Result, is_subtest

# Set where ROOT is an earlier version: the working tree, whose code must stay out.
ELSEWHERE = os.environ.get("FIRSTFAIL_ELSEWHERE")
MOST_LOG = 20_000
MORE_TIME = 4


def time_limit(item: Any) -> tuple[float, dict[str, Any]]:
    """As pytest-timeout has it, with the mark's other settings."""
    marker = item.get_closest_marker("timeout")
    settings = dict(marker.kwargs) if marker else {}
    own = settings.pop("timeout", marker.args[0] if marker and marker.args else None)
    return float(own or getattr(item.config, "_env_timeout", None) or 0), settings


def allow_more_time(item: Any) -> bool:
    seconds, settings = time_limit(item)
    if seconds:
        item.add_marker(pytest.mark.timeout(MORE_TIME * seconds, **settings), append=False)
    return bool(seconds)


def explain(events: EventFile, test: str, report: Any) -> None:
    if report.skipped and is_subtest(report):
        events.tell("skipped-subtest", test)
    if not report.failed:
        return
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        message, place = crash.message.strip().partition("\n")[0], getline(str(crash.path), crash.lineno)
    else:
        # A doctest's text ends with its example, what that gave, and its file.
        place, _, rest = report.longreprtext.rpartition(">>> ")[2].partition("\n")
        message = " ".join(f"{place} {rest.rpartition(chr(10))[0]}".split())
    log = "\n".join([report.longreprtext[-MOST_LOG:]] + [text[-MOST_LOG:] for _, text in report.sections])
    events.tell("why", test, escaped(message[:500]), escaped(place.strip()[:200]), escaped(log))


@contextmanager
def heard_alone(hook: Any, plugin: object) -> Iterator[None]:
    """Subtests report themselves whatever they are told, and the first run's reports must not grow."""
    listeners = getattr(hook, "_hookimpls", [])
    usual = listeners[:]
    listeners[:] = [own for own in usual if own.plugin is plugin]
    try:
        yield
    finally:
        listeners[:] = usual


def own_packages() -> set[str]:
    names = {path.stem for folder in (Path(ROOT), Path(ROOT, "src")) for path in folder.glob("*.py")}
    packages = (path.parent for path in Path(ROOT).rglob("__init__.py"))
    return names | {folder.name for folder in packages if not (folder.parent / "__init__.py").exists()}


class Server:
    def __init__(self, config: Any, reporter: Any) -> None:
        self.config, self.reporter = config, reporter
        self.items: dict[str, Any] = {}
        self.packages = own_packages() - {"__main__"} if ELSEWHERE else set()
        self.is_answering = False
        # Those of the test that is being run again.
        self.reports: list[Any] = []

    @contextmanager
    def running(self) -> Iterator[Callable[[], None]]:
        """Goes around the first run, and gives the function that answers requests after it."""
        can_serve = has("asked") and bool(self.items) and not hasattr(self.config, "workerinput")
        spare = Spare(self.answer, self.finish) if can_serve and has("may-fork") and can_fork() else None
        try:
            yield lambda: self.serve(spare) if can_serve else self.check_origin(self.reporter.events)
        finally:
            if spare:
                with suppress(OSError):
                    spare.dismiss()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        """The tests stay in the session, since fixtures such as Django's database go by them."""
        return True if has("stand-by") else None

    def serve(self, spare: Spare | None) -> None:
        touch("forking" if spare else "serving")
        number = 0
        with suppress(KeyboardInterrupt):
            while has("asked") and not has("dismissed"):
                if not has(f"asked/{number}"):
                    sleep(0.001)
                    continue
                place, seconds, *_ = lines_of(f"asked/{number}")[0].split()
                if spare and place == "fresh":
                    spare.ask(number, seconds)
                else:
                    self.answer(number)
                    self.finish(number)
                number += 1

    @staticmethod
    def finish(number: int) -> None:
        touch(f"answers/{number}.done")

    def answer(self, number: int) -> None:
        heading, *tests = lines_of(f"asked/{number}")
        items = [self.items[test] for test in tests if test in self.items]
        self.is_answering = True
        # pytest's own style parses each file of a traceback, which would take longer than most tests.
        style, self.config.option.tbstyle = self.config.option.tbstyle, "native"
        factory = getattr(self.config, "_tmp_path_factory", None)
        if factory and heading.startswith("fresh"):
            factory._given_basetemp, factory._basetemp = Path(RUN, "temporary"), None
        with closing(EventFile(f"answers/{number}/events")) as events:
            is_extended = "more-time" in heading and bool(items) and allow_more_time(items[-1])
            for item, following in zip(items, [*items[1:], None]):
                self.run_again(events, item, following)
            if is_extended:
                del items[-1].own_markers[0]
            self.check_origin(events)
        self.config.option.tbstyle = style

    def run_again(self, events: EventFile, item: Any, following: Any) -> None:
        test, result, self.reports = self.reporter.id_of(item), Result(), []
        events.tell("start", test)
        with heard_alone(self.config.hook.pytest_runtest_logreport, self):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        for report in self.reports:
            result.add(report)
            explain(events, test, report)
        events.tell_end(test, result.outcome if self.reports else "skipped", result.seconds)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool | None:
        """Runs inside the other plug-ins' wrappers, so that time limits and warnings apply as ever."""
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

    def check_origin(self, events: EventFile) -> None:
        for name, module in list(sys.modules.items()) if ELSEWHERE else ():
            file = getattr(module, "__dict__", {}).get("__file__")
            is_ours = name in self.packages or is_below(file, str(ELSEWHERE))
            if file and is_ours and not is_below(file, ROOT):
                events.tell("foreign")
