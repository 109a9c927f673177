"""Putting a value into a Markdown file's front matter, or a line into a file of rules."""

import json
import re
from typing import Any

from clinic.settings.assets import FRONT_MATTER
from clinic.settings.documents import Keys, load


def ended(text: str) -> str:
    """Ready for another line."""
    return text if not text or text.endswith("\n") else f"{text}\n"


def put_in_front_matter(text: str, keys: Keys, value: Any) -> str:
    key, value = (keys[0], value) if keys else next(iter(value.items()))
    line = f"{key}: {json.dumps(value)}"
    if not (block := FRONT_MATTER.match(text)):
        if text.lstrip().startswith("---"):
            raise ValueError("the harness may take this for front matter")
        return f"---\n{line}\n---\n{text}"
    old = rf"""^["']?{re.escape(str(key))}["']?[ \t]*:(?:[ \t]*[^\s#]+)*"""
    header, replaced = re.subn(old, lambda _match: line, block[1], flags=re.MULTILINE)
    header += "" if replaced else f"{line}\n"
    # Harnesses put up with some headers that are not YAML, but one that is must stay so.
    if (fields := _as_yaml(block[1])) and _as_yaml(header) != {**fields, key: value}:
        raise ValueError("the line would break the header")
    return text[: block.start(1)] + header + text[block.end(1) :]


def _as_yaml(header: str) -> dict[Any, Any]:
    try:
        fields = load("header.yml", header)
    except ValueError:
        return {}
    return fields if isinstance(fields, dict) else {}


def put_line(text: str, keys: Keys, value: Any) -> str:
    return f"{ended(text)}{value if keys else value[0]}\n"
