"""The five-hour windows of one account: those that its logs name, and the likely ones between."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from clinic.money.quotas import RESET_DRIFT, Hit, Reading
from clinic.records import Window

_LENGTH = Window.FIVE_HOUR.seconds
_HOUR = 3600


class Span(NamedTuple):
    start: float
    end: float
    is_logged: bool = False
    percent: float | None = None  # the fullest that it was seen to be


class Windows:
    """Where no log says when a window reset, it begins on the hour before its first request."""

    def __init__(
        self, times: Iterable[float], readings: Sequence[Reading], hits: Sequence[Hit]
    ) -> None:
        logged = _logged(readings, hits)
        self._spans: list[Span] = []
        for time in sorted(filter(None, times)):
            if self._spans and time < self._spans[-1].end:
                continue
            index = bisect(logged, time, key=lambda span: span.end)
            following = logged[index].start if index < len(logged) else inf
            if time >= following - RESET_DRIFT:
                self._spans.append(logged[index])
                continue
            last_end = self._spans[-1].end if self._spans else 0
            start = max(time - time % _HOUR, last_end, logged[index - 1].end if index else 0)
            self._spans.append(Span(start, min(start + _LENGTH, following)))

    def at(self, time: float) -> Span | None:
        """The window that holds one of the times; None for work without a date."""
        if not (time and self._spans):
            return None
        index = bisect(self._spans, time, key=lambda span: span.end)
        return self._spans[min(index, len(self._spans) - 1)]


def _logged(readings: Sequence[Reading], hits: Sequence[Hit]) -> list[Span]:
    """The windows of the allowance that was used most; those of others overlap them."""
    readings = [each for each in readings if each.window is Window.FIVE_HOUR and each.resets]
    uses = Counter(reading.allowance for reading in readings)
    main = max(sorted(uses), key=uses.__getitem__, default="")
    ends = [(each.resets, each.percent) for each in readings if each.allowance == main]
    ends += [(hit.resets, 100.0) for hit in hits if hit.window is Window.FIVE_HOUR and hit.resets]
    groups: list[list[tuple[float, float]]] = []
    for end in sorted(ends):
        if not groups or end[0] - groups[-1][0][0] > RESET_DRIFT:
            groups.append([])
        groups[-1].append(end)
    resets = [group[len(group) // 2][0] for group in groups]
    # A window that was reset early ends where the next begins.
    return [
        Span(end - _LENGTH, min(end, following - _LENGTH), True, max(p for _end, p in group))
        for group, (end, following) in zip(groups, pairwise([*resets, inf]), strict=True)
    ]
