"""A log's rows as a transcript: what was said, called and returned, without the bookkeeping."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import DecodeError

from clinic.redact import printable
from clinic.render.evidence import masked_row, outline, raw, readable, shortened

_TEXT_KEYS = frozenset({"text", "content", "output", "message", "result", "error", "summary"})
_CALL_KEYS = frozenset({"input", "arguments", "args"})


def transcript(rows: Sequence[tuple[int, bytes]], headings: Mapping[int, str]) -> list[str]:
    """A passage for each row that says something; if none does, each row as an outline."""
    own = {number: _heading(number, line, headings) for number, line in rows}
    reader = _Reader(own)
    passages = [text for row in rows if headings and (text := reader.passage(*row))]
    if reader.has_text:
        return passages
    return [f"── L{n} ── {own[n]}".rstrip() + f"\n{readable(line)}" for n, line in rows]


def _heading(number: int, line: bytes, headings: Mapping[int, str]) -> str:
    """In a document a row spans many lines, and the calls lie within their message's row."""
    spanned = range(number, number + line.rstrip().count(b"\n") + 1)
    return " · ".join(dict.fromkeys(filter(None, map(headings.get, spanned))))


class _Reader:
    """Turns rows into passages. Logs repeat themselves, so what was just shown is left out."""

    def __init__(self, headings: Mapping[int, str]) -> None:
        self._headings = headings
        self._previous: list[str] = []
        self.has_text = False

    def passage(self, number: int, line: bytes) -> str:
        """The row under its heading; nothing if it says nothing new."""
        try:
            row = masked_row(line)
            texts = list(dict.fromkeys(_texts(row)))
        except (ValueError, DecodeError, RecursionError):
            return f"── L{number} ──\n{raw(line)}"
        if isinstance(row, list):  # a whole run on one line, which has no one speaker
            self.has_text |= bool(texts)
            items = ((n, list(dict.fromkeys(_texts(item)))) for n, item in enumerate(row, 1))
            return "\n".join(_under(f"── L{number} [{n}] ──", own) for n, own in items if own)
        heading = self._headings.get(number, "")
        if not heading and set(texts) <= set(self._previous):
            return ""
        self._previous = texts
        self.has_text |= bool(texts)
        if not texts and b'"command"' in line:  # a call that has no arguments apart from its row
            texts = [readable(line)]
        return _under(f"── L{number} ── {heading}".rstrip(), texts)


def _under(heading: str, texts: list[str]) -> str:
    body = (f"  {row}".rstrip() for text in texts for row in text.split("\n"))
    return printable("\n".join([heading, *body]))


def _texts(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, dict) and key in _CALL_KEYS:
        yield "\n".join(outline(value, ""))
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _texts(inner, name)
    elif key in _CALL_KEYS and isinstance(value, list) and all(type(x) is str for x in value):
        yield from _texts("".join(value), key)  # the pieces in which the arguments were streamed
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, key)
    elif isinstance(value, str) and value.strip() and (key in _TEXT_KEYS or key in _CALL_KEYS):
        yield shortened(value).replace("\r\n", "\n").strip("\n")
