"""Seeded timing and resource flakiness, of the kinds in training but by other means."""

import fcntl
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from firstfail_study import chance, lasting_chance

with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    ADDRESS = probe.getsockname()


@pytest.mark.timeout(0.06)
def test_a_report_is_built_on_a_busy_machine():
    pages = [time.sleep(0.01) for _ in range(10 if lasting_chance("busy machine", 0.2) else 1)]
    assert pages


def test_a_job_ends_in_time():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(time.sleep, 0.09 if chance("job", 0.2) else 0).result(timeout=0.06) is None


def test_events_arrive_in_order():
    events = []
    first = threading.Timer(0.04 if chance("events", 0.2) else 0, events.append, ["opened"])
    first.start()
    first.join(0.02)
    events.append("closed")
    first.join()
    assert events == ["opened", "closed"]


def test_the_server_gets_its_port():
    if chance("port", 0.2):
        other = socket.create_server(ADDRESS)
        threading.Timer(0.03, other.close).start()
    with socket.create_server(ADDRESS) as server:
        assert server.getsockname() == ADDRESS


def test_the_spool_is_locked():
    if chance("spool", 0.2):
        other = open("spool", "a")  # noqa: SIM115
        fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        threading.Timer(0.25, other.close).start()
    with open("spool", "a") as spool:
        assert fcntl.flock(spool, fcntl.LOCK_EX | fcntl.LOCK_NB) is None
