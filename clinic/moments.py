"""Points in time, and time zones, as people type them."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import TypedDict

from clinic.errors import ClinicError

_AGO = re.compile(r"(\d{1,4}) ?(M|MINS?|MINUTES?|H|HOURS?|D|DAYS?|W|WEEKS?)(?: AGO)?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?(.*)")
_WITH_MONTH_NAME = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_TIME_ALONE = re.compile(r"\d{1,2}:\d\d")
_ONE_DIGIT_HOUR = re.compile(r"(?<=^\d{4}-\d\d-\d\d[ T])(?=\d:)")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?")
_UNITS = {"M": "minutes", "H": "hours", "D": "days", "W": "weeks"}
_DAYS_AGO = {"TODAY": 0, "YESTERDAY": 1, "今天": 0, "昨天": 1}


class Period(TypedDict):
    since: datetime | None
    until: datetime | None
    now: datetime
    now_is_given: bool
    zone: tzinfo


def parse_period(
    since: str | date | None, until: str | date | None, now: str | date | None, zone: tzinfo = UTC
) -> Period:
    """The times of a run, by their names in `Options`. Ages count back from `now`."""
    clock = parse_moment(now or datetime.now(UTC), datetime.now(UTC), zone)
    return Period(
        since=parse_moment(since, clock, zone) if since else None,
        until=parse_moment(until, clock, zone, end_of_day=True) if until else None,
        now=clock,
        now_is_given=bool(now),
        zone=zone,
    )


def parse_moment(
    value: str | date, now: datetime, zone: tzinfo = UTC, *, end_of_day: bool = False
) -> datetime:
    """Read a date or a time in any spelling that has one meaning, or an age such as `7d`.

    Days, and times that name no zone, are those of `zone`.
    """
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=zone).astimezone(UTC)
    text = " ".join(str(value).upper().split())
    try:
        if ago := _AGO.fullmatch(text):
            return now - timedelta(**{_UNITS[ago[2][0]]: int(ago[1])})
        text = _in_iso_format(text, now, zone)
        moment = datetime.fromisoformat(text)
        if end_of_day and len(text) <= len("2026-01-31"):
            # A day ends where the next begins, which is not always 24 hours on.
            return parse_moment(moment + timedelta(days=1), now, zone) - timedelta(microseconds=1)
        return parse_moment(moment, now, zone)
    except (ValueError, OverflowError):
        raise ClinicError(
            f"{value!r} is not a time. Give the year first, as in 2026-01-31, '2026-01-31 9:30' or "
            "2026-01-31T09:30Z; today or yesterday; or an age such as 30m, 12h, 7d or 2w."
        ) from None


def _in_iso_format(text: str, now: datetime, zone: tzinfo) -> str:
    for spelling in _WITH_MONTH_NAME:
        with suppress(ValueError):
            return str(
                datetime.strptime(text.replace(",", ""), spelling).replace(tzinfo=zone).date()
            )
    if _TIME_ALONE.fullmatch(text):
        text = f"TODAY {text}"
    word = text.partition(" ")[0]
    if word in _DAYS_AGO:
        today = now.astimezone(zone).date()
        text = text.replace(word, str(today - timedelta(days=_DAYS_AGO[word])))
    if day := _YEAR_FIRST.fullmatch(text):
        text = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}{day[4]}"
    return _ONE_DIGIT_HOUR.sub("0", text)


def parse_zone(typed: str) -> tzinfo:
    """Read an IANA name in any letter case, an offset or `local`. `str` gives a zone's name."""
    name = typed.strip().replace(" ", "_").upper()
    if name in ("UTC", "Z"):
        return UTC
    if name == "LOCAL":
        return _local_zone()
    if offset := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead)
    from zoneinfo import ZoneInfo, available_timezones

    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(typed)
    known = {each.upper(): each for each in sorted(available_timezones())}
    if name in known:
        return ZoneInfo(known[name])
    from difflib import get_close_matches

    near = [each for each in known if each.endswith(f"/{name}")] or get_close_matches(name, known)
    guess = f"Did you mean {known[near[0]]}? " if near else ""
    raise ClinicError(
        f"There is no time zone {typed!r}. {guess}Give a name such as Asia/Shanghai, an offset "
        "such as +08:00, UTC or local."
    )


def _local_zone() -> tzinfo:
    from tzlocal import get_localzone

    try:
        with warnings.catch_warnings(action="ignore"):  # that UTC stands in for a missing zone
            zone: tzinfo = get_localzone()
    except (KeyError, ValueError):  # such as TZ=CST-8, which is a rule and not a name
        return timezone(datetime.now().astimezone().utcoffset() or timedelta())
    return UTC if str(zone) in ("UTC", "Etc/UTC") else zone
