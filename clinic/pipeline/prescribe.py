"""From findings to advice: leave out the dismissed ones, and put the rest to the remedies."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from clinic.i18n import _
from clinic.indicators.base import Signal, group_by
from clinic.money.replay import Replay
from clinic.pipeline.conclude import Conclusion
from clinic.pipeline.follow_up import read_changes
from clinic.pipeline.inputs import Inputs, read_inputs
from clinic.pipeline.lessons import prevention
from clinic.pipeline.options import Options
from clinic.pipeline.rates import remembered_replay
from clinic.pipeline.remember import remember
from clinic.pipeline.sources import Progress
from clinic.prescriptions.base import Advice, Case, Remedy
from clinic.prescriptions.delivery import deliver_lessons
from clinic.prescriptions.registry import GENERAL_REMEDIES, REMEDIES
from clinic.prescriptions.savings import top_actions
from clinic.prescriptions.worth import Threshold, minor_findings
from clinic.records import Problem
from clinic.report import IndicatorResult, Prevention, TopAction, Withdrawn
from clinic.stores import dismissals
from clinic.stores.database import attempt


class Recommendations(Struct):
    advice: list[Advice]
    withdrawn: list[Withdrawn]
    top_actions: list[TopAction]
    results: list[IndicatorResult] = []
    """The conclusions' results, with the minor findings marked: that depends on their advice."""


def prescribe(
    inputs: Inputs, conclusions: Sequence[Conclusion], ledger: Sequence[Prevention]
) -> Recommendations:
    runs = {session.summary.id: session.steps for session in inputs.sessions}
    with remembered_replay(runs, inputs.options) as replay:
        return _prescribe(inputs, conclusions, ledger, replay)


def _prescribe(
    inputs: Inputs, conclusions: Sequence[Conclusion], ledger: Sequence[Prevention], replay: Replay
) -> Recommendations:
    taught = frozenset(row.finding for row in ledger if row.lessons)
    cases = (pair for each in conclusions for pair in _cases(inputs, each, taught, replay))
    outcomes = [outcome for remedy, case in cases for outcome in _outcomes(remedy, case)]
    advice = [outcome for outcome in outcomes if isinstance(outcome, Advice)]
    summaries = [session.summary for session in inputs.sessions]
    signals = [conclusion.signals for conclusion in conclusions]
    minor = minor_findings(signals, advice, Threshold.of(summaries))
    by_id = {s.id: replace(s, minor=s.id in minor) for own in signals for s in own}
    results = [
        replace(each.result, findings=[by_id[signal.id].published() for signal in each.signals])
        for each in conclusions
    ]
    withdrawn = [outcome for outcome in outcomes if isinstance(outcome, Withdrawn)]
    total_usd = sum(summary.cost_usd for summary in summaries)
    actions = top_actions(advice, by_id, replay, total_usd, inputs.options.scope)
    return Recommendations(advice, withdrawn, actions, results)


def judge(
    options: Options, ids: Sequence[str], progress: Progress | None = None
) -> tuple[Inputs, Recommendations]:
    """Some indicators' results and advice, for a command that acts on them."""
    inputs = read_inputs(options, progress)
    remember(inputs)
    conclusions = inputs.conclude(ids, read_dismissals(options)[0])
    ledger = prevention(inputs) if any(c.indicator.takes_lessons for c in conclusions) else []
    return inputs, prescribe(inputs, conclusions, ledger)


def read_dismissals(options: Options) -> tuple[dict[str, str], list[Problem]]:
    dismissed, problems = (None, []) if options.isolated else attempt(dismissals.load)
    return dismissed or {}, problems


def _cases(
    inputs: Inputs, conclusion: Conclusion, taught: frozenset[str], replay: Replay
) -> Iterator[tuple[Remedy, Case]]:
    indicator = conclusion.indicator
    signals = [signal for signal in conclusion.signals if not (signal.dismissed or signal.same_as)]
    # Lessons need delivering whether or not there is a finding.
    lessons = inputs.lessons if indicator.takes_lessons else []
    if not (signals or lessons):
        return
    sessions = [session.summary for session in inputs.sessions]
    changes = read_changes(inputs.options)[0]
    harness_of = {session.id: session.harness for session in sessions}

    def case(harness: str, own: list[Signal], *, is_general: bool = False) -> Case:
        return Case(
            indicator=indicator,
            harness=harness,
            signals=own,
            sessions=[session for session in sessions if harness in ("", session.harness)],
            home=inputs.options.sole_home(),
            scope=inputs.options.scope,
            prices=inputs.config.prices,
            environment=inputs.environment,
            replay=replay,
            is_general=is_general,
            lessons=lessons,
            taught=taught,
            written=[line for change in changes if not change.undone for line in change.lines],
        )

    pairs = [(harness, s) for s in signals for harness in _harnesses(s, harness_of)]
    by_harness = group_by(pairs, lambda pair: pair[0])
    if remedy := REMEDIES.get(indicator.id):
        for harness in sorted(by_harness):
            yield remedy, case(harness, [signal for _harness, signal in by_harness[harness]])
    if any(lesson.anchors for lesson in lessons):
        for harness in sorted(set(harness_of.values())):
            own = [s for _harness, s in by_harness.get(harness, ()) if s.id in taught]
            yield deliver_lessons, case(harness, own)
    if signals and (general := GENERAL_REMEDIES.get(indicator.id)):
        sole = next(iter(by_harness)) if len(by_harness) == 1 else ""
        yield general, case(sole, signals, is_general=True)


def _harnesses(signal: Signal, harness_of: dict[str, str]) -> set[str]:
    if signal.harness:
        return {signal.harness}
    return {*signal.installed_in, *(harness_of[s] for s in signal.sessions if s in harness_of)}


def _outcomes(remedy: Remedy, case: Case) -> list[Advice | Withdrawn]:
    try:
        return list(remedy(case))
    except Exception as error:  # as with an indicator, one remedy's crash is that remedy's result
        reason = _("Crashed with {error}.", error=type(error).__name__)
        return [case.withdraw("unknown", _(case.indicator.title), reason)]
