"""How a call ended. No result row has an error flag, so the text or the client's item must tell."""

import re
from json.decoder import scanstring  # type: ignore[attr-defined]

import msgspec
from msgspec import Struct

from clinic.adapters.codex import rows
from clinic.adapters.common import text_argument
from clinic.records import Answer, Guard, Kind, Outcome

NO_EXIT = -1
"""An item's exit code if its process could not start, or was ended by the client."""

_HEADER_STARTS = ("Chunk ID: ", "Wall time: ", "Exit code: ")
_STATE = re.compile(
    r"^(?:(?:Process exited with code|Exit code:) (-?\d{1,10})"
    r"|Process running with session ID (\d+))",
    re.MULTILINE,
)
_ABORTED = re.compile(r"(?:Wall time:? [^\n]*\n)?aborted(?: by user[^\n]*)?\s*\Z")
_FAILURE = re.compile(
    r"(?:\w+ (?:verification |handler )?failed|failed (?:to|in sandbox)|unable to|err(?:or)?:"
    r"|unsupported (?:custom tool )?call|execution error|tool call error|collab \w+ failed"
    r"|resources/[\w/]+ failed|exec cell \S+ not found|invalid |\w+ is (?:unavailable|not allowed))"
)
_REFUSAL = re.compile(
    r"(?:exec command|patch) rejected|rejected by user|user (?:rejected|cancelled) MCP"
    r"|approval (?:policy is|request failed)|This action was rejected"
    r"|(?:Command|Tool call) blocked by"
)
# The reason why no process was started. Both patterns leave out the command, which is quoted.
_REJECTION = re.compile(r'Rejected\(\\*"(?:`.*?` (?=rejected|requires))?(.*?)(?:\\+n|\\*"\)|$)')
_QUOTED_COMMAND = re.compile(r"\A(\w+ failed) for `.*?`(?=: )", re.DOTALL)
_SANDBOX_DENIAL = re.compile(
    r"Denied \{.{0,200}?exit_code: (-?\d{1,10})"
    r'.*?aggregated_output: [^"]{0,40}"(.*?)\\*", truncated'
)
_NO_MATCH = re.compile("apply_patch verification failed: Failed to find ")
_ANSWERS = {
    "rejected by user": Answer.REFUSED,
    "user rejected": Answer.REFUSED,
    "This action was rejected": Answer.REFUSED,
    "approval request failed": Answer.UNANSWERED,
}
_BY_POLICY = "rejected by user approval settings"
_MALFORMED = "failed to parse function arguments"
_ERROR_CHARS = 20_000

_PROCESS_FIELDS = (
    r'"(exit_code|session_id)":\s*(-?\d{1,10})(?:,\s*"original_token_count":\s*\d+)?'
    r'(,\s*"output":\s*")?'
)
_WHOLE_RESULT = re.compile(rf'"wall_time_seconds":\s*[\d.e+-]+,\s*{_PROCESS_FIELDS}')
_PICKED_RESULT = re.compile(_PROCESS_FIELDS)


class Result(Struct, gc=False):
    outcome: Outcome
    body: str = ""
    """The text, without the chunk ids and wall times that differ between two equal results."""
    exit_code: int | None = None
    process: str = ""  # the id by which a command that goes on running is polled
    guard: Guard | None = None

    @property
    def is_malformed_call(self) -> bool:
        never_ran = self.outcome is Outcome.FAILED and self.exit_code is None
        return never_ran and _MALFORMED in self.body[:100]

    @property
    def answer(self) -> Answer | None:
        """The answer to a request for approval, which only shows where it was not a yes."""
        if self.outcome is not Outcome.REFUSED or _BY_POLICY in self.body:
            return None
        return next((answer for words, answer in _ANSWERS.items() if words in self.body), None)


class _ShellMetadata(Struct):
    exit_code: rows.ExitCode


class _ShellOutput(Struct):
    output: str
    metadata: _ShellMetadata


def exited(code: int, body: str) -> Result:
    return Result(Outcome.FAILED if code else Outcome.OK, body, code)


