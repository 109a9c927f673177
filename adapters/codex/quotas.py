"""How much of the plan's quota was used, which comes with every count of tokens."""

from contextlib import suppress

import msgspec

from clinic.adapters.codex import rows
from clinic.adapters.common import LAST_SECOND, Place, seconds
from clinic.records import Event, LimitReached, QuotaReading, Window

_LIMITS = msgspec.json.Decoder(rows.RateLimits | None)


class Quotas:
    def __init__(self, events: list[Event], at: Place) -> None:
        self.latest: dict[tuple[str, int], QuotaReading] = {}
        self._events = events
        self._at = at
        self._logged = msgspec.Raw()

    def read(self, logged: msgspec.Raw) -> None:
        """Note the readings that have changed. One of an unknown shape must not cost the count."""
        if logged == self._logged:
            return
        self._logged = logged
        with suppress(msgspec.ValidationError):
            if limits := _LIMITS.decode(logged):
                for window in filter(None, (limits.primary, limits.secondary)):
                    self._note(limits.limit_id or "codex", window)

    def refused(self) -> None:
        """Note that a limit ended the turn. The error names no window, but one of them is full."""
        if self._events and isinstance(self._events[-1], LimitReached):  # logged in two rows
            return
        now = self._at["time"]
        full = [r for r in self.latest.values() if r.is_full and not 0 < r.resets < now]
        limit = LimitReached(**self._at)
        if binding := max(full, key=lambda reading: reading.resets, default=None):
            limit.window, limit.resets = binding.window, binding.resets
        self._events.append(limit)

    def _note(self, allowance: str, logged: rows.RateWindow) -> None:
        minutes = logged.window_minutes or 0
        reading = QuotaReading(
            **self._at,
            allowance=allowance,
            window=Window.of_length(minutes * 60),  # either of the two can be the weekly one
            percent=logged.used_percent,
            resets=self._reset_time(logged),
        )
        last = self.latest.get((allowance, minutes))
        if not last or last.percent != reading.percent or 0 < last.resets < reading.time:
            self.latest[allowance, minutes] = reading
            self._events.append(reading)

    def _reset_time(self, logged: rows.RateWindow) -> float:
        if isinstance(logged.resets_at, str):
            return seconds(logged.resets_at)
        left = logged.resets_in_seconds
        time = logged.resets_at or (self._at["time"] + left if left and self._at["time"] else 0)
        return time if 0 < time <= LAST_SECOND else 0
