"""The manual of each indicator, made from its docstring and its fields."""

import inspect
from typing import Any

import msgspec

from clinic.indicators.base import Indicator


def paragraphs(indicator: type[Indicator[Any]]) -> list[tuple[str, str]]:
    """Headings with their text: Rule, Why, Guards, False alarms and Remedy."""
    rule, *others = (
        " ".join(p.split()) for p in inspect.cleandoc(indicator.__doc__ or "").split("\n\n")
    )
    parts = (paragraph.split(": ", 1) for paragraph in others)
    return [("Rule", rule), *((heading, text[0].upper() + text[1:]) for heading, text in parts)]


def thresholds(indicator: Indicator[Any]) -> list[tuple[str, float, float]]:
    """Each threshold's name, its value in this instance, and its default."""
    return [
        (f"{indicator.id}.{field.name}", getattr(indicator, field.name), field.default)
        for field in msgspec.structs.fields(indicator)
    ]
