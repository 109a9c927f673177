"""What a change would have saved, and which changes to make first."""

from collections.abc import Iterable, Mapping

from clinic.i18n import _
from clinic.indicators.base import Signal
from clinic.prescriptions.base import Advice
from clinic.report import Basis, Cost, Severity, TopAction

MOST_ACTIONS = 5

_NOTABLE_USD = 1
_WEIGHT_OF_A_CEILING = 0.5


def ceiling(method: str, usd: float) -> Cost | None:
    return Cost(basis=Basis.BOUND, method=method, usd=usd) if usd > 0 else None


def estimate(method: str, usd: float) -> Cost | None:
    return Cost(basis=Basis.ESTIMATED, method=method, usd=usd) if usd > 0 else None


def cost_of(signals: Iterable[Signal]) -> float:
    return sum(signal.cost.usd or 0 for signal in signals if signal.cost)


def top_actions(advice: Iterable[Advice], signals: Mapping[str, Signal]) -> list[TopAction]:
    """The changes to make first: of two that overlap, only the better. `signals` are by id."""
    chosen: list[Advice] = []
    actions = (each for each in advice if each.findings and not each.is_lead)
    for candidate in sorted(actions, key=lambda each: _rank(each, signals)):
        if len(chosen) < MOST_ACTIONS and not any(_overlap(candidate, c, signals) for c in chosen):
            chosen.append(candidate)
    return [
        TopAction(
            prescription=each.id,
            title=each.title,
            reason=each.effect or _answers(each, signals),
            saving=each.saving,
        )
        for each in chosen
    ]


def _rank(advice: Advice, signals: Mapping[str, Signal]) -> tuple[int | float | str, ...]:
    """A sort key: first what prevents harm, then what saves a notable sum, then by severity."""
    answered = [signals[finding] for finding in advice.findings]
    saving = advice.saving
    usd = (saving and saving.usd) or 0
    if saving and saving.basis is Basis.BOUND:
        usd *= _WEIGHT_OF_A_CEILING
    severity = min((signal.severity for signal in answered), key=lambda each: each.rank)
    if any(signal.severity is Severity.HIGH and not signal.cost for signal in answered):
        tier = 0
    elif usd >= _NOTABLE_USD:
        tier = 1
    else:  # a finding's severity says little of advice that saves a small part of its cost
        tier = 3 if saving or severity is Severity.LOW else 2
    return tier, -usd, severity.rank, not advice.applicable, -cost_of(answered), advice.id


def _overlap(one: Advice, other: Advice, signals: Mapping[str, Signal]) -> bool:
    if one.indicator == other.indicator and one.share and other.share and one.share != other.share:
        return False
    same_findings = not set(one.findings).isdisjoint(other.findings)
    return same_findings or not _claims(one, signals).isdisjoint(_claims(other, signals))


def _claims(advice: Advice, signals: Mapping[str, Signal]) -> set[tuple[str, str]]:
    """The ledger rows, session by session, that its saving comes out of."""
    answered = [signals[finding] for finding in advice.findings] if advice.saving else []
    return {(row, session) for s in answered for row in s.draws_on for session in s.sessions}


def _answers(advice: Advice, signals: Mapping[str, Signal]) -> str:
    worst = signals[advice.findings[0]]
    subject = _("In one session") if worst.subject in worst.sessions else worst.subject
    summary = f"{subject} · {worst.summary}"
    if more := len(advice.findings) - 1:
        return _("{summary} And {more} more like it.", summary=summary, more=more)
    return summary
