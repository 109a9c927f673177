"""What a request costs, at the user's own prices or else at list prices, offline."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from clinic.records import Request

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_PER_MILLION = 1e-6
_UNITS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
# Every change of price falls on a quarter of an hour, so rates are looked up once for each.
_QUARTER_HOUR = 900
# For a request without a time. The clock would make its price depend on when it was first read.
_LATEST = datetime(2100, 1, 1, 12, tzinfo=UTC)


class Rates(Struct, frozen=True, array_like=True, gc=False):
    """Dollars per token, for one model at one time."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    above: int = -1
    """The size of context above which these rates hold."""
    lower: "Rates | None" = None
    """The rates up to that size."""

    def at(self, context: float) -> "Rates":
        return self.lower.at(context) if self.lower and context <= self.above else self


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


def charge_for(usage: Request, rates: Rates | None) -> Charge:
    context, read, write = usage.context, usage.cache_read, usage.cache_write
    charge = Charge(context, usage.output, read, write, usage.cache_write_1h, rates)
    if rates:
        for_an_hour = min(usage.cache_write_1h, write)
        charge.fresh_usd = (
            (context - read - write) * rates.input
            + (write - for_an_hour) * rates.cache_write
            + for_an_hour * rates.cache_write_1h
        )
        charge.usd = read * rates.cache_read + charge.fresh_usd + usage.output * rates.output
    return charge


def rates_of(model: str, context: int, prices: Prices, time: float = 0) -> Rates | None:
    """The rates for a context of that size, the latest if no time is given. None if unknown."""
    model = model.lower()
    if model in prices:
        return prices[model].rates()
    rates = _listed_tiers(model, int(time // _QUARTER_HOUR))
    return rates and rates.at(context)


def latest_rates(model: str, prices: Prices) -> Rates | None:
    """A model's rates today, for a context of any size."""
    return rates_of(model, sys.maxsize, prices)


@lru_cache(maxsize=4096)
def _listed_tiers(model: str, quarter_hour: int) -> Rates | None:
    if (info := _model_info(model)) is None:
        return None
    when = datetime.fromtimestamp(quarter_hour * _QUARTER_HOUR, UTC)
    return _tiers(info.get_prices(when if quarter_hour else _LATEST))


def _tiers(listed: object) -> Rates | None:
    """The rates for the largest contexts, which lead to those for smaller ones."""
    units = {
        unit: value
        for unit in _UNITS
        if (value := getattr(listed, f"{unit}_mtok", None)) is not None
    }
    if not {"input", "output"} <= units.keys():
        return None
    steps = {
        unit: {-1: getattr(value, "base", value)}
        | {t.start: t.price for t in getattr(value, "tiers", ())}
        for unit, value in units.items()
    }
    tiers = None
    current: dict[str, float] = {}
    for start in sorted({start for step in steps.values() for start in step}):
        current |= {unit: float(step[start]) for unit, step in steps.items() if start in step}
        tiers = replace(Price(**current).rates(), above=start, lower=tiers)
    return tiers


@cache
def _model_info(model: str) -> "ModelInfo | None":
    from genai_prices import Usage, calc_price

    # Gateways put the provider's name in front.
    for name in (model, model.rpartition("/")[2]):
        with suppress(LookupError):
            return calc_price(Usage(), name).model
    return None
