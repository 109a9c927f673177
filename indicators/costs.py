"""The costs and severities that several indicators work out alike."""

from collections.abc import Sequence

from msgspec import Struct

from clinic.i18n import _
from clinic.money.bill import Bill
from clinic.records import Content
from clinic.report import Basis, Cost, Severity

_MEDIUM_USD = 1
_HIGH_USD = 10
_HIGH_SHARE = 0.1


def carrying(bill: Bill, items: Sequence[Content]) -> Cost | None:
    """What it cost to keep these in the context. None if no request is known to have held them."""
    return carrying_cost(sum(map(bill.tokens, items)), sum(map(bill.carried_usd, items)))


def carrying_cost(tokens: float, usd: float) -> Cost | None:
    if not tokens:
        return None
    return Cost(
        basis=Basis.ESTIMATED,
        method=_("measured growth of the context, charged for each request that carried it"),
        usd=usd or None,
        tokens=round(tokens),
    )


def requests_cost(tokens: int, usd: float) -> Cost:
    """What whole requests cost."""
    method = _("those requests, at list prices")
    return Cost(basis=Basis.MEASURED, method=method, usd=usd or None, tokens=tokens)


def severity_of(cost: Cost | None, *, of_total: float | None = None) -> Severity:
    """The severity: high only for a large sum that is a large share of `of_total`, if given."""
    usd = (cost and cost.usd) or 0
    if of_total is not None and usd >= max(_HIGH_USD, _HIGH_SHARE * of_total):
        return Severity.HIGH
    return Severity.MEDIUM if usd >= _MEDIUM_USD else Severity.LOW


class ContextFacts(Struct):
    threshold: float  # the context above which requests were flagged
