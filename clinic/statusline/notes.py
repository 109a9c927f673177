"""Prices and translations, noted in the cache folder, as looking them up takes too long."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from clinic import i18n
from clinic.errors import ClinicError
from clinic.folders import cache_folder, config_folder
from clinic.status import PromptCache, Status

_HOUR, _DAY = 3600, 86_400


def recall_messages(language: str) -> None:
    """Hand `i18n` the language's messages, so that it need not parse their file."""
    if language != "en":
        edition = [language, _modified(i18n.catalogue_path(language))]
        i18n.catalogues[language] = _noted("messages", edition, lambda: i18n.catalogue(language))


def cache_write_rate(status: Status, cache: PromptCache) -> float | None:
    """Dollars for each token that is written to the cache again; None if the price is unknown."""
    edition = [status.model, status.tier, time.time() // _DAY]
    edition.append(_modified(config_folder() / "config.toml"))
    name = "".join(filter(str.isalnum, f"price{status.model}{status.tier}"))[:80]
    for above, for_minutes, for_an_hour in _noted(name, edition, lambda: _write_rates(status)):
        if cache.tokens > above:
            return float(for_an_hour if cache.lifetime >= _HOUR else for_minutes)
    return None


def _write_rates(status: Status) -> list[tuple[int, float, float]]:
    """For each size of context above which they hold, the rates for both lifetimes."""
    from clinic.money.tariffs import rates_for
    from clinic.pipeline.config import load_config
    from clinic.pipeline.options import Options
    from clinic.records import Request

    try:
        config = load_config(Options())
    except ClinicError:  # any other command names the fault
        return []
    prices = config.prices if config.user_prices is None else config.user_prices
    request = Request(path="", line=0, time=time.time(), model=status.model, tier=status.tier)
    rates, steps = rates_for(request, prices), []
    while rates and not rates.is_floor:
        steps.append((rates.above, rates.cache_write, rates.cache_write_1h))
        rates = rates.lower
    return steps


def _noted(name: str, edition: list[Any], look_up: Callable[[], Any]) -> Any:
    """What `look_up` returns, from the note of this name if that is of this edition."""
    path = cache_folder() / "statusline" / f"{name}.json"
    with suppress(OSError, ValueError, TypeError):
        noted, value = json.loads(path.read_bytes())
        if noted == edition:
            return value
    from clinic.stores.atomic import write_atomically

    value = look_up()
    with suppress(OSError):
        write_atomically(path, json.dumps([edition, value]).encode())
    return value


def _modified(path: os.PathLike[str]) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0
