"""Observes which functions are called and which files are opened, without changing any code."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, Tuple  # noqa: UP035

# Before Python 3.12 every call costs time. Stopping here bounds the delay, so that no test misses a deadline by much.
MOST_CALLS = 100_000
# The numbers of sys.monitoring that are reserved for no kind of tool.
FREE_TOOLS = (4, 3)
MONITORING: Any = getattr(sys, "monitoring", None)

# A file, with a function's first line. The line is 0 for a file that was opened.
Place = Tuple[Any, int]  # noqa: UP006


class Observer:
    def __init__(self) -> None:
        self.places: set[Place] | None = None
        self.calls_left = 0
        self.tool = next((tool for tool in FREE_TOOLS if MONITORING and not MONITORING.get_tool(tool)), None)
        if self.tool is not None:
            MONITORING.use_tool_id(self.tool, "firstfail")
            MONITORING.register_callback(self.tool, MONITORING.events.PY_START, self.on_first_call)
        sys.addaudithook(self.on_audit)

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self.places is not None and isinstance(arguments[0], str):
            self.places.add((arguments[0], 0))

    def on_first_call(self, code: CodeType, _offset: int) -> Any:
        if self.places is not None:
            self.places.add((code.co_filename, code.co_firstlineno))
        return MONITORING.DISABLE

    def on_call(self, frame: FrameType, _event: str, _argument: object) -> None:
        code, places = frame.f_code, self.places
        if places is not None:
            places.add((code.co_filename, code.co_firstlineno))
        self.calls_left -= 1
        if not self.calls_left:
            self.stop_calls()

    def start_calls(self) -> None:
        self.calls_left = MOST_CALLS
        if self.tool is not None:
            MONITORING.set_events(self.tool, MONITORING.events.PY_START)
            MONITORING.restart_events()
        # A tracer is cheaper than a profiler, but coverage.py or a debugger may have set one.
        elif sys.gettrace() in (None, self.on_call):
            sys.settrace(self.on_call)
        elif sys.getprofile() is None:
            sys.setprofile(self.on_call)

    def stop_calls(self) -> None:
        if self.tool is not None:
            MONITORING.set_events(self.tool, 0)
        if sys.gettrace() == self.on_call:
            sys.settrace(None)
        if sys.getprofile() == self.on_call:
            sys.setprofile(None)

    @contextmanager
    def adding_to(self, places: set[Place], with_calls: bool) -> Iterator[None]:
        """It may be nested, as when a test asks for a fixture."""
        outer, self.places = self.places, places
        if with_calls:
            self.start_calls()
        try:
            yield
        finally:
            self.places = outer
            if with_calls and outer is None:
                self.stop_calls()
