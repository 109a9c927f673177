import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinic.money.bill import price
from clinic.money.changes import (
    CacheForAnHour,
    CompactAt,
    DropRequests,
    KeepCache,
    MergeRequests,
    ShrinkContent,
    ShrinkStartup,
    StartAfresh,
    SwitchModel,
)
from clinic.money.prices import Price
from clinic.money.replay import Replay, Saving
from clinic.money.steps import pack
from clinic.records import Compaction, Purpose, Request, ToolCall
from tests.sessions import PRICE, request, run, session

MICRO = 1e-6
READ, WRITE, WRITE_1H, OUTPUT = 1, 12.5, 20, 50
HALF = Price(input=5, output=25, cache_read=0.5, cache_write=6.25, cache_write_1h=10)
PRICES = {"priced": PRICE, "half": HALF}


class Logged:
    def __init__(self, *events):
        self.session = price(session(*events), PRICES)
        self.ids = [self.session.id]
        self.replay = Replay({self.session.id: pack(self.session)})
        self.requests = [self.session.bill.place(each) for each in self.session.own(Request)]
        self.results = [self.session.bill.place(each) for each in self.session.own(ToolCall)]

    def saves(self, *changes):
        """In millionths of a dollar, which is tokens times their price per million."""
        return pytest.approx(self.replay(*changes).usd / MICRO, abs=1e-3)


def growing(*contexts):
    """Requests that each read the one before from the cache, and write the rest."""
    return [
        request(cache_read=before, cache_write=size - before)
        for before, size in zip((0, *contexts), contexts, strict=False)
    ]


def output(chars):
    result = run("cat log")
    result.chars = chars
    return result


def summary():
    return Compaction(path="log", line=1)


def with_a_break(history=200_000):
    return Logged(*growing(10_000, history), request(cache_write=history + 1000))


def test_a_dropped_request_leaves_its_cache_write_to_the_next():
    logged = Logged(*growing(10_000, 30_000, 31_000, 32_000))
    assert logged.saves(DropRequests(logged.requests[1:3])) == (30_000 + 31_000) * READ


def test_a_dropped_request_takes_its_search_fees_with_it():
    logged = Logged(request("claude-opus-5", input=1000, searches=2))
    assert logged.saves(DropRequests(logged.requests)) == 5000 + 20_000


def test_dropping_a_rebuild_does_not_save_the_rebuild():
    rebuilt, after = request(cache_write=51_000), request(cache_read=51_000, cache_write=1000)
    logged = Logged(*growing(50_000), rebuilt, after)
    assert logged.saves(DropRequests(logged.requests[1:2])) == 51_000 * READ


def test_content_that_is_left_out_is_spared_in_every_request_up_to_a_summary():
    first, second, third = growing(10_000, 20_000, 21_000)
    rebuilt, later = request(cache_write=22_000), request(cache_read=10_000, cache_write=20_000)
    logged = Logged(first, output(40_000), second, third, rebuilt, summary(), later)
    (result,) = logged.results
    assert logged.saves(ShrinkContent([result.part(0.5)])) == 5000 * (WRITE + READ + WRITE)
    carried = logged.session.bill.carried_usd(logged.session.own(ToolCall)[0])
    assert logged.saves(ShrinkContent([result])) == carried / MICRO


def test_two_changes_cannot_leave_out_the_same_content_twice():
    first, second = growing(10_000, 30_000)
    logged = Logged(first, output(40_000), output(40_000), second)
    one, other = logged.results
    assert logged.saves(ShrinkContent([one]), ShrinkContent([one.part(0.5)])) == 10_000 * WRITE
    assert logged.saves(ShrinkContent([one]), ShrinkContent([other])) == 20_000 * WRITE


def test_a_smaller_startup_is_spared_in_every_request():
    logged = Logged(*growing(10_000, 20_000, 21_000))
    assert logged.saves(ShrinkStartup({logged.ids[0]: 4000})) == 4000 * (WRITE + 2 * READ)
    assert logged.saves(ShrinkStartup({logged.ids[0]: 10**6})) == 10_000 * (WRITE + 2 * READ)


def test_compacting_pays_for_its_summary_and_for_reading_again():
    logged = Logged(*growing(10_000, 110_000, 111_000, 112_000))
    spared = 2 * (110_000 - 40_000) * READ
    summarising = 110_000 * READ + 4000 * OUTPUT
    restarting = 5000 * READ + 15_000 * WRITE + 200 * OUTPUT
    rereading = (20 + 25 + 30 + 35) * 1000 * READ + 20_000 * WRITE + 800 * OUTPUT
    change = CompactAt(logged.ids, 100_000)
    assert logged.saves(change) == spared - summarising - restarting - rereading
    assert logged.replay(change).summaries == 1


