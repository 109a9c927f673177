"""C2 and C9: compacting sooner, replayed on each request of the sessions."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from clinic.i18n import _
from clinic.indicators.costs import ContextFacts
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.savings import estimate
from clinic.prescriptions.tuning import origin, tune
from clinic.report import Withdrawn

SUMMARY_TOKENS = 4_000
RESTORED_TOKENS = 20_000
"""What is kept of the latest history, or else read again, after a summary."""

_LOWEST, _STEP = 70_000, 10_000
_NEARLY_THE_BEST = 0.7

Steps = Sequence[tuple[int, float, float, float]]
"""For each request: its context, and the price of an old, a new and an output token."""


class Replay(Struct):
    limit: int
    compactions: int = 0
    tokens: int = 0
    gross_usd: float = 0
    price_usd: float = 0

    def add_summaries(self, count: int, size: int, old: float, new: float, output: float) -> None:
        """Add compactions. Each reads the context and writes a summary, and empties the cache."""
        rebuild = (SUMMARY_TOKENS + RESTORED_TOKENS) * max(0, new - old)
        self.compactions += count
        self.tokens -= count * (size + SUMMARY_TOKENS)
        self.price_usd += count * (size * old + SUMMARY_TOKENS * output + rebuild)

    @property
    def net(self) -> float:
        """The saving less its price: in dollars, or in tokens where the model is unpriced."""
        return self.gross_usd - self.price_usd if self.gross_usd else self.tokens


def replay(sessions: Sequence[Steps], limit: int) -> Replay:
    """Let each context grow as it did, but compact it whenever it is over the limit."""
    result = Replay(limit)
    for steps in sessions:
        restart = steps[0][0] + SUMMARY_TOKENS + RESTORED_TOKENS
        previous = size = steps[0][0]
        for context, old, new, output in steps:
            was_compacted = context < previous / 2
            if was_compacted and (previous <= limit or size > limit):
                size = context  # it happens in the replay too
            elif was_compacted:  # the replay has compacted already, and goes on from there
                result.add_summaries(-1, previous, old, new, output)
            else:
                if size > limit:
                    result.add_summaries(1, size, old, new, output)
                    size = restart
                size = max(0, size + context - previous)
            result.tokens += context - size
            result.gross_usd += (context - size) * old
            previous = context
    result.price_usd = max(0, result.price_usd)  # smaller summaries are not counted as a gain
    return result


def compact_sooner(case: Case[ContextFacts]) -> Iterator[Advice | Withdrawn]:
    outcome = _lower_the_limit(case)
    yield outcome
    if isinstance(outcome, Withdrawn) and not outcome.already_done:
        yield case.advise(
            "by-hand",
            title=_("Compact between tasks"),
            rationale=_("Every later request then carries a summary instead of the history."),
            steps=[
                _(
                    "When a task is done, type `{compact}` or start a new session.",
                    compact=case.controls.compact_command,
                )
            ],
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
    sessions = [steps for signal in case.signals for steps in signal.facts.steps]
    # With little room above the start-up context, one compaction follows another.
    lowest = max(_LOWEST, max(steps[0][0] for steps in sessions) + 2 * RESTORED_TOKENS)
    peak = max(step[0] for steps in sessions for step in steps)
    ceiling = min(peak, *(int(signal.facts.threshold) for signal in case.signals))
    limits = range(max(ceiling - _STEP, _LOWEST) // _STEP * _STEP, lowest - 1, -_STEP)
    replays = [each for limit in limits if (each := replay(sessions, limit)).net > 0]
    if not replays:
        reason = _(
            "At no workable limit below {limit} tokens would it have saved more than its summaries "
            "cost.",
            limit=ceiling,
        )
        return case.withdraw("compact", title, reason)
    # Each compaction loses detail, so take the latest one that gets most of the saving.
    best = next(r for r in replays if r.net >= _NEARLY_THE_BEST * max(r.net for r in replays))
    if not (changes := controls.compact_at(best.limit, RESTORED_TOKENS)):
        return case.withdraw("compact", title, _("clinic knows no such setting in this harness."))
    advice = case.advise(
        "compact",
        title=title,
        rationale=_("Every later request then carries a summary instead of the history."),
        effect=_(
            "Compacting at {limit} tokens would have added {count:summary|summaries}, and sent "
            "{tokens} fewer tokens: a summary replaces the whole history, not only the part above "
            "the limit.",
            limit=best.limit,
            count=max(0, best.compactions),
            tokens=best.tokens,
        ),
        saving=estimate(
            _(
                "{gross:usd} less context, minus {price:usd} for summaries and rebuilt caches",
                gross=best.gross_usd,
                price=best.price_usd,
            ),
            best.gross_usd - best.price_usd,
        ),
        risk=_("A summary loses detail, and takes a moment to write."),
        source=case.manual,
    )
    if note := controls.compaction_note():
        advice.rationale += f" {note}"
    return tune(case, advice, *changes)
