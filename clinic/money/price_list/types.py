# ruff: noqa: N802 - the list calls these by the names of the package's classes
"""What the generated price list is built from."""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import NamedTuple

Match = Callable[[str], bool]
Constraint = Callable[[dt.datetime], bool]

# Plain data, of which only prices and tiers are read.
ModelPrice = TieredPrices = Tier = PriceVariant = SimpleNamespace
UsageExtractor = UsageExtractorMapping = ArrayMatch = SimpleNamespace


class ConditionalPrice(NamedTuple):
    prices: SimpleNamespace
    constraint: Constraint | None = None


class ModelInfo:
    def __init__(
        self, match: Match, prices: SimpleNamespace | list[ConditionalPrice], **_rest: object
    ) -> None:
        self.match = match
        self._prices = prices if isinstance(prices, list) else [ConditionalPrice(prices)]

    def get_prices(self, when: dt.datetime) -> SimpleNamespace:
        """At a time in UTC. Later entries win, and the first is the default."""
        valid = [p for p in self._prices if p.constraint is None or p.constraint(when)]
        return (valid[-1] if valid else self._prices[0]).prices


class Provider:
    def __init__(
        self,
        id: str,
        models: Sequence[ModelInfo] = (),
        model_match: Match | None = None,
        fallback_model_providers: Sequence[str] = (),
        **_rest: object,
    ) -> None:
        self.id = id
        self.models = models
        self.model_match = model_match
        self.fallback_model_providers = fallback_model_providers


def StartDateConstraint(start_date: dt.date) -> Constraint:
    return lambda when: when.date() >= start_date


def TimeOfDateConstraint(start_time: dt.time, end_time: dt.time) -> Constraint:
    if start_time <= end_time:
        return lambda when: start_time <= when.timetz() < end_time
    return lambda when: not end_time <= when.timetz() < start_time


def ClauseEquals(equals: str) -> Match:
    return lambda name: name == equals.lower()


def ClauseStartsWith(starts_with: str) -> Match:
    return lambda name: name.startswith(starts_with.lower())


def ClauseEndsWith(ends_with: str) -> Match:
    return lambda name: name.endswith(ends_with.lower())


def ClauseContains(contains: str) -> Match:
    return lambda name: contains.lower() in name


def ClauseRegex(regex: str) -> Match:
    return lambda name: re.search(regex, name) is not None


def ClauseOr(or_: Sequence[Match]) -> Match:
    return lambda name: any(match(name) for match in or_)


def ClauseAnd(and_: Sequence[Match]) -> Match:
    return lambda name: all(match(name) for match in and_)
