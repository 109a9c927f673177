from clinic.adapters import ADAPTERS
from clinic.fixtures import write_home
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Quota, Read
from clinic.logs.reader import LogReader
from clinic.money.quotas import quota_of
from clinic.records import QuotaReading, Window
from tests import sessions


def quota(home, *steps):
    (written,) = write_home(home, "codex", [session(*steps)]).sessions
    (parsed,) = ADAPTERS["codex"].parse([str(written.log)], LogReader())
    return quota_of(parsed)


def test_readings_are_kept_where_they_change_and_named_by_their_length(tmp_path):
    kept = quota(tmp_path, Quota(12), Quota(40, weekly=True), Quota(12), Quota(47.5)).readings
    assert [(reading.window, reading.percent) for reading in kept] == [
        (Window.FIVE_HOUR, 12),
        (Window.WEEKLY, 40),
        (Window.FIVE_HOUR, 47.5),
    ]


def test_requests_in_a_full_window_count_once(tmp_path):
    (hit,) = quota(tmp_path, Quota(100), Read("a"), Quota(101), Read("b")).hits
    assert hit.requests_beyond == 3


def test_the_request_that_shows_an_early_reset_was_not_in_the_full_window(tmp_path):
    assert not quota(tmp_path, Quota(100), Read("a"), Quota(1)).hits


def test_a_fork_goes_on_in_the_full_window_that_it_inherited():
    full = sessions.event(
        QuotaReading, allowance="", window=Window.FIVE_HOUR, percent=100, inherited=True
    )
    copied = sessions.request(inherited=True)
    (hit,) = quota_of(sessions.session(full, copied, [sessions.request()] * 2)).hits
    assert (hit.requests_beyond, hit.locator) == (2, "log#L3")
