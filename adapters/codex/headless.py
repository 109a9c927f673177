"""From what `codex exec --json` printed, in one run or several, to its threads.

It names no model, time or folder, and gives tokens only as the thread's running total.
"""

import re
import shlex
from collections.abc import Sequence
from functools import partial
from math import inf
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from clinic.adapters.codex import results, rows, tools
from clinic.adapters.common import Count, Place, hash_arguments, settle, text_argument
from clinic.logs.headless import rows_of
from clinic.logs.reader import LogReader
from clinic.records import (
    LimitReached,
    LogFeature,
    Outcome,
    Plan,
    Purpose,
    Request,
    Retry,
    Session,
    ToolCall,
)

_TOOLS = {"command_execution": "exec_command", "file_change": "apply_patch"}
_IN_A_ROLLOUT = {"file_change": "FileChange", "mcp_tool_call": "McpToolCall"}
_CALLS = (*_TOOLS, "mcp_tool_call", "collab_tool_call", "web_search")
_MAX_SEEN_CHARS = 40_000  # of a command's output, the client's default; all of it is printed
_LIMIT = re.compile(r"You['\u2019]ve hit your usage limit")
_RETRY = re.compile(r"Reconnecting\.\.\. \d+/\d+(?:.*?status:? (\d{3}))?")


class _Usage(Struct, gc=False):
    input_tokens: Count = 0  # the cached ones included
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0

    @property
    def counts(self) -> tuple[int, ...]:
        read, written = self.cached_input_tokens, self.cache_write_input_tokens
        return max(0, self.input_tokens - read - written), read, written, self.output_tokens


class _Step(Struct, gc=False):
    completed: bool = False


class _Item(rows.Item):
    items: list[_Step] | None = None
    query: Any = None
    receiver_thread_ids: Any = None


class _Row(Struct, gc=False):
    """{"type":"item.completed","item":{"id":"item_0","type":"command_execution",…}}"""

    type: str
    thread_id: str | None = None
    item: _Item | None = None
    usage: _Usage | None = None
    message: str | None = None
    error: Any = None


class _Run(Struct):
    """The rows from one `thread.started` to the next."""

    thread: str
    path: str
    rows: list[_Row] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


_ROW = msgspec.json.Decoder(_Row)


def parse(paths: Sequence[str], reader: LogReader) -> list[Session]:
    runs: list[_Run] = []
    for path in paths:
        reader.read_rows(path, _ROW, partial(_collect, runs, path), rows_of(path, reader))
    threads: dict[str, list[_Run]] = {}
    for run in sorted(runs, key=lambda run: -len(run.rows)):
        own = threads.setdefault(run.thread, [])
        if not any(other.rows[: len(run.rows)] == run.rows for other in own):  # saved twice
            own.append(run)
    return [session for session in map(_session, threads.values()) if session.events]


def _collect(runs: list[_Run], path: str, line: int, row: _Row) -> bool:
    if row.item and row.item.type == "mcp_tool_call":
        rows.MCP_RESULT.decode(row.item.result)  # so that a bad one costs only its line
    if row.thread_id or not runs or runs[-1].path != path:
        runs.append(_Run(row.thread_id or path, path))
    runs[-1].rows.append(row)
    runs[-1].lines.append(line)
    return row.type.startswith(("thread.", "turn.", "item.", "error"))


def _session(runs: list[_Run]) -> Session:
    def place_in_thread(run: _Run) -> tuple[float, int]:
        """A run without a total comes before the next in its file that has one, or else last."""
        later = (r for r in runs if r.path == run.path and r.lines[0] >= run.lines[0])
        totals = (row.usage.input_tokens for each in later for row in each.rows if row.usage)
        return min(totals, default=inf), run.lines[0]

    ordered = sorted(runs, key=place_in_thread)
    thread = _Thread(ordered[0])
    for run in ordered:
        thread.running.clear()  # ids begin again in each run
        for line, row in zip(run.lines, run.rows, strict=True):
            thread.read(row, Place(path=run.path, line=line, time=0))
    return thread.finish()


