"""Putting a value into a Markdown file's front matter, or a line into a file of rules."""

import json
import re
from typing import Any

from clinic.adapters.assets import FRONT_MATTER
from clinic.adapters.documents import Keys


def ended(text: str) -> str:
    """Ready for another line."""
    return text if not text or text.endswith("\n") else f"{text}\n"


def put_in_front_matter(text: str, keys: Keys, value: Any) -> str:
    key, value = (keys[0], value) if keys else next(iter(value.items()))
    line = f"{key}: {json.dumps(value)}"
    if not (block := FRONT_MATTER.match(text)):
        return f"---\n{line}\n---\n{text}"
    old = re.compile(rf"^{re.escape(str(key))}:(?:[ \t]*[^\s#]+)*", re.MULTILINE)
    header, replaced = old.subn(lambda _match: line, block[1])
    return text[: block.start(1)] + header + f"{line}\n" * (not replaced) + text[block.end(1) :]


def put_line(text: str, keys: Keys, value: Any) -> str:
    return f"{ended(text)}{value if keys else value[0]}\n"
