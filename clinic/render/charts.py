"""The geometry of the charts, in per cent of their width and height."""

from collections.abc import Sequence
from datetime import date, timedelta
from math import ceil, floor, log10
from typing import NamedTuple

from clinic.report import CostRow, Mark, Timeline

_MAX_COLUMNS = 92
_COLUMN_FILL = 0.72


class Column(NamedTuple):
    day: date
    usd: float
    x: float
    height: float


class Calendar(NamedTuple):
    columns: list[Column]
    width: float
    days_per_column: int
    last_day: date
    top: float
    undated_usd: float


class Curve(NamedTuple):
    points: str
    top: float
    marks: list[tuple[float, Mark]]


def calendar(rows: Sequence[CostRow]) -> Calendar | None:
    """The chart of cost by day.

    Days without work keep their place. A long period puts several days in a column.
    """
    spent = {date.fromisoformat(row.name): row.usd for row in rows if row.name}
    if not any(spent.values()):
        return None
    first, last = min(spent), max(spent)
    step = ceil(((last - first).days + 1) / _MAX_COLUMNS)
    sums = [0.0] * ((last - first).days // step + 1)
    for day, usd in spent.items():
        sums[(day - first).days // step] += usd
    top, slot = _round_up(max(sums)), 100 / len(sums)
    width = min(slot * _COLUMN_FILL, 12)
    columns = [
        Column(
            first + timedelta(index * step), usd, (index + 0.5) * slot - width / 2, 100 * usd / top
        )
        for index, usd in enumerate(sums)
        if usd
    ]
    return Calendar(columns, width, step, last, top, sum(row.usd for row in rows if not row.name))


def curve(timeline: Timeline) -> Curve:
    top, last = _round_up(max(timeline.context)), len(timeline.context) - 1
    points = (
        f"{100 * index / last:.1f},{100 - 100 * tokens / top:.1f}"
        for index, tokens in enumerate(timeline.context)
    )
    marks = [(100 * (mark.request - 1) / (timeline.requests - 1), mark) for mark in timeline.marks]
    return Curve(" ".join(points), top, marks)


def _round_up(value: float) -> float:
    """The end of an axis: a round number whose half is round too."""
    unit = 10.0 ** floor(log10(value))
    return next(unit * factor for factor in (1, 2, 3, 4, 6, 8, 10, 20) if unit * factor >= value)
