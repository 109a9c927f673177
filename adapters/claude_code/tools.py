"""Claude Code's tools: what kind each is, and how its results tell of failure."""

from typing import Any

from xxhash import xxh3_64_intdigest

from clinic.adapters.claude_code import rows
from clinic.adapters.common import (
    Place,
    asks_for_all,
    hash_arguments,
    json_chars,
    kinds_by_name,
    mark_malformed,
    read_arguments,
    settle,
    text_argument,
)
from clinic.patterns import lazy_pattern
from clinic.records import Answer, Guard, Kind, Outcome, ToolCall, ToolSchema

_KINDS = kinds_by_name(
    {
        Kind.SHELL: "Bash PowerShell",
        Kind.READ: "Read NotebookRead",
        Kind.SEARCH: "Grep Glob LS LSP ToolSearch MCPSearch",
        Kind.EDIT: "Edit MultiEdit Write NotebookEdit",
        Kind.PLAN: "TodoWrite TodoRead TaskCreate TaskUpdate TaskGet TaskList",
        Kind.DELEGATE: "Agent Task Workflow SendMessage",
        Kind.POLL: "Monitor TaskOutput TaskStop BashOutput AgentOutputTool KillShell KillBash "
        "ListAgents McpTaskCheck ScheduleWakeup Sleep",
        Kind.ASK: "AskUserQuestion EnterPlanMode ExitPlanMode exit_plan_mode",
        Kind.WEB: "WebFetch WebSearch",
        Kind.SKILL: "Skill SlashCommand",
        Kind.MCP: "ListMcpResourcesTool ReadMcpResourceTool",
    }
)
_WAITING_TOOLS = ("TaskOutput", "BashOutput", "AgentOutputTool", "ListAgents", "McpTaskCheck")
# What ordinary coding needs, and so what no one should be told to deny.
_ESSENTIAL = lazy_pattern(
    r"Bash|PowerShell|Read|Write|(Multi)?Edit|Grep|Glob|LS|Agent|Task\w*|Todo\w+|Skill|\w+Search"
    r"|BashOutput|Kill\w+|AskUserQuestion|ExitPlanMode|WebFetch|StructuredOutput"
)

_PERSON_REFUSED = "The user doesn't want to proceed with this tool use"
# These are matched at the start of a result that is flagged as an error.
_CANCELLED = lazy_pattern(
    r"\[Request interrupted|The user doesn't want to take this action|Sibling tool call errored"
    r"|Cancelled: parallel tool call|Interrupted by user|Streaming fallback|\[Tool call "
)
_REFUSED = lazy_pattern(
    rf"{_PERSON_REFUSED}|Permission to (use|read|edit) |Permission for this (action|tool use)"
    r"|File is in a directory that is denied|Claude requested permissions"
    r"|This command requires approval|This Bash command contains multiple operations"
    r"|(Hook )?PreToolUse:|\w+ operation blocked by hook|Tool permission request failed"
    r"|User (rejected|denied)|Blocked:|BLOCKED|(?=.{0,100}auto mode cannot determine the safety)"
)
# The checks on a command word their refusals in many ways.
_NOT_APPROVED = lazy_pattern(
    r"requires? (manual |explicit )?approval|was blocked\. For security|command substitution$"
)
_GUARDS = {
    Guard.UNREAD: lazy_pattern("File has not been read yet"),
    Guard.STALE: lazy_pattern("File has been (unexpectedly )?modified"),
    Guard.NO_MATCH: lazy_pattern(
        r"String (to replace )?not found in file|Found \d+ matches of the string"
        r"|No changes to make|Cannot create new file - file already exists"
    ),
}
_EXIT_CODE = lazy_pattern(r"Exit code (-?\d{1,10})\b\s*")
_NO_OUTPUT = "Error"  # of a failed command, before exit codes were logged
_VERSION = lazy_pattern(r"(\d{1,6})\.(\d{1,6})\.(\d{1,6})")
_MARKS_FAILURES_SINCE = (2, 0, 64)
_SYSTEM_FAULT = lazy_pattern(
    r"\bE[A-Z2]{2,14}\b|(?i:timed out|not found|no such |does not exist|no longer exists"
    r"|permission denied|exceeds maximum)"
)
_FAULT_WINDOW = 4000
_STOPPED = ("stopped_before_run", "stopped_during_run")
_INTERRUPTED_WHILE_RUNNING = "[Request interrupted by user"
_MALFORMED_CALL = ("InputValidationError", "Error: No such tool available")
_BACKGROUND_OUTPUT = lazy_pattern(r"[/\\]tasks[/\\](\w+)\.output\Z")
_AGENTS_REPORT = "<task_type>local_agent</task_type>"
_OPEN, _CLOSE = "<tool_use_error>", "</tool_use_error>"


def schema(name: str, tool: dict[str, Any] | None) -> ToolSchema:
    """A tool's schema. `tool` is None if only the name is sent."""
    return ToolSchema(
        name=name,
        chars=json_chars(tool) if tool else len(name),
        removable=not _ESSENTIAL.fullmatch(name),
        deferred=tool is None,
    )


