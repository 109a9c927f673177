"""Gemini CLI's tools: what kind each is, and how its results tell of failure."""

import re
from typing import Any

import orjson

from clinic.adapters.common import (
    Place,
    asks_for_all,
    hash_arguments,
    kinds_by_name,
    mark_malformed,
    read_arguments,
    seconds,
    settle,
    text_argument,
)
from clinic.adapters.gemini_cli import rows
from clinic.records import Guard, Kind, Outcome, ToolCall

_KINDS = kinds_by_name(
    {
        Kind.SHELL: "run_shell_command",
        Kind.READ: "read_file",
        Kind.SEARCH: "glob grep_search search_file_content list_directory read_many_files",
        Kind.EDIT: "replace write_file",
        Kind.PLAN: "write_todos update_topic tracker_create_task tracker_update_task "
        "tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize",
        Kind.DELEGATE: "invoke_agent delegate_to_agent codebase_investigator",
        Kind.POLL: "read_background_output list_background_processes",
        Kind.ASK: "ask_user exit_plan_mode",
        Kind.WEB: "web_fetch google_web_search",
        Kind.SKILL: "activate_skill",
        Kind.MCP: "read_mcp_resource list_mcp_resources",
    }
)

# A tool's own name cannot be split, as both its parts may hold underscores.
_MCP_TITLE = re.compile(r"(?P<tool>[^()]+) \((?P<server>.+) MCP Server\)")
_MCP_ERROR = re.compile(r'"type":"text","text":"((?:[^"\\]|\\.)*+)"')
_CLIENT_ID = re.compile(r"-(\d{13})-[0-9a-f]+$")
_ON_POWERSHELL = "This tool executes a given shell command as `powershell"
_RANGE = ("start_line", "end_line", "offset", "limit")
_NO_MATCH = ("Could not find an exact match", "Failed to edit", "No changes to apply")
_REFUSAL = re.compile(r'Tool execution (denied by policy|blocked:|for "[^"]*" (denied|requires))')
_MALFORMED = re.compile(r'params\b|Value of params|Command cannot be empty|Tool "[^"]*" not found')
_DECLINED = "[Operation Cancelled] Reason: User denied"
_DECLINED_IN_JSON = "[Operation Cancelled] Reason: Operation cancelled"
_SHELL_OPENINGS = {
    "Command was automatically cancelled": Outcome.FAILED,
    "Command was cancelled by user": Outcome.CANCELLED,
    "Command moved to background": Outcome.UNKNOWN,
    "Command is running in background": Outcome.UNKNOWN,
}
# Only the end counts; elsewhere the same words are output. Early releases print every field.
_SHELL_ENDING = re.compile(
    r"(?:\nExit Code: (?:(?P<code>-?\d{1,10})|\(none\)))?"
    r"(?:\nSignal: (?:0|\(none\)|(?P<signal>\w+)))?"
    r"(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: \S+)?\Z"
)
_ENDING_CHARS = 600
_IN_BACKGROUND = re.compile(r"Command (?:moved to|is running in) background\W+PID: (\d+)")


def arguments_of(logged: rows.Call) -> dict[str, Any]:
    return logged.args if isinstance(logged.args, dict) else {"unparsed": logged.args}


def started(logged: rows.Call) -> float:
    """When a call was made, if its id says. Whole-file chats otherwise show only when it ended."""
    match = _CLIENT_ID.search(logged.id)
    return int(match[1]) / 1000 if match else 0


def is_delegation(logged: rows.Call) -> bool:
    """Early releases offer each subagent as a tool of its own name."""
    return _KINDS.get(logged.name) is Kind.DELEGATE or result_of(logged).startswith(
        f"Subagent '{logged.name}' finished"
    )


def result_of(logged: rows.Call) -> str:
    """The text that the model saw."""
    texts = []
    for part in logged.result or ():
        if not (answer := part.function_response):
            texts.append(part.text)
        elif answer.id in ("", logged.id):
            text = text_argument(answer.response, "error", "output")
            texts.append(
                text or (orjson.dumps(answer.response).decode() if answer.response else "")
            )
    return "".join(texts)


