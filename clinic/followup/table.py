"""A comparison as text."""

from collections.abc import Iterator, Sequence

from clinic.followup.comparison import Comparison
from clinic.followup.verdicts import MIN_SESSIONS, amount, difference
from clinic.report import Metric, Side, Trend, Unit

_MOMENT = "%Y-%m-%d %H:%M %Z"
_HEADINGS = ("", "Verdict", "Before", "After", "Change", "Interval")
_LEGEND = (
    "Sessions are counted in brackets. Dollars are those of a typical session; an indicator's",
    "value is the share of sessions with a finding. A verdict shows a difference, not its cause.",
)


def lines(comparison: Comparison) -> Iterator[str]:
    yield from _heading(comparison)
    judged = [metric for metric in comparison.metrics if metric.verdict is not Trend.TOO_EARLY]
    if judged:
        yield from _metrics(comparison.metrics)
    else:
        nearest = min(comparison.metrics, key=lambda metric: metric.sessions_needed)
        yield from ("", f"Too early. {nearest.label}: {nearest.summary}")
    if comparison.also_changed:
        yield from ("", "What else changed", *(f"  {line}" for line in comparison.also_changed))
    if comparison.problems:
        yield from ("", "Could not read")
        yield from (f"  {problem.path}: {problem.reason}" for problem in comparison.problems)


def _heading(comparison: Comparison) -> Iterator[str]:
    counts = comparison.sessions
    moment = f"{comparison.at:{_MOMENT}}"
    if comparison.change:
        moment = f"change {comparison.change}, applied {moment}"
    yield f"Sessions before and after {moment}: {counts.before:,} and {counts.after:,}"
    if comparison.undone:
        yield f"It was undone {comparison.undone:{_MOMENT}}, so later sessions do not count."
    if counts.straddling:
        yield f"Left out, as they ran across that moment: {counts.straddling:,}"
    if counts.incomplete:
        yield f"Left out, as their own work is not known in full: {counts.incomplete:,}"
    for target in comparison.metrics[: len(comparison.targets)]:
        yield f"Meant to move: {target.label}. Verdict: {_verdict(target)}."


def _metrics(metrics: Sequence[Metric]) -> Iterator[str]:
    absent = [m for m in metrics if not m.effect and m.before.value == 0]
    unmeasured = [m for m in metrics if not (m.before.sessions or m.after.sessions)]
    rows = [_HEADINGS, *(_row(m) for m in metrics if m not in absent and m not in unmeasured)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield ""
    yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield ""
    if absent:
        yield f"Zero on both sides: {', '.join(metric.name for metric in absent)}"
    if unmeasured:
        yield f"Measurable in no session: {', '.join(metric.name for metric in unmeasured)}"
    yield from _LEGEND


def _row(metric: Metric) -> tuple[str, ...]:
    effect, unit = metric.effect, metric.unit
    change = interval = ""
    if effect:
        change = difference(effect.change, unit)
        interval = f"{difference(effect.low, unit)} to {difference(effect.high, unit)}"
    elif metric.sessions_needed:
        interval = f"{metric.sessions_needed} more for {MIN_SESSIONS} a side"
    sides = _side(metric.before, unit), _side(metric.after, unit)
    return metric.label, _verdict(metric), *sides, change, interval


def _side(side: Side, unit: Unit) -> str:
    value = "" if side.value is None else amount(side.value, unit)
    return f"{value} ({side.sessions:,})".lstrip()


def _verdict(metric: Metric) -> str:
    return metric.verdict.replace("_", " ")
