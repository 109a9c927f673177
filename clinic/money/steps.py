"""A session's requests in the form that a replay needs: token counts and rates, nothing else."""

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from clinic.money.bill import PricedSession
from clinic.money.prices import Rates
from clinic.records import Purpose, Request

ADDED = -1
"""The position of a request that only the replay makes."""


class Step(Struct, array_like=True, gc=False):
    """One request. Changes make new steps, and never alter one."""

    position: int  # among the session's own requests
    read: float  # tokens of context that came from the cache
    fresh: float  # and those that did not
    output: float
    written: float  # the share of `fresh` that was written to the cache
    written_1h: float  # the share of `fresh` that was written for an hour
    rates: int  # its place in the run's table
    is_reply: bool = True  # it carries the conversation on, unlike a summary or a review
    is_summary: bool = False
    follows_summary: bool = False
    extra_usd: float = 0  # for searches and further passes; only dropping the step spares it

    @property
    def context(self) -> float:
        return self.read + self.fresh


class Run(Struct, array_like=True):
    """One session's steps."""

    startup: float
    """The tokens that its first request held besides the prompt."""
    rates: list[Rates | None]
    steps: list[Step]
    left_out: dict[tuple[int, int], int] = {}
    """The tokens that changes have already taken from content, by its request and line."""

    @property
    def tokens(self) -> float:
        return sum(step.read + step.fresh for step in self.steps)

    @property
    def usd(self) -> float:
        total = 0.0
        for step in self.steps:
            if rates := self.rates[step.rates]:
                rates = rates.at(step.read + step.fresh)
                fresh_rate = (
                    (1 - step.written) * rates.input
                    + (step.written - step.written_1h) * rates.cache_write
                    + step.written_1h * rates.cache_write_1h
                )
                total += step.read * rates.cache_read + step.fresh * fresh_rate
                total += step.output * rates.output + step.extra_usd
        return total

    @property
    def added_summaries(self) -> int:
        return sum(step.is_summary and step.position == ADDED for step in self.steps)

    def with_steps(self, steps: list[Step]) -> "Run":
        return replace(self, steps=steps)


def pack(session: PricedSession) -> Raw:
    """The session's run, left encoded until a replay needs it."""
    table: dict[Rates | None, int] = {}
    steps = []
    for position, request in enumerate(session.own(Request)):
        charge = session.bill.charge(request)
        fresh = charge.context - charge.cache_read
        steps.append(
            Step(
                position,
                charge.cache_read,
                fresh,
                request.output,
                fresh and charge.cache_write / fresh,
                fresh and charge.cache_write_1h / fresh,
                table.setdefault(charge.rates, len(table)),
                request.purpose is Purpose.REPLY and request.context > 0,
                request.purpose is Purpose.COMPACTION,
                charge.follows_summary,
                charge.extra_usd,
            )
        )
    return Raw(msgspec.msgpack.encode(Run(session.bill.startup_tokens, list(table), steps)))


unpack = msgspec.msgpack.Decoder(Run).decode
