"""Seeded order dependencies."""

import os
from pathlib import Path

import pytest
import shop


def test_a_price_has_tax():
    assert shop.gross("tea") == 3


def test_a_new_rate_applies():
    shop.settings["rate"] = 100
    assert shop.gross("tea") == 6


def test_the_rate_can_be_restored():
    shop.settings["rate"] = 20
    assert shop.gross("tea") == 3


def test_an_item_is_added():
    shop.prices["cake"] = 0
    assert len(shop.prices) == 2


def test_cake_is_free():
    assert shop.gross("cake") == 0


def test_a_user_registers():
    shop.register("ada")
    assert shop.users == ["ada"]


def test_a_user_is_listed():
    shop.users[:] = ["ada"]
    assert len(shop.users) == 1


def test_logging_in():
    shop.Session.current = "ada"
    assert shop.Session.current


def test_the_greeting():
    assert shop.greeting() == "Hello, Ada"


def test_a_ledger_is_written():
    assert Path("ledger.txt").write_text("3") == 1


def test_the_ledger_is_read():
    assert Path("ledger.txt").read_text() == "3"


def test_the_region_is_set():
    os.environ["SHOP_REGION"] = "north"
    assert os.getenv("SHOP_REGION")


def test_the_region_is_north():
    assert os.getenv("SHOP_REGION") == "north"


@pytest.mark.parametrize("name", ["soap", "rope", "salt", "ink", "wax", "oil", "tar", "hay"])
def test_an_unknown_item_has_no_price(name):
    with pytest.raises(KeyError):
        shop.gross(name)
