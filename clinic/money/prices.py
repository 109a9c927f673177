"""Rates, and what a request costs at them."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from clinic.records import Purpose, Request

_PER_MILLION = 1e-6
UNITS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


class Rates(Struct, frozen=True, array_like=True, gc=False):
    """Dollars per token, for one model at one time."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    search: float | None = None
    """Dollars per web search, if the list says."""
    is_floor: bool = False
    """Whether a surcharge applies whose size is unknown."""
    above: int = -1
    """The size of context above which these rates hold."""
    lower: "Rates | None" = None
    """The rates up to that size."""

    def at(self, context: float) -> "Rates":
        return self.lower.at(context) if self.lower and context <= self.above else self

    def times(self, factor: float) -> "Rates":
        return self._scaled(dict.fromkeys(UNITS, factor))

    def in_proportion(self, part: "Rates", whole: "Rates") -> "Rates":
        """Each rate, changed as it changes from `whole` to `part`."""
        known = (unit for unit in UNITS if getattr(whole, unit))
        return self._scaled({unit: getattr(part, unit) / getattr(whole, unit) for unit in known})

    def as_floor(self) -> "Rates":
        return replace(self, is_floor=True, lower=self.lower and self.lower.as_floor())

    def _scaled(self, factors: Mapping[str, float]) -> "Rates":
        scaled = {unit: getattr(self, unit) * factor for unit, factor in factors.items()}
        return replace(self, lower=self.lower and self.lower._scaled(factors), **scaled)


Day = list[tuple[int, Rates | None]]
"""Rates, each with the second of the day from which they hold."""

Dollars = Annotated[float, Meta(ge=0, le=1e6)]


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """Dollars per million tokens. A cache price that is left out equals `input`."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None

    def rates(self) -> Rates:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        write_1h = write if self.cache_write_1h is None else self.cache_write_1h
        return Rates(
            self.input * _PER_MILLION,
            self.output * _PER_MILLION,
            read * _PER_MILLION,
            write * _PER_MILLION,
            write_1h * _PER_MILLION,
        )


Prices = Mapping[str, Price]
"""The user's own prices, by model in lower case."""


class Charge(Struct, array_like=True, gc=False):
    """A request's tokens, and what was paid for them."""

    context: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    rates: Rates | None  # None if the model has no price
    usd: float = 0
    fresh_usd: float = 0  # for the input that was not read from the cache
    extra_usd: float = 0  # the part of `usd` for searches, and for further passes over the context
    is_floor: bool = False  # a fee or surcharge is missing from `usd`
    rebuilt_tokens: int = 0  # not read from the cache, though the previous request had cached them
    follows_summary: bool = False  # its history is new, not the previous request's

    @property
    def output_usd(self) -> float:
        return self.output * self.rates.output if self.rates else 0

    @property
    def fresh_rate(self) -> float:
        fresh = self.context - self.cache_read
        return self.fresh_usd / fresh if fresh else 0

    @property
    def rebuild_usd(self) -> float:
        """What the rebuilt tokens cost above reading them from the cache."""
        if not (self.rebuilt_tokens and self.rates):
            return 0
        return self.rebuilt_tokens * max(0, self.fresh_rate - self.rates.cache_read)


def charge_for(request: Request, rates: Rates | None) -> Charge:
    """The request's charge. Its token counts are those of one pass over the context."""
    context, read, write = request.context, request.cache_read, request.cache_write
    if request.last_pass:  # the later passes read what the first one wrote
        write = min(write, context)
        read = max(0, min(read, context - write - request.input))
    # A total of several requests does not tell that any one context was long.
    rates = rates and rates.at(0 if request.purpose is Purpose.TOTAL else context)
    for_an_hour = min(request.cache_write_1h, write)
    charge = Charge(context, request.output, read, write, for_an_hour, rates)
    if rates is None:
        return charge
    charge.fresh_usd = _fresh_usd(context - read - write, write, for_an_hour, rates)
    charge.usd = read * rates.cache_read + charge.fresh_usd + request.output * rates.output
    charge.is_floor = rates.is_floor or (request.searches > 0 and rates.search is None)
    if request.searches or request.last_pass:
        fresh_usd = _fresh_usd(request.input, request.cache_write, request.cache_write_1h, rates)
        passes = (request.cache_read - read) * rates.cache_read + fresh_usd - charge.fresh_usd
        charge.extra_usd = passes + request.searches * (rates.search or 0)
        charge.usd += charge.extra_usd
    return charge


def _fresh_usd(uncached: int, written: int, for_an_hour: int, rates: Rates) -> float:
    for_an_hour = min(for_an_hour, written)
    writes = (written - for_an_hour) * rates.cache_write + for_an_hour * rates.cache_write_1h
    return uncached * rates.input + writes
