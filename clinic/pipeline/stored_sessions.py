"""Boiling a session's analysis down to an entry, as history keeps it and comparisons read it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from clinic.followup import measures
from clinic.indicators.base import Indicator
from clinic.pipeline.analysis import SessionAnalysis
from clinic.records import LogFeature
from clinic.report import IndicatorResult, Status
from clinic.stores.history import Entry

_NOTHING = msgspec.Raw(msgspec.msgpack.encode(None))
_JUDGE_ALL = frozenset({"C9", "K1", "K2", "A5"})
"""In any other indicator, observing nothing means that the session has too little data."""
_NAMES = msgspec.msgpack.Decoder(list[str])
_IDLE = ("A1", "A2")


class Ruling(NamedTuple):
    """What an indicator concluded, as far as it is about single sessions."""

    indicator: Indicator[Any]
    rule: str
    sessions: frozenset[str]


def rulings(
    results: Sequence[IndicatorResult], indicators: Mapping[str, Indicator[Any]]
) -> Iterator[Ruling]:
    for result in results:
        if result.status in (Status.FINDING, Status.CLEAR) and result.id not in measures.UNRATED:
            indicator = indicators[result.id]
            sessions = frozenset(id_ for finding in result.findings for id_ in finding.sessions)
            yield Ruling(indicator, measures.rule(indicator), sessions)


def stored_session(session: SessionAnalysis, folder: str, rulings: Sequence[Ruling]) -> Entry:
    summary = session.summary
    is_cached = summary.cache_read_tokens or summary.cache_write_tokens
    return Entry(
        folder=folder,
        harness=summary.harness,
        id=summary.id,
        role=summary.role.value,
        parent=summary.parent,
        project=summary.project,
        version=summary.version,
        model=summary.models[0] if summary.models else "",
        started=max(0, summary.started.timestamp()) if summary.started else 0,
        ended=max(0, summary.ended.timestamp()) if summary.ended else 0,
        requests=summary.requests,
        requests_unpriced=summary.requests_unpriced,
        requests_without_final_output=summary.requests_without_final_output,
        prompts=summary.prompts,
        calls=summary.tool_calls - summary.tool_outcomes_unknown,
        failed_calls=summary.tool_errors,
        cost_usd=summary.cost_usd,
        rebuild_usd=session.account.rebuild_usd if is_cached else None,
        found={r.rule: summary.id in r.sessions for r in rulings if _judges(r.indicator, session)},
        used={
            id_: _NAMES.decode(session.observations[id_])
            for id_ in _IDLE
            if id_ in session.observations and LogFeature.CALLS in session.provides
        },
        comparable=summary.started is not None,
    )


def _judges(indicator: Indicator[Any], session: SessionAnalysis) -> bool:
    observation = session.observations.get(indicator.id)
    return (
        observation is not None
        and indicator.needs <= session.provides
        and (observation != _NOTHING or indicator.id in _JUDGE_ALL)
    )
