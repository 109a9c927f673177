"""Judging measures on the two sides, with a 5% risk of any false verdict among all of them."""

from collections.abc import Sequence
from math import exp, expm1
from statistics import fmean

from clinic.followup import inference
from clinic.followup.measures import Measure
from clinic.followup.sessions import Split
from clinic.i18n import _
from clinic.report import Effect, Metric, Side, Trend, Unit

MIN_SESSIONS = 10

# The risk is shared out, unevenly: the many rates must not drown the few main measures.
_MAIN_RISK = 0.03
_RATES_RISK = 0.02
_TARGET_RISK = 0.025


def judge_all(
    sides: Split, main: Sequence[Measure], rates: Sequence[Measure], *targets: Measure
) -> list[Metric]:
    """A verdict on each measure. The targets come first, and share half the risk."""
    left = 1 - _TARGET_RISK / (_MAIN_RISK + _RATES_RISK) if targets else 1
    taken = {target.name for target in targets}
    main, rates = ([m for m in group if m.name not in taken] for group in (main, rates))
    scores = [(rate.scores(sides.before), rate.scores(sides.after)) for rate in rates]
    tested = [pair for pair in scores if min(map(len, pair)) >= MIN_SESSIONS]
    rate_level = inference.share_out(left * _RATES_RISK, tested)
    return [
        *judge_targets(sides, targets),
        *(_judge(sides, measure, left * _MAIN_RISK / len(main)) for measure in main),
        *(_judge(sides, rate, rate_level) for rate in rates),
    ]


def judge_targets(sides: Split, targets: Sequence[Measure]) -> list[Metric]:
    return [_judge(sides, target, _TARGET_RISK / len(targets)) for target in targets]


def amount(value: float, unit: Unit) -> str:
    if unit is Unit.SHARE:
        return f"{value:.1%}"
    return f"${value:,.2f}" if value >= 1 else f"${value:.4f}"


def difference(change: float, unit: Unit) -> str:
    if unit is Unit.USD:
        return f"{change:+z.0%}"
    return _("{points:+z.1f} pt", points=100 * change)


def _judge(sides: Split, measure: Measure, level: float) -> Metric:
    before, after = measure.scores(sides.before), measure.scores(sides.after)
    metric = Metric(
        name=measure.name,
        label=measure.label,
        unit=measure.unit,
        verdict=Trend.TOO_EARLY,
        before=Side(len(before)),
        after=Side(len(after)),
        sessions_needed=sum(max(0, MIN_SESSIONS - len(side)) for side in (before, after)),
        summary="",
    )
    if metric.sessions_needed:
        metric.summary = _too_early(metric)
        return metric
    old, new = fmean(before), fmean(after)
    values = (exp(old), exp(new)) if measure.unit is Unit.USD else (old, new)
    metric.before, metric.after = Side(len(before), values[0]), Side(len(after), values[1])
    metric.verdict = Trend.NO_CLEAR_CHANGE
    if inference.vary([*before, *after]):
        metric.effect = _effect(new - old, inference.margin(before, after, level), measure.unit)
        if metric.effect.high < 0:
            metric.verdict = Trend.BETTER
        elif metric.effect.low > 0:
            metric.verdict = Trend.WORSE
    metric.summary = _summary(metric, *values)
    return metric


def _effect(change: float, margin: float, unit: Unit) -> Effect:
    if unit is Unit.USD:
        return Effect(expm1(change), expm1(change - margin), expm1(change + margin))
    return Effect(change, max(-1, change - margin), min(1, change + margin))


def _too_early(metric: Metric) -> str:
    counts = {"before": metric.before.sessions, "after": metric.after.sessions}
    if metric.before.sessions < MIN_SESSIONS:
        return _(
            "There are {before:session|sessions} before and {after} after. It takes "
            "{needed} on each side, and waiting will not add earlier ones.",
            needed=MIN_SESSIONS,
            **counts,
        )
    return _(
        "{before:session|sessions} before and {after} after; {more} more needed.",
        more=metric.sessions_needed,
        **counts,
    )


def _summary(metric: Metric, old: float, new: float) -> str:
    counts = {"before": metric.before.sessions, "after": metric.after.sessions}
    effect, unit = metric.effect, metric.unit
    if not effect:
        return _(
            "{value} in all {before:session|sessions} before and all {after} after.",
            value=amount(old, unit),
            **counts,
        )
    return _(
        "From {old} in {before:session|sessions} to {new} in {after}: {change} (between {low} and "
        "{high}).",
        old=amount(old, unit),
        new=amount(new, unit),
        change=difference(effect.change, unit),
        low=difference(effect.low, unit),
        high=difference(effect.high, unit),
        **counts,
    )
