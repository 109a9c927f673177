"""The calm part of the line: the context, the cost and the quotas."""

import time
from collections.abc import Iterator

from clinic.i18n import N_, _, usd
from clinic.status import FIVE_HOUR, WEEKLY, Quota, Status

_WINDOW_NAMES = {FIVE_HOUR: N_("5-hour limit"), WEEKLY: N_("weekly limit")}
_DAY = 86_400


def facts(status: Status, now: float) -> Iterator[str]:
    if status.context:
        size = _("context {tokens}", tokens=in_thousands(status.context))
        yield size if status.context_percent is None else f"{size} ({status.context_percent:.0f}%)"
    if status.usd is not None:
        yield usd(status.usd)
    for quota in current_quotas(status, now):
        used = f"{name_of(quota)} {int(quota.percent)}%"  # 99.6% is not yet 100%
        yield (
            _("{used}, resets {when}", used=used, when=clock(quota.resets, now))
            if quota.resets
            else used
        )


def current_quotas(status: Status, now: float) -> list[Quota]:
    """An idle session repeats its last reading, which says nothing once the window has reset."""
    return [quota for quota in status.quotas if not 0 < quota.resets <= now]


def name_of(quota: Quota) -> str:
    return _(_WINDOW_NAMES[quota.window])


def in_thousands(tokens: int) -> str:
    return f"{tokens / 1000:,.0f}k" if tokens >= 1000 else str(tokens)


def clock(moment: float, now: float) -> str:
    """The local time, with the date unless it is within a day."""
    local = time.localtime(moment)
    if moment - now < _DAY:
        return time.strftime("%H:%M", local)
    return time.strftime(_("%b %d %H:%M"), local)
