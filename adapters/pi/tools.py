"""Pi's tools: what kind each is, and how its results tell of failure."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from clinic.adapters.common import (
    Place,
    asks_for_all,
    hash_arguments,
    json_chars,
    kinds_by_name,
    mark_malformed,
    read_arguments,
    settle,
    share_output,
    text_argument,
)
from clinic.adapters.pi import rows
from clinic.records import Guard, Kind, Outcome, ToolCall, ToolSchema

CODE_CELL = "codemode"
BUILT_IN = frozenset({"read", "bash", "powershell", "edit", "write", "grep", "find", "ls"})
"""The tools that `defaultTools` can take out."""

_KINDS = kinds_by_name(
    {
        Kind.SHELL: "bash powershell",
        Kind.READ: "read",
        Kind.SEARCH: "grep find ls tool_search",
        Kind.EDIT: "write edit",
        Kind.MCP: "read_mcp_resource list_mcp_resources list_mcp_resource_templates",
        # The rest come from widely used extensions.
        Kind.PLAN: "todo",
        Kind.DELEGATE: "subagent Agent steer_subagent",
        Kind.POLL: "get_subagent_result",
        Kind.ASK: "question questionnaire ask_user",
        Kind.WEB: "web_search web_fetch fetch_content",
    }
)

_CANCELLED = ("Command aborted", "Operation aborted")
_SHELL_STATUS = re.compile(r"Command (?:exited with code (-?\d{1,10})|(timed out) after .*)")
_NO_MATCH = re.compile(
    r"Could not find (?:the exact text|edits\[)|Found \d+ occurrences|No changes made"
)
_MALFORMED = re.compile(
    r'Validation failed for tool|Tool \S+ not found|Tool call ".*" was not exec'
)
_BLOCKED = "Tool execution was blocked"  # by an extension that gave no reason


class _Details(msgspec.Struct):
    server: str


def new_call(name: str, arguments: object, at: Place) -> ToolCall:
    kind = Kind.MCP if name.startswith("mcp__") else _KINDS.get(name, Kind.OTHER)
    call = ToolCall(**at, name=name, kind=kind, powershell=name == "powershell")
    call.only_waits = kind is Kind.POLL
    if not isinstance(arguments, dict):
        return call
    call.arguments_hash = hash_arguments(arguments)
    read_arguments(call, arguments, "path", "file_path")
    if kind is Kind.READ and text_argument(arguments, "path").endswith("SKILL.md"):
        call.kind = Kind.SKILL  # this is how the model loads one
    elif kind is Kind.READ:
        call.whole_file = asks_for_all(arguments, "offset", "limit")
    return call


def finish_call(call: ToolCall, result: rows.Message, at: Place, *, timed: bool) -> None:
    """Join a call with its result. `timed` is whether this Pi logs how long each call ran."""
    if call.kind is Kind.OTHER:
        # An extension that stands in for Pi's MCP support names its tools as it likes.
        with suppress(msgspec.DecodeError):
            call.server = msgspec.json.decode(result.details, type=_Details).server
            call.kind = Kind.MCP
    text = rows.text_of(result.content)
    if result.is_error:
        _fail(call, text, at, never_ran=timed and result.duration_ms is None)
    else:
        settle(call, Outcome.OK, text, line=at["line"], time=at["time"])


def nested_calls(outer: ToolCall, result: rows.Message, at: Place) -> list[ToolCall]:
    """The calls that a code cell or an extension's tool made. Their output is not logged."""
    start = Place(path=outer.path, line=outer.line, time=outer.time)
    calls = []
    for inner in result.nested_calls.calls if result.nested_calls else ():
        call = new_call(inner.name, inner.arguments, start)
        call.nested = True
        if inner.status == "error":
            _fail(call, inner.error, at, never_ran=False)
        else:
            outcome = Outcome.OK if inner.status == "ok" else Outcome.UNKNOWN
            settle(call, outcome, "", line=at["line"], time=at["time"])
        call.chars = 0
        calls.append(call)
    if calls and outer.name == CODE_CELL:
        # The model sees what the cell printed, and the log does not say whose output that is.
        share_output(calls, len(rows.text_of(result.content)), [1] * len(calls))
        for call in calls:
            call.cell = f"{at['path']}:{at['line']}"
    return calls


def _fail(call: ToolCall, text: str, at: Place, *, never_ran: bool) -> None:
    last_line = text.rstrip().rpartition("\n")[2]
    status = _SHELL_STATUS.fullmatch(last_line)
    outcome = Outcome.FAILED
    if status:
        call.exit_code = int(status[1]) if status[1] else None
    elif last_line in _CANCELLED:
        outcome = Outcome.CANCELLED
    elif call.kind is Kind.EDIT and _NO_MATCH.match(text):
        outcome, call.guard = Outcome.GUARDED, Guard.NO_MATCH
    elif _MALFORMED.match(text):
        mark_malformed(call)
    elif never_ran or text == _BLOCKED:
        outcome = Outcome.REFUSED
    settle(call, outcome, text, line=at["line"], time=at["time"])
    if status and status[2]:
        call.error = status[2]


def schema(tool: dict[str, Any]) -> ToolSchema:
    name = text_argument(tool, "name")
    chars = json_chars({key: tool.get(key) for key in ("name", "description", "parameters")})
    removable = name in BUILT_IN or name.startswith("mcp__")
    return ToolSchema(name, chars, removable, is_cell=name == CODE_CELL)
