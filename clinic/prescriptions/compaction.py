"""C2 and C9: compacting sooner, replayed on each request of the sessions."""

from collections.abc import Iterator

from clinic.i18n import _
from clinic.indicators.costs import ContextFacts
from clinic.money.replay import RESTORED_TOKENS, CompactAt, replay
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.habits import COMPACT_WHEN_DONE
from clinic.prescriptions.savings import estimate
from clinic.prescriptions.tuning import origin, tune
from clinic.report import Withdrawn

_LOWEST, _STEP = 70_000, 10_000
_NEARLY_THE_BEST = 0.7


def compact_sooner(case: Case[ContextFacts]) -> Iterator[Advice | Withdrawn]:
    outcome = _lower_the_limit(case)
    yield outcome
    if isinstance(outcome, Withdrawn) and not outcome.already_done:
        yield case.advise(
            "by-hand",
            title=_("Compact between tasks"),
            rationale=_("Every later request then carries a summary instead of the history."),
            steps=[_(COMPACT_WHEN_DONE, compact=case.controls.compact_command)],
            risk=_("A summary loses detail."),
        )


def _lower_the_limit(case: Case[ContextFacts]) -> Advice | Withdrawn:
    title = _("Compact sooner")
    controls = case.controls
    if override := controls.compaction_override:
        for slot in controls.slots(override):
            if slot.value is not None and slot.value is not True:
                reason = _(
                    "{key} also decides when to compact ({origin}).",
                    key=override.keys[-1],
                    origin=origin(slot),
                )
                return case.withdraw("compact", title, reason)
    sessions = [requests for signal in case.signals for requests in signal.facts.requests]
    # With little room above the start-up context, one compaction follows another.
    lowest = max(_LOWEST, max(requests[0].context for requests in sessions) + 2 * RESTORED_TOKENS)
    peak = max(request.context for requests in sessions for request in requests)
    ceiling = min(peak, *(int(signal.facts.threshold) for signal in case.signals))
    limits = range(max(ceiling - _STEP, _LOWEST) // _STEP * _STEP, lowest - 1, -_STEP)
    savings = {limit: replay(sessions, CompactAt(limit)) for limit in limits}
    # Where the model is unpriced, tokens stand in for dollars.
    gains = {limit: s.usd if s.gross_usd else s.tokens for limit, s in savings.items()}
    if (most := max(gains.values(), default=0)) <= 0:
        reason = _(
            "At no workable limit below {limit} tokens would it have saved more than its summaries "
            "cost.",
            limit=ceiling,
        )
        return case.withdraw("compact", title, reason)
    # Each compaction loses detail, so take the latest one that gets most of the saving.
    limit = next(limit for limit in limits if gains[limit] >= _NEARLY_THE_BEST * most)
    best = savings[limit]
    if not (changes := controls.compact_at(limit, RESTORED_TOKENS)):
        return case.withdraw("compact", title, _("clinic knows no such setting in this harness."))
    advice = case.advise(
        "compact",
        title=title,
        rationale=_("Every later request then carries a summary instead of the history."),
        effect=_(
            "Compacting at {limit} tokens would have added {count:summary|summaries}, and sent "
            "{tokens} fewer tokens: a summary replaces the whole history, not only the part above "
            "the limit.",
            limit=limit,
            count=max(0, best.compactions),
            tokens=best.tokens,
        ),
        saving=estimate(
            _(
                "{gross:usd} less context, minus {price:usd} for summaries and rebuilt caches",
                gross=best.gross_usd,
                price=best.price_usd,
            ),
            best.usd,
        ),
        risk=_("A summary loses detail, and takes a moment to write."),
    )
    if note := controls.compaction_note():
        advice.rationale += f" {note}"
    return tune(case, advice, *changes)
