"""How full a plan's quota was, for a harness that tells its status line and not its logs.

The status line has 80 ms in all, so this imports little and takes no lock. If two write at once, a
reading can be lost, and the next call brings it again.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from clinic.errors import ClinicError
from clinic.folders import data_folder

FORMAT_VERSION = 1

_SAME_WINDOW_SECONDS = 900  # the end of one window moves a little from reading to reading
_MOST_WINDOWS = 500
_LAST_MOMENT = 32_503_680_000  # the year 3000; later ones are not in seconds


class KeptReading(NamedTuple):
    """The fullest that one window was seen to be."""

    harness: str
    window: str
    percent: float
    resets: float
    time: float

    @property
    def is_sound(self) -> bool:
        harness, window, *numbers = self
        are_names = type(harness) is str and type(window) is str
        return are_names and all(type(n) in (int, float) and 0 <= n < _LAST_MOMENT for n in numbers)


def location() -> Path:
    return data_folder() / "quota.json"


def load() -> list[KeptReading]:
    """The readings, oldest first. Raises `ClinicError` if the file cannot be used."""
    try:
        stored = json.loads(location().read_bytes())
        if stored["version"] != FORMAT_VERSION:
            raise ValueError(f"it has format version {stored['version']}; upgrade clinic")
        readings = [KeptReading(*map(row.get, KeptReading._fields)) for row in stored["readings"]]
        if not all(reading.is_sound for reading in readings):
            raise ValueError("a reading is damaged")
    except FileNotFoundError:
        return []
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ClinicError(f"{location()} cannot be used: {error}") from None
    return readings


def keep(harness: str, seen: Iterable[tuple[str, float, float]], time: float) -> None:
    """Keep what is news among these readings, each a window, its percentage and when it resets.

    An idle session repeats the last reading that it got, so only a higher one is news. Raises
    `ClinicError` or `OSError` if the file cannot be used, and then leaves it as it is.
    """
    readings = stored = load()
    for window, percent, resets in seen:
        new = KeptReading(harness, window, percent, resets, time)
        if new.is_sound and time < resets:
            earlier = [each for each in readings if _are_of_one_window(each, new)]
            if all(each.percent < percent for each in earlier):
                readings = [*(each for each in readings if each not in earlier), new]
    if readings != stored:
        from clinic.stores.atomic import write_atomically

        rows = [reading._asdict() for reading in readings[-_MOST_WINDOWS:]]
        text = json.dumps({"version": FORMAT_VERSION, "readings": rows})
        write_atomically(location(), text.encode())


def clear() -> None:
    location().unlink(missing_ok=True)


def _are_of_one_window(one: KeptReading, other: KeptReading) -> bool:
    is_alike = (one.harness, one.window) == (other.harness, other.window)
    return is_alike and abs(one.resets - other.resets) <= _SAME_WINDOW_SECONDS
