import pytest

from clinic.errors import ClinicError
from clinic.stores import readings
from clinic.stores.readings import KeptReading

VERSION_1 = (
    '{"version": 1, "readings": [{"harness": "claude-code", "window": "weekly", "percent": 22.5, '
    '"resets": 9000, "time": 100.0}]}'
)


def store(text):
    readings.location().parent.mkdir(parents=True, exist_ok=True)
    readings.location().write_text(text)


def test_version_1_opens():
    store(VERSION_1)
    assert readings.load() == [KeptReading("claude-code", "weekly", 22.5, 9000, 100)]


def test_each_window_keeps_its_highest_reading_and_when_that_was_first_seen():
    readings.keep("h", [("five_hour", 55, 18_000), ("weekly", 18, 600_000)], 10)
    readings.keep("h", [("five_hour", 97, 18_004), ("weekly", 18, 600_000)], 20)
    readings.keep("h", [("five_hour", 55, 18_000)], 30)  # from an idle session
    readings.keep("h", [("five_hour", 2, 40_000)], 22_000)
    assert [(r.percent, r.time) for r in readings.load()] == [(18, 10), (97, 20), (2, 22_000)]


@pytest.mark.parametrize("seen", [(float("nan"), 99), (5, 1), (5, 1.8e12), (None, 99), (-1, 99)])
def test_a_senseless_or_outdated_reading_is_not_kept(seen):
    readings.keep("h", [("weekly", *seen)], 10)
    assert not readings.location().exists()


@pytest.mark.parametrize(
    "text", ["", "[]", VERSION_1.replace(": 1,", ": 2,"), VERSION_1.replace("22.5", '"x"')]
)
def test_a_damaged_or_newer_file_is_named_and_left_alone(text):
    store(text)
    with pytest.raises(ClinicError, match=r"quota\.json cannot be used"):
        readings.keep("h", [("weekly", 5, 99)], 10)
    assert readings.location().read_text() == text
