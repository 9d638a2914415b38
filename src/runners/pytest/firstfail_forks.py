"""Keeps a copy of pytest from before its first test. A fork of that copy is a fresh process that needs no imports."""

from __future__ import annotations

import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

# Bound now, since a test may leave the name patched.
write, close = os.write, os.close


def sockets() -> set[str]:
    found = set()
    with suppress(OSError):
        for name in os.listdir("/proc/self/fd"):
            with suppress(OSError):
                found.add(os.readlink(f"/proc/self/fd/{name}"))
    return {name for name in found if name.startswith("socket:")}


INHERITED_SOCKETS = sockets()


def can_fork() -> bool:
    """A fork would lose any other threads, and would share any open connections."""
    return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1 and sockets() <= INHERITED_SOCKETS


class ForkServer:
    def __init__(self, answer: Callable[[int], None], finish: Callable[[int], None]) -> None:
        requests, self.pipe = os.pipe()
        if middle := os.fork():
            os.close(requests)
            os.waitpid(middle, 0)
            return
        try:
            # Forks twice, so that a test which waits for all its child processes does not wait for this one.
            if not os.fork():
                os.close(self.pipe)
                with os.fdopen(requests) as lines:
                    for line in lines:
                        number, seconds = line.split()
                        self.supervise(requests, answer, int(number), time.monotonic() + float(seconds))
                        finish(int(number))
        finally:
            os._exit(0)

    @staticmethod
    def supervise(requests: int, answer: Callable[[int], None], number: int, deadline: float) -> None:
        child = os.fork()
        if not child:
            try:
                os.setpgid(0, 0)
                answer(number)
            finally:
                os._exit(0)
        try:
            # No request comes while one is running, so the pipe becomes readable only if pytest has exited.
            while not os.waitpid(child, os.WNOHANG)[0] and time.monotonic() < deadline:
                if select.select([requests], [], [], 0.001)[0]:
                    break
        finally:
            with suppress(OSError):
                os.killpg(child, signal.SIGKILL)
                os.waitpid(child, 0)

    def ask(self, number: int, seconds: str) -> None:
        write(self.pipe, f"{number} {seconds}\n".encode())

    def dismiss(self) -> None:
        close(self.pipe)
