"""The one warning that the line has room for. Only what can still be acted on gets one."""

from clinic.i18n import _
from clinic.status import FIVE_HOUR, WEEKLY, Status
from clinic.statusline import notes
from clinic.statusline.facts import clock, current_quotas, in_thousands, name_of

_MIN_FAILURES = 3
_MIN_CACHED_TOKENS = 20_000  # a new session would send about as much
_LONGEST_NOTICE = 300
_WINDOW_SECONDS = {FIVE_HOUR: 5 * 3600, WEEKLY: 7 * 86_400}
_MIN_PERCENT = 50  # before that, one burst of work sets the pace
_MIN_SHORTFALL = 0.05  # of the window's length; running out later than that is within the error
_MAX_NAME_CHARS = 40


def warning(status: Status, now: float) -> str:
    """The most urgent one, or nothing."""
    if failing := _failing_call(status):
        return failing
    if any(quota.percent >= 100 for quota in current_quotas(status, now)):
        return ""  # the harness says so itself, and until the reset nothing can be saved
    return _lapsing_cache(status, now) or _fast_pace(status, now) or _lapsed_cache(status, now)


def _failing_call(status: Status) -> str:
    if not status.failures or status.failures.times < _MIN_FAILURES:
        return ""
    return _(
        "the same {tool} call has failed {times} times in a row",
        tool="".join(filter(str.isprintable, status.failures.tool[:_MAX_NAME_CHARS])),
        times=status.failures.times,
    )


def _lapsing_cache(status: Status, now: float) -> str:
    cache = status.cache
    if not cache or not 0 < cache.expires - now <= min(cache.lifetime / 5, _LONGEST_NOTICE):
        return ""
    left = int(cache.expires - now)
    wait = _("{seconds} s", seconds=left) if left < 60 else _("{n} min", n=left // 60)
    cost = _cost_of_lapse(status)
    return cost and _("cache lapses in {wait}, then {cost}", wait=wait, cost=cost)


def _lapsed_cache(status: Status, now: float) -> str:
    cost = _cost_of_lapse(status) if status.cache and status.cache.expires <= now else ""
    return cost and _("cache lapsed: {cost}", cost=cost)


def _cost_of_lapse(status: Status) -> str:
    """What sending the context afresh costs, in words; nothing if it is too small to matter."""
    cache = status.cache
    if not cache or cache.tokens < _MIN_CACHED_TOKENS:
        return ""
    if rate := notes.cache_write_rate(status, cache):
        return _("the next prompt costs about {cost:usd}", cost=cache.tokens * rate)
    return _("the next prompt resends {tokens} tokens", tokens=in_thousands(cache.tokens))


def _fast_pace(status: Status, now: float) -> str:
    """The window that runs out first, at its average pace since it began."""
    ends = []
    for quota in current_quotas(status, now):
        length = _WINDOW_SECONDS[quota.window]
        elapsed = length - (quota.resets - now)
        if quota.resets and elapsed > 0 and quota.percent >= _MIN_PERCENT:
            end = now + elapsed * (100 - quota.percent) / quota.percent
            if quota.resets - end >= _MIN_SHORTFALL * length:
                ends.append((end, name_of(quota)))
    if not ends:
        return ""
    end, name = min(ends)
    return _("at this pace you reach the {limit} around {when}", limit=name, when=clock(end, now))