def new_call(name: str, arguments: dict[str, Any], cwd: str, at: Place) -> ToolCall:
    kind = Kind.MCP if name.startswith("mcp__") else _KINDS.get(name, Kind.OTHER)
    call = ToolCall(**at, name=name, kind=kind, cwd=cwd, arguments_hash=hash_arguments(arguments))
    read_arguments(call, arguments, "file_path", "notebook_path")
    call.powershell = name == "PowerShell"
    call.only_waits = name in _WAITING_TOOLS
    if kind is Kind.READ:
        call.whole_file = asks_for_all(arguments, "offset", "limit", "pages", "cell_id")
        if any(map(_BACKGROUND_OUTPUT.search, call.targets)):
            call.kind, call.only_waits = Kind.POLL, call.whole_file  # not paging through it
    return call


def task_of(poll: ToolCall, arguments: dict[str, Any]) -> str:
    """The id of the background task that a poll looks at."""
    file = _BACKGROUND_OUTPUT.search("".join(poll.targets))
    return file[1] if file else text_argument(arguments, "task_id", "bash_id")


def finish_call(call: ToolCall, result: rows.Block, row: rows.Row, at: Place) -> None:
    text = rows.text_of(result.content)
    if result.is_error:
        outcome, message = _failure(call, text, row)
    else:
        outcome, message = Outcome.UNKNOWN if _still_runs(call, row) else Outcome.OK, text
        call.unchanged = text.startswith("File unchanged since last read")
        if call.kind is Kind.POLL and _AGENTS_REPORT in text[:300]:
            call.kind = Kind.DELEGATE
    settle(call, outcome, message, line=at["line"], time=at["time"])
    call.chars = len(text)
    if not isinstance(result.content, str):
        # Two screenshots are not the same result merely because neither has any text.
        for block in rows.blocks_of(result.content):
            if block.source:
                call.result_hash = xxh3_64_intdigest(bytes(block.source), call.result_hash)


def persons_answer(call: ToolCall, row: rows.Row) -> Answer | None:
    """How a person answered the request to allow a finished call; None if no one was asked."""
    if call.kind is Kind.ASK:  # to turn down a plan or a question is to answer it
        return None
    if call.outcome is Outcome.REFUSED:
        by_person = row.tool_denial_kind == "user-rejected" or call.error == _PERSON_REFUSED
        return Answer.REFUSED if by_person else None
    return Answer.ALLOWED if _decision(row).source == "user_temporary" else None


def _decision(row: rows.Row) -> rows.Decision:
    decision = row.permission_decision
    return decision if isinstance(decision, rows.Decision) else rows.Decision()


def _still_runs(call: ToolCall, row: rows.Row) -> bool:
    details = row.tool_use_result
    if call.kind is Kind.SHELL and isinstance(details, rows.ResultDetails):
        return bool(details.background_task_id or details.timed_out_after_ms)
    return False


def _failure(call: ToolCall, text: str, row: rows.Row) -> tuple[Outcome, str]:
    """The outcome of a call that is flagged as an error, and the text that gives its cause."""
    message = text.removeprefix(_OPEN).removesuffix(_CLOSE)
    if row.tool_call_ended in _STOPPED:  # its text may be that of a refusal
        return Outcome.CANCELLED, ""
    if call.kind is Kind.SHELL and (code := _EXIT_CODE.match(message)):
        call.exit_code, output = int(code[1]), message[code.end() :]
        stopped = output.startswith(_INTERRUPTED_WHILE_RUNNING)
        return Outcome.CANCELLED if stopped else Outcome.FAILED, output
    # What follows these openings may quote the person or the command.
    if opening := _CANCELLED.match(message):
        return Outcome.CANCELLED, opening[0]
    if opening := _REFUSED.match(message):
        return Outcome.REFUSED, opening[0]
    not_approved = call.kind is Kind.SHELL and _NOT_APPROVED.search(message.partition("\n")[0])
    if not_approved or row.tool_denial_kind or _decision(row).decision == "reject":
        return Outcome.REFUSED, ""
    if call.kind is Kind.EDIT:
        call.guard = next((guard for guard, text in _GUARDS.items() if text.match(message)), None)
    if call.guard:
        return Outcome.GUARDED, message
    if text.startswith((_OPEN, *_MALFORMED_CALL)):
        mark_malformed(call)
    elif _is_refused_in_free_words(call, text, row):
        return Outcome.REFUSED, ""
    return Outcome.FAILED, "" if message == _NO_OUTPUT else message


def _is_refused_in_free_words(call: ToolCall, text: str, row: rows.Row) -> bool:
    """Whether an error is a refusal that has no fixed wording.

    An editor or a hook may give any text as its reason, the person's own too. Newer clients give a
    failed command its exit code, and most other failures of their own tools a tag. What has
    neither, and is no fault of the system, never ran. Only the version tells that a mark is
    missing.
    """
    version = _VERSION.match(str(row.version))
    return (
        call.kind in (Kind.SHELL, Kind.EDIT, Kind.READ, Kind.SEARCH)
        and version is not None
        and tuple(map(int, version.groups())) >= _MARKS_FAILURES_SINCE
        and _decision(row).decision != "accept"
        and not _SYSTEM_FAULT.search(text[:_FAULT_WINDOW])
    )
