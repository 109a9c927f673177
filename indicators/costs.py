"""The costs and severities that several indicators work out alike."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from clinic.i18n import _
from clinic.money.prices import fresh_usd
from clinic.records import Content, Request, ToolCall
from clinic.report import Basis, Cost, Severity

_MEDIUM_USD = 1
_HIGH_USD = 10
_HIGH_SHARE = 0.1


def carrying(items: Sequence[Content]) -> Cost | None:
    """What it cost to keep these in the context. None if no request is known to have held them."""
    return carrying_cost(sum(i.tokens for i in items), sum(i.carried_usd for i in items))


def carrying_cost(tokens: float, usd: float) -> Cost | None:
    if not tokens:
        return None
    return Cost(
        basis=Basis.ESTIMATED,
        method=_("measured growth of the context, charged for each request that carried it"),
        usd=usd or None,
        tokens=round(tokens),
    )


def severity_of(cost: Cost | None, *, of_total: float | None = None) -> Severity:
    """High only for a large sum that is also a large share of `of_total`, if that is given."""
    usd = (cost and cost.usd) or 0
    if of_total is not None and usd >= max(_HIGH_USD, _HIGH_SHARE * of_total):
        return Severity.HIGH
    return Severity.MEDIUM if usd >= _MEDIUM_USD else Severity.LOW


class ContextFacts(Struct):
    steps: list[list[tuple[int, float, float, float]]]  # `context_steps` of each session
    threshold: float  # the context above which they were flagged


def context_steps(requests: Iterable[Request]) -> list[tuple[int, float, float, float]]:
    """For each request: its context, and the price of an old, a new and an output token."""
    steps = []
    for r in requests:
        fresh = r.context - r.cache_read
        new = fresh_usd(r) / fresh if fresh else 0
        old = r.rates.cache_read if r.rates and (r.cache_read or r.rebuilt_tokens) else new
        steps.append((r.context, old, new, r.rates.output if r.rates else 0))
    return steps


def dearest_first(calls: Iterable[ToolCall]) -> list[ToolCall]:
    return sorted(calls, key=lambda call: (-call.carried_usd, -call.chars))
