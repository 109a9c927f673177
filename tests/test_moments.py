from datetime import UTC, datetime, timedelta

import pytest

from clinic import diagnose
from clinic.errors import ClinicError
from clinic.moments import parse_moment, parse_period, parse_zone

NOW = datetime(2026, 12, 20, 17, 0, tzinfo=UTC)  # already the 21st in Shanghai


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("today", "2026-12-20T16:00Z"),
        (" Yesterday", "2026-12-19T16:00Z"),
        ("yesterday 9:30", "2026-12-20T01:30Z"),
        ("昨天", "2026-12-19T16:00Z"),
        ("0:30", "2026-12-20T16:30Z"),
        ("30m", "2026-12-20T16:30Z"),
        ("2 days ago", "2026-12-18T17:00Z"),
        ("1 week", "2026-12-13T17:00Z"),
        ("20 dec 2026", "2026-12-19T16:00Z"),
        ("December 20, 2026", "2026-12-19T16:00Z"),
        ("2026年12月20日 9:30", "2026-12-20T01:30Z"),
        ("2026-12-20 9:30", "2026-12-20T01:30Z"),
        ("2026/12/20  09:30", "2026-12-20T01:30Z"),
        ("2026-12-20T9:30Z", "2026-12-20T09:30Z"),
    ],
)
def test_a_time_is_read_in_the_zone(typed, expected):
    moment = parse_moment(typed, NOW, parse_zone("Asia/Shanghai"))
    assert moment == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Berlin", "2026-03-29", 23),
        ("Europe/Berlin", "2026-10-25", 25),
        ("America/Santiago", "2026-09-06", 23),  # it has no midnight
        ("America/Santiago", "2026-04-04", 25),  # its last hour comes twice
    ],
)
def test_a_day_on_which_the_clocks_change_has_its_true_length(zone, day, hours):
    period = parse_period(day, day, None, parse_zone(zone))
    assert period["until"] - period["since"] == timedelta(hours=hours, microseconds=-1)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("utc", "UTC"),
        ("america/new york", "America/New_York"),
        ("+8", "UTC+08:00"),
        ("UTC-03:30", "UTC-03:30"),
    ],
)
def test_spellings_of_a_zone(typed, name):
    assert str(parse_zone(typed)) == name


@pytest.mark.parametrize("typed", ["Berlin", "Europe/Berlinn"])
def test_a_near_miss_of_a_zone_is_named(typed):
    with pytest.raises(ClinicError, match="Did you mean Europe/Berlin"):
        parse_zone(typed)


@pytest.mark.parametrize("typed", ["Europe", "../passwd", "+25", "x" * 999, "a\0b", "zone.tab"])
def test_what_is_no_zone_is_refused(typed):
    with pytest.raises(ClinicError, match="no time zone"):
        parse_zone(typed)


@pytest.mark.parametrize("typed", ["1mo", "1 month", "12/11/2026", "Dec 20", "25:00"])
def test_a_time_that_could_mean_two_things_or_nothing_is_refused(typed):
    with pytest.raises(ClinicError, match="is not a time"):
        parse_moment(typed, NOW)


def test_the_api_takes_a_zone(tmp_path):
    report = diagnose(home=tmp_path, since="2026-12-20", tz="asia/shanghai")
    assert report.timezone == "Asia/Shanghai"
    assert report.scope.since == datetime(2026, 12, 19, 16, tzinfo=UTC)
    assert diagnose(home=tmp_path).timezone == "UTC"
