"""List prices from genai-prices, with the conditions that it leaves out.

Importing this module takes about as long as the rest of a warm run, so only `tariffs` does, and
only for what it has not seen.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cache

import genai_prices
from genai_prices.data import providers
from genai_prices.types import ModelInfo, ModelPrice
from msgspec.structs import replace

from clinic.money import model_ids
from clinic.money.prices import UNITS, Day, Price, Rates

_QUARTER_HOUR = 900  # every change of price falls on one

_DISCOUNTED_TIERS = ("flex", "batch")
# The list has dropped these since fast mode was withdrawn from them; older logs still have it.
_FORMER_FAST_MODE = {"claude-opus-4-6": 6, "claude-opus-4-7": 6}
_US_ONLY = 1.1  # Anthropic's surcharge on every kind of token

# The list cannot say from when, or on which days, DeepSeek's peak hours apply.
_BEIJING = timezone(timedelta(hours=8))
_DEEPSEEK_WITH_PEAKS = ("deepseek-v4", "deepseek-flash")
_PEAKS_BEGIN = datetime(2026, 8, 17, tzinfo=_BEIJING)
_WEEKENDS_OFF_PEAK = datetime(2026, 8, 23, tzinfo=_BEIJING)
_PEAK = 2
_SATURDAY = 5


def day_of(model: str, provider: str, tier: str, region: str, midnight: datetime) -> Day:
    """The model's rates through one day in UTC."""
    if (info := _find(model, provider)) is None:
        return [(0, None)]
    day: Day = []
    for second in range(0, 24 * 3600, _QUARTER_HOUR) if _varies_by_hour(info) else [0]:
        rates = _at_tier(info, midnight + timedelta(seconds=second), tier)
        if rates and region:
            is_known = region == "us" and info.id.startswith("claude")
            rates = rates.times(_US_ONLY) if is_known else rates.as_floor()
        if not day or rates != day[-1][1]:
            day.append((second, rates))
    return day


def last_change(model: str, provider: str) -> date:
    """The last day on which the model's prices change, other than by the hour or the weekday."""
    info = _find(model, provider)
    days = [getattr(each, "start_date", date.min) for each in _constraints(info)] if info else []
    is_deepseek = info and info.id.startswith(_DEEPSEEK_WITH_PEAKS)
    return max([_WEEKENDS_OFF_PEAK.date() if is_deepseek else date(1970, 1, 1), *days])


def latest_of(family: str) -> str:
    """The id of the newest Claude of a family such as `sonnet`."""
    pattern = re.compile(rf"claude-{family}-(\d+)(?:-(\d\d?))?")
    found = (pattern.fullmatch(m.id) for p in providers if p.id == "anthropic" for m in p.models)
    return max(filter(None, found), key=lambda m: (int(m[1]), int(m[2] or 0)))[0]


def edition() -> tuple[str, str]:
    """The list's version and date. It states none, so the date is that of its latest check."""
    notes = " ".join(m.price_comments or "" for provider in providers for m in provider.models)
    dates = re.findall(r"(?i)(?:verified|checked|released)(?: on)? (\d{4}-\d\d-\d\d)", notes)
    return genai_prices.__version__, max(dates, default="")


@cache
def _find(model: str, provider: str) -> ModelInfo | None:
    for name, seller in model_ids.listings(model, provider):
        with suppress(LookupError):
            return genai_prices.calc_price(genai_prices.Usage(), name, provider_id=seller).model
    return None


def _constraints(info: ModelInfo) -> list[object]:
    prices = [*(info.prices if isinstance(info.prices, list) else ()), *(info.price_variants or ())]
    return [each for price in prices if (each := getattr(price, "constraint", None))]


def _varies_by_hour(info: ModelInfo) -> bool:
    return any(not hasattr(each, "start_date") for each in _constraints(info))


def _standard(info: ModelInfo, when: datetime) -> Rates | None:
    listed = info.get_prices(when)
    if not (info.id.startswith(_DEEPSEEK_WITH_PEAKS) and _varies_by_hour(info)):
        return _rates(listed)
    # Noon in UTC is off-peak. The list starts the new prices at midnight in UTC, 8 hours late.
    day = max(when.date(), _PEAKS_BEGIN.date()) if when >= _PEAKS_BEGIN else when.date()
    off_peak = _rates(info.get_prices(datetime.combine(day, time(12), UTC)))
    is_weekend = when >= _WEEKENDS_OFF_PEAK and when.astimezone(_BEIJING).weekday() >= _SATURDAY
    is_peak = listed is not info.get_prices(datetime.combine(when.date(), time(12), UTC))
    if off_peak and is_peak and when >= _PEAKS_BEGIN and not is_weekend:
        return off_peak.times(_PEAK)
    return off_peak


def _at_tier(info: ModelInfo, when: datetime, tier: str) -> Rates | None:
    standard = _standard(info, when)
    if not (standard and tier):
        return standard
    # Anthropic calls it speed, and OpenAI a service tier.
    context = {"speed": tier, "service_tier": tier}
    variants = [v for v in info.price_variants or () if v.when.items() <= context.items()]
    if not variants:
        if tier == "fast" and info.id in _FORMER_FAST_MODE:
            return standard.times(_FORMER_FAST_MODE[info.id])
        return None if tier in _DISCOUNTED_TIERS else standard.as_floor()
    # A tier is listed from the day on which it was first checked. Before that, it stood in the
    # same proportion to the standard price.
    first = min(getattr(variant.constraint, "start_date", when.date()) for variant in variants)
    checked = max(when, datetime.combine(first, time(), UTC))
    rates, then = _rates(info.get_prices(checked, context)), _standard(info, checked)
    if rates and then and then != standard:
        return rates.in_proportion(standard.at(0), then.at(0))
    return rates


def _rates(listed: ModelPrice) -> Rates | None:
    """The rates for the largest contexts, which lead to those for smaller ones."""
    units = {
        unit: value
        for unit in UNITS
        if (value := getattr(listed, f"{unit}_mtok", None)) is not None
    }
    if not {"input", "output"} <= units.keys():
        return None
    steps = {
        unit: {-1: getattr(value, "base", value)}
        | {t.start: t.price for t in getattr(value, "tiers", ())}
        for unit, value in units.items()
    }
    per_thousand = getattr(listed, "web_searches_kcount", None)
    search = None if per_thousand is None else float(per_thousand) / 1000
    rates = None
    current: dict[str, float] = {}
    for start in sorted({start for step in steps.values() for start in step}):
        current |= {unit: float(step[start]) for unit, step in steps.items() if start in step}
        rates = replace(Price(**current).rates(), search=search, above=start, lower=rates)
    return rates
