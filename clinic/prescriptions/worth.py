"""Which findings deserve a person's attention. The others are minor: counted, but folded away."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clinic.indicators.base import Signal
from clinic.prescriptions.base import Advice
from clinic.report import Basis, Cost, Counters, Severity

_SHARE = 0.01
_SHARE_WITHOUT_A_FIX = 0.05
# Where 1% of the period is a few cents, it takes this much, or a large share.
_LEAST_USD = 0.25
_LEAST_TOKENS = 50_000
_LARGE_SHARE = 0.1
_SECONDS = 15 * 60
_SESSIONS_FOR_A_FIX = 3
_WORST_SESSIONS = 3
_WEIGHT_OF_A_CEILING = 0.5


class Threshold(NamedTuple):
    """What a cost must reach to be worth attention in one period."""

    usd: float
    tokens: float
    """For work on a model that has no price."""
    usd_without_a_fix: float
    tokens_without_a_fix: float

    @classmethod
    def of(cls, sessions: Sequence[Counters]) -> "Threshold":
        fresh = sum(session.tokens - session.cache_read_tokens for session in sessions)
        usd = sum(session.cost_usd for session in sessions)
        return cls(
            _notable(_SHARE, usd, _LEAST_USD),
            _notable(_SHARE, fresh, _LEAST_TOKENS),
            _notable(_SHARE_WITHOUT_A_FIX, usd, _LEAST_USD),
            _notable(_SHARE_WITHOUT_A_FIX, fresh, _LEAST_TOKENS),
        )

    def is_reached_by(self, cost: Cost | None, *, has_fix: bool = True) -> bool:
        if cost is None:
            return False
        if (cost.seconds or 0) >= _SECONDS:
            return True
        if cost.usd:
            return likely_usd(cost) >= (self.usd if has_fix else self.usd_without_a_fix)
        return 0 < (self.tokens if has_fix else self.tokens_without_a_fix) <= (cost.tokens or 0)


def likely_usd(cost: Cost | None) -> float:
    """The dollars by which to rank a cost or a saving. A ceiling is seldom reached."""
    if not (cost and cost.usd):
        return 0
    return cost.usd * (_WEIGHT_OF_A_CEILING if cost.basis is Basis.BOUND else 1)


def minor_findings(
    by_indicator: Iterable[Sequence[Signal]], advice: Sequence[Advice], threshold: Threshold
) -> set[str]:
    """The ids of the minor findings. Each indicator's signals come worst first.

    One that its indicator has already called minor stays so.
    """
    helpful = [each for each in advice if _helps(each, threshold)]
    answered = {id_ for each in helpful for id_ in each.findings}
    fixed = {id_ for each in helpful if each.settings for id_ in each.findings}
    fixed.update(id_ for each in advice for line in each.lines for id_ in line.findings)
    signals: dict[str, Signal] = {}
    notable: set[str] = set()
    for own in by_indicator:
        signals.update((signal.id, signal) for signal in own)
        notable.update(signal.same_as or signal.id for signal in own if _is_urgent(signal))
        separate = [signal for signal in own if not signal.same_as]
        costly = [s for s in separate if threshold.is_reached_by(s.cost, has_fix=s.id in answered)]
        notable.update(_worst(costly))
        notable.update(
            s.id for s in separate if s.id in fixed and len(s.sessions) >= _SESSIONS_FOR_A_FIX
        )
    for each in advice:
        # Many small findings can add up to one large saving. The worst then speaks for them.
        if threshold.is_reached_by(each.saving) and notable.isdisjoint(each.findings):
            notable.update(each.findings[:1])
    return {id_ for id_, signal in signals.items() if signal.minor or id_ not in notable}


def _notable(share: float, total: float, least: float) -> float:
    return max(share * total, min(least, _LARGE_SHARE * total))


def _helps(advice: Advice, threshold: Threshold) -> bool:
    """Whether it is worth doing: by its replay if dollars are known, or else by being specific."""
    if advice.forecast:
        return not threshold.usd or threshold.is_reached_by(advice.saving)
    return not advice.is_hint or bool(advice.lines or advice.settings)


def _is_urgent(signal: Signal) -> bool:
    return signal.severity is Severity.HIGH or signal.endangers_work


def _worst(signals: Sequence[Signal]) -> Iterable[str]:
    """Their ids. Of those that say the same of one session each, only the worst few."""
    seen: Counter[str] = Counter()
    for signal in signals:
        if [signal.subject] == signal.sessions and not signal.dismissed:
            seen[signal.harness] += 1
            if seen[signal.harness] > _WORST_SESSIONS:
                continue
        yield signal.id
