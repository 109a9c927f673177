"""C2 and C9: compacting sooner, replayed on each request of the sessions."""

from collections.abc import Iterator
from math import ceil
from statistics import median_high

from clinic.i18n import _
from clinic.indicators.costs import ContextFacts
from clinic.money.changes import KEPT_TOKENS, REREAD_TOKENS, CompactAt
from clinic.money.replay import Totals
from clinic.prescriptions.base import Advice, Case, about
from clinic.prescriptions.habits import COMPACT_WHEN_DONE
from clinic.prescriptions.tuning import origin, tune
from clinic.report import Withdrawn

_LOWEST, _STEP = 70_000, 10_000
_MOST_TRIES = 5
_NEARLY_THE_BEST = 0.7
_WORTH_THE_LOSS = 0.05  # of what the flagged sessions cost; less is within the error of the replay


def compact_sooner(case: Case[ContextFacts]) -> Iterator[Advice | Withdrawn]:
    outcome = _lower_the_limit(case)
    yield outcome
    if isinstance(outcome, Withdrawn) and not outcome.already_done:
        yield case.advise(
            "by-hand",
            is_hint=True,  # nothing shows that it would pay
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
    runs = [case.replay.totals(session) for signal in case.signals for session in signal.sessions]
    options = _options(case, runs)
    savings = {value: case.replay(change) for value, change in options.items()}
    # Where the model is unpriced, tokens stand in for dollars.
    paid = sum(run.usd for run in runs)
    gains = {value: saving.usd if paid else saving.tokens for value, saving in savings.items()}
    most = max(gains.values(), default=0)
    if most <= _WORTH_THE_LOSS * (paid or sum(run.tokens for run in runs)):
        reason = _(
            "It would have saved little or nothing more than its summaries cost, with the files "
            "that the agent must read again after each."
        )
        return case.withdraw("compact", title, reason)
    # Each compaction loses detail, so take the latest one that gets most of the saving.
    value = next(value for value, gain in gains.items() if gain >= _NEARLY_THE_BEST * most)
    if not (changes := controls.compact_at(value, REREAD_TOKENS)):
        return case.withdraw("compact", title, _("clinic knows no such setting for this agent."))
    advice = case.advise(
        "compact",
        title=title,
        rationale=_("Every later request then carries a summary instead of the history."),
        effect=_(
            "At {value} tokens the agent would have compacted {count:time|times}, each time making "
            "all later requests smaller.",
            value=value,
            count=savings[value].summaries,
        ),
        forecast=about(
            _(
                "smaller requests, less each summary, the cache that it loses, and {tokens} tokens "
                "of reading again after it",
                tokens=REREAD_TOKENS,
            ),
            options[value],
        ),
        risk=_("A summary loses detail, and takes a moment to write."),
    )
    if note := controls.compaction_note():
        advice.rationale += f" {note}"
    return tune(case, advice, *changes)


def _options(case: Case[ContextFacts], flagged: list[Totals]) -> dict[int, CompactAt]:
    """The values to try, highest first. The setting holds for every session, flagged or not."""
    reserve = case.controls.compaction_reserve
    # With little room above the start-up context, one compaction follows another.
    restart = median_high(run.startup for run in flagged) + KEPT_TOKENS + REREAD_TOKENS
    lowest = max(_LOWEST, round(restart) + REREAD_TOKENS)
    peak = max(run.peak for run in flagged)
    highest = max(_LOWEST, int(min(peak, *(signal.facts.threshold for signal in case.signals))))
    values = range((highest + reserve) // _STEP * _STEP, lowest + reserve - 1, -_STEP)
    sessions = [session.id for session in case.sessions]
    tried = values[:: max(1, ceil(len(values) / _MOST_TRIES))]
    return {value: CompactAt(sessions, value - reserve) for value in tried}