def test_compacting_sooner_takes_the_place_of_a_compaction_that_came_anyway():
    after = request(cache_read=10_000, cache_write=20_000)
    logged = Logged(*growing(10_000, 110_000, 150_000), summary(), after)
    steps = CompactAt(logged.ids, 100_000).apply("", logged.replay.run(logged.ids[0])).steps
    assert [s.context for s in steps if s.is_reply] == [10_000, 110_000, 80_000, 80_000]


def test_a_new_session_pays_for_its_startup_and_for_reading_again():
    logged = with_a_break()
    rereading = (10 + 15 + 20 + 25) * 1000 * READ + 20_000 * WRITE + 800 * OUTPUT
    assert logged.saves(StartAfresh(logged.requests[2:])) == 190_000 * (WRITE - READ) - rereading
    short = with_a_break(30_000)
    assert short.replay(StartAfresh(short.requests[2:])).usd < 0


def test_an_hours_cache_spares_the_rebuild_and_makes_writes_cost_more():
    logged = with_a_break()
    changes = KeepCache(logged.requests[2:]), CacheForAnHour(logged.ids)
    assert logged.saves(*changes) == 200_000 * (WRITE - READ) - 201_000 * (WRITE_1H - WRITE)


def test_another_model_is_priced_as_the_user_says_and_unpriced_requests_stay_out():
    logged = Logged(request(input=1000, output=100), request("our-own-model", input=9000))
    assert logged.saves(SwitchModel(logged.ids, "half", PRICES)) == 7500
    assert logged.saves(SwitchModel(logged.ids, "our-own-model", PRICES)) == 0


def test_another_model_leaves_an_advisor_as_it_is():
    advice = request("claude-opus-4-6", input=50_000, purpose=Purpose.ADVICE)
    logged = Logged(request(input=1000, output=100), advice)
    assert logged.saves(SwitchModel(logged.ids, "half", PRICES)) == 7500


def test_a_context_that_shrinks_below_a_price_step_gets_the_lower_rates():
    logged = Logged(request("claude-sonnet-4-5", input=210_000))
    assert logged.saves(ShrinkStartup({logged.ids[0]: 20_000})) == 210_000 * 6 - 190_000 * 3


def test_changes_made_together_do_not_claim_the_same_dollars():
    logged = with_a_break()
    kept, cheaper = KeepCache(logged.requests[2:]), SwitchModel(logged.ids, "half", PRICES)
    paid, would_pay = 401_000 * WRITE + 10_000 * READ, (201_000 * WRITE + 210_000 * READ) / 2
    assert logged.saves(cheaper, kept) == paid - would_pay
    assert logged.saves(kept, KeepCache(logged.requests[2:])) == logged.saves(kept).expected


def test_a_session_without_requests_saves_nothing():
    logged = Logged()
    changes = CacheForAnHour(logged.ids), CompactAt([*logged.ids, "not read"], 100_000)
    assert logged.replay(*changes) == Saving()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 200_000), st.floats(0, 1), st.booleans()), max_size=12))
def test_nothing_saves_more_than_was_paid(shapes):
    events, before = [], 0
    for size, cached, is_compacted in shapes:
        read, before = int(min(size, before) * cached), size
        events += [request(cache_read=read, cache_write=size - read), output(size)]
        events += [summary()] * is_compacted
    logged = Logged(*events)
    paid = sum(logged.session.bill.parts.values())
    changes = [
        ShrinkContent(logged.results),
        ShrinkStartup({logged.ids[0]: 5000}),
        KeepCache(logged.requests),
        DropRequests(logged.requests[::2]),
    ]
    assert all(logged.replay(change).usd <= paid + 1e-9 for change in changes)
    assert all(logged.replay(change).usd >= -1e-9 for change in changes[:3])
    assert logged.replay(*changes, CompactAt(logged.ids, 90_000)).usd <= paid + 1e-9
    assert logged.saves(DropRequests(logged.requests)) == paid / MICRO


@pytest.mark.parametrize("position", [1, 2])
def test_what_a_merged_request_wrote_is_still_written(position):
    logged = Logged(*[request(cache_read=1000, output=300) for _ in range(3)])
    merged = logged.requests[position : position + 1]
    assert logged.saves(DropRequests(merged)) == 1000 * READ + 300 * OUTPUT
    assert logged.saves(MergeRequests(merged)) == 1000 * READ
