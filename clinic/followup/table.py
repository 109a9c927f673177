"""A comparison as text."""

from collections.abc import Iterator, Sequence
from datetime import UTC, tzinfo

from clinic.columns import aligned
from clinic.followup.comparison import Comparison
from clinic.followup.verdicts import MIN_SESSIONS, amount, difference
from clinic.i18n import N_, _
from clinic.report import Metric, Side, Trend, Unit

_MOMENT = "%Y-%m-%d %H:%M %Z"
_HEADINGS = (N_("Verdict"), N_("Before"), N_("After"), N_("Change"), N_("Interval"))
_VERDICTS = {
    Trend.BETTER: N_("better"),
    Trend.WORSE: N_("worse"),
    Trend.NO_CLEAR_CHANGE: N_("no clear change"),
    Trend.TOO_EARLY: N_("too early"),
}
_LEGEND = N_(
    "Sessions are counted in brackets. Dollars are those of a typical session; an "
    "indicator's\nvalue is the share of sessions with a finding. A verdict shows a "
    "difference, not its cause."
)


def lines(comparison: Comparison, zone: tzinfo = UTC) -> Iterator[str]:
    yield from _heading(comparison, zone)
    judged = [metric for metric in comparison.metrics if metric.verdict is not Trend.TOO_EARLY]
    if judged:
        yield from _metrics(comparison.metrics)
    else:
        nearest = min(comparison.metrics, key=lambda metric: metric.sessions_needed)
        yield from (
            "",
            _("Too early. {label}: {summary}", label=nearest.label, summary=nearest.summary),
        )
    if comparison.also_changed:
        yield from ("", _("What else changed"), *(f"  {line}" for line in comparison.also_changed))
    if comparison.problems:
        yield from ("", _("Could not read"))
        yield from (f"  {problem.path}: {problem.reason}" for problem in comparison.problems)


def _heading(comparison: Comparison, zone: tzinfo) -> Iterator[str]:
    counts = comparison.sessions
    moment = f"{comparison.at.astimezone(zone):{_MOMENT}}"
    if comparison.change:
        moment = _("change {id}, applied {moment}", id=str(comparison.change), moment=moment)
    yield _(
        "Sessions before and after {moment}: {before} and {after}",
        moment=moment,
        before=counts.before,
        after=counts.after,
    )
    if comparison.undone:
        yield _(
            "It was undone {moment}, so later sessions do not count.",
            moment=f"{comparison.undone.astimezone(zone):{_MOMENT}}",
        )
    if counts.straddling:
        yield _("Left out, as they ran across that moment: {count}", count=counts.straddling)
    if counts.incomplete:
        yield _(
            "Left out, as their own work is not known in full: {count}", count=counts.incomplete
        )
    for target in comparison.metrics[: len(comparison.targets)]:
        yield _(
            "Meant to move: {label}. Verdict: {verdict}.",
            label=target.label,
            verdict=_verdict(target),
        )


def _metrics(metrics: Sequence[Metric]) -> Iterator[str]:
    absent = [m for m in metrics if not m.effect and m.before.value == 0]
    unmeasured = [m for m in metrics if not (m.before.sessions or m.after.sessions)]
    rows = [
        ("", *map(_, _HEADINGS)),
        *(_row(m) for m in metrics if m not in absent and m not in unmeasured),
    ]
    yield ""
    yield from aligned(rows)
    yield ""
    if absent:
        yield _("Zero on both sides: {names}", names=", ".join(m.name for m in absent))
    if unmeasured:
        yield _("Measurable in no session: {names}", names=", ".join(m.name for m in unmeasured))
    yield from _(_LEGEND).splitlines()


def _row(metric: Metric) -> tuple[str, ...]:
    effect, unit = metric.effect, metric.unit
    change = interval = ""
    if effect:
        change = difference(effect.change, unit)
        interval = _(
            "{first} to {last}",
            first=difference(effect.low, unit),
            last=difference(effect.high, unit),
        )
    elif metric.sessions_needed:
        interval = _(
            "{count} more for {least} a side", count=metric.sessions_needed, least=MIN_SESSIONS
        )
    sides = _side(metric.before, unit), _side(metric.after, unit)
    return metric.label, _verdict(metric), *sides, change, interval


def _side(side: Side, unit: Unit) -> str:
    value = "" if side.value is None else amount(side.value, unit)
    return f"{value} ({side.sessions:,})".lstrip()


def _verdict(metric: Metric) -> str:
    return _(_VERDICTS[metric.verdict])
