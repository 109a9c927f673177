"""A session's analysis as an entry, which history keeps and comparisons read."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from clinic.followup import measures
from clinic.indicators.base import Indicator
from clinic.indicators.registry import INDICATORS
from clinic.pipeline.analysis import Costs, SessionAnalysis
from clinic.pipeline.conclude import Conclusion
from clinic.pipeline.outcomes import outcomes_of
from clinic.records import LogFeature
from clinic.report import Status
from clinic.stores.history import Entry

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
    costs = session.user_costs or Costs(
        summary.cost_usd, session.account.rebuild_usd, summary.requests_unpriced
    )
    return Entry(
        folder=folder,
        harness=summary.harness,
        id=summary.id,
        role=summary.role.value,
        parent=summary.parent,
        project=summary.project,
        repo=summary.repo,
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
        found={r.rule: summary.id in r.sessions for r in rules if _judges(r.indicator, session)},
        used={
            id_: _NAMES.decode(session.observations[id_])
            for id_ in _OBSERVING_USES
            if id_ in session.observations and LogFeature.CALLS in session.provides
        },
        comparable=summary.started is not None,
    )


def _judges(indicator: Indicator[Any], session: SessionAnalysis) -> bool:
    observation = session.observations.get(indicator.id)
    return (
        observation is not None
        and indicator.needs <= session.provides
        and outcomes_of(indicator.needs_outcomes, [session.outcomes]).can_clear
        and (observation != _NOTHING or indicator.none_is_clear)
    )
