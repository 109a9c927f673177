"""The manual of each indicator, made from its docstring and its fields."""

import inspect
import sys
from pathlib import Path
from typing import Any

import msgspec

from clinic.indicators.base import Indicator, group_by
from clinic.indicators.registry import INDICATORS

REGENERATE = "python -m clinic.indicators.manual docs/indicators.md"
_INTRODUCTION = f"""\
# Indicators

<!-- Generated from the indicators' docstrings by: {REGENERATE} -->

`clinic explain ID` prints the same text. [Configuration](configuration.md) says how to change a
threshold, and [Harnesses](harnesses.md) which harness logs what. The id C4 is not used.
"""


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


def reference() -> str:
    """The page docs/indicators.md."""
    lines = [_INTRODUCTION]
    for category, group in group_by(INDICATORS.values(), lambda i: i.category()).items():
        lines += [f"## {category.capitalize()}", ""]
        for indicator in group:
            (_heading, rule), *others = paragraphs(indicator)
            lines += [f"### {indicator.id} {indicator.title}", "", rule, ""]
            if defaults := [f"`{name}={value:g}`" for name, value, _ in thresholds(indicator())]:
                lines.append(f"- **Defaults.** {', '.join(defaults)}")
            lines += [*(f"- **{heading}.** {text}" for heading, text in others), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference(), encoding="utf-8", newline="\n")
