"""E3: a limit for each kind of result that is large, replayed on those results."""

from collections.abc import Iterator
from math import ceil

from clinic.adapters.controls import Change, ResultLimit
from clinic.i18n import _
from clinic.indicators.execution.oversized_results import ResultFacts
from clinic.money.bill import Place
from clinic.money.changes import ShrinkContent
from clinic.prescriptions.base import Advice, Case, at_most
from clinic.prescriptions.tuning import tune
from clinic.records import Kind
from clinic.report import Confidence, Withdrawn

_LOWEST_CHARS = 4000
_HEADROOM = 0.9  # for what the harness puts around a result that it has cut
_FEWEST_CUTS = 3


def limit_results(case: Case[ResultFacts]) -> Iterator[Advice | Withdrawn]:
    kinds = {result.kind for signal in case.signals for result in signal.facts.results}
    for limit in case.controls.result_limits():
        if kinds & limit.kinds:
            outcome = _lower(case, limit)
            if isinstance(outcome, Advice) or outcome.already_done:
                kinds -= limit.kinds
            yield outcome
    if kinds:
        yield _ask_for_less(case, frozenset(kinds))


def _lower(case: Case[ResultFacts], limit: ResultLimit) -> Advice | Withdrawn:
    if limit.obstacle:
        return case.withdraw(limit.name, _(limit.title), limit.obstacle)
    chars = _chars_to_allow(case, limit)
    value = round(chars / limit.chars_per_unit) // 100 * 100
    results = _results(case, limit.kinds)
    cuts = [(size, place) for size, place in results if size > chars]
    if len(cuts) < _FEWEST_CUTS:
        reason = _(
            "It would have cut only {cut} of {count:large result|large results}: the limit must "
            "stay at {chars} characters for the results that the work needed.",
            cut=len(cuts),
            count=len(results),
            chars=chars,
        )
        return case.withdraw(limit.name, _(limit.title), reason)
    kept = min(chars, limit.kept_chars or chars)
    removed = sum(size - kept for size, _place in cuts)
    advice = case.advise(
        limit.name,
        (
            s
            for s in case.signals
            if any(r.kind in limit.kinds and r.chars > chars for r in s.facts.results)
        ),
        title=_(limit.title),
        rationale=_(limit.rationale),
        effect=_(
            "Would have cut {cut} of {count:large result|large results}, by {removed} characters "
            "in all, and left the other results of those sessions as they were.",
            cut=len(cuts),
            count=len(results),
            removed=removed,
        ),
        forecast=at_most(
            _("the cost of carrying what is cut, if the agent never fetches it"),
            ShrinkContent(place.part(1 - kept / size) for size, place in cuts),
        ),
        risk=_(limit.risk),
        confidence=Confidence.MEDIUM if limit.name == "read" else Confidence.HIGH,
    )
    return tune(case, advice, Change(limit.setting, value))


def _chars_to_allow(case: Case[ResultFacts], limit: ResultLimit) -> int:
    """A size that just fits the results that were not too large, and files read before an edit."""
    threshold = case.signals[0].facts.threshold
    others = (pair for s in case.signals for pair in s.facts.largest_others.items())
    needed = max((size for kind, size in others if kind in limit.kinds), default=0)
    rounded: int = ceil(needed / 1000) * 1000
    if needed > threshold:
        return rounded
    highest = int(threshold * _HEADROOM) // 500 * 500
    # Paging through a file in small steps costs more requests than it saves.
    return max(_LOWEST_CHARS, highest if Kind.READ in limit.kinds else min(rounded, highest))


def _ask_for_less(case: Case[ResultFacts], kinds: frozenset[Kind]) -> Advice:
    results = _results(case, kinds)
    line = _(
        "Search first and read only the lines you need. Filter long output, and hand wide "
        "exploration to a subagent."
    )
    return case.advise(
        "ranges",
        (s for s in case.signals if any(result.kind in kinds for result in s.facts.results)),
        title=_("Have the agent read ranges, not whole files"),
        rationale=_("No setting helps with these results, so the agent must ask for less."),
        steps=[case.add_instruction(line)],
        effect=_(
            "Concerns {count:large result|large results} of {chars} characters in all.",
            count=len(results),
            chars=sum(size for size, _place in results),
        ),
        forecast=at_most(
            _("the cost of carrying those results, if the agent needed none of them"),
            ShrinkContent(place for _size, place in results),
        ),
        risk=_("The agent may miss context that it would have seen."),
    )


def _results(case: Case[ResultFacts], kinds: frozenset[Kind]) -> list[tuple[int, Place]]:
    every = (result for signal in case.signals for result in signal.facts.results)
    return [(result.chars, result.place) for result in every if result.kind in kinds]
