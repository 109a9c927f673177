"""A session's analysis as an entry, which history keeps and comparisons read."""

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple

from clinic.followup import measures
from clinic.indicators.base import Indicator
from clinic.indicators.registry import INDICATORS
from clinic.money.quotas import RESET_DRIFT, Reading
from clinic.pipeline.analysis import SessionAnalysis, costs_of
from clinic.pipeline.conclude import Conclusion
from clinic.pipeline.outcomes import outcomes_of
from clinic.records import LogFeature
from clinic.report import Status
from clinic.stores.history import LAST_MOMENT, Entry, Spent, StoredLimit, StoredReading

_NOTHING = msgspec.Raw(msgspec.msgpack.encode(None))
_NAMES = msgspec.msgpack.Decoder(list[str])
_OBSERVING_USES = [id_ for id_, indicator in INDICATORS.items() if indicator.observes_uses]


class RuleResult(NamedTuple):
    """What an indicator concluded, as far as it is about single sessions."""

    indicator: Indicator[Any]
    rule: str
    sessions: frozenset[str]


def rule_results(conclusions: Sequence[Conclusion]) -> Iterator[RuleResult]:
    for indicator, result, signals, _met in conclusions:
        if result.status in (Status.FINDING, Status.CLEAR) and indicator.is_rated:
            sessions = frozenset(id_ for signal in signals for id_ in signal.sessions)
            yield RuleResult(indicator, measures.rule(indicator), sessions)


def stored_session(session: SessionAnalysis, folder: str, rules: Sequence[RuleResult]) -> Entry:
    summary = session.summary
    is_cached = summary.cache_read_tokens or summary.cache_write_tokens
    costs = session.user_costs or costs_of(summary, session.account)
    return Entry(
        folder=folder,
        harness=summary.harness,
        id=summary.id,
        role=summary.role.value,
        parent=summary.parent,
        project=summary.project,
        repo=summary.repo,
        branch=summary.branch,
        version=summary.version,
        model=summary.models[0] if summary.models else "",
        started=max(0, summary.started.timestamp()) if summary.started else 0,
        ended=max(0, summary.ended.timestamp()) if summary.ended else 0,
        requests=summary.requests,
        requests_unpriced=costs.requests_unpriced,
        requests_without_final_output=summary.requests_without_final_output,
        prompts=summary.prompts,
        calls=summary.tool_calls - summary.tool_outcomes_unknown,
        failed_calls=summary.tool_errors,
        cost_usd=costs.usd,
        rebuild_usd=costs.rebuild_usd if is_cached else None,
        spending=[Spent(*astuple(each)) for each in costs.slices if _are_moments(each.time)],
        limits=[
            StoredLimit(hit.window.value, hit.resets, hit.time, hit.requests_beyond)
            for hit in session.quota.hits
            if _are_moments(hit.resets, hit.time)
        ],
        quota=_last_readings(session.quota.readings),
        found={r.rule: summary.id in r.sessions for r in rules if _judges(r.indicator, session)},
        used={
            id_: _NAMES.decode(session.observations[id_])
            for id_ in _OBSERVING_USES
            if id_ in session.observations and LogFeature.CALLS in session.provides
        },
        comparable=summary.started is not None,
    )


def _last_readings(readings: Sequence[Reading]) -> list[StoredReading]:
    """The last reading of each window."""
    last = {(each.allowance, each.window, each.resets // RESET_DRIFT): each for each in readings}
    return [
        StoredReading(each.allowance, each.window.value, each.percent, each.resets, each.time)
        for each in last.values()
        if _are_moments(each.resets, each.time) and isfinite(each.percent)
    ]


def _are_moments(*times: float) -> bool:
    return all(0 <= time < LAST_MOMENT for time in times)


def _judges(indicator: Indicator[Any], session: SessionAnalysis) -> bool:
    observation = session.observations.get(indicator.id)
    return (
        observation is not None
        and indicator.needs <= session.provides
        and outcomes_of(indicator.needs_outcomes, [session.outcomes]).can_clear
        and (observation != _NOTHING or indicator.none_is_clear)
    )
