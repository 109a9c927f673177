"""From findings to advice: leave out the dismissed ones, and put the rest to the remedies."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from clinic.i18n import _
from clinic.indicators.base import Signal, group_by
from clinic.pipeline.conclude import conclude
from clinic.pipeline.inputs import Inputs, read_inputs
from clinic.pipeline.lessons import prevention
from clinic.pipeline.options import Options
from clinic.prescriptions.base import Advice, Case, Remedy
from clinic.prescriptions.delivery import deliver_lessons
from clinic.prescriptions.registry import GENERAL_REMEDIES, REMEDIES
from clinic.prescriptions.savings import top_actions
from clinic.report import IndicatorResult, TopAction, Withdrawn
from clinic.stores import dismissals
from clinic.stores.database import noting_faults

Conclusions = Sequence[tuple[IndicatorResult, list[Signal]]]


class Treatment(Struct):
    advice: list[Advice]
    withdrawn: list[Withdrawn]
    top_actions: list[TopAction]


def prescribe(inputs: Inputs, conclusions: Conclusions) -> Treatment:
    """Also marks the findings that were dismissed."""
    dismissed = _dismissals(inputs)
    outcomes: list[Advice | Withdrawn] = []
    for result, signals in conclusions:
        for finding in result.findings:
            finding.dismissed = finding.id in dismissed
            finding.dismissal_reason = dismissed.get(finding.id, "")
        open_ = [signal for signal in signals if signal.id not in dismissed]
        for remedy, case in _cases(inputs, result.id, open_):
            outcomes += _consult(remedy, case)
    advice = [outcome for outcome in outcomes if isinstance(outcome, Advice)]
    by_id = {signal.id: signal for _result, signals in conclusions for signal in signals}
    withdrawn = [outcome for outcome in outcomes if isinstance(outcome, Withdrawn)]
    return Treatment(advice, withdrawn, top_actions(advice, by_id))


def judge_one(options: Options, indicator: str) -> tuple[IndicatorResult, Treatment]:
    """For a command that acts on one finding or prescription."""
    inputs = read_inputs(options)
    chosen = inputs.config.indicators[indicator]
    conclusion = conclude(chosen, inputs.sessions, inputs.environment)
    return conclusion[0], prescribe(inputs, [conclusion])


def _cases(inputs: Inputs, indicator: str, signals: list[Signal]) -> Iterator[tuple[Remedy, Case]]:
    # Lessons are K3's remedy, but they need delivering whether or not it has a finding.
    lessons = inputs.lessons if indicator == "K3" else []
    if not (signals or lessons):
        return
    ledger = prevention(inputs) if lessons else []
    taught = frozenset(row.finding for row in ledger if row.lessons)
    sessions = [session.summary for session in inputs.sessions]
    harness_of = {session.id: session.harness for session in sessions}

    def case(harness: str, own: list[Signal], *, is_general: bool = False) -> Case:
        return Case(
            indicator=inputs.config.indicators[indicator],
            harness=harness,
            signals=own,
            sessions=[session for session in sessions if harness in ("", session.harness)],
            home=inputs.options.sole_home(),
            scope=inputs.options.scope,
            is_general=is_general,
            lessons=lessons,
            taught=taught,
        )

    pairs = [(harness, s) for s in signals for harness in _harnesses(s, harness_of)]
    by_harness = group_by(pairs, lambda pair: pair[0])
    if remedy := REMEDIES.get(indicator):
        for harness in sorted(by_harness):
            yield remedy, case(harness, [signal for _harness, signal in by_harness[harness]])
    if any(lesson.anchors for lesson in lessons):
        for harness in sorted(set(harness_of.values())):
            own = [s for _harness, s in by_harness.get(harness, ()) if s.id in taught]
            yield deliver_lessons, case(harness, own)
    if signals and (general := GENERAL_REMEDIES.get(indicator)):
        sole = next(iter(by_harness)) if len(by_harness) == 1 else ""
        yield general, case(sole, signals, is_general=True)


def _harnesses(signal: Signal, harness_of: dict[str, str]) -> set[str]:
    if signal.harness:
        return {signal.harness}
    return {*signal.installed_in, *(harness_of[s] for s in signal.sessions if s in harness_of)}


def _consult(remedy: Remedy, case: Case) -> list[Advice | Withdrawn]:
    try:
        return list(remedy(case))
    except Exception as error:  # as with an indicator, one remedy's crash is that remedy's result
        reason = _("Crashed with {error}.", error=type(error).__name__)
        return [case.withdraw("unknown", _(case.indicator.title), reason)]


def _dismissals(inputs: Inputs) -> dict[str, str]:
    if not inputs.options.isolated:
        with noting_faults(inputs.problems):
            return dismissals.load()
    return {}
