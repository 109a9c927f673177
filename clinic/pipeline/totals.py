"""The totals of all sessions, and what a reader must know about their dollars."""

from collections.abc import Iterator, Sequence
from math import floor
from typing import Any

from clinic.i18n import _
from clinic.money.ledger import Account, unpriced_models
from clinic.money.tariffs import edition
from clinic.provenance import own
from clinic.records import Role
from clinic.report import Counters, SessionSummary, Totals

_WORTH_SAYING_USD = 1


def totals_of(sessions: Sequence[SessionSummary], accounts: Sequence[Account]) -> Totals:
    sums: dict[str, Any] = {
        name: sum(getattr(s, name) for s in sessions) for name in Counters.__struct_fields__
    }
    totals = Totals(
        **sums,
        sessions=sum(session.role is Role.MAIN for session in sessions),
        subagents=sum(session.role is Role.SUBAGENT for session in sessions),
        started=min((session.started for session in sessions if session.started), default=None),
        ended=max((session.ended for session in sessions if session.ended), default=None),
        requests_priced_in_part=sum(account.priced_in_part for account in accounts),
        unlogged_output_usd=sum(account.unlogged_output_usd for account in accounts),
    )
    totals.cost_is_lower_bound = totals.has_uncounted_cost or totals.requests_priced_in_part > 0
    if totals.requests:
        version, totals.price_list_date = edition()
        totals.price_list = f"genai-prices {version}"
    return totals


def price_notes(totals: Totals, accounts: Sequence[Account]) -> Iterator[str]:
    if not totals.requests:
        return
    yield _(
        "Dollars are list prices for the API as of {date}, not a subscription's bill.",
        date=own(totals.price_list_date or totals.price_list),
    )
    if totals.requests_without_final_output:
        missing = _(
            "The logs do not say how much the model wrote in {count:request|requests}, so the real "
            "cost is higher.",
            count=totals.requests_without_final_output,
        )
        if (usd := totals.unlogged_output_usd) >= _WORTH_SAYING_USD:
            missing = _(
                "{sentence} Going by the length of the replies, add ${usd} or more.",
                sentence=missing,
                usd=floor(usd),
            )
        yield missing
    if totals.requests_priced_in_part:
        yield _(
            "The real cost is higher: the price list lacks a surcharge or search fee for "
            "{count:request|requests}.",
            count=totals.requests_priced_in_part,
        )
    for row in unpriced_models(accounts):
        if row.model:
            yield _(
                "clinic has no price for {model}, so the cost leaves out its "
                "{requests:request|requests} ({tokens} tokens).",
                model=row.model,
                tokens=row.tokens,
                requests=row.requests,
            )
        elif row.tokens:
            yield _(
                "{tokens} tokens are unpriced, because no model is named for them. Name it with "
                "--model.",
                tokens=row.tokens,
            )
        else:
            yield _(
                "The real cost is higher: no tokens are logged for "
                "{count:unfinished turn or subagent|unfinished turns or subagents}.",
                count=row.requests,
            )
