"""What the benchmarks share. They need a quiet machine, and firstfail on the PATH or in $FIRSTFAIL."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Any

os.environ["FIRSTFAIL_DEVICE"] = "cpu"
# For a project's tests, which are timed as they run for its developers: with compiled modules.
TEST_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
LONGEST_TEST_SECONDS = 300
FIRSTFAIL = shlex.split(os.environ.get("FIRSTFAIL", "firstfail"))


@dataclass
class Run:
    printed: bytes
    seconds: float
    megabytes: float
    processor_seconds: float

    def json(self) -> Any:
        return json.loads(self.printed)


def run(*words: object, program: list[str] = FIRSTFAIL) -> Run:
    """Times a whole command. A child starts with its parent's peak memory, so call it while this process is small."""
    started = time.perf_counter()
    command = [*program, *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        printed, (_, status, usage) = child.stdout.read(), os.wait4(child.pid, 0)
    if status:
        sys.exit(f"`{shlex.join(command)}` failed; run it to see why")
    return Run(printed, time.perf_counter() - started, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def agree(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"{what}: firstfail gives {str(ours)[:200]}, and its peer {str(theirs)[:200]}")


def row(work: str, ours: float, peer: float, note: str = "") -> None:
    print(f"| {work} | {1000 * ours:,.1f} ms | {1000 * peer:,.1f} ms | {peer / ours:,.1f} | {note} |", flush=True)
