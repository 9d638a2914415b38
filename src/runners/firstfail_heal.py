"""Tells firstfail why tests failed and what they touched, and then runs them again as it asks. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from linecache import getline
from os import F_OK, access
from pathlib import Path
from time import sleep
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from firstfail_forks import Spare, can_fork
from firstfail_state import Watcher, is_below

RUN = str(Path(__file__).parent.parent)
ROOT = os.path.realpath(os.environ.get("FIRSTFAIL_ROOT", "."))
# Set where ROOT is an earlier version: the working tree, whose code must stay out.
ELSEWHERE = os.environ.get("FIRSTFAIL_ELSEWHERE")
MOST_LOG = 20_000
MORE_TIME = 4


def has(name: str) -> bool:
    return access(f"{RUN}/{name}", F_OK)


def lines_of(name: str) -> list[str]:
    with FileIO(f"{RUN}/{name}") as file:
        return file.readall().decode().split("\n")


def escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", " ").replace("\r", "")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: Any) -> None:
    config.option.stepwise = False
    if has("attempt"):
        coverage = config.pluginmanager.getplugin("_cov")
        if coverage:
            coverage.options.no_cov = True
        # One process, and the first run's report stays.
        for option, value in (("numprocesses", 0), ("dist", "no"), ("xmlpath", None), ("reruns", 0)):
            if hasattr(config.option, option):
                setattr(config.option, option, value)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: Any) -> None:
    config.pluginmanager.register(Healer(config), "firstfail-healer")


def time_limit(item: Any) -> tuple[float, dict[str, Any]]:
    """As pytest-timeout has it, with the mark's other settings."""
    marker = item.get_closest_marker("timeout")
    settings = dict(marker.kwargs) if marker else {}
    own = settings.pop("timeout", marker.args[0] if marker and marker.args else None)
    return float(own or getattr(item.config, "_env_timeout", None) or 0), settings


def is_projects(fixture: Any) -> bool:
    return not str(getattr(fixture.func, "__module__", "")).startswith("_pytest")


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


