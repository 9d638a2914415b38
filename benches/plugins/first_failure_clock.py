"""A pytest plug-in that notes when the first test fails, and how many have run by then."""

import os
import time
from pathlib import Path
from typing import Any

STARTED: list[str] = []


def pytest_runtest_logstart(nodeid: str) -> None:
    STARTED.append(nodeid)


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed and not NOTE.exists():
        NOTE.write_text(f"{CLOCK[0]()} {len(STARTED)}")


# A test may change the variables, or replace the clock.
NOTE, CLOCK = Path(os.environ["FIRST_FAILURE_NOTE"]), (time.time,)
