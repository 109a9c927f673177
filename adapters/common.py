"""Turning text into the hashes and labels that records hold, the same way for every harness."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, TypedDict

import msgspec
import orjson
from xxhash import xxh3_64_intdigest

from clinic import redact
from clinic.adapters import errors
from clinic.patterns import lazy_pattern
from clinic.records import Kind, Outcome, Prompt, ToolCall

Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
"""A number of tokens as a log gives it. Anything else makes the row malformed."""

LAST_SECOND = 32_503_680_000
"""The year 3000: a later time is damage, and beyond what some platforms can show as a date."""

_FREE_TEXT_ARGUMENTS = frozenset({"description", "justification"})
_RANGE_STARTS = ("offset", "start_line")
_UNSPACED_SCRIPT = lazy_pattern(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
)
_NO_OUTPUT = re.compile(r"(?:\((?:\w+ completed with )?no output\))?")
_ERROR_WINDOW = 4000
_OPENING_CHARS = 1000


class Place(TypedDict):
    """Where a parser is: the fields that every record begins with."""

    path: str
    line: int
    time: float


def hash_text(text: str) -> int:
    """A text's hash; also the way to make an `Event.key` from the id that a log gives an event."""
    return xxh3_64_intdigest(text.encode("utf-8", "replace"))


def hash_arguments(arguments: object) -> int:
    """A hash of the values, whatever their key order or description; 0 if they are unknown."""
    if isinstance(arguments, dict) and not _FREE_TEXT_ARGUMENTS.isdisjoint(arguments):
        arguments = {k: v for k, v in arguments.items() if k not in _FREE_TEXT_ARGUMENTS}
    try:
        return xxh3_64_intdigest(orjson.dumps(arguments, option=orjson.OPT_SORT_KEYS))
    except orjson.JSONEncodeError:
        return 0


def json_chars(value: object) -> int:
    return len(msgspec.json.encode(value).decode())


def seconds(timestamp: object) -> float:
    """An ISO 8601 time, taken for UTC if it names no zone; 0 if it is absent or damaged."""
    try:
        moment = datetime.fromisoformat(timestamp if isinstance(timestamp, str) else "")
    except ValueError:
        return 0
    time = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return time if 0 < time <= LAST_SECOND else 0


def decoded(arguments: object) -> object:
    """A call's arguments as values.

    Direct calls log the model's own JSON text, which stays text if it is not valid.
    """
    try:
        return orjson.loads(arguments) if isinstance(arguments, str) else arguments
    except orjson.JSONDecodeError:
        return arguments


def text_argument(arguments: Mapping[str, object], *names: str) -> str:
    """The first of these arguments that is text. A model may put anything in any of them."""
    for name in names:
        if isinstance(value := arguments.get(name), str):
            return value
    return ""


def kinds_by_name(tools: Mapping[Kind, str]) -> dict[str, Kind]:
    """The kind of each tool, from the names of each kind's tools with spaces between them."""
    return {name: kind for kind, names in tools.items() for name in names.split()}


def read_arguments(call: ToolCall, arguments: Mapping[str, object], *file_keys: str) -> None:
    """Note what a call acts on, from arguments with the usual names. `file_keys` name a file."""
    if call.kind is Kind.SHELL:
        call.command = text_argument(arguments, "command")
    elif call.kind in (Kind.READ, Kind.EDIT) and (target := text_argument(arguments, *file_keys)):
        call.targets = (target,)
    elif call.kind is Kind.SEARCH:
        call.searched = text_argument(arguments, "path")
    elif call.kind is Kind.MCP and not call.name.startswith("mcp__"):
        call.server = text_argument(arguments, "server")


def asks_for_all(arguments: Mapping[str, object], *range_keys: str) -> bool:
    """Whether a read names no range. To start at the first line is to name none."""
    given = ((key, arguments.get(key)) for key in range_keys)
    return all(not value or (value == 1 and key in _RANGE_STARTS) for key, value in given)


def settle(call: ToolCall, outcome: Outcome, result: str, *, line: int, time: float) -> None:
    """Join a call with the text of its result. Set `call.exit_code` first, if there is one."""
    call.outcome = outcome
    call.chars = len(result)
    call.result_line = line
    call.ended = time
    if outcome in (Outcome.OK, Outcome.UNKNOWN):
        call.result_hash = 0 if _NO_OUTPUT.fullmatch(result) else hash_text(result)
        _note_error(call, errors.trailer(result) if call.command else "")
        return
    if len(result) > 2 * _ERROR_WINDOW:
        result = f"{result[:_ERROR_WINDOW]}\n{result[-_ERROR_WINDOW:]}"
    # Durations and process ids differ between two runs that fail alike.
    call.result_hash = hash_text(redact.mask_numbers(result))
    ran = outcome is Outcome.FAILED and (call.exit_code is not None or bool(call.command))
    error = errors.error_line(result, is_output=ran)
    call.printed_more = ran and errors.says_more(result, error)
    _note_error(call, error)


def _note_error(call: ToolCall, error: str) -> None:
    call.error = error and redact.label(error)
    call.error_signature = error and redact.mask_numbers(redact.stable_label(error))


def tally_todos(todos: object) -> tuple[int | None, int]:
    """How many items a to-do list has, if it can be read, and how many of them are done.

    An item that was cancelled is no longer part of the list.
    """
    if not (isinstance(todos, list) and all(isinstance(t, dict) and "status" in t for t in todos)):
        return None, 0
    statuses = [todo["status"] for todo in todos if todo["status"] != "cancelled"]
    return len(statuses), statuses.count("completed")


def mark_malformed(call: ToolCall) -> None:
    """Note that the call itself was at fault, so that a command in it never ran."""
    if call.kind is Kind.SHELL:
        call.kind, call.command = Kind.OTHER, ""


def typed_prompt(text: str, salt: bytes | None, *, path: str, line: int, time: float) -> Prompt:
    words = unicodedata.normalize("NFKC", text).casefold().split()
    normal = " ".join(words).rstrip(".!?。 ")
    prompt = Prompt(path=path, line=line, time=time, chars=len(text), length=len(normal))
    prompt.opening = text[:_OPENING_CHARS]
    prompt.words = len(words) if normal.isascii() or not _UNSPACED_SCRIPT.search(normal) else None
    if salt is not None:
        data = normal.encode(errors="replace")
        prompt.fingerprint = hashlib.blake2b(data, key=salt, digest_size=12).hexdigest()
    return prompt


def share_output(calls: Sequence[ToolCall], chars: int, weights: Sequence[int]) -> None:
    """Share out what a code cell printed among its calls: by weight, or evenly if all are 0."""
    weights = weights if any(weights) else [1] * len(calls)
    total = sum(weights)
    for call, weight in zip(calls, weights, strict=True):
        call.chars = chars * weight // total if weight else 0
        chars, total = chars - call.chars, total - weight
