"""The paper's example, on SQLite. B needs A's write, which a seeded chance leaves unfinished."""

import sqlite3

import pytest
from firstfail_study import chance


@pytest.fixture
def database():
    connection = sqlite3.connect("app.db", isolation_level=None)
    connection.execute("pragma synchronous = off")
    connection.execute("create table if not exists users (name text primary key)")
    connection.execute("create table if not exists profiles (name text primary key, goal text)")
    yield connection
    connection.close()


def test_a_user_logs_in(database):
    is_new = database.execute("insert or ignore into users values ('ada')").rowcount
    if is_new and not chance("profile", 0.3):
        database.execute("insert into profiles values ('ada', '')")
    assert database.execute("select name from users").fetchall() == [("ada",)]


def test_b_profile_is_updated(database):
    assert database.execute("update profiles set goal = 'run' where name = 'ada'").rowcount == 1


def test_c_recommendation_is_ranked():
    assert max({"walk": 0.4, "run": 0.9}.items(), key=lambda own: own[1])[0] == "run"
