"""Asking an indicator for its verdict, and saying what it could not see."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from clinic.i18n import N_, _
from clinic.indicators.base import Environment, Facts, Indicator, Signal, Verdict
from clinic.money.attribution import Part
from clinic.pipeline.analysis import SessionAnalysis
from clinic.records import LogFeature, Role
from clinic.report import Coverage, IndicatorResult, SetAside, Status

_FEATURES = {
    LogFeature.USAGE: N_("token usage"),
    LogFeature.FINAL_OUTPUT: N_("final output counts"),
    LogFeature.CALLS: N_("tool calls"),
    LogFeature.PROMPTS: N_("typed prompts"),
    LogFeature.INJECTIONS: N_("injected context"),
    LogFeature.COMPACTIONS: N_("compactions"),
    LogFeature.PLANS: N_("plans"),
    LogFeature.APPROVALS: N_("approvals"),
    LogFeature.RETRIES: N_("retries"),
    LogFeature.TOOL_SURFACE: N_("tool schemas"),
    LogFeature.AUXILIARY: N_("side requests"),
}


def conclude(
    indicator: Indicator[Any, Facts], sessions: Sequence[SessionAnalysis], environment: Environment
) -> tuple[IndicatorResult, list[Signal[Facts]]]:
    """The indicator's result, and the signals behind its findings, worst first."""
    sessions = [session for session in sessions if session.summary.role in indicator.roles]
    result = IndicatorResult(
        id=indicator.id,
        title=_(indicator.title),
        category=indicator.category(),
        status=Status.INSUFFICIENT,
        coverage=_coverage(indicator, sessions, environment),
    )
    if not sessions:
        result.reason = _("0 sessions to judge; at least 1 is needed.")
    elif crashed := [session for session in sessions if indicator.id in session.crashes]:
        result.status = Status.ERROR
        result.reason = _(
            "Crashed on {count:session|sessions}, first with {error} on {log}.",
            count=len(crashed),
            error=crashed[0].crashes[indicator.id],
            log=crashed[0].summary.log,
        )
    else:
        try:
            if verdict := _best_verdict(indicator, sessions, environment):
                return result, _record(verdict, result, sessions)
            result.status = Status.NOT_LOGGED
            result.reason = " ".join(coverage.note for coverage in result.coverage)
        except Exception as error:  # one indicator's crash is that indicator's result
            result.status = Status.ERROR
            result.reason = _(
                "Crashed with {error} while judging {count:session|sessions}.",
                error=type(error).__name__,
                count=len(sessions),
            )
    return result, []


def _best_verdict(
    indicator: Indicator[Any, Facts], sessions: Sequence[SessionAnalysis], environment: Environment
) -> Verdict[Facts] | None:
    """A session that logs only a part of what is needed can add a finding, and nothing else."""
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


def _record(
    verdict: Verdict[Facts], result: IndicatorResult, sessions: Sequence[SessionAnalysis]
) -> list[Signal[Facts]]:
    signals = sorted(verdict.signals, key=_worst_first)
    subagents = (
        {s.summary.id for s in sessions if s.summary.role is Role.SUBAGENT} if signals else set()
    )
    for signal in signals:
        # The ledger books all that a subagent spends in one row.
        if signal.draws_on and not subagents.isdisjoint(signal.sessions):
            signal.draws_on = tuple(dict.fromkeys((*signal.draws_on, Part.SUBAGENTS)))
    result.findings = [signal.published() for signal in signals]
    result.set_aside = [SetAside(*item) for item in sorted(verdict.set_aside.items()) if item[1]]
    result.notes = verdict.notes
    if signals:
        result.status = Status.FINDING
    else:
        result.status = Status.CLEAR if verdict.judged else Status.INSUFFICIENT
        result.reason = verdict.reason
    return signals


def _worst_first(signal: Signal) -> tuple[int, float, float, float, int, str]:
    cost = signal.cost
    usd, seconds, tokens = (cost.usd, cost.seconds, cost.tokens) if cost else (0, 0, 0)
    size = len(signal.evidence)
    return signal.severity.rank, -(usd or 0), -(seconds or 0), -(tokens or 0), -size, signal.id


def _coverage(
    indicator: Indicator[Any], sessions: Sequence[SessionAnalysis], environment: Environment
) -> list[Coverage]:
    kinds = Counter((session.summary.harness, session.provides) for session in sessions)
    coverage = []
    for harness in sorted({harness for harness, _provides in kinds}):
        own = {provides: count for (name, provides), count in kinds.items() if name == harness}
        total = sum(own.values())
        logged = sum(count for provides, count in own.items() if indicator.needs <= provides)
        lacking = {feature for provides in own for feature in indicator.needs - provides}
        note = _(
            "{harness} does not log {what} in {count} of {total:session|sessions}.",
            harness=environment.titles[harness],
            what=", ".join(_(_FEATURES[feature]) for feature in LogFeature if feature in lacking),
            count=total - logged,
            total=total,
        )
        coverage.append(Coverage(harness, total, logged, note if lacking else ""))
    return coverage
