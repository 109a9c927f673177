"""What Claude Code gives its status line on standard input. A faulty field counts as absent."""

import json
from collections.abc import Iterator

from clinic.adapters.claude_code.tail import field, latest_failures
from clinic.status import FIVE_HOUR, WEEKLY, PromptCache, Quota, Status

_WINDOWS = {"five_hour": FIVE_HOUR, "seven_day": WEEKLY}
_LIFETIMES = {"5m": 300, "1h": 3600}
_CONTEXT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_LARGEST = 1e11  # as a time, past the year 5000; one in milliseconds is larger


def read(given: bytes) -> Status:
    try:
        data = json.loads(given)
    except (ValueError, RecursionError):
        data = None
    # Older clients sum `total_input_tokens` over the session, so it is not the context's size.
    context = sum(_number(data, "context_window", "current_usage", key) or 0 for key in _CONTEXT)
    return Status(
        harness="claude-code",
        model=_text(data, "model", "id"),
        tier="fast" if field(data, "fast_mode") is True else "",
        context=int(context) or None,
        context_percent=_number(data, "context_window", "used_percentage"),
        usd=_number(data, "cost", "total_cost_usd"),
        quotas=tuple(_quotas(field(data, "rate_limits"))),
        cache=_cache(field(data, "prompt_cache")),
        failures=latest_failures(_text(data, "transcript_path")),
    )


def _quotas(limits: object) -> Iterator[Quota]:
    for key, window in _WINDOWS.items():
        if (percent := _number(limits, key, "used_percentage")) is not None:
            yield Quota(window, percent, _number(limits, key, "resets_at") or 0)


def _cache(cache: object) -> PromptCache | None:
    expires, lifetime = _number(cache, "expires_at"), _LIFETIMES.get(_text(cache, "ttl"))
    tokens = _number(cache, "recache_tokens_if_cold")
    if not (expires and lifetime and tokens) or field(cache, "caching_observed") is False:
        return None
    return PromptCache(expires, lifetime, int(tokens))


def _number(data: object, *keys: str) -> float | None:
    value = field(data, *keys)
    return value if type(value) in (int, float) and 0 <= value < _LARGEST else None


def _text(data: object, *keys: str) -> str:
    value = field(data, *keys)
    return value if isinstance(value, str) else ""
