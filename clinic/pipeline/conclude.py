"""Asking an indicator for its verdict, and saying what it could not see."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Generic, NamedTuple

import msgspec
from msgspec.structs import replace

from clinic.i18n import N_, Headcount, _, either
from clinic.indicators.base import (
    Environment,
    Facts,
    Indicator,
    Signal,
    Verdict,
    group_by,
    headcount,
    trace_of,
)
from clinic.pipeline.analysis import SessionAnalysis
from clinic.pipeline.outcomes import outcomes_of
from clinic.records import Kind, LogFeature, Role
from clinic.report import Coverage, IndicatorResult, SetAside, Status

_WORTH_A_NOTE = 0.02  # of a harness's calls, whose outcome is unknown
_LEAST_SHARE_TO_CLEAR = 0.2  # of the sessions; the others do not log what is needed
_FEATURES = {
    LogFeature.USAGE: N_("the tokens of each request"),
    LogFeature.FINAL_OUTPUT: N_("how much the model wrote"),
    LogFeature.CALLS: N_("tool calls"),
    LogFeature.REJECTED_EDITS: N_("rejected edits"),
    LogFeature.PROMPTS: N_("typed prompts"),
    LogFeature.INJECTIONS: N_("text added behind the scenes"),
    LogFeature.COMPACTIONS: N_("compactions"),
    LogFeature.PLANS: N_("plans"),
    LogFeature.APPROVALS: N_("approvals"),
    LogFeature.RETRIES: N_("retries"),
    LogFeature.TOOL_SURFACE: N_("tool definitions"),
    LogFeature.AUXILIARY: N_("background requests"),
    LogFeature.LIMITS: N_("usage limits"),
    LogFeature.STARTER: N_("who started the work"),
}


class Conclusion(NamedTuple, Generic[Facts]):
    indicator: Indicator[Any, Facts]
    result: IndicatorResult
    signals: Sequence[Signal[Facts]] = ()
    """The signals behind the result's findings, worst first."""
    met: Mapping[str, list[str]] = {}
    """Hashes of the single things that each session ran into, if the indicator names those."""


def conclude(
    indicator: Indicator[Any, Facts],
    sessions: Sequence[SessionAnalysis],
    environment: Environment,
    dismissed: Mapping[str, str] = {},
) -> Conclusion[Facts]:
    """What the indicator finds. `dismissed` holds the reason for each dismissed finding."""
    sessions = [session for session in sessions if session.summary.role in indicator.roles]
    result = IndicatorResult(
        id=indicator.id,
        title=_(indicator.title),
        category=indicator.category(),
        status=Status.INSUFFICIENT,
        coverage=_coverage(indicator, sessions, environment),
    )
    if not sessions:
        result.reason = _("There are 0 sessions to check; at least 1 is needed.")
    elif crashed := [session for session in sessions if indicator.id in session.crashes]:
        result.status = Status.ERROR
        result.reason = _(
            "Crashed on {count:session|sessions}, first with {error} on {log}.",
            count=_count(crashed),
            error=crashed[0].crashes[indicator.id],
            log=crashed[0].summary.log,
        )
    else:
        try:
            if verdict := _best_verdict(indicator, sessions, environment):
                signals = _finished(_placed(verdict.signals, sessions, environment), dismissed)
                result = _with_verdict(result, verdict, signals)
                met = _met(indicator, sessions, environment)
                return Conclusion(indicator, _if_known(result, indicator, sessions), signals, met)
            result.status = Status.NOT_LOGGED
            result.reason = " ".join(coverage.note for coverage in result.coverage)
        except Exception as error:  # one indicator's crash is that indicator's result
            result.status = Status.ERROR
            result.reason = _(
                "Crashed with {error} while judging {count:session|sessions}.",
                error=type(error).__name__,
                count=_count(sessions),
            )
    return Conclusion(indicator, result)


def _best_verdict(
    indicator: Indicator[Any, Facts], sessions: Sequence[SessionAnalysis], environment: Environment
) -> Verdict[Facts] | None:
    """The verdict, if any. A session that logs a part of what is needed can only add a finding."""
    observed = [session for session in sessions if indicator.id in session.observations]
    logged = [session for session in observed if indicator.needs <= session.provides]
    if len(observed) > len(logged):
        verdict = _verdict(indicator, observed, environment)
        if verdict.signals:
            return verdict
    return _verdict(indicator, logged, environment) if logged else None


def _verdict(
    indicator: Indicator[Any, Facts], sessions: Sequence[SessionAnalysis], environment: Environment
) -> Verdict[Facts]:
    decode = msgspec.msgpack.Decoder(indicator.observation_type()).decode
    seen = [(session.summary, decode(session.observations[indicator.id])) for session in sessions]
    return indicator.conclude(seen, environment)


def _met(
    indicator: Indicator[Any], sessions: Sequence[SessionAnalysis], environment: Environment
) -> dict[str, list[str]]:
    if type(indicator).met is Indicator.met:
        return {}
    judged = [
        s for s in sessions if indicator.id in s.observations and indicator.needs <= s.provides
    ]
    decode = msgspec.msgpack.Decoder(indicator.observation_type()).decode
    seen = [(session.summary, decode(session.observations[indicator.id])) for session in judged]
    pairs = zip(judged, indicator.met(seen, environment), strict=True)
    return {session.summary.id: sorted(set(map(trace_of, things))) for session, things in pairs}


