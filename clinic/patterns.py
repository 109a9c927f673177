"""Regular expressions that are compiled when they are first used."""

import re
from typing import cast


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Returns a stand-in for `re.compile`'s result: call its methods, but do not pass it to `re`.

    A long pattern takes up to a millisecond to compile, and a run from the cache needs few.
    """
    return cast("re.Pattern[str]", _LazyPattern(source, flags))


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)  # so that later calls go straight to the compiled pattern
        return value
