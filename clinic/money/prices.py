"""List prices, offline."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from clinic.records import Rates, Request

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_PER_MILLION = 1e-6
_UNITS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
# Every change of price falls on a quarter of an hour, so rates are looked up once for each.
_QUARTER_HOUR = 900
# For a request without a time. The clock would make its price depend on when it was first read.
_LATEST = datetime(2100, 1, 1, 12, tzinfo=UTC)

Dollars = Annotated[float, Meta(ge=0, le=1e6)]
Tiers = list[tuple[int, Rates]]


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
        return Rates(*(_PER_MILLION * p for p in (self.input, self.output, read, write, write_1h)))


def price(request: Request, overrides: Mapping[str, Price]) -> None:
    """Set a request's rates and cost. One of an unknown model is left without."""
    model = request.model.lower()
    if model in overrides:
        request.rates = overrides[model].rates()
    else:
        for start, rates in _listed_tiers(model, int(request.time // _QUARTER_HOUR)):
            if request.context > start:
                request.rates = rates
    if rates_ := request.rates:
        read = request.cache_read * rates_.cache_read
        request.usd = read + fresh_usd(request) + request.output * rates_.output


def fresh_usd(request: Request) -> float:
    """What a request paid for the input that it did not read from the cache."""
    if (rates := request.rates) is None:
        return 0
    for_an_hour = min(request.cache_write_1h, request.cache_write)
    return (
        request.input * rates.input
        + (request.cache_write - for_an_hour) * rates.cache_write
        + for_an_hour * rates.cache_write_1h
    )


def output_usd(request: Request) -> float:
    return request.output * request.rates.output if request.rates else 0


@lru_cache(maxsize=4096)
def _listed_tiers(model: str, quarter_hour: int) -> Tiers:
    if (info := _model_info(model)) is None:
        return []
    when = datetime.fromtimestamp(quarter_hour * _QUARTER_HOUR, UTC)
    return _tiers(info.get_prices(when if quarter_hour else _LATEST))


def _tiers(listed: object) -> Tiers:
    """The rates for each context size above which they apply, smallest first."""
    units = {
        unit: value
        for unit in _UNITS
        if (value := getattr(listed, f"{unit}_mtok", None)) is not None
    }
    if not {"input", "output"} <= units.keys():
        return []
    steps = {
        unit: {-1: getattr(value, "base", value)}
        | {t.start: t.price for t in getattr(value, "tiers", ())}
        for unit, value in units.items()
    }
    tiers: Tiers = []
    current: dict[str, float] = {}
    for start in sorted({start for step in steps.values() for start in step}):
        current |= {unit: float(step[start]) for unit, step in steps.items() if start in step}
        tiers.append((start, Price(**current).rates()))
    return tiers


@cache
def _model_info(model: str) -> "ModelInfo | None":
    from genai_prices import Usage, calc_price

    # Gateways put the provider's name in front.
    for name in (model, model.rpartition("/")[2]):
        with suppress(LookupError):
            return calc_price(Usage(), name).model
    return None
