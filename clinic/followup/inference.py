"""Telling a difference between two groups of sessions from chance.

If nothing changed, any other way to deal the same sessions to the two sides was as likely as the
one that happened. So a difference counts only if few such deals give one as large.
"""

from collections.abc import Sequence
from itertools import count
from math import exp, fsum, lgamma, sqrt
from random import Random
from statistics import NormalDist, fmean

_SEED = 0
_DEALS = 2000
_MANY = 100
"""The sessions a side from which the deals are as good as normal, and need not be played."""
_ROUNDING = 1e-9


def vary(values: Sequence[float]) -> bool:
    return max(values) - min(values) > _ROUNDING


def margin(before: Sequence[float], after: Sequence[float], level: float) -> float:
    """How far the means may differ by chance; `level` is the risk that they differ by more.

    Deals presume that both sides spread alike. In case they do not, the margin is never less than
    that of the sides' own standard errors.
    """
    pool, fewer = sorted([*before, *after]), min(len(before), len(after))
    spread = NormalDist().inv_cdf(1 - level / 2)
    if _is_yes_or_no(pool):
        dealt = _exact_margin(pool, fewer, level)
        # One more of each keeps a side that is all yes or all no from seeming certain.
        before, after = [*before, 0, 1], [*after, 0, 1]
    elif fewer < _MANY:
        dealt = _sampled_margin(pool, fewer, level)
    else:
        dealt = spread * sqrt(_variance(pool) * (1 / len(before) + 1 / len(after)))
    own = spread * sqrt(_variance(before) / len(before) + _variance(after) / len(after))
    return max(dealt, own) + _ROUNDING


def share_out(level: float, tests: Sequence[tuple[Sequence[float], Sequence[float]]]) -> float:
    """Each yes-or-no test's part of a risk. One that no deal could pass takes none (Tarone)."""
    best = [_least_chance([*b, *a], min(len(b), len(a))) for b, a in tests]
    parts = next(n for n in count(1) if sum(chance <= level / n for chance in best) <= n)
    return level / parts


def _sampled_margin(pool: Sequence[float], fewer: int, level: float) -> float:
    random, total = Random(_SEED), fsum(pool)
    sums = (fsum(random.sample(pool, fewer)) for _deal in range(_DEALS - 1))  # the real one is last
    gaps = sorted((_gap(part, total, fewer, len(pool)) for part in sums), reverse=True)
    return gaps[int(level * _DEALS) - 1]


def _exact_margin(pool: Sequence[float], fewer: int, level: float) -> float:
    risk = 0.0
    for gap, chance in _all_deals(pool, fewer):
        risk += chance
        if risk > level:
            return gap
    raise AssertionError("the chances of all deals add up to 1")


def _least_chance(pool: Sequence[float], fewer: int) -> float:
    deals = _all_deals(pool, fewer)
    return fsum(chance for gap, chance in deals if gap > deals[0][0] - _ROUNDING)


def _all_deals(pool: Sequence[float], fewer: int) -> list[tuple[float, float]]:
    """The gap and the chance of each number of yeses on the smaller side, widest gap first."""
    size, yes = len(pool), round(sum(pool))
    possible = range(max(0, yes - (size - fewer)), min(yes, fewer) + 1)
    ways = _log_ways(size, fewer)
    deals = (
        (
            _gap(n, yes, fewer, size),
            exp(_log_ways(yes, n) + _log_ways(size - yes, fewer - n) - ways),
        )
        for n in possible
    )
    return sorted(deals, reverse=True)


def _gap(part: float, total: float, fewer: int, size: int) -> float:
    """The gap between the two means, if the smaller side holds `part` of the total."""
    return abs(part / fewer - (total - part) / (size - fewer))


def _log_ways(items: int, chosen: int) -> float:
    return lgamma(items + 1) - lgamma(chosen + 1) - lgamma(items - chosen + 1)


def _variance(values: Sequence[float]) -> float:
    centre = fmean(values)
    return fsum((value - centre) ** 2 for value in values) / (len(values) - 1)


def _is_yes_or_no(values: Sequence[float]) -> bool:
    return set(values) <= {0, 1}