def new_call(logged: rows.Call, at: Place, *, on_windows: bool) -> ToolCall:
    arguments = arguments_of(logged)
    call = ToolCall(**at, name=logged.name, kind=_KINDS.get(logged.name, Kind.OTHER))
    read_arguments(call, arguments, "file_path", "absolute_path")
    if title := _MCP_TITLE.fullmatch(logged.display_name):
        call.kind, call.server = Kind.MCP, title["server"]
        call.name = f"mcp__{call.server}__{title['tool']}"
    elif call.kind is Kind.SHELL:
        call.cwd = text_argument(arguments, "dir_path", "directory")
        call.powershell = on_windows or logged.description.startswith(_ON_POWERSHELL)
    elif call.kind in (Kind.READ, Kind.EDIT):
        call.whole_file = call.kind is Kind.READ and asks_for_all(arguments, *_RANGE)
        arguments = {name: value for name, value in arguments.items() if name != "instruction"}
    elif call.kind is Kind.SEARCH:
        call.searched = text_argument(arguments, "dir_path", "path")
    elif call.kind is Kind.MCP:
        call.server = text_argument(arguments, "serverName")
    elif is_delegation(logged):
        call.kind = Kind.DELEGATE
    call.only_waits = call.kind is Kind.POLL
    call.arguments_hash = hash_arguments(arguments)
    return call


def finish_call(call: ToolCall, logged: rows.Call, *, in_json: bool) -> None:
    """Settle a call that has ended. `in_json` is for those made by a release that wrote JSON."""
    seen = result_of(logged)
    text, outcome = _unwrapped(seen), Outcome.OK
    if logged.status == "cancelled":
        declined = text.startswith(_DECLINED) or (in_json and text == _DECLINED_IN_JSON)
        outcome = Outcome.REFUSED if declined else Outcome.CANCELLED
    elif logged.status == "error":
        outcome, text = _error(call, text)
    elif logged.status != "success":
        return
    elif call.kind is Kind.SHELL:  # a command that fails is still a success to the client
        outcome, text = _command(call, text)
    settle(call, outcome, text, line=call.line, time=seconds(logged.timestamp))
    call.chars = len(seen)
    if any(map(_is_binary, logged.result or ())):  # the text is the same whatever an image shows
        call.result_hash = 0
    if outcome is Outcome.FAILED and text.startswith("Command was automatically cancelled"):
        call.error = "timed out"


def background_process(logged: rows.Call) -> str:
    """The id of the process that a command goes on in; empty if it has ended."""
    match = _IN_BACKGROUND.match(_unwrapped(result_of(logged)))
    return match[1] if match else ""


def _is_binary(part: rows.ResultPart) -> bool:
    return bool(part.inline_data or (part.function_response and part.function_response.parts))


def _unwrapped(text: str) -> str:
    """A result without what the client put around it, some of which differs on every run."""
    if text.endswith("</hook_context>"):
        text = text.rpartition("<hook_context>")[0].rstrip("\n")
    if text.startswith("Output too large."):  # this line names a new file each time
        text = text.partition("\n")[2]
    return text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")


def _error(call: ToolCall, text: str) -> tuple[Outcome, str]:
    if _REFUSAL.match(text):
        return Outcome.REFUSED, text
    if call.kind is Kind.EDIT and text.startswith(_NO_MATCH):
        call.guard = Guard.NO_MATCH
        return Outcome.GUARDED, text
    if _MALFORMED.match(text):
        mark_malformed(call)
    elif text.startswith("MCP tool '"):  # it quotes the arguments before the server's own words
        said = _MCP_ERROR.search(text.rpartition(" with response: ")[2])
        text = said[1].replace("\\n", "\n") if said else text.partition(" for function call")[0]
    return Outcome.FAILED, text


def _command(call: ToolCall, text: str) -> tuple[Outcome, str]:
    for opening, outcome in _SHELL_OPENINGS.items():
        if text.startswith(opening):
            return outcome, text
    ending = _SHELL_ENDING.search(text, max(0, len(text) - _ENDING_CHARS))
    assert ending  # each of its parts is optional
    call.exit_code = int(ending["code"]) if ending["code"] else None
    output = text[: ending.start()].removeprefix("Output: ")
    failed = call.exit_code or ending["signal"]
    return Outcome.FAILED if failed else Outcome.OK, "" if output == "(empty)" else output
