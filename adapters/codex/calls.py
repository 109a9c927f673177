"""Joining calls with their outputs and with the client's items."""

import re
from urllib.parse import unquote

from clinic.adapters.codex import results, rows, tools
from clinic.adapters.codex.cells import HEADER, Cell
from clinic.adapters.codex.delays import Delays
from clinic.adapters.codex.literals import UNKNOWN
from clinic.adapters.codex.operations import Operation, Operations
from clinic.adapters.codex.results import Result
from clinic.adapters.common import decoded, hash_arguments
from clinic.records import CHARS_PER_TOKEN, Kind, Outcome, ToolCall

_USUAL_TOKEN_LIMIT = 12_000  # of a result in the history, however much a `wait` asks for
_KIND_OF_ITEM = {"CommandExecution": Kind.SHELL, "FileChange": Kind.EDIT, "McpToolCall": Kind.MCP}
_NOT_THE_AGENTS = ("user_shell", "unified_exec_interaction")
_SERVER_SIDE = {"completed": Outcome.OK, "failed": Outcome.FAILED}
_STOPPED = (Outcome.GUARDED, Outcome.REFUSED, Outcome.CANCELLED)
_AGENTS_REPORT = re.compile(r'\{"status":\{"[\w-]+":\{"completed":')
_FILE_URL = re.compile(r"^file://(?:/(?=[A-Za-z]:))?")


