from datetime import datetime

import pytest
from genai_prices import Usage, calc_price

from clinic.money.bill import price
from clinic.money.prices import Price
from tests.sessions import request, session


def charge(made, prices=None):
    priced = price(session(made), prices or {})
    return priced.bill.charge(priced.events[0])


@pytest.mark.parametrize(
    "model", ["claude-sonnet-4-5-20250929", "claude-opus-4-6", "deepseek-v4-flash", "gpt-5.5"]
)
@pytest.mark.parametrize(
    "when", ["2026-02-01T00:59:59Z", "2026-10-01T00:59:59Z", "2026-10-01T01:00:00Z"]
)
@pytest.mark.parametrize("cached", [0, 197_000, 197_001, 400_000])
def test_tiers_dates_and_hours_agree_with_the_price_list(model, when, cached):
    moment = datetime.fromisoformat(when)
    made = request(
        model, input=1000, cache_write=2000, cache_read=cached, output=500, time=moment.timestamp()
    )
    usage = Usage(
        input_tokens=made.context,
        cache_write_tokens=2000,
        cache_read_tokens=cached,
        output_tokens=500,
    )
    assert charge(made).usd == pytest.approx(
        float(calc_price(usage, model, genai_request_timestamp=moment).total_price)
    )


def test_each_cache_lifetime_has_its_own_price():
    made = request(
        "anthropic/claude-opus-4-5", cache_write=100_000, cache_write_1h=40_000, time=1.78e9
    )
    assert charge(made).usd == pytest.approx(0.06 * 6.25 + 0.04 * 10)


@pytest.mark.parametrize("model", ["", "our-own-model"])
def test_an_unknown_model_is_unpriced_rather_than_free(model):
    made = request(model, input=1000)
    assert charge(made).rates is None


def test_an_override_wins():
    made = request("GPT-5.5", input=1_000_000, cache_read=1_000_000)
    assert charge(made, {"gpt-5.5": Price(input=2, output=9, cache_read=0)}).usd == pytest.approx(2)
