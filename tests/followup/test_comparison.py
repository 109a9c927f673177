from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from msgspec.structs import replace

from clinic.followup import measures
from clinic.followup.comparison import Counts, SessionSet, compare_at, compare_change, follow_up
from clinic.followup.sessions import whole_sessions
from clinic.indicators.registry import INDICATORS
from clinic.report import Side, Trend
from clinic.stores.history import Entry
from clinic.stores.journal import Change

AT = datetime(2026, 3, 1, tzinfo=UTC)
ALL = [indicator() for indicator in INDICATORS.values()]
E3 = measures.rule(INDICATORS["E3"]())


def entry(hours, **fields):
    start = AT.timestamp() + hours * 3600
    usual = {"id": str(hours), "harness": "codex", "requests": 10, "prompts": 2, "cost_usd": 1}
    return Entry(**{"folder": "", "started": start, "ended": start + 60} | usual | fields)


def before(count, **fields):
    return [entry(-1 - n, **fields) for n in range(count)]


def after(count, **fields):
    return [entry(1 + n, **fields) for n in range(count)]


def record(entries, changes=()):
    return SessionSet(sessions=whole_sessions(entries), indicators=ALL, titles={}, changes=changes)


def metrics(entries):
    return {metric.name: metric for metric in compare_at(record(entries), AT).metrics}


def change(indicator, **fields):
    usual = {"id": 1, "time": AT, "harness": "codex", "prescription": "", "home": "", "title": ""}
    return Change(indicator=indicator, **usual | fields)


@pytest.mark.parametrize(
    ("factor", "verdict"), [(0.5, "better"), (1, "no_clear_change"), (2, "worse")]
)
def test_a_change_in_cost_is_found_despite_a_runaway_session(factor, verdict):
    random = Random(3)
    old = [replace(e, cost_usd=random.lognormvariate(0, 0.4)) for e in before(30)]
    new = [replace(e, cost_usd=factor * random.lognormvariate(0, 0.4)) for e in after(30)]
    new[0].cost_usd *= 30
    cost = metrics(old + new)["cost_per_request"]
    assert cost.verdict == verdict
    assert cost.effect.low < factor - 1 < cost.effect.high


def test_with_every_metric_in_play_false_verdicts_stay_rare():
    random = Random(4)
    rules = [measures.rule(indicator) for indicator in ALL]

    def noisy(session):
        usd = random.lognormvariate(0, 1)
        found = {rule: random.random() < 0.4 for rule in rules}
        return replace(
            session, cost_usd=usd, calls=20, failed_calls=random.randrange(9), found=found
        )

    trials = [metrics(list(map(noisy, before(12) + after(12)))).values() for _ in range(20)]
    assert sum(any(m.verdict in (Trend.BETTER, Trend.WORSE) for m in t) for t in trials) <= 2


def test_under_ten_a_side_there_are_only_counts():
    cost = metrics(before(30) + after(7, cost_usd=0.01))["cost_per_request"]
    assert (cost.verdict, cost.sessions_needed, cost.effect) == (Trend.TOO_EARLY, 3, None)
    assert (cost.before, cost.after) == (Side(30), Side(7))
    assert "3 more needed" in cost.summary


def test_what_cannot_be_measured_is_not_zero():
    found = metrics(
        before(12, calls=4, found={E3: True}) + after(12, cost_usd=0.1, requests_unpriced=9)
    )
    for name in ("cost_per_request", "cost_per_prompt", "failure_rate", "E3"):
        assert (found[name].before, found[name].after) == (Side(12), Side(0))
    assert found["cache_rebuild_share"].before == Side(0)


def test_findings_under_other_thresholds_are_not_compared():
    other = measures.rule(INDICATORS["E3"](min_count=99))
    found = metrics(before(12, found={other: False}) + after(12, found={E3: True}))
    assert found["E3"].before == Side(0)


def test_subagents_are_added_to_their_main_session():
    (whole,) = whole_sessions(
        [
            entry(2, id="grandchild", role="subagent", parent="child", found={E3: True}),
            entry(1, id="child", role="subagent", parent="main", rebuild_usd=0.5),
            entry(0, id="main", found={E3: False}),
            entry(3, id="orphan", role="subagent", parent="lost"),
            entry(4, id="own parent", role="subagent", parent="own parent"),
            entry(5, id="empty", requests=0),
        ]
    )
    assert (whole.id, whole.requests, whole.cost_usd, whole.rebuild_usd) == ("main", 30, 3, 0.5)
    assert (whole.found, whole.ended) == ({E3: True}, entry(2).ended)


def test_straddling_and_incomplete_sessions_are_on_neither_side_but_counted():
    odd = [entry(-0.01), entry(0), entry(0.5, comparable=False)]
    assert compare_at(record(before(2) + odd), AT).sessions == Counts(2, 1, 1, 1)


def test_what_else_changed_is_named():
    old = before(10, model="large", version="1", project="/a", requests_without_final_output=10)
    new = after(10, model="small", version="1", project="/a")
    model, counts, changes = compare_at(record(old + new, [change("A1", id=7)]), AT).also_changed
    assert "large from 100% of sessions to 0%; small from 0% of sessions to 100%" in model
    assert "100% of requests before and 0% after" in counts
    assert "7" in changes


@pytest.mark.parametrize(
    ("applied", "undone", "is_named"),
    [(-99, None, False), (-99, -98, False), (-99, 5, True), (-8, -3, True), (50, None, False)],
)
def test_another_change_is_named_if_it_held_for_only_some_sessions(applied, undone, is_named):
    time, undone = AT + timedelta(hours=applied), undone and AT + timedelta(hours=undone)
    known = record(before(10) + after(10), [change("A1", time=time, undone=undone)])
    assert bool(compare_at(known, AT).also_changed) is is_named


def test_a_change_is_judged_on_its_own_harness_and_metric():
    own = before(12, found={E3: True}) + after(12, found={E3: False})
    others = after(50, harness="dsh", found={E3: True})
    known = record(own + others, [change("E3")])
    (result,) = follow_up(known, change("E3"))
    assert (result.metric.name, result.metric.verdict) == ("E3", Trend.BETTER)
    assert (result.metric.after, result.also_changed) == (Side(12, 0), [])
    first, *rest = compare_change(known, change("E3")).metrics
    assert first == result.metric
    assert "E3" not in [metric.name for metric in rest]


def test_sessions_after_an_undo_do_not_count():
    undone = change("A1", undone=AT + timedelta(hours=4.5))
    assert compare_change(record(before(12) + after(12)), undone).sessions.after == 4


def test_every_indicator_has_a_metric_to_move():
    names = {measure.name for measure in measures.main_measures() + measures.rates(ALL)}
    assert set(map(measures.target, INDICATORS)) <= names
