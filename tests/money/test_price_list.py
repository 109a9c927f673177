import re
from datetime import UTC, datetime

import pytest
from genai_prices.data import providers

from clinic.money import price_list, prices
from clinic.money.price_list import types

MOMENTS = [
    datetime(2024, 1, 1, tzinfo=UTC),
    *(
        datetime(2026, month, 17, hour, tzinfo=UTC)
        for month in (2, 8, 11)
        for hour in (0, 2, 4, 17)
    ),
]


def tiers(model):
    return model and [prices._tiers(model.get_prices(moment)) for moment in MOMENTS]


def test_every_model_is_found_and_priced_as_by_the_package():
    assert price_list.providers() is not None
    ids = {model.id.lower() for provider in providers for model in provider.models}
    packed = {re.sub(r"(20\d\d)-(\d\d)-", r"\1\2", name) for name in ids}
    found = 0
    for name in sorted(ids | packed | {"claude-opus-4-6[1m]", "gpt-5.2-20251211", "unheard-of"}):
        model = price_list.find_model(name)
        assert tiers(model) == tiers(price_list._ask_the_package(name)), name
        found += model is not None
    assert found > 300


@pytest.fixture
def unbuildable(monkeypatch):
    monkeypatch.delattr(types, "ClauseOr")
    price_list.providers.cache_clear()
    yield
    price_list.providers.cache_clear()


def test_a_list_with_something_new_in_it_is_left_to_the_package(unbuildable):
    assert price_list.providers() is None
    assert tiers(price_list.find_model("claude-opus-4-6"))[-1]
