from datetime import UTC, datetime, timedelta

import pytest
from genai_prices import Usage, calc_price

from clinic.money.bill import price
from clinic.money.price_list import day_of, latest_of
from clinic.money.prices import Price
from clinic.money.tariffs import rates_for
from tests.sessions import PRICE, request, session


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


@pytest.mark.parametrize("model", ["claude-opus-4-6", "deepseek-v4-flash", "gpt-5.5", "o3"])
@pytest.mark.parametrize("tier", ["", "fast", "flex"])
def test_one_week_stands_for_the_later_ones(model, tier):
    for day in range(0, 900, 11):
        midnight = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=day)
        for second, rates in day_of(model, "", tier, "", midnight):
            made = request(model, tier=tier, time=midnight.timestamp() + second)
            assert rates_for(made, {}) == rates


def test_a_new_day_does_not_need_the_price_list(monkeypatch):
    def on(day):
        return rates_for(request("gpt-5.5", time=4e9 + day * 86_400), {})

    known = on(0)
    monkeypatch.delattr("clinic.money.price_list.day_of")
    assert on(100) == known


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


def paid(model, when="2026-11-03T12:00:00Z", prices=None, **conditions):
    """The charge for 100,000 tokens in and 10,000 out."""
    time = datetime.fromisoformat(when).timestamp()
    return charge(request(model, input=100_000, output=10_000, time=time, **conditions), prices)


@pytest.mark.parametrize(
    ("model", "conditions", "usd"),
    [
        ("claude-opus-5", {"tier": "standard", "region": "not_available"}, 0.75),
        ("claude-opus-5", {"tier": "fast"}, 1.5),
        ("claude-opus-5", {"tier": "fast", "region": "us", "searches": 3}, 1.65 + 0.03),
        ("claude-opus-5-fast", {}, 1.5),
        ("claude-opus-5[1m]", {}, 0.75),
        ("claude-opus-5@20260723", {}, 0.75),
        ("claude-opus-4-6", {"tier": "fast", "when": "2026-04-01T12:00:00Z"}, 4.5),
        ("gpt-5.5", {"tier": "priority"}, 2),
        ("gpt-5.5", {"tier": "fast", "when": "2026-06-01T12:00:00Z"}, 2),
        ("gpt-5.5", {"tier": "flex", "when": "2026-06-01T12:00:00Z"}, 0.4),
        ("gpt-5.5", {"tier": "default", "provider": "our-gateway", "searches": 2}, 0.82),
        ("gpt-5.6-sol", {"tier": "priority", "when": "2026-07-15T12:00:00Z"}, 1.6),
        ("global.anthropic.claude-sonnet-4-6", {}, 0.45),
        ("eu.anthropic.claude-opus-4-5-20251101-v1:0", {}, 0.825),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5", {}, 0.825),
        ("openrouter/anthropic/claude-opus-4.5:nitro", {}, 0.75),
        ("qwen/qwen3-coder:free", {}, 0),
        ("deepseek-r1:14b", {}, 0),
        ("ollama/gpt-oss-120b", {}, 0),
        ("openai/gpt-oss-120b", {"provider": "lmstudio"}, 0),
    ],
)
def test_a_price_follows_its_conditions(model, conditions, usd):
    made = paid(model, **conditions)
    assert made.usd == pytest.approx(usd)
    assert made.rates
    assert not made.is_floor


@pytest.mark.parametrize(
    ("model", "when", "input_price"),
    [
        ("deepseek-v4-pro", "2026-07-15T02:00:00Z", 0.435),
        ("deepseek-v4-pro", "2026-08-16T15:59:00Z", 0.435),
        ("deepseek-v4-pro", "2026-08-16T16:00:00Z", 0.66),
        ("deepseek-v4-pro", "2026-08-22T02:00:00Z", 1.32),  # the last Saturday with peak hours
        ("deepseek-v4-pro", "2026-08-23T02:00:00Z", 0.66),
        ("deepseek-v4-pro", "2026-08-24T09:59:00Z", 1.32),
        ("deepseek-v4-pro", "2026-08-24T10:00:00Z", 0.66),
        ("deepseek-v4-flash", "2026-08-24T02:00:00Z", 0.44),
        ("deepseek-v4-flash", "2026-09-14T02:00:00Z", 0.3),
        ("deepseek-flash", "2026-09-19T07:00:00Z", 0.15),
    ],
)
def test_deepseeks_peak_hours_have_a_first_day_and_spare_weekends(model, when, input_price):
    assert paid(model, when).rates.input * 1e6 == pytest.approx(input_price)


def test_a_reseller_has_prices_of_its_own():
    resold = paid("deepseek/deepseek-v4-pro", provider="openrouter")
    assert resold.usd not in (0, paid("deepseek-v4-pro").usd)
    assert paid("z-ai/glm-4.6").usd > 0


@pytest.mark.parametrize(
    ("model", "conditions"),
    [
        ("claude-sonnet-4-6", {"tier": "priority"}),
        ("claude-sonnet-4-6", {"region": "moon"}),
        ("deepseek-v4-pro", {"searches": 1}),
    ],
)
def test_a_surcharge_of_unknown_size_makes_a_lower_bound(model, conditions):
    made = paid(model, **conditions)
    assert (made.usd, made.is_floor) == (paid(model).usd, True)


@pytest.mark.parametrize(
    ("model", "tier"), [("deepseek-v4-pro", "flex"), ("deepseek-v4-pro:cloud", "")]
)
def test_a_discount_of_unknown_size_leaves_a_request_unpriced(model, tier):
    assert paid(model, tier=tier).rates is None


def test_an_alias_means_the_latest_model():
    latest = latest_of("sonnet")
    assert latest >= "claude-sonnet-5-5"
    assert paid("sonnet[1m]").usd == paid(latest).usd
    assert paid("sonnet", prices={latest: Price(input=10, output=0)}).usd == pytest.approx(1)


def test_the_users_own_price_is_the_standard_one():
    own = {"claude-opus-5": Price(input=1, output=0)}
    assert paid("claude-opus-5[1m]", prices=own, tier="fast", searches=1).usd == pytest.approx(0.21)


def test_a_turn_of_two_passes_has_one_context_and_pays_for_both():
    first = request(cache_write=100_000)
    twice = request(cache_read=201_000, cache_write=2000, last_pass=102_000)
    bill = (priced := price(session(first, twice), {"priced": PRICE})).bill
    made = bill.charge(priced.events[1])
    assert (made.context, made.rebuilt_tokens) == (102_000, 0)
    assert made.usd == pytest.approx(0.201 + 0.025)
    assert sum(bill.parts.values()) == pytest.approx(1.25 + made.usd)
