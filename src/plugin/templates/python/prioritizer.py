"""A first prioritizer: the most covered statements per second first. firstfail.py lists all that a suite can tell."""

from firstfail import Suite, serve


def order(suite: Suite) -> list[int]:
    return sorted(suite.tests, key=lambda test: -suite.statements[test] / (suite.seconds[test] + 0.1))


serve(order, needs=["coverage", "durations"])
