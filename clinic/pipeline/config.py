"""Thresholds, prices and the time zone: the defaults, the user's file, the project's, `--set`."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from datetime import tzinfo
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec

from clinic.errors import ClinicError
from clinic.folders import config_folder
from clinic.indicators.base import Indicator
from clinic.indicators.registry import INDICATORS
from clinic.moments import parse_zone
from clinic.money.prices import Price
from clinic.pipeline.options import Options
from clinic.records import Problem
from clinic.settings.assets import read_text

FORMAT_VERSION = 1
PROJECT_FILE = ".clinic.toml"
_ZONE_KEY = "tz"


class Config(msgspec.Struct, frozen=True):
    indicators: dict[str, Indicator[Any]]
    prices: dict[str, Price]
    user_prices: dict[str, Price] | None = None
    """The prices without the project's, if it has any. The history keeps costs at these."""
    files: dict[str, list[str]] = {}
    """The names of what each file sets, by its path."""


def load_config(options: Options) -> Config:
    thresholds: dict[str, dict[str, object]] = {id_: {} for id_ in INDICATORS}
    prices: dict[str, Price] = {}
    user_prices = None
    files = {}
    layers = [] if options.isolated else [(str(path), _read(path)) for path in _files()]
    for origin, table in [*layers, ("--set", dict(options.thresholds))]:
        try:
            own_prices = _prices(table.pop("prices", {}))
            if own_prices and origin.endswith(PROJECT_FILE):
                user_prices = prices
            prices = prices | own_prices
            names = [f"prices.{model}" for model in own_prices]
            if origin != "--set":
                table.pop(_ZONE_KEY, None)
            for name, value in _flatten(table):
                id_, field, checked = _threshold(name, value)
                thresholds[id_][field] = checked
                names.append(f"{id_}.{field}")
        except ClinicError as error:
            raise ClinicError(f"{origin}: {error}") from None
        if names and origin != "--set":
            files[origin] = names
    indicators = {id_: INDICATORS[id_](**values) for id_, values in thresholds.items()}
    return Config(indicators, prices, user_prices, files)


def configured_zone() -> tzinfo | None:
    """The time zone that the project's file names, or else the user's."""
    for path in reversed(_files()):
        if (name := _read(path).get(_ZONE_KEY)) is not None:
            try:
                return parse_zone(str(name))
            except ClinicError as error:
                raise ClinicError(f"{path}: {error}") from None
    return None


def indicator_id(typed: str) -> str:
    if (id_ := typed.strip().upper()) not in INDICATORS:
        raise ClinicError(f"There is no indicator {typed!r}. The ids are {', '.join(INDICATORS)}.")
    return id_


def chosen_ids(options: Options, *also: str) -> list[str]:
    """The indicators that `--only` leaves in, and `also`, in the order of the report."""
    only = set(map(indicator_id, options.only))
    return [id_ for id_ in INDICATORS if id_ in (*only, *also) or not only]


def _files() -> list[Path]:
    try:
        folders = [Path.cwd(), *Path.cwd().parents]
    except FileNotFoundError:  # the current folder has been deleted
        folders = []
    nearest = (folder / PROJECT_FILE for folder in folders)
    return [
        config_folder() / "config.toml",
        *[path for path in nearest if os.path.exists(path)][:1],
    ]


def _read(path: Path) -> dict[str, Any]:
    problems: list[Problem] = []
    text = read_text(path, problems)
    if problems:
        raise ClinicError(f"{path}: {problems[0].reason}")
    try:
        written = tomllib.loads(text or "")
    except (ValueError, RecursionError) as error:
        raise ClinicError(f"{path} is not valid TOML: {error}") from None
    table = {key.lower(): value for key, value in written.items()}
    if len(table) < len(written):
        raise ClinicError(f"{path} has two tables whose names differ only in case; join them.")
    if (version := table.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise ClinicError(
            f"{path} has format version {version!r}; clinic reads `version = {FORMAT_VERSION}`."
        )
    return table


def _flatten(table: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{field}", inner) for field, inner in value.items())
        else:
            yield name, value


def _threshold(name: str, value: object) -> tuple[str, str, object]:
    id_, _dot, field_name = name.strip().partition(".")
    id_, field_name = id_.upper(), field_name.lower().replace("-", "_")
    indicator = INDICATORS.get(id_)
    fields = {field.name: field for field in msgspec.structs.fields(indicator)} if indicator else {}
    if field_name not in fields:
        raise ClinicError(f"there is no threshold {name!r}. {_suggest(id_, field_name, fields)}")
    field = fields[field_name]
    try:
        typed = value.strip().replace("_", "") if isinstance(value, str) else value
        return id_, field_name, msgspec.convert(typed, field.type, strict=False)
    except msgspec.ValidationError:
        wanted = field.type.__metadata__[0].description
        raise ClinicError(
            f"{id_}.{field_name} must be {wanted}, such as its default {field.default}, not "
            f"{value!r}."
        ) from None


def _suggest(id_: str, field_name: str, fields: Iterable[str]) -> str:
    own = [f"{id_}.{field}" for field in fields]
    everything = [f"{i.id}.{field}" for i in INDICATORS.values() for field in i.__struct_fields__]
    close = get_close_matches(f"{id_}.{field_name}", own or everything, n=1, cutoff=0.4)
    guess = f"Did you mean {close[0]}? " if close else ""
    return guess + (f"{id_} has {', '.join(own)}." if own else "`clinic explain` lists them all.")


def _prices(table: object) -> dict[str, Price]:
    try:
        prices = msgspec.convert(table, dict[str, Price])
    except msgspec.ValidationError as error:
        raise ClinicError(
            f'bad price: {error}. Under [prices."MODEL"], give dollars per million tokens for '
            f"{', '.join(Price.__struct_fields__)}."
        ) from None
    return {model.lower(): price for model, price in prices.items()}