def _placed(
    signals: Sequence[Signal[Facts]], sessions: Sequence[SessionAnalysis], environment: Environment
) -> list[Signal[Facts]]:
    """Copies of the signals, each with its repository unless it spans several."""
    repo_of = {s.summary.id: s.summary.repo for s in sessions} if signals else {}

    def repo(signal: Signal) -> str:
        own = {repo_of[id_] for id_ in signal.sessions if id_ in repo_of}
        if not own and signal.project:
            return environment.repositories.key_of_folder(signal.project)
        return own.pop() if len(own) == 1 else ""

    return [replace(signal, repo=signal.repo or repo(signal)) for signal in signals]


def _finished(
    signals: Sequence[Signal[Facts]], dismissed: Mapping[str, str]
) -> list[Signal[Facts]]:
    """Copies of the signals, worst first, with what their indicator could not know."""
    finished = []
    for signal in sorted(signals, key=_worst_first):
        reasons = [dismissed[id_] for id_ in (signal.id, *signal.former_ids) if id_ in dismissed]
        is_dismissed, reason = bool(reasons), next(iter(reasons), "")
        finished.append(replace(signal, dismissed=is_dismissed, dismissal_reason=reason))
    return finished


def _with_verdict(
    result: IndicatorResult, verdict: Verdict, signals: Sequence[Signal]
) -> IndicatorResult:
    otherwise = Status.CLEAR if verdict.judged else Status.INSUFFICIENT
    return replace(
        result,
        status=Status.FINDING if signals else otherwise,
        reason=result.reason if signals else verdict.reason,
        findings=[signal.published() for signal in signals],
        set_aside=[SetAside(*item) for item in sorted(verdict.set_aside.items()) if item[1]],
        notes=verdict.notes,
    )


def _if_known(
    result: IndicatorResult, indicator: Indicator[Any], sessions: Sequence[SessionAnalysis]
) -> IndicatorResult:
    """The result, unless it is "clear" and too much of what it needs is unknown."""
    if result.status is not Status.CLEAR:
        return result
    logged = [session for session in sessions if indicator.needs <= session.provides]
    if len(logged) < _LEAST_SHARE_TO_CLEAR * len(sessions):
        reason = _(
            "Nothing was found, but of {all:session|sessions} only {logged} could be checked.",
            all=_count(sessions),
            logged=len(logged),
        )
        return replace(result, status=Status.INSUFFICIENT, reason=reason)
    outcomes = outcomes_of(indicator.needs_outcomes, (session.outcomes for session in sessions))
    if outcomes.can_clear:
        return result
    reason = _(
        "Nothing was found, but that proves little: the logs do not say whether {unknown} of "
        "{calls} ({share:.0%}) worked.",
        unknown=outcomes.unknown,
        calls=_calls(indicator.needs_outcomes, outcomes.calls),
        share=outcomes.unknown / outcomes.calls,
    )
    return replace(result, status=Status.INSUFFICIENT, reason=reason)


def _calls(kinds: Collection[Kind], count: int) -> str:
    if kinds == {Kind.SHELL}:
        return _("{count:command|commands}", count=count)
    if kinds == {Kind.EDIT}:
        return _("{count:edit|edits}", count=count)
    return _("{count:tool call|tool calls} other than waits", count=count)


def _worst_first(signal: Signal) -> tuple[int, float, float, float, int, str]:
    cost = signal.cost
    usd, seconds, tokens = (cost.usd, cost.seconds, cost.tokens) if cost else (0, 0, 0)
    size = len(signal.evidence)
    return signal.severity.rank, -(usd or 0), -(seconds or 0), -(tokens or 0), -size, signal.id


def _count(sessions: Sequence[SessionAnalysis]) -> Headcount:
    return headcount([session.summary for session in sessions])


def _coverage(
    indicator: Indicator[Any], sessions: Sequence[SessionAnalysis], environment: Environment
) -> list[Coverage]:
    coverage = []
    # The harness's own agents are in no count that people see.
    sessions = [each for each in sessions if each.summary.role is not Role.AUXILIARY] or sessions
    for harness, own in sorted(group_by(sessions, lambda each: each.summary.harness).items()):
        title, notes = environment.titles[harness], []
        logged = [session for session in own if indicator.needs <= session.provides]
        if len(logged) < len(own):
            missed = [indicator.needs - provides for provides in {each.provides for each in own}]
            # What all those sessions lack, or else what any does.
            lacking = frozenset.intersection(*filter(None, missed)) or frozenset().union(*missed)
            note = _(
                "{harness} does not log {what} for {count:session|sessions} here.",
                harness=title,
                what=either([_(_FEATURES[each]) for each in LogFeature if each in lacking]),
                count=_count([each for each in own if not indicator.needs <= each.provides]),
            )
            notes.append(note)
        kinds = indicator.needs_outcomes
        outcomes = outcomes_of(kinds, (session.outcomes for session in logged))
        doubtful = [s for s in logged if s.summary.tool_outcomes_unknown] if kinds else []
        unclear = [each for each in doubtful if not outcomes_of(kinds, [each.outcomes]).can_clear]
        covered = len(logged) - len(unclear)
        if unclear and outcomes.unknown > _WORTH_A_NOTE * outcomes.calls:
            note = _(
                "{harness} does not log whether {unknown} of {calls} worked, so failures may "
                "have been missed in {count:session|sessions}.",
                harness=title,
                unknown=outcomes.unknown,
                calls=_calls(kinds, outcomes.calls),
                count=_count(unclear),
            )
            notes.append(note)
        subagents = _count(own).subagents
        coverage.append(Coverage(harness, len(own), covered, " ".join(notes), subagents))
    return coverage
