"""Points in time as people type them."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import TypedDict

from clinic.errors import ClinicError

_AGO = re.compile(r"(\d{1,4}) ?([hdw])", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(.*)")
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


class Period(TypedDict):
    since: datetime | None
    until: datetime | None
    now: datetime
    now_is_given: bool


def parse_period(
    since: str | date | None, until: str | date | None, now: str | date | None
) -> Period:
    """The times of a run, by their names in `Options`. Ages count back from `now`."""
    clock = parse_moment(now or datetime.now(UTC), datetime.now(UTC))
    return Period(
        since=parse_moment(since, clock) if since else None,
        until=parse_moment(until, clock, end_of_day=True) if until else None,
        now=clock,
        now_is_given=bool(now),
    )


def parse_moment(value: str | date, now: datetime, *, end_of_day: bool = False) -> datetime:
    """Read ISO 8601, or an age such as `7d`. A time without a zone is in UTC, as logs' are."""
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=UTC)
    text = str(value).strip().upper()
    if ago := _AGO.fullmatch(text):
        return now - timedelta(**{_UNITS[ago[2].lower()]: int(ago[1])})
    if day := _YEAR_FIRST.fullmatch(text):
        text = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}{day[4]}"
    try:
        moment = parse_moment(datetime.fromisoformat(text), now)
        is_a_day = len(text) <= len("2026-01-31")
        return moment + timedelta(days=1, microseconds=-1) if end_of_day and is_a_day else moment
    except (ValueError, OverflowError):
        raise ClinicError(
            f"{value!r} is not a time. Give the year first, as in 2026-01-31 or 2026-01-31T09:30Z, "
            "or an age such as 12h, 7d or 2w."
        ) from None
