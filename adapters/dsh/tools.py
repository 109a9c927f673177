"""DSH's tools: what kind each is, and how its results tell of failure."""

import re
from typing import Any

import orjson

from clinic.adapters.common import (
    Place,
    asks_for_all,
    decoded,
    hash_arguments,
    kinds_by_name,
    mark_malformed,
    read_arguments,
    settle,
    text_argument,
)
from clinic.records import Guard, Kind, Outcome, ToolCall, ToolSchema

CODE_CELL = "run_code"

_KINDS = kinds_by_name(
    {
        Kind.SHELL: "bash pwsh",
        Kind.READ: "read read_image",
        Kind.SEARCH: "glob grep lsp session_search session_trace working_directory",
        Kind.EDIT: "write edit str_replace_editor",
        Kind.PLAN: "todo_write create_goal get_goal update_goal",
        Kind.DELEGATE: "subagent subagent_fork send_message workflow ralph",
        Kind.POLL: "job_output job_list job_kill list_agents interrupt_agent terminal_open "
        "terminal_send terminal_read terminal_signal terminal_close terminal_list",
        Kind.ASK: "ask_user_question exit_plan_mode",
        Kind.WEB: "web_search web_fetch",
        Kind.SKILL: "skill",
        Kind.MCP: "read_mcp_resource list_mcp_resources list_mcp_resource_templates",
    }
)

_WAITING_TOOLS = ("job_output", "job_list", "list_agents", "terminal_read", "terminal_list")

ROW_OF_TOOL = {
    "workflow": "tool-workflow",
    "create_goal": "tool-goal",
    "get_goal": "tool-goal",
    "update_goal": "tool-goal",
    "subagent": "tool-subagent",
    "subagent_fork": "tool-subagent-fork",
    "web_search": "tool-web",
    "web_fetch": "tool-web",
}
"""The built-in tools that leave the header when their settings row is disabled."""

_GUARDS = {
    "FS_NOT_OBSERVED": Guard.UNREAD,
    "FS_STALE_VERSION": Guard.STALE,
    "FS_EDIT_NOT_FOUND": Guard.NO_MATCH,
    "FS_AMBIGUOUS_EDIT": Guard.NO_MATCH,
}
# Calls inside a code cell, and a few others, have no error code.
_GUARD_WORDING = {
    Guard.UNREAD: re.compile("file has not been read|requires reading|without reading it first"),
    Guard.STALE: re.compile("file changed since it was read"),
    Guard.NO_MATCH: re.compile(r"old_string (was not found|matched \d+ times|and new_string must)"),
}
_MALFORMED = re.compile("(?:Error: )?invalid arguments")
_UNFINISHED = {
    "ABORTED": Outcome.CANCELLED,
    "ABORTED_BEFORE_DISPATCH": Outcome.CANCELLED,
    "TOOL_NOT_STARTED": Outcome.CANCELLED,
    "TOOL_OUTCOME_UNKNOWN": Outcome.UNKNOWN,
}
_REFUSAL = re.compile(
    "the user rejected|requires approval|by policy|(blocked|denied) by .{0,30}hook"
)
# Only the last line counts, or the last before a spill notice; elsewhere a marker is just output.
_SHELL_ENDING = re.compile(
    r"^\[(?:(?:exit code:|Command finished with exit code) (?P<code>-?\d{1,10})"
    r"|(?P<running>still running after)[^\n]*"
    r"|(?P<stopped>timed out after|killed by signal)[^\n]*)\]"
    r"(?:\s*\(Omitted \d+ bytes\.[^\n]*)?\s*\Z",
    re.MULTILINE,
)
_ENDING_CHARS = 2000
_JOB = re.compile(r"background job ([\w-]+)")


def parse_arguments(raw: object) -> dict[str, Any]:
    value = decoded(raw)
    return value if isinstance(value, dict) else {"unparsed": value}


def new_call(name: str, arguments: dict[str, Any], at: Place) -> ToolCall:
    kind = Kind.MCP if name.startswith("mcp__") else _KINDS.get(name, Kind.OTHER)
    if name == "str_replace_editor" and arguments.get("command") == "view":
        kind = Kind.READ
    call = ToolCall(**at, name=name, kind=kind, arguments_hash=hash_arguments(arguments))
    read_arguments(call, arguments, "file_path", "path")
    if kind is Kind.SHELL:
        call.cwd, call.powershell = text_argument(arguments, "workdir"), name == "pwsh"
    elif kind is Kind.READ:
        call.whole_file = asks_for_all(arguments, "offset", "limit", "view_range")
    call.only_waits = name in _WAITING_TOOLS
    return call


def finish_call(call: ToolCall, text: str, at: Place, *, is_error: bool, code: str) -> None:
    stopped = ""
    if is_error:
        outcome = _flagged_outcome(call, text.partition("\n")[0], code)
    elif call.kind is Kind.SHELL and (ending := _SHELL_ENDING.search(text[-_ENDING_CHARS:])):
        # A command that fails is not flagged as an error.
        call.exit_code = int(ending["code"]) if ending["code"] else None
        stopped = ending["stopped"]
        failed = Outcome.FAILED if call.exit_code or stopped else Outcome.OK
        outcome = Outcome.UNKNOWN if ending["running"] else failed
    else:
        outcome = Outcome.OK
    settle(call, outcome, text, line=at["line"], time=at["time"])
    if stopped:
        call.error = call.error_signature = stopped.removesuffix(" after")


def job_started(call: ToolCall, text: str) -> str:
    """The id of the background job that a command goes on as, if any."""
    found = _JOB.findall(text[-_ENDING_CHARS:]) if call.kind is Kind.SHELL else ()
    return found[-1] if found else ""


def _flagged_outcome(call: ToolCall, message: str, code: str) -> Outcome:
    if code in _UNFINISHED:
        return _UNFINISHED[code]
    if call.kind is Kind.EDIT:
        worded = (guard for guard, wording in _GUARD_WORDING.items() if wording.search(message))
        call.guard = _GUARDS.get(code) or next(worded, None)
    if call.guard:
        return Outcome.GUARDED
    if code == "INVALID_ARGS" or _MALFORMED.match(message):
        mark_malformed(call)
    is_refused = code != "FS_NOT_FOUND" and _REFUSAL.search(message)  # a file can have any name
    return Outcome.REFUSED if is_refused else Outcome.FAILED


def schema(tool: dict[str, Any]) -> ToolSchema:
    name = text_argument(tool, "name")
    try:
        chars = len(orjson.dumps(tool).decode())
    except orjson.JSONEncodeError as error:
        raise ValueError("the schema is nested too deeply") from error
    removable = name in ROW_OF_TOOL or name.startswith("mcp__")
    return ToolSchema(name, chars, removable, is_cell=name == CODE_CELL)
