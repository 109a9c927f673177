import pytest
from msgspec.structs import replace

from clinic.money.bill import price
from clinic.money.prices import Price
from clinic.money.replay import CacheForAnHour, CompactAt, Saving, SwitchModel, replay
from clinic.records import Request
from tests.sessions import PRICE, request, session

MICRO = 1e-6
HALF = Price(input=5, output=25, cache_read=0.5, cache_write=6.25, cache_write_1h=10)
PRICES = {"priced": PRICE, "half": HALF}


def charges(*requests):
    priced = price(session(*requests), PRICES)
    return priced.bill.charges(priced.own(Request))


def growing(*contexts):
    """Requests that each write their last 1,000 tokens, and read the rest from the cache."""
    return charges(*(request(cache_read=size - 1000, cache_write=1000) for size in contexts))


def with_a_break(seconds):
    first, second = charges(request(cache_write=50_000), request(cache_write=51_000))
    return [first, replace(second, idle=seconds)]


def test_compacting_sooner_is_replayed_net_of_its_price():
    saving = replay([growing(10_000, 60_000, 110_000, 111_000, 112_000)], CompactAt(100_000))
    dropped = 110_000 - (10_000 + 24_000)
    assert (saving.compactions, saving.tokens) == (1, 2 * dropped - 114_000)
    assert saving.gross_usd == pytest.approx(2 * dropped * MICRO)
    assert saving.price_usd == pytest.approx((110_000 + 4000 * 50 + 24_000 * 11.5) * MICRO)


def test_compacting_sooner_only_shifts_a_compaction_that_came_anyway():
    contexts = [10_000, 110_000, 150_000, 30_000, 31_000, 32_000]
    saving = replay([growing(*contexts)], CompactAt(100_000))
    replayed = [10_000, 110_000, 74_000, 74_000, 75_000, 76_000]
    assert saving.compactions == 0
    assert saving.gross_usd == pytest.approx((sum(contexts) - sum(replayed)) * MICRO)
    assert saving.usd < 0


def test_another_model_is_priced_as_the_user_says_and_unpriced_requests_stay_out():
    requests = charges(request(input=1000, output=100), request("our-own-model", input=9000))
    assert replay([requests], SwitchModel("half", PRICES)).usd == pytest.approx(7500 * MICRO)
    assert replay([requests], SwitchModel("our-own-model", PRICES)).usd == 0


@pytest.mark.parametrize(
    ("seconds", "gross", "written"), [(3600, 50_000 * 11.5, 51_000), (3601, 0, 101_000)]
)
def test_an_hours_cache_spares_shorter_breaks_and_makes_writes_cost_more(seconds, gross, written):
    saving = replay([with_a_break(seconds)], CacheForAnHour())
    assert saving.gross_usd == pytest.approx(gross * MICRO)
    assert saving.price_usd == pytest.approx(written * 7.5 * MICRO)


def test_changes_made_together_do_not_claim_the_same_dollars():
    saving = replay([with_a_break(600)], CacheForAnHour(), SwitchModel("half", PRICES))
    paid, would_pay = 101_000 * 12.5, 51_000 * 10 + 50_000 * 0.5
    assert saving.usd == pytest.approx((paid - would_pay) * MICRO)


def test_a_session_without_requests_saves_nothing():
    changes = SwitchModel("half", PRICES), CacheForAnHour(), CompactAt(100_000)
    assert replay([[]], *changes) == Saving()


def test_compacting_hands_on_the_shorter_requests():
    requests, saving = growing(10_000, 110_000, 111_000), Saving()
    last = list(CompactAt(100_000).apply(requests, saving))[-1]
    assert (last.context, last.cache_read, last.cache_write) == (35_000, 34_000, 1000)
    assert requests[-1].usd - last.usd == pytest.approx(saving.gross_usd)
