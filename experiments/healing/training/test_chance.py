"""Seeded timing and resource flakiness."""

import queue
import sqlite3
import threading
import time

import pytest
from firstfail_study import chance, lasting_chance


@pytest.mark.timeout(0.05)
def test_a_slow_day():
    time.sleep(0.08 if lasting_chance("slow day", 0.4) else 0)
    assert time.time() > 0


def test_a_reply_comes():
    replies = queue.Queue()
    threading.Timer(0.05 if chance("reply", 0.3) else 0, replies.put, ["ok"]).start()
    assert replies.get(timeout=0.03) == "ok"


def test_a_worker_has_run():
    done = threading.Event()
    threading.Timer(0.05 if chance("worker", 0.3) else 0, done.set).start()
    assert done.wait(0.03), "the worker did not run"


def test_the_database_takes_a_write():
    if chance("backup", 0.3):
        backup = sqlite3.connect("shop.db", timeout=0, check_same_thread=False)
        backup.execute("begin exclusive")
        threading.Timer(0.1, backup.close).start()
    assert sqlite3.connect("shop.db", timeout=0).execute("begin immediate")
