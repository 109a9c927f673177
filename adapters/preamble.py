"""Measuring what a harness loads before the first prompt, and the entries of its lists."""

import re

from clinic.adapters.common import Place
from clinic.patterns import lazy_pattern
from clinic.records import Listed, Load, Loaded

_NAME = r"\w[\w .:@/-]{0,120}?"
_BULLET = lazy_pattern(rf"^(?=- `?({_NAME})`?(?::\s|:?$))", re.MULTILINE)
_ELEMENT = lazy_pattern(rf"(?=<skill>\s*<name>({_NAME})</name>)")
_END_OF_LIST = lazy_pattern(r"^#|</\w*skills\w*>|</system-reminder>", re.MULTILINE)
_ROOT = lazy_pattern(r"^- `(r\d+)` = `([^`\n]+)`", re.MULTILINE)  # which shortens the paths
_FILE = lazy_pattern(r"(?:\(file: |<location>)([^\n<]{1,400}SKILL\.md)")


def measure(kind: Load, text: str, at: Place) -> Loaded:
    """The size of a text and, if it is a list of skills or agents, of each entry."""
    listed = _entries(text) if kind in (Load.SKILLS, Load.AGENTS) else {}
    return Loaded(kind, len(text), at["path"], at["line"], listed)


def _entries(text: str) -> dict[str, Listed]:
    listing = text.partition("### Available skills")[2] or text
    listing = listing.partition("\n### ")[0]
    pieces = (_ELEMENT if "<skill>" in listing else _BULLET).split(listing)
    entries, roots = {}, dict(_ROOT.findall(text))
    for name, rest in zip(pieces[1::2], pieces[2::2], strict=True):
        entry = _END_OF_LIST.split(rest, maxsplit=1)[0]
        file = _FILE.search(entry)
        root, slash, below = (file[1] if file else "").partition("/")
        entries[name] = Listed(len(entry), roots.get(root, root) + slash + below)
    return entries
