"""The failures at the end of a transcript, read backwards. The parser is too slow to import."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from clinic.status import Failures

_TAIL_BYTES = 256 * 1024
_CHANGE_NOTHING = ("Read", "Grep", "Glob", "LS", "LSP", "ToolSearch", "TodoWrite", "TaskUpdate")
# Left to `re`'s cache, so that only a failure pays to compile them.
_WAITS = r"\bsleep\b"
_STOPPED = r"(?:Exit code \d+\s*)?(?:\[Request interrupted|The user doesn't want)"


def latest_failures(transcript: str) -> Failures | None:
    """How often the latest call has failed with only reading in between, if the turn goes on."""
    repeated, responses = None, set()
    for call, response, has_failed in _finished_calls(transcript):
        tool, arguments = str(call.get("name")), call.get("input")
        command = field(arguments, "command")  # the description beside it is reworded freely
        if has_failed and repeated in (None, (tool, command or arguments)):
            if re.search(_WAITS, str(command)):
                break
            repeated = tool, command or arguments
            responses.add(response)  # calls that were made at once had no failure to learn from
        elif tool not in _CHANGE_NOTHING or repeated in (None, (tool, arguments)):
            break
    return Failures(repeated[0], len(responses)) if repeated else None


def field(data: object, *keys: str) -> Any:
    """The value under these keys; None if the way there is not all objects."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _finished_calls(transcript: str) -> Iterator[tuple[dict[str, Any], str, bool]]:
    """The calls since the person last stepped in, latest first.

    Each comes with the id of its response, and whether it failed.
    """
    has_failed: dict[str, bool] = {}
    for row in _rows_backwards(transcript):
        if _is_the_persons_turn(row):
            return
        for block in reversed(_blocks(row)):
            if block.get("type") == "tool_result":
                has_failed[str(block.get("tool_use_id"))] = block.get("is_error") is True
            elif block.get("type") == "tool_use" and (call := str(block.get("id"))) in has_failed:
                yield block, str(field(row, "message", "id") or call), has_failed.pop(call)


def _is_the_persons_turn(row: dict[str, Any]) -> bool:
    """Whether the agent has stopped here, or the person has typed, interrupted or refused."""
    if row["type"] == "assistant":
        return field(row, "message", "stop_reason") in ("end_turn", "stop_sequence")
    results = [block for block in _blocks(row) if block.get("type") == "tool_result"]
    errors = (str(result.get("content")) for result in results if result.get("is_error"))
    return not results or any(re.match(_STOPPED, error) for error in errors)


def _blocks(row: dict[str, Any]) -> list[dict[str, Any]]:
    content = field(row, "message", "content")
    return [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []


def _rows_backwards(transcript: str) -> Iterator[dict[str, Any]]:
    """The main conversation's messages in the tail. Its first and last lines may be torn."""
    for line in reversed(_tail(transcript).split(b"\n")):
        with suppress(ValueError, RecursionError):
            row = json.loads(line)
            is_message = field(row, "type") in ("user", "assistant")
            if is_message and not (row.get("isSidechain") or row.get("isMeta")):
                yield row


def _tail(path: str) -> bytes:
    if os.path.isfile(path):  # it is absent until the first prompt, and a pipe would never end
        with suppress(OSError), open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            return file.read(_TAIL_BYTES)
    return b""
