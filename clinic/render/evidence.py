"""Opening a locator: the lines behind a piece of evidence, with secrets masked."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing

import msgspec

from clinic.adapters import ADAPTERS
from clinic.errors import ClinicError
from clinic.locators import Locator
from clinic.logs.database import is_database, split_unit
from clinic.logs.paths import holds_credentials
from clinic.logs.reader import LogReader, without_lone_surrogates
from clinic.logs.storage import JsonLines, identify
from clinic.redact import MASK, NAMED_SECRETS, is_secret_name, mask_secrets, name_of, printable
from clinic.settings import documents
from clinic.settings.masking import masker

_WHOLE_ROW = re.compile(rb'\{\s*".*\}')
_BLOB = re.compile(r"[A-Za-z0-9+/=_-]{300,}")
_MAX_VALUE_CHARS = 4000
_Rows = dict[str, object] | list[dict[str, object]]


def read_lines(locator: Locator) -> Iterator[tuple[int, bytes]]:
    if holds_credentials(locator.path):
        raise ClinicError(f"{locator.path} holds credentials; clinic does not open it.")
    if is_database(locator.path):
        raise ClinicError(f"{locator.path} is a database. Add a session's id: <file>/<session id>.")
    reader = LogReader()
    # Lines read alike whoever wrote them, and so do files that are not logs.
    formats = [f for a in ADAPTERS.values() for f in a.storage.formats if type(f) is not JsonLines]
    file, _session = split_unit(locator.path)
    log_format = identify(file if is_database(file) else locator.path, formats, LogReader())
    mask = None if log_format else _settings_masker(locator.path)
    records = log_format.records(locator.path, reader) if log_format else reader.lines(locator.path)
    number, found = 0, False
    with closing(records) as lines:
        for number, line in lines:
            if locator.last is not None and number > locator.last:
                return
            if number >= locator.first:
                found = True
                yield number, mask(line.decode(errors="replace")).encode() if mask else line
    if not found:
        if reader.problems and not number:
            raise ClinicError(f"{locator.path}: {reader.problems[0].reason}.")
        cause = reader.problems[0].reason if reader.problems else f"it ends at line {number}"
        raise ClinicError(f"{locator.path} has no line {locator.first}: {cause}.")


def _settings_masker(path: str) -> Callable[[str], str] | None:
    """A masker for a settings file, of which one line does not tell whether it is under `env`."""
    if documents.syntax(path) not in ("json", "toml", "yml"):
        return None
    with closing(LogReader().lines(path)) as lines:
        _number, first = next(lines, (0, b""))
        if _WHOLE_ROW.fullmatch(first.strip()):
            return None
        text = b"".join([first, *(line for _number, line in lines)]).decode(errors="replace")
    try:
        return masker(documents.load(path, text))
    except ValueError:
        raise ClinicError(f"{path} cannot be parsed, so its secrets cannot be masked.") from None


def raw(line: bytes) -> str:
    """The line as it is, but safe to print."""
    try:
        row = msgspec.json.decode(without_lone_surrogates(line))
        masked = _masked(row)
        if masked != row:
            return printable(json.dumps(masked, ensure_ascii=False, separators=(",", ":")))
        return printable(line.decode(errors="replace").rstrip("\r\n"))
    except (ValueError, msgspec.DecodeError, RecursionError):
        return printable(mask_secrets(line.decode(errors="replace").rstrip("\r\n")))


def readable(line: bytes) -> str:
    """A JSON row, or an array of rows, as an outline with long values cut; else the line."""
    try:
        return printable("\n".join(outline(masked_row(line), "")))
    except (ValueError, msgspec.DecodeError, RecursionError):
        return raw(line)


def masked_row(line: bytes) -> object:
    """A JSON row, or an array of rows, with secrets masked."""
    return _masked(msgspec.json.decode(without_lone_surrogates(line), type=_Rows))


def _masked(value: object, name: str = "") -> object:
    if isinstance(value, dict):
        hidden = name in NAMED_SECRETS or is_secret_name(name)
        return {
            k: MASK if hidden else _masked(inner, name_of(k, value)) for k, inner in value.items()
        }
    if isinstance(value, list):
        flags = (v.lstrip("-") if isinstance(v, str) and v[:1] == "-" else "" for v in value)
        return [_masked(item, before) for item, before in zip(value, [name, *flags], strict=False)]
    if isinstance(value, str) and value:
        return MASK if is_secret_name(name) else mask_secrets(value)
    return value


def outline(value: object, indent: str) -> Iterator[str]:
    pairs = value.items() if isinstance(value, dict) else (("-", item) for item in value)  # type: ignore[attr-defined]
    for key, inner in pairs:
        head = f"{indent}{key}:" if isinstance(value, dict) else f"{indent}-"
        if isinstance(inner, dict | list):
            if inner:
                yield head
                yield from outline(inner, indent + "  ")
        elif isinstance(inner, str):
            text = shortened(inner).replace("\r\n", "\n")
            block = f"\n{text}".replace("\n", f"\n{indent}  | ")
            yield head + block if "\n" in text else f"{head} {text}"
        elif inner is not None:
            yield f"{head} {json.dumps(inner)}"


def shortened(text: str) -> str:
    if _BLOB.fullmatch(text):
        return f"[{len(text):,} characters of encoded data]"
    if len(text) <= _MAX_VALUE_CHARS:
        return text
    half = _MAX_VALUE_CHARS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
