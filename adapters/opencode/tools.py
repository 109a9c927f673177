"""opencode's tools: what kind each is, and how its state tells of failure."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from clinic.adapters.common import (
    Place,
    asks_for_all,
    hash_arguments,
    kinds_by_name,
    mark_malformed,
    settle,
    share_output,
    tally_todos,
    text_argument,
)
from clinic.adapters.opencode import rows
from clinic.records import (
    CHARS_PER_TOKEN,
    Answer,
    Approval,
    Compaction,
    Event,
    Guard,
    Kind,
    Outcome,
    Plan,
    SkillUse,
    ToolCall,
)

_CODE_CELL = "execute"
_KINDS = kinds_by_name(
    {
        Kind.SHELL: "bash shell",
        Kind.READ: "read",
        Kind.SEARCH: "grep glob list lsp lsp_diagnostics lsp_hover search",
        Kind.EDIT: "edit multiedit write patch apply_patch",
        Kind.PLAN: "todowrite todoread",
        Kind.DELEGATE: "task subagent",
        Kind.POLL: "task_status",
        Kind.ASK: "question plan_enter plan_exit",
        Kind.WEB: "webfetch websearch codesearch",
        Kind.SKILL: "skill",
    }
)
_PATCHED_FILE = re.compile(
    r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)", re.MULTILINE
)
# The tool has one name whatever shell runs it, so only the command can tell.
_CMDLET = re.compile(r"(?:^|[;|] ?)(?:Get|Set|New|Remove|Copy|Move|Write|Invoke|Format)-[A-Z]")
_GUARDS = {
    Guard.UNREAD: re.compile("You must read (?:the )?file"),
    Guard.STALE: re.compile("has been modified since it was last read"),
    Guard.NO_MATCH: re.compile(
        r"Could not find oldString|oldString not found|Found \w+ matches|oldString and newString"
        r"|verification failed(?!.*(?:Failed to read|ENOENT|not found|does not exist))"
    ),
}
_BY_A_RULE = ("The user has specified a rule", "Permission denied: ")
_BY_A_PERSON = ("The user rejected permission", "The user declined")
_CANCELLED = ("Tool execution aborted", "Tool execution interrupted", "The user dismissed")
_MALFORMED = re.compile(
    "tool was called with invalid arguments|^Invalid (?:tool )?(?:input|arguments)"
)
# Only opencode's own note at the end counts; anywhere else these words are just output.
_STOPPED = re.compile(
    r"<\w+_metadata>[^<]*(?:(?P<cancelled>User aborted the command)|exceeding timeout)[^<]*"
    r"</\w+_metadata>\s*\Z"
)
_NOTE_CHARS = 1000
_INNER_OUTCOMES = {"completed": Outcome.OK, "error": Outcome.FAILED}


def started(part: rows.Part) -> float:
    return part.state.time.start or part.time.created


def events_of(part: rows.Part, at: Place) -> Iterator[Event]:
    """Yield a tool part's call, and whatever else the call did."""
    name, state = part.tool or part.name, part.state
    ended = (state.time.end or part.time.completed) / 1000
    output = state.output or "\n".join(block.text for block in state.content)
    if name == _CODE_CELL and not part.tool:
        yield from _inner_calls(state, output, at, ended)
        return
    arguments = state.input if isinstance(state.input, dict) else {}
    call = _new_call(name, arguments, at)
    yield call
    if state.status == "completed":
        _completed(call, output, state.metadata or rows.Metadata(), ended)
        if state.attachments or any(block.type != "text" for block in state.content):
            call.result_hash = 0  # the text is the same for every image
    elif state.status == "error" and _failed(call, state.error, ended):
        yield Approval(**at, tool=name, call=call, answer=Answer.REFUSED)
    if call.kind is Kind.SKILL:
        yield SkillUse(**at, name=text_argument(arguments, "name", "id"))
    elif name == "todowrite" and call.outcome is Outcome.OK:
        items, done = tally_todos(arguments.get("todos"))
        yield Plan(**at, items=items, done=done)
    if state.time.compacted:
        pruned = Compaction(**at, summarised=False, freed_tokens=call.chars // CHARS_PER_TOKEN)
        pruned.time = state.time.compacted / 1000
        yield pruned


def _new_call(name: str, arguments: dict[str, Any], at: Place) -> ToolCall:
    # A server's tool is `<server>_<tool>`, and only the settings can tell where the first ends.
    kind = _KINDS.get(name, Kind.MCP if "_" in name else Kind.OTHER)
    call = ToolCall(**at, name=name, kind=kind, arguments_hash=hash_arguments(arguments))
    path = text_argument(arguments, "filePath", "path")
    if kind is Kind.SHELL:
        call.command = text_argument(arguments, "command")
        call.cwd = text_argument(arguments, "workdir")
        call.powershell = _CMDLET.search(call.command) is not None
    elif kind is Kind.SEARCH:
        call.searched = path
    elif kind in (Kind.READ, Kind.EDIT):
        patched = _PATCHED_FILE.findall(text_argument(arguments, "patchText"))
        call.targets = (path,) if path else tuple(patched)
        call.whole_file = kind is Kind.READ and asks_for_all(arguments, "offset", "limit")
    call.only_waits = kind is Kind.POLL
    return call


def _completed(call: ToolCall, output: str, metadata: rows.Metadata, ended: float) -> None:
    """A command that fails, times out or is aborted still counts as completed."""
    outcome, timed_out = Outcome.OK, False
    if call.name == "invalid":  # stands in for a call whose name or arguments were wrong
        outcome = Outcome.FAILED
    elif call.kind is Kind.SHELL:
        if type(metadata.exit) is int and abs(metadata.exit) < 1 << 32:
            call.exit_code = metadata.exit
            outcome = Outcome.FAILED if metadata.exit else Outcome.OK
        elif (note := _STOPPED.search(output[-_NOTE_CHARS:])) and note["cancelled"]:
            outcome = Outcome.CANCELLED
        else:
            timed_out = bool(note) or metadata.timeout is True
            outcome = Outcome.FAILED if timed_out else Outcome.UNKNOWN
    settle(call, outcome, output, line=call.line, time=ended)
    if timed_out:
        call.error = "timed out"
    elif outcome is Outcome.CANCELLED:
        call.error = "User aborted the command"


def _failed(call: ToolCall, error: str | rows.Failure, ended: float) -> bool:
    """Settle a call that ended in an error, and return whether a person refused it."""
    type_, text = ("", error) if isinstance(error, str) else (error.type, error.message)
    text = text.removeprefix("Error: ")
    is_refused = type_ == "permission.rejected" or text.startswith((*_BY_A_PERSON, _BY_A_RULE[0]))
    if is_refused:
        outcome = Outcome.REFUSED
    elif type_ == "aborted" or text.startswith(_CANCELLED):
        outcome = Outcome.CANCELLED
    else:
        if call.kind is Kind.EDIT:
            call.guard = next((g for g, wording in _GUARDS.items() if wording.search(text)), None)
        if _MALFORMED.search(text):
            mark_malformed(call)
        outcome = Outcome.GUARDED if call.guard else Outcome.FAILED
    settle(call, outcome, text, line=call.line, time=ended)
    if by_a_person := is_refused and not text.startswith(_BY_A_RULE):
        call.error = _BY_A_PERSON[0]  # the rest is what they typed
    return by_a_person


def _inner_calls(state: rows.State, output: str, at: Place, ended: float) -> list[ToolCall]:
    """The calls that a cell made. Only what the cell printed is logged, so they share that."""
    metadata = state.metadata or rows.Metadata()
    logged = metadata.tool_calls if isinstance(metadata.tool_calls, list) else []
    calls = []
    for raw in logged:
        try:
            inner = msgspec.convert(raw, rows.InnerCall)
        except msgspec.ValidationError:
            inner = rows.InnerCall("?")
        server, _dot, tool = inner.tool.rpartition(".")
        arguments = inner.input if isinstance(inner.input, dict) else {}
        call = _new_call(tool, arguments, at)
        if server not in ("", "opencode"):
            call = _new_call(f"{server}_{tool}", arguments, at)
            call.server = server
        elif call.kind is Kind.MCP:
            call.kind = Kind.OTHER
        outcome = _INNER_OUTCOMES.get(inner.status, Outcome.UNKNOWN)
        # A cell that caught the error printed something else.
        is_caught = outcome is Outcome.FAILED and not metadata.error
        settle(call, outcome, "" if is_caught else output, line=call.line, time=ended)
        # One line can hold several cells.
        call.nested, call.cell = True, f"{call.locator} {call.time} {ended} {len(output)}"
        calls.append(call)
    share_output(calls, len(output), [1] * len(calls))
    return calls