class _Thread:
    def __init__(self, first: _Run) -> None:
        self.running: dict[str | None, ToolCall] = {}
        self._session = Session(id=first.thread, harness="codex", log=first.path, scripted=True)
        self._session.provides = {LogFeature.CALLS, LogFeature.LIMITS, LogFeature.STARTER}
        self._session.provides.add(LogFeature.PLANS)
        self._session.provides_in_part = {LogFeature.RETRIES}
        self._events = self._session.events
        self._total = _Usage()
        self._open_turn: Place | None = None
        self._subagents: list[Place] = []

    def read(self, row: _Row, at: Place) -> None:
        if row.item and row.item.type in _CALLS:
            self._call(row.item, at, is_over=row.type == "item.completed")
        elif row.item and row.item.type == "todo_list" and row.type != "item.completed":
            self._plan(row.item.items or [], at)
        elif row.type == "turn.started":
            self._open_turn = at
        elif row.usage:
            self._count(row.usage, at)
        elif row.type == "turn.failed" and isinstance(row.error, dict):
            if _LIMIT.match(text_argument(row.error, "message")):
                self._events.append(LimitReached(**at))
        elif retry := _RETRY.match(row.message or ""):
            self._events.append(Retry(**at, code=retry[1] or "UNKNOWN"))

    def finish(self) -> Session:
        # What a subagent or an unfinished turn used is unknown, which is not the same as nothing.
        for at in filter(None, (*self._subagents, self._open_turn)):
            self._events.append(Request(**at, model="", purpose=Purpose.TOTAL))
        return self._session

    def _count(self, total: _Usage, at: Place) -> None:
        added = [now - then for now, then in zip(total.counts, self._total.counts, strict=True)]
        # A total that falls has been counted from zero again.
        uncached, read, written, output = added if min(added) >= 0 else total.counts
        request = Request(**at, model="", purpose=Purpose.TOTAL, input=uncached, output=output)
        request.cache_read, request.cache_write = read, written
        self._events += [request] if request.tokens else []
        self._total, self._open_turn = total, None

    def _plan(self, steps: list[_Step], at: Place) -> None:
        call = tools.new_call(tools.PLAN_TOOL, {}, "", at)
        call.outcome, call.arguments_hash = Outcome.OK, 0
        self._events += [call, Plan(**at, items=len(steps), done=sum(s.completed for s in steps))]

    def _call(self, item: _Item, at: Place, *, is_over: bool) -> None:
        """Note a call when it starts, since one that the run did not outlive may still have run."""
        if item.id not in self.running:
            self.running[item.id] = _new_call(item, at)
            self._events.append(self.running[item.id])
        if not is_over:
            return
        call = self.running.pop(item.id)
        if item.type in ("collab_tool_call", "web_search"):
            result = results.Result(Outcome.FAILED if item.status == "failed" else Outcome.OK)
        else:
            logged = msgspec.structs.replace(item, type=_IN_A_ROLLOUT.get(item.type, item.type))
            result = results.of_item(logged)
        call.exit_code = result.exit_code
        settle(call, result.outcome, result.body, line=at["line"], time=0)
        call.chars = min(call.chars, _MAX_SEEN_CHARS)
        if item.tool == "spawn_agent" and item.receiver_thread_ids:
            self._subagents.append(at)


def _new_call(item: _Item, at: Place) -> ToolCall:
    if item.type == "command_execution":
        return tools.new_call(_TOOLS[item.type], {"cmd": _words(item.command)}, "", at)
    if item.type == "mcp_tool_call":
        call = tools.new_call(tools.mcp_name(item.server or "", item.tool or ""), {}, "", at)
        call.server, call.arguments_hash = item.server or "", hash_arguments(item.arguments)
        return call
    call = tools.new_call(_TOOLS.get(item.type) or item.tool or item.type, {}, "", at)
    call.arguments_hash = 0  # they are not printed, and two patches of one file are not alike
    if isinstance(item.changes, list):
        call.targets = tuple(filter(None, map(_path_of, item.changes)))
    return call


def _words(command: str | list[str] | None) -> object:
    """The words of `/bin/bash -lc '…'`, which the client joined as a POSIX shell would."""
    try:
        words = shlex.split(command) if isinstance(command, str) else command or []
    except ValueError:
        return command
    return words if words and tools.script_of(words) == words[-1] else command


def _path_of(change: Raw) -> str:
    fields = msgspec.json.decode(change)
    return text_argument(fields, "path") if isinstance(fields, dict) else ""
