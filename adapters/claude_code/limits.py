"""Telling a plan's usage limit from the other failures that the client reports as a reply."""

import re

from clinic.adapters.claude_code import rows
from clinic.adapters.common import LAST_SECOND, Place
from clinic.patterns import lazy_pattern
from clinic.records import LimitReached, Window

# Older clients log only the words that they showed.
_WORDS = lazy_pattern(
    r"Claude (?:AI )?usage limit reached(?:\|(?P<resets>\d{9,10})\b)?"
    r"|You['\u2019]ve hit your (?!rate)[\w -]{0,30}limit"
    r"|(?:5-hour |session |(?:opus |sonnet )?weekly )?limit reached\W+resets",
    re.IGNORECASE,
)
_WINDOWS = {
    Window.FIVE_HOUR: lazy_pattern(r"five_hour|5-hour|session limit", re.IGNORECASE),
    Window.WEEKLY: lazy_pattern(r"seven_day|weekly", re.IGNORECASE),
}


def limit_reached(row: rows.Row, message: rows.Message, at: Place) -> LimitReached | None:
    """The limit that a failure's row tells of. Ordinary throttling names no kind of limit."""
    quota = row.quota_limits or rows.QuotaLimits()
    text = rows.text_of(message.content)
    words = _WORDS.match(text)
    is_rejected = quota.status == "rejected" and quota.rate_limit_type
    if not (is_rejected or words or row.api_error == "usage_limit_reached"):
        return None
    named = quota.rate_limit_type or text
    window = next((w for w, name in _WINDOWS.items() if name.search(named)), Window.OTHER)
    resets = quota.resets_at or float((words and words["resets"]) or 0)
    return LimitReached(**at, window=window, resets=resets if 0 < resets <= LAST_SECOND else 0)
