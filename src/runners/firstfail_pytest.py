"""Runs pytest's tests in firstfail's order, and tells firstfail how each ended. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

RUN = Path(__file__).parent.parent
ROOT = os.environ.get("FIRSTFAIL_ROOT", ".")
OWN_ORDER_OPTIONS = {"failedfirst": "--ff", "newfirst": "--nf", "stepwise": "--sw"}
OWN_ORDER_MARKS = {"order", "run", "dependency", "depends"}
STOPPED = "firstfail stops here, as asked"
SHARED_SCOPES = (("package", pytest.Package), ("module", pytest.Module), ("class", pytest.Class))


def pytest_configure(config: Any) -> None:
    config.pluginmanager.register(Follower(config), "firstfail-follower")


def kin(test: str) -> Iterator[str]:
    """A test's function, then its classes and its file."""
    names = test.partition("[")[0].split("::")
    for count in range(len(names), 0, -1):
        yield "::".join(names[:count])


def shared_scope(item: Any) -> Any:
    """The node whose fixtures would be set up again if its tests were parted."""
    fixtures = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", None)
    if not fixtures:
        return item
    scopes = {definitions[-1].scope for definitions in fixtures.values() if definitions}
    for scope, kind in SHARED_SCOPES:
        if scope in scopes:
            return item.getparent(kind) or item
    return item


class Follower:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.is_worker = hasattr(config, "workerinput")
        # Opened now, since tests may patch `open`.
        self.events = open(RUN / "events" / f"{os.getpid()}.tsv", "a", encoding="utf-8", errors="replace")  # noqa: SIM115
        self.fails_fast = (RUN / "fail-fast").exists()
        self.folder = os.path.realpath(str(config.rootdir))
        self.files: dict[str, str] = {}
        self.running: dict[str, tuple[str, float]] = {}
        self.session: Any = None

    def tell(self, *fields: str) -> None:
        self.events.write("\t".join(fields) + "\n")
        self.events.flush()

    def id_of(self, nodeid: str) -> str:
        file, separator, rest = nodeid.partition("::")
        if file not in self.files:
            self.files[file] = os.path.relpath(os.path.join(self.folder, file), ROOT).replace(os.sep, "/")
        test = self.files[file] + separator + rest
        return test if test.isprintable() else re.sub(r"[\t\r\n]", " ", test)

    def own_order(self, items: list[Any]) -> str | None:
        flags = [flag for option, flag in OWN_ORDER_OPTIONS.items() if self.config.getoption(option, False)]
        marks = {mark.name for parent in {item.parent for item in items} for mark in parent.iter_markers()}
        marks = (marks | {mark.name for item in items for mark in item.own_markers}) & OWN_ORDER_MARKS
        return next(iter(flags + [f"The mark `{name}`" for name in sorted(marks)]), None)

    def ordered(self, items: list[Any]) -> list[Any]:
        listed = (RUN / "order.txt").read_text(encoding="utf-8").split("\n")
        ranks = {test: rank for rank, test in enumerate(listed)}
        ids = [self.id_of(item.nodeid) for item in items]
        if any(test not in ranks for test in ids):
            for rank, test in enumerate(listed):
                for name in kin(test):
                    ranks.setdefault(name, rank)
            for test in ids:
                # A test of which nothing is known is new, and goes first.
                ranks.setdefault(test, next((ranks[name] for name in kin(test) if name in ranks), -1))
        own = [ranks[test] for test in ids]
        scopes = [shared_scope(item) for item in items]
        by_rank = sorted(range(len(items)), key=own.__getitem__)
        best: dict[int, int] = {}
        for place, at in enumerate(by_rank):
            best.setdefault(id(scopes[at]), place)
        return [items[at] for at in sorted(by_rank, key=lambda at: best[id(scopes[at])])]

    def constrained(self, items: list[Any]) -> list[Any]:
        """Each test is preceded by those that healing found must come before it."""
        earlier: dict[str, list[str]] = {}
        for line in filter(None, (RUN / "pairs.txt").read_text(encoding="utf-8").split("\n")):
            first, _, second = line.partition("\t")
            earlier.setdefault(second, []).append(first)
        if not earlier:
            return items
        by_id = {self.id_of(item.nodeid): item for item in items}
        placed: list[Any] = []
        met: set[int] = set()

        def place(item: Any) -> None:
            if item is not None and id(item) not in met:
                met.add(id(item))
                for other in earlier.get(self.id_of(item.nodeid), ()):
                    place(by_id.get(other))
                placed.append(item)

        for item in items:
            place(item)
        return placed

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Iterator[None]:
        yield
        if (RUN / "heal").exists() and not (RUN / "order.txt").stat().st_size:
            return
        try:
            reason = self.own_order(items)
            if reason:
                self.tell("note", f"{reason} asks for an order of its own, so the tests run in that one.")
            else:
                items[:] = self.constrained(self.ordered(items))
        except Exception as problem:  # noqa: BLE001
            self.tell("note", f"Ordering failed, so the tests run in pytest's order: {problem!r}")

    def pytest_sessionstart(self, session: Any) -> None:
        self.session = session

    def pytest_collection_finish(self, session: Any) -> None:
        if not self.is_worker and not self.config.getoption("collectonly"):
            self.plan([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.tell("note", "xdist runs tests side by side, so they follow the order only roughly.")
        self.plan(ids)

    def plan(self, nodeids: list[str]) -> None:
        self.events.writelines(f"plan\t{self.id_of(nodeid)}\n" for nodeid in nodeids)
        self.events.flush()

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.tell("broken")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        if not self.is_worker and (RUN / "stop").exists() and getattr(session, "items", None):
            raise session.Interrupted(STOPPED)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self.is_worker:
            self.tell("start", self.id_of(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.is_worker:
            return
        outcome, seconds = self.running.pop(report.nodeid, ("passed", 0.0))
        if outcome != "failed" and report.outcome in ("failed", "skipped"):
            outcome = report.outcome
        seconds += report.duration
        # A worker that crashed reports no teardown.
        if report.when in ("setup", "call"):
            self.running[report.nodeid] = (outcome, seconds)
            return
        self.tell("end", self.id_of(report.nodeid), outcome, f"{seconds:.6f}")
        if outcome == "failed" and self.fails_fast:
            (RUN / "stop").touch()
        if (RUN / "stop").exists():
            loop = self.config.pluginmanager.getplugin("dsession") or self.session
            loop.shouldstop = STOPPED

    def pytest_unconfigure(self) -> None:
        self.tell("done")
        self.events.close()
