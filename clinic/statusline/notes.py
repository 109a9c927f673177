"""Prices and translations, noted in the cache folder, as looking them up takes too long."""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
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
    model, tier = status.model, status.tier
    steps = _noted(*_price_note(model, tier), lambda: _write_rates(model, tier))
    for above, for_minutes, for_an_hour in steps:
        if cache.tokens > above:
            return float(for_an_hour if cache.lifetime >= _HOUR else for_minutes)
    return None


def renew_price(status: Status) -> None:
    """Once a day, have the price noted ahead of need, by a process that nobody waits for."""
    name, edition = _price_note(status.model, status.tier)
    asked, today = f"asked-{name}", [*edition, time.time() // _DAY]
    if _recall(asked, today) is None and _note(asked, today, True):
        from subprocess import DEVNULL, Popen

        command = [sys.executable, "-P", "-m", __name__, status.model, status.tier]
        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def _price_note(model: str, tier: str) -> tuple[str, list[Any]]:
    """The name and the edition of the note of a price."""
    name = "".join(filter(str.isalnum, f"price{model}{tier}"))[:80]
    return name, [model, tier, _modified(config_folder() / "config.toml")]


def _write_rates(model: str, tier: str) -> list[tuple[int, float, float]]:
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
    request = Request(path="", line=0, time=time.time(), model=model, tier=tier)
    rates, steps = rates_for(request, prices), []
    while rates and not rates.is_floor:
        steps.append((rates.above, rates.cache_write, rates.cache_write_1h))
        rates = rates.lower
    return steps


def _noted(name: str, edition: list[Any], look_up: Callable[[], Any]) -> Any:
    """What `look_up` returns, from the note of this name if that is of this edition."""
    if (value := _recall(name, edition)) is None:
        value = look_up()
        _note(name, edition, value)
    return value


def _recall(name: str, edition: list[Any]) -> Any:
    with suppress(OSError, ValueError, TypeError):
        noted, value = json.loads(_path(name).read_bytes())
        if noted == edition:
            return value
    return None


def _note(name: str, edition: list[Any], value: object) -> bool:
    """Write a note, and return whether that was possible."""
    from clinic.stores.atomic import write_atomically

    with suppress(OSError):
        write_atomically(_path(name), json.dumps([edition, value]).encode())
        return True
    return False


def _path(name: str) -> Path:
    return cache_folder() / "statusline" / f"{name}.json"


def _modified(path: os.PathLike[str]) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0


if __name__ == "__main__":
    _note(*_price_note(*sys.argv[1:]), _write_rates(*sys.argv[1:]))