def of_text(text: str, kind: Kind) -> Result:
    """Read the output of a direct call."""
    if is_abort(text):
        return Result(Outcome.CANCELLED, "aborted")
    if text.startswith(_HEADER_STARTS):
        # Only the header counts: the body may hold the same words.
        header, _, text = text.partition("\nOutput:")
        text = text.removeprefix("\n")
        if state := _STATE.search(header):
            return _process(state[1], state[2], text)
    elif text.startswith('{"output":') and kind in (Kind.SHELL, Kind.EDIT):
        try:
            shell = msgspec.json.decode(text, type=_ShellOutput)
        except msgspec.DecodeError:
            return Result(Outcome.UNKNOWN, text)
        return exited(shell.metadata.exit_code, shell.output)
    elif _REFUSAL.match(text) or _FAILURE.match(text):
        return of_error(text)
    # These can fail without a word of it in their text.
    return Result(Outcome.UNKNOWN if kind in (Kind.SHELL, Kind.MCP) else Outcome.OK, text)


def is_abort(text: str) -> bool:
    return _ABORTED.match(text) is not None


def of_error(text: str) -> Result:
    """Read a message that is known to be an error."""
    if text.startswith(_HEADER_STARTS):
        return of_text(text, Kind.SHELL)
    if _NO_MATCH.match(text):
        return Result(Outcome.GUARDED, text, guard=Guard.NO_MATCH)
    start = text[:_ERROR_CHARS]
    if denial := _SANDBOX_DENIAL.search(start):
        return Result(Outcome.FAILED, re.sub(r"\\+n", "\n", denial[2]), int(denial[1]))
    if _REFUSAL.match(text):
        return Result(Outcome.REFUSED, text)
    if not text.startswith("apply_patch") and (rejection := _REJECTION.search(start)):
        broke = rejection[1].startswith("Failed to")
        return Result(Outcome.FAILED if broke else Outcome.REFUSED, rejection[1])
    return Result(Outcome.FAILED, _QUOTED_COMMAND.sub(r"\1", text))


def printed(text: str, *, picks_fields: bool) -> list[Result]:
    """The results of commands in what a cell printed, however it wrapped or cut them.

    A bare `"exit_code"` may be a command's own output, unless the cell's code picks that field.
    """
    if text.startswith(_HEADER_STARTS):
        result = of_text(text, Kind.SHELL)
        return [] if result.exit_code is None else [result]
    found = []
    for match in (_PICKED_RESULT if picks_fields else _WHOLE_RESULT).finditer(text):
        try:
            body = scanstring(text, match.end(), False)[0] if match[3] else text
        except ValueError:  # cut short to fit the model's limit
            body = text[match.end() :]
        ended = match[1] == "exit_code"
        found.append(_process(match[2] if ended else None, match[2], body))
    return found


def of_item(item: rows.Item) -> Result:
    failed = item.status == "failed" or item.success is False
    if item.status == "declined":
        return Result(Outcome.REFUSED, "declined")
    if item.type == "McpToolCall":
        error = text_argument(item.error, "message") if isinstance(item.error, dict) else item.error
        if error and isinstance(error, str):
            return of_error(error)
        reply = rows.MCP_RESULT.decode(item.result)
        failed = failed or bool(reply and reply.is_error)
        return Result(Outcome.FAILED if failed else Outcome.OK, "".join(rows.texts(reply)))
    if item.type == "FileChange":
        error = "".join(rows.texts(rows.CONTENT.decode(item.stderr)))
        return of_error(error) if failed else Result(Outcome.OK)
    output = item.aggregated_output or ""
    if item.exit_code is None or item.exit_code == NO_EXIT:
        return Result(Outcome.FAILED if failed or item.exit_code else Outcome.UNKNOWN, output)
    return exited(item.exit_code, output)


def _process(exit_code: str | None, process: str, body: str) -> Result:
    if exit_code is None:
        return Result(Outcome.UNKNOWN, body, process=process)
    return exited(int(exit_code), body)
