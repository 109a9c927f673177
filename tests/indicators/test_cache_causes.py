import pytest

from clinic.indicators.cost.cache_causes import Cause, caching_of
from clinic.money.bill import price
from clinic.records import CacheMiss, Compaction, Prompt, SkillUse
from tests.sessions import START, event, judge, request, run, session


def rebuild(*between, model="priced", after=10, first=None, **second):
    events = [
        request(model, cache_write=20_000, time=START, **(first or {})),
        *between,
        request(model, cache_write=21_000, time=START + after, **second),
    ]
    (found,) = caching_of(price(session(*events), {}), 10_000).rebuilds
    return found


def call(seconds, waited=0):
    made = run("make")
    made.time, made.ended, made.waited = START, START + seconds, waited
    return made


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({"effort": "high"}, {"effort": "low"}, Cause.EFFORT_CHANGE),
        ({}, {"effort": "low"}, Cause.UNKNOWN),
        ({"tier": "standard"}, {"tier": "fast"}, Cause.EFFORT_CHANGE),
        ({"cache_write_1h": 20_000}, {}, Cause.LIFETIME_CHANGE),
        ({}, {"cache_miss": CacheMiss.SYSTEM}, Cause.SYSTEM_CHANGE),
        ({}, {"cache_miss": CacheMiss.MESSAGES}, Cause.HISTORY_CHANGE),
    ],
)
def test_what_changed_is_the_cause(first, second, cause):
    assert rebuild(first=first, **second).cause is cause


@pytest.mark.parametrize(
    ("model", "lifetime"),
    [("claude-opus-5", 300), ("gpt-5.2", 600), ("gpt-5.6-sol", 1800), ("deepseek-flash", 10_800)],
)
def test_each_provider_has_its_own_lifetime(model, lifetime):
    assert rebuild(model=model, after=lifetime).cause is Cause.UNKNOWN
    assert rebuild(model=model, after=lifetime + 1).cause is Cause.IDLE


def test_a_compaction_is_not_blamed_for_a_cache_that_had_expired():
    assert rebuild(event(Compaction), after=300).cause is Cause.COMPACTION
    assert rebuild(event(Compaction), after=301).cause is Cause.IDLE


def test_a_wait_for_approval_is_told_from_a_slow_command():
    assert rebuild(call(900, waited=880), after=905).cause is Cause.APPROVAL
    assert rebuild(call(900, waited=20), after=905).cause is Cause.IDLE


def test_a_break_is_between_turns_only_if_the_agent_had_finished():
    prompt = event(Prompt, time=START + 900)
    assert rebuild(prompt, after=905).between_turns
    assert not rebuild(call(890), prompt, after=905).between_turns


@pytest.mark.parametrize(("others", "is_suspected"), [(2, True), (3, False)])
def test_an_event_is_suspected_at_five_times_the_usual_rate(others, is_suspected):
    def step(is_lost):
        return request(cache_write=20_000, time=START) if is_lost else kept()

    def kept():
        return request(cache_read=20_000, time=START)

    events = [step(True)]
    for number in range(10):
        events += [event(SkillUse, name="deploy"), step(True), step(number < others)]
    subjects = {finding.subject for finding in judge("C8", session(*events)).findings}
    assert ("suspected: loading a skill" in subjects) == is_suspected


def test_no_pause_is_given_after_copied_history():
    lost = [request(cache_write=20_000, time=START + 9)] * 3
    made = session(request(cache_write=20_000, time=START, inherited=True), lost)
    (finding,) = judge("C8", made).findings
    assert ["after the last" in each.note for each in finding.evidence] == [False, True, True]