class Calls:
    def __init__(self, operations: Operations) -> None:
        self.delays = Delays()
        self._operations = operations
        self._direct: dict[str | None, Operation] = {}
        self._cells: dict[str | None, Cell] = {}  # by call id
        self._yielded: dict[str, Cell] = {}  # by cell id
        self._unheard_of: list[Operation] = []  # commands of closed cells that may still be running
        self._commands_have_items = False

    def begin_turn(self) -> None:
        self._direct.clear()
        self._cells.clear()

    def call(self, row: rows.Call) -> None:
        operations = self._operations
        name = tools.full_name(row.namespace, row.name or row.type.removesuffix("_call"))
        if name == tools.CODE_CELL and isinstance(row.input, str):
            self._cells[row.call_id] = Cell(row.input, operations)
            return
        if row.arguments is None:
            arguments = tools.as_arguments(row.action if row.input is None else row.input)
        else:
            arguments = tools.as_arguments(decoded(row.arguments))
        operation = self._direct[row.call_id] = operations.start(name, arguments, operations.at)
        if name == "wait" and (cell := self._yielded.get(str(arguments.get("cell_id")))):
            operation.call.awaited = _awaited_in(cell)
        if row.type in ("web_search_call", "image_generation_call"):  # no output row follows
            operation.call.outcome = _SERVER_SIDE.get(row.status or "", Outcome.UNKNOWN)
            if row.action is None:
                operation.call.arguments_hash = 0

    def output(self, row: rows.Output, token_limit: int | None) -> None:
        parts = [str(row.tools, "utf-8", "replace")] if row.tools else rows.texts(row.output)
        chars = sum(map(len, parts))
        if (waiting := self._direct.get(row.call_id)) and waiting.call.name == "wait":
            token_limit = token_limit or _USUAL_TOKEN_LIMIT
        if token_limit:  # the log keeps more than the model was sent
            chars = min(chars, token_limit * CHARS_PER_TOKEN)
        if cell := self._cells.get(row.call_id):
            if self._cell_output(cell, parts, chars):
                del self._cells[row.call_id]
            if len(cell.members) == 1:
                self.delays.output(cell.members[0], parts)
        elif operation := self._direct.pop(row.call_id, None):
            operation.call.chars = chars
            self._direct_output(operation, parts)
            self.delays.output(operation, parts)

    def _direct_output(self, operation: Operation, parts: list[str]) -> None:
        call = operation.call
        if call.name == "wait" and parts and (header := HEADER.match(parts[0])):
            if cell := self._yielded.pop(str(operation.arguments.get("cell_id")), None):
                self._cell_output(cell, parts, 0)
            result = Result(Outcome.OK, "".join(parts)[header.end() :])
        else:
            result = results.of_text("".join(parts), call.kind)
            if call.kind is Kind.POLL and _AGENTS_REPORT.match(result.body):
                call.kind = Kind.DELEGATE
        # Only an item tells of an MCP error, and only the text tells why a call was stopped.
        if call.outcome is Outcome.UNKNOWN or result.outcome in _STOPPED:
            self._operations.end(operation, result)
        call.result_line = self._operations.at["line"]

    def _cell_output(self, cell: Cell, parts: list[str], chars: int) -> bool:
        """Return whether this answers the call, rather than being a notice sent along the way."""
        header = HEADER.match(parts[0]) if parts else None
        if header is None and not results.is_abort("".join(parts)):
            cell.take_output(parts, chars)
            return False
        cell.take_output([parts[0][header.end() :], *parts[1:]] if header else [], chars)
        if header and header["id"]:
            cell.pause()
            self._yielded[header["id"]] = cell
            return True
        state = header["state"] if header else "aborted"
        cell.close(state, commands_have_items=self._commands_have_items)
        for member in cell.members:
            if member.call.kind is Kind.SHELL and member.call.outcome is Outcome.UNKNOWN:
                self._unheard_of = [*self._unheard_of[-20:], member]
        return True

    def item(self, item: rows.Item) -> None:
        kind = _KIND_OF_ITEM.get(item.type)
        if kind is None or item.source in _NOT_THE_AGENTS:
            return
        result = results.of_item(item)
        self._commands_have_items |= kind is Kind.SHELL
        operation = self._direct.get(item.call_id or item.id or "")
        if operation is None and kind is Kind.SHELL:
            operation = self._command_of(item)
            was_left_running = not self._cells or (operation and operation.result)
            if was_left_running and item.exit_code == results.NO_EXIT:
                return
        elif operation is None:
            operation = self._member_of(item, kind)
        if operation is None:
            return
        _complete(operation, item)
        self.delays.item(operation, item)
        if item.process_id is not None and kind is Kind.SHELL:
            self._operations.processes[str(item.process_id)] = operation
        if operation.call.outcome is Outcome.UNKNOWN:
            self._operations.end(operation, result)

    def _waiting(self, kind: Kind) -> list[Operation]:
        cells = (*self._cells.values(), *self._yielded.values())
        return [m for cell in cells for m in cell.members if m.call.kind is kind and not m.result]

    def _add_member(self, tool: str, argument: object) -> Operation | None:
        """An item that the code does not account for comes from a loop or an indirect call."""
        cell = next(reversed(self._cells.values() or self._yielded.values()), None)
        return cell.add(tool, argument) if cell else None

    def _command_of(self, item: rows.Item) -> Operation | None:
        """The command that an item reports on.

        Nothing links an item to its cell, and it is written only once the process has ended.
        """
        command = tools.script_of(item.command)
        running = self._operations.processes.get(str(item.process_id))
        # Process ids are reused.
        if running and running.call.outcome is Outcome.UNKNOWN:
            return running
        candidates = self._waiting(Kind.SHELL)
        candidates += [m for m in reversed(self._unheard_of) if m.call.outcome is Outcome.UNKNOWN]
        for wanted in (command, ""):
            for candidate in candidates:
                if candidate.call.command == wanted:
                    return candidate
        if running and running.call.command == command:
            return running
        # The client may have rewritten the command, as it does to set PowerShell's encoding.
        rewritten = (m for m in candidates if not m.result and m.call.command in command)
        return next(rewritten, None) or self._add_member("exec_command", UNKNOWN)

    def _member_of(self, item: rows.Item, kind: Kind) -> Operation | None:
        candidates = self._waiting(kind)
        if kind is Kind.EDIT:
            name, argument = "apply_patch", UNKNOWN
            files = set(item.changes) if isinstance(item.changes, dict) else set()
            exact = (m for m in candidates if files.intersection(m.call.targets))
        else:
            name, argument = tools.mcp_name(item.server or "", item.tool or ""), item.arguments
            tool = tools.mcp_name("", item.tool or "").removeprefix("mcp____")
            candidates = [m for m in candidates if m.call.name.endswith(tool)]
            exact = (m for m in candidates if m.arguments == argument)
        return next(exact, None) or next(iter(candidates), None) or self._add_member(name, argument)


def _awaited_in(cell: Cell) -> ToolCall | None:
    """The command that keeps a cell running, if there is only one that it can be."""
    running = (member.call for member in cell.members if member.runs_process and not member.result)
    commands = [call if call.kind is Kind.SHELL else call.awaited for call in running]
    return commands[0] if len(set(map(id, commands))) == 1 else None


def _complete(operation: Operation, item: rows.Item) -> None:
    """Fill in from an item what the call did not say, or what a cell computed as it ran."""
    call = operation.call
    if call.kind is Kind.MCP:
        call.server = item.server or call.server
        call.arguments_hash = call.arguments_hash or hash_arguments(item.arguments)
    elif call.kind is Kind.EDIT and isinstance(item.changes, dict):
        call.targets = tuple(item.changes)
    elif call.kind is Kind.SHELL:
        if item.cwd and not (call.arguments_hash and call.cwd):
            call.cwd = unquote(_FILE_URL.sub("", item.cwd))
        if not call.command:
            tools.set_command(call, item.command)
        call.arguments_hash = call.arguments_hash or hash_arguments([call.command, call.cwd])