class Healer:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.follower = config.pluginmanager.getplugin("firstfail-follower")
        self.tell = self.follower.tell
        self.watcher = None if has("attempt") else Watcher(ROOT)
        self.items: dict[str, Any] = {}
        self.listed: list[str] = []
        self.torn_down: set[str] = set()
        self.packages = own_packages() if ELSEWHERE else set()
        self.failures = 0
        self.seconds = 0.0
        # Those of the test that is being run again.
        self.reports: list[Any] | None = None
        if config.option.maxfail:
            config.option.maxfail = 0
            self.tell("note", "Healing needs the whole run, so -x and --maxfail are passed over.")

    def pytest_itemcollected(self, item: Any) -> None:
        self.listed.append(self.follower.id_of(item.nodeid))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: Any) -> None:
        self.tell("listed", *self.listed)
        self.items = {self.follower.id_of(item.nodeid): item for item in session.items}
        if has("only.txt"):
            session.items[:] = [self.items[test] for test in lines_of("only.txt") if test in self.items]
        if has("more-time") and session.items:
            self.allow_more_time(session.items[-1])
        options = self.config.invocation_params.args
        for word in (word for word in map(str, options) if word not in self.config.args):
            self.tell("word", word)
        if self.config.pluginmanager.hasplugin("randomly"):
            self.tell("shuffled")
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if "." not in name and is_below(file, ROOT):
                home = Path(str(file)).parents[Path(str(file)).stem == "__init__"]
                self.tell("home", os.path.relpath(home, ROOT))

    @staticmethod
    def allow_more_time(item: Any) -> bool:
        seconds, settings = time_limit(item)
        if seconds:
            item.add_marker(pytest.mark.timeout(MORE_TIME * seconds, **settings), append=False)
        return bool(seconds)

    def explain(self, test: str, report: Any) -> None:
        crash = getattr(report.longrepr, "reprcrash", None)
        if crash:
            message, place = crash.message.strip().partition("\n")[0], getline(str(crash.path), crash.lineno)
        else:
            # A doctest's text ends with its example, what that gave, and its file.
            place, _, rest = report.longreprtext.rpartition(">>> ")[2].partition("\n")
            message = " ".join(f"{place} {rest.rpartition(chr(10))[0]}".split())
        log = "\n".join([report.longreprtext[-MOST_LOG:]] + [text[-MOST_LOG:] for _, text in report.sections])
        self.tell("why", test, escaped(message[:500]), escaped(place.strip()[:200]), escaped(log))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.reports is not None:
            # A subtest's.
            self.reports.append(report)
            return
        if report.failed:
            self.explain(self.follower.id_of(report.nodeid), report)
        self.failures += report.failed and not hasattr(report, "wasxfail")
        self.seconds += report.duration

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if is_projects(fixturedef):
            self.torn_down.add(fixturedef.argname)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        """pytest blames a shared fixture's teardown on the last test, which would not meet it alone."""
        if call.when == "teardown" and call.excinfo and self.torn_down - set(getattr(item, "fixturenames", ())):
            self.tell("scapegoat", self.follower.id_of(item.nodeid))
        self.torn_down.clear()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_runtest_protocol")
    def pytest_runtest_protocol_watched(self, item: Any) -> Iterator[None]:
        watcher, before = self.watcher, self.seconds
        if watcher:
            watcher.begin()
        yield
        if watcher:
            wrote, used = watcher.end(self.seconds - before)
            fixtures = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
            used += [
                f"fixture:{own[-1].baseid}:{name}" for name, own in fixtures.items() if own and is_projects(own[-1])
            ]
            used += [f"mark:{mark.name}" for mark in item.iter_markers()]
            used += ["limit:time"] if time_limit(item)[0] else []
            code = getattr(getattr(item, "function", None), "__code__", None)
            used += [f"name:{name}" for name in getattr(code, "co_names", ()) if name[0] not in "@_"]
            for kind, names in (("wrote", wrote), ("used", used)):
                self.tell(kind, self.follower.id_of(item.nodeid), *map(escaped, names))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool | None:
        """Runs inside the other plug-ins' wrappers, so that time limits and warnings apply as ever."""
        if self.reports is None:
            return None
        vars(item).pop("_instance", None)
        if isinstance(item, pytest.Function) and item.cls:
            # A test gets a new object of its class.
            item._obj = None
        self.reports.extend(runtestprotocol(item, nextitem=nextitem, log=False))
        return True

    def answer(self, number: int) -> None:
        heading, *tests = lines_of(f"asked/{number}")
        items = [self.items[test] for test in tests if test in self.items]
        self.watcher, self.follower.is_worker = None, True
        # pytest's own style parses each file of a traceback, which would take longer than most tests.
        style, self.config.option.tbstyle = self.config.option.tbstyle, "native"
        factory = getattr(self.config, "_tmp_path_factory", None)
        if factory and heading.startswith("fresh"):
            factory._given_basetemp, factory._basetemp = Path(RUN, "temporary"), None
        with FileIO(f"{RUN}/answers/{number}/events", "w") as file:

            def tell(*fields: str) -> None:
                file.write(("\t".join(fields) + "\n").encode(errors="replace"))

            self.tell = tell
            is_extended = "more-time" in heading and bool(items) and self.allow_more_time(items[-1])
            for item, following in zip(items, [*items[1:], None]):
                self.run_again(item, following)
            if is_extended:
                del items[-1].own_markers[0]
            self.check_origin()
        self.config.option.tbstyle = style

    def run_again(self, item: Any, following: Any) -> None:
        test = self.follower.id_of(item.nodeid)
        self.reports = []
        self.tell("start", test)
        with heard_alone(self.config.hook.pytest_runtest_logreport, self):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        outcomes = {report.outcome for report in self.reports}
        for report in self.reports:
            if report.failed:
                self.explain(test, report)
        outcome = "failed" if "failed" in outcomes else "passed" if outcomes == {"passed"} else "skipped"
        self.tell("end", test, outcome, f"{sum(report.duration for report in self.reports):.6f}")

    def check_origin(self) -> None:
        for name, module in list(sys.modules.items()) if ELSEWHERE else ():
            file = getattr(module, "__dict__", {}).get("__file__")
            is_ours = name in self.packages or is_below(file, str(ELSEWHERE))
            if file and is_ours and not is_below(file, ROOT):
                self.tell("foreign")

    @staticmethod
    def finish(number: int) -> None:
        FileIO(f"{RUN}/answers/{number}.done", "w").close()

    def serve(self, spare: Spare | None) -> None:
        FileIO(f"{RUN}/{'forking' if spare else 'serving'}", "w").close()
        number = 0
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

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: Any) -> Iterator[None]:
        can_serve = has("asked") and bool(self.items) and not hasattr(self.config, "workerinput")
        spare = Spare(self.answer, self.finish) if can_serve and has("may-fork") and can_fork() else None
        outcome: Any = yield
        try:
            self.check_origin()
            if can_serve and not outcome.excinfo:
                with suppress(KeyboardInterrupt):
                    self.serve(spare)
        finally:
            if spare:
                with suppress(OSError):
                    spare.dismiss()
        # firstfail judges these. What is left, such as too little coverage, decides pytest's status.
        session.testsfailed -= min(self.failures, session.testsfailed)
