"""How a running session stands, in terms that are the same for every harness.

These are tuples and not records, as the status line has no time to import those.
"""

from typing import NamedTuple

FIVE_HOUR, WEEKLY = "five_hour", "weekly"
"""The windows of a quota, as `records.Window` names them."""


class Quota(NamedTuple):
    window: str
    percent: float
    resets: float  # 0 if it is not known


class PromptCache(NamedTuple):
    expires: float
    lifetime: int  # in seconds
    tokens: int  # that must be written again once it has lapsed


class Failures(NamedTuple):
    """The latest call, which has failed this often while nothing else was changed."""

    tool: str
    times: int


class Status(NamedTuple):
    """Whatever the harness does not say is None or empty."""

    harness: str
    model: str = ""
    tier: str = ""
    context: int | None = None
    context_percent: float | None = None
    usd: float | None = None
    quotas: tuple[Quota, ...] = ()
    cache: PromptCache | None = None
    failures: Failures | None = None
