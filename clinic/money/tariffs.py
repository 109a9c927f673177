"""Which rates hold for a request: the user's own, or else those of the price list, offline."""

from bisect import bisect
from collections.abc import Sequence
from datetime import UTC, date, datetime
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import replace

from clinic.money import model_ids
from clinic.money.prices import Day, Price, Prices, Rates
from clinic.records import Request

_DAY = 86_400
_WEEK = 7
# For a request without a time. The clock would make its price depend on when it was first read.
_LATEST = datetime(2100, 1, 1, 12, tzinfo=UTC).timestamp()
_ALIASES = ("opus", "sonnet", "haiku", "fable")
_STANDARD_TIERS = ("standard", "default", "auto")
_ANYWHERE = ("global", "not_available")
_FREE = replace(Price(input=0, output=0).rates(), search=0)


class Extracts(Struct):
    """What has been looked up in the price list. With these, a run need not import it."""

    days: dict[tuple[str, str, str, str, int], Day] = {}
    """By model, provider, tier, region, and days since the epoch."""
    settled: dict[tuple[str, str], int] = {}
    """By model and provider, the day from which its prices repeat every week."""
    aliases: dict[str, str] = {}
    edition: tuple[str, str] | None = None

    def __len__(self) -> int:
        return len(self.days) + len(self.aliases) + bool(self.edition)

    def add(self, other: "Extracts") -> None:
        self.days |= other.days
        self.settled |= other.settled
        self.aliases |= other.aliases
        self.edition = self.edition or other.edition


extracts = Extracts()


def rates_for(request: Request, prices: Prices) -> Rates | None:
    """The request's rates, for a context of any size. None if its price is unknown."""
    model, tier = request.model.lower(), request.tier.lower()
    tier = "" if tier in _STANDARD_TIERS else tier
    region = "" if request.region in _ANYWHERE else request.region.lower()
    provider, time = request.provider.lower(), request.time or _LATEST
    if (own := _own_price(model, prices)) is None:
        return _listed(model, provider, tier, region, time)
    rates = own.rates()
    if tier or region or request.searches:  # the user's price is the standard one
        standard = _listed(model, provider, "", "", time)
        if standard and (listed := _listed(model, provider, tier, region, time)):
            rates = rates.in_proportion(listed.at(0), standard.at(0))
            rates = replace(rates, search=listed.search, is_floor=listed.is_floor)
    return rates


def latest_rates(model: str, prices: Prices) -> Rates | None:
    """A model's standard rates today."""
    return rates_for(Request(path="", line=0, model=model), prices)


def edition() -> tuple[str, str]:
    """The price list's version, and its date if that can be told."""
    if extracts.edition is None:
        from clinic.money import price_list

        extracts.edition = price_list.edition()
    return extracts.edition


def _own_price(model: str, prices: Prices) -> Price | None:
    if not prices:
        return None
    plain = model_ids.plain(model)
    return prices.get(model) or prices.get(plain) or prices.get(_unaliased(plain))


def _listed(model: str, provider: str, tier: str, region: str, time: float) -> Rates | None:
    day, second = divmod(int(time), _DAY)
    if (model, provider) not in extracts.settled:
        extracts.settled[model, provider] = _settled(model, provider)
    days: Sequence[int] = [day]
    if day >= (settled := extracts.settled[model, provider]):
        # One week stands for all later ones, so that a new day does not need the list.
        days, day = range(settled, settled + _WEEK), settled + (day - settled) % _WEEK
    terms = model, provider, tier, region
    if (*terms, day) not in extracts.days:
        extracts.days.update({(*terms, each): _look_up(*terms, each) for each in days})
    changes = extracts.days[(*terms, day)]
    return changes[bisect(changes, second, key=itemgetter(0)) - 1][1]


def _settled(model: str, provider: str) -> int:
    model, _speed = model_ids.without_speed(model_ids.plain(model))
    if _is_unlisted(model, provider):
        return 0

    from clinic.money import price_list

    return (price_list.last_change(_unaliased(model), provider) - date(1970, 1, 1)).days + 1


def _look_up(model: str, provider: str, tier: str, region: str, day: int) -> Day:
    model, speed = model_ids.without_speed(model_ids.plain(model))
    if _is_unlisted(model, provider):
        return [(0, _FREE if model_ids.is_free(model, provider) else None)]

    from clinic.money import price_list

    midnight = datetime.fromtimestamp(day * _DAY, UTC)
    return price_list.day_of(_unaliased(model), provider, tier or speed, region, midnight)


def _is_unlisted(model: str, provider: str) -> bool:
    is_free = model_ids.is_free(model, provider)
    return is_free or not model or model_ids.is_ollama_cloud(model, provider)


def _unaliased(model: str) -> str:
    if model in _ALIASES and model not in extracts.aliases:
        from clinic.money import price_list

        extracts.aliases[model] = price_list.latest_of(model)
    return extracts.aliases.get(model, model)
