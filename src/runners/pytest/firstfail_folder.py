"""The folder that pytest shares with firstfail. Names are bound on import, since a test may leave them patched."""

from __future__ import annotations

import os
import sys
import time
from io import FileIO
from os import F_OK, access

SHARED_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
ROOT = os.path.realpath(os.environ.get("FIRSTFAIL_ROOT", "."))
ENVIRONMENT = os.path.realpath(sys.prefix)
# freezegun patches every module-level reference to a clock, but does not look inside a tuple.
CLOCK = (time.time,)


def has_flag(name: str) -> bool:
    return access(f"{SHARED_FOLDER}/{name}", F_OK)


def set_flag(name: str) -> None:
    FileIO(f"{SHARED_FOLDER}/{name}", "w").close()


def lines_of(name: str) -> list[str]:
    with FileIO(f"{SHARED_FOLDER}/{name}") as file:
        return [line for line in file.readall().decode().split("\n") if line]


def escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", " ").replace("\r", "")


def is_project_file(path: object, root: str) -> bool:
    """Whether it is a file of the project at this root, and not of a virtual environment inside it."""
    if not isinstance(path, str) or not path.startswith(root + os.sep):
        return False
    is_of_environment = ENVIRONMENT.startswith(root + os.sep) and path.startswith(ENVIRONMENT + os.sep)
    return not is_of_environment and "-packages" not in path[len(root) :]


class EventFile:
    """Unbuffered, so that no event is lost if the process is killed."""

    def __init__(self, name: str) -> None:
        self.file = FileIO(f"{SHARED_FOLDER}/{name}", "a")

    def write(self, *fields: str) -> None:
        self.file.write(("\t".join(fields) + "\n").encode(errors="replace"))

    def write_each(self, kind: str, tests: list[str]) -> None:
        self.file.write("".join(f"{kind}\t{test}\n" for test in tests).encode(errors="replace"))

    def write_result(self, test: str, outcome: str, seconds: float) -> None:
        self.write("end", test, outcome, f"{seconds:.6f}", str(int(CLOCK[0]() * 1000)))

    def close(self) -> None:
        self.file.close()
