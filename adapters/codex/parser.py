"""From the rows of one Codex thread to a session."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any, get_type_hints

import msgspec

from clinic.adapters.codex import context, layout, rows, tools
from clinic.adapters.codex.calls import Calls
from clinic.adapters.codex.operations import Operations
from clinic.adapters.codex.responses import Responses
from clinic.adapters.common import Place, hash_text, text_argument, typed_prompt
from clinic.logs.reader import LogReader
from clinic.records import (
    Feed,
    Injection,
    Plan,
    Purpose,
    Request,
    Role,
    Session,
    SkillUse,
    ToolSchema,
    ToolSurface,
)

_ROW = msgspec.json.Decoder(rows.Row)
_ENVELOPES = frozenset({"response_item", "event_msg"})
_BOOKKEEPING = frozenset({"world_state", "inter_agent_communication_metadata"})
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")


def parse(paths: Sequence[str], reader: LogReader) -> list[Session]:
    thread = _Thread(paths[0], reader.salt)
    for path in paths:
        thread.begin_file(path)
        reader.feed(path, _ROW, thread.read)
    return thread.finish()


class _Thread:
    def __init__(self, path: str, salt: bytes | None) -> None:
        self.salt = salt
        # The file is named after the thread, which saves a log whose header is lost.
        name = layout.ids(path)[0] or os.path.basename(path)
        self.session = Session(id=name, harness="codex", log=path)
        self.session.provides |= {Feed.CALLS, Feed.PROMPTS, Feed.INJECTIONS}
        self.events = self.session.events
        self.at = Place(path=path, line=0, time=0)
        self.responses = Responses(self.events, self.at)
        self.operations = Operations(self.events, self.at)
        self.calls = Calls(self.operations)
        self.row = rows.Row()
        self.headers: dict[str, rows.Header] = {}  # the first of each file
        self.ancestor = ""
        self.in_copy = False
        self.has_ordered_turns = False
        self.tools: dict[str, ToolSchema] = {}

    def begin_file(self, path: str) -> None:
        self.at["path"] = path

    def read(self, line: int, row: rows.Row) -> bool:
        if not row.payload:
            return self._read_bare(line, row)
        name = f"{row.type} {rows.type_of(row.payload)}" if row.type in _ENVELOPES else row.type
        self._handle(name, line, row, row.payload)
        return row.type in _ENVELOPES or name in _HANDLERS or name in _BOOKKEEPING

    def _read_bare(self, line: int, row: rows.Row) -> bool:
        name = f"response_item {row.type}" if row.type else "session_meta" if row.id else ""
        self._handle(name, line, row, msgspec.json.encode(row))
        return name in _HANDLERS or bool(row.record_type)

    def _handle(self, name: str, line: int, row: rows.Row, payload: bytes | msgspec.Raw) -> None:
        if handle := _HANDLERS.get(name):
            data = _DECODERS[name].decode(payload)
            self.row = row
            self.at["line"], self.at["time"] = line, rows.seconds(row.timestamp)
            handle(self, data)

    def finish(self) -> list[Session]:
        session = self.session
        if not self.headers and not self.events:
            return []
        types = set(map(type, self.events))
        if Request in types:
            session.provides |= {Feed.USAGE, Feed.FINAL_OUTPUT}
        if Plan in types:
            session.provides.add(Feed.PLANS)
        if self.in_copy and self.has_ordered_turns:  # a fork in which nothing has happened yet
            self._end_copy()
        self._set_keys()
        return [session]

    def _set_keys(self) -> None:
        """Forks mark their copies themselves, so as a rule only a whole file can turn up twice."""
        keys = {path: hash_text(f"codex {h.id} {h.timestamp}") for path, h in self.headers.items()}
        shared = 0
        requests = 0 if self.has_ordered_turns else sum(type(e) is Request for e in self.events)
        for event in reversed(self.events):
            if requests and isinstance(event, Request):
                # Without ordered turn ids, a copy shows only by the usage that it repeats.
                usage = (requests, event.input, event.cache_read, event.output)
                shared = hash_text(f"codex {self.ancestor or self.session.id} {usage}")
                requests -= 1
            event.key = shared or keys.get(event.path, 0)

    def _end_copy(self) -> None:
        self.in_copy = False
        for event in self.events:
            event.inherited = True

    def header(self, data: rows.Header) -> None:
        if self.at["path"] in self.headers:  # copied from a parent; the oldest comes last
            self.ancestor = data.forked_from_id or data.id
            return
        self.headers[self.at["path"]] = data
        self.responses.continues_elsewhere = data.history_base is not None
        if len(self.headers) > 1:
            return
        session = self.session
        session.id, session.version = data.id, data.cli_version or ""
        session.project = self.operations.cwd = data.cwd or ""
        session.began = rows.seconds(data.timestamp) or self.at["time"]
        self.ancestor = data.forked_from_id or ""
        self.in_copy = bool(data.forked_from_id)
        if self.row.payload:
            session.provides |= {Feed.COMPACTIONS, Feed.AUXILIARY}
        if isinstance(data.source, dict) and data.source.keys() & {"subagent", "internal"}:
            self._set_origin(data.source.get("subagent"), data.parent_thread_id)

    def _set_origin(self, origin: object, parent: str | None) -> None:
        details = origin if isinstance(origin, dict) else {}
        if isinstance(spawn := details.get("thread_spawn"), dict):
            parent = text_argument(spawn, "parent_thread_id") or parent
        # A "review" is one that the person asked for; the "guardian" answers approval requests.
        self.session.role = Role.SUBAGENT if spawn or origin == "review" else Role.AUXILIARY
        self.session.parent = parent
        if details.get("other") == "guardian":
            self.responses.purpose = Purpose.REVIEW

    def turn_started(self, data: rows.Turn) -> None:
        self.responses.begin_turn()
        self.calls.begin_turn()
        turn, thread = str(data.turn_id), self.session.id
        if _TIME_ORDERED_ID.fullmatch(turn) and _TIME_ORDERED_ID.fullmatch(thread):
            self.has_ordered_turns = True
            if self.in_copy and turn > thread:  # copied turns began before this thread did
                self._end_copy()

    def turn_context(self, data: rows.TurnContext) -> None:
        self.responses.forget_items()
        self.responses.model = data.model or self.responses.model
        self.operations.cwd = data.cwd or self.operations.cwd
        self.operations.asks_on_request = data.approval_policy == "on-request"
        self.operations.reviews_automatically = data.approvals_reviewer not in (None, "user")
        if data.approval_policy:
            self.session.provides.add(Feed.APPROVALS)

    def usage_record(self, data: rows.UsageRecord) -> None:
        self.responses.record(data)

    def token_count(self, data: rows.TokenCount) -> None:
        if data.info:
            self.responses.count(data.info)

    def compacted(self, data: rows.Compacted) -> None:
        self.session.provides.add(Feed.COMPACTIONS)
        self.responses.compacted(data)

    def reasoning(self, data: rows.Typed) -> None:
        self.responses.note_item()

    def message(self, data: rows.Message) -> None:
        texts = rows.texts(data.content)
        if data.role == "assistant":
            self.responses.add_reply(sum(map(len, texts)))
            return
        kinds = (data.provenance and data.provenance.content_item_kinds) or []
        for index, text in enumerate(texts):
            kind = kinds[index] if index < len(kinds) else None
            if text and (source := context.injection_source(text, data.role, kind)):
                self._inject(text, source)
            elif not self.row.payload:  # bare logs have no prompt events
                self._prompt(text)

    def agent_message(self, data: rows.Message) -> None:
        self._inject("".join(rows.texts(data.content)), "agent_message")

    def _inject(self, text: str, source: str) -> None:
        self.events.append(Injection(**self.at, source=source, chars=len(text)))
        if source == "skill" and (name := context.skill_named(text)):
            self.events.append(SkillUse(**self.at, name=name))
        elif self.tools and (withdrawn := context.withdrawn_tools(text)):
            self.tools = {name: tool for name, tool in self.tools.items() if name not in withdrawn}
            self.events.append(ToolSurface(**self.at, tools=tuple(self.tools.values())))

    def user_message(self, data: rows.UserMessage) -> None:
        self._prompt(data.message or "")

    def _prompt(self, text: str) -> None:
        if self.session.role is not Role.MAIN or context.injection_source(text, "user", None):
            return
        editor_state, _, text = text.rpartition(context.IDE_REQUEST)
        if editor_state:
            self._inject(editor_state, "ide")
        if text:
            self.events.append(typed_prompt(text, self.salt, **self.at))

    def additional_tools(self, data: rows.Tools) -> None:
        """Later rows hold only the tools that are new or changed."""
        self.tools |= {tool.name: tool for tool in context.schemas(bytes(data.tools))}
        self.events.append(ToolSurface(**self.at, tools=tuple(self.tools.values())))
        self.session.provides.add(Feed.TOOL_SURFACE)
        if tools.PLAN_TOOL in self.tools:
            self.session.provides.add(Feed.PLANS)

    def call(self, data: rows.Call) -> None:
        written = data.input or data.arguments
        self.responses.note_call(len(written) if isinstance(written, str) else 0)
        self.calls.call(data)

    def output(self, data: rows.Output) -> None:
        self.responses.note_result()
        metadata = self.row.metadata
        self.calls.output(data, metadata.fallback_token_limit_override if metadata else None)

    def item(self, data: rows.ItemCompleted) -> None:
        if data.item.type == "UserMessage":
            self._prompt("".join(rows.texts(rows.CONTENT.decode(data.item.content))))
        else:
            self.calls.item(data.item)

    def command_end(self, data: rows.Item) -> None:
        data.type = "CommandExecution"
        self.calls.item(data)

    def patch_end(self, data: rows.Item) -> None:
        data.type = "FileChange"
        self.calls.item(data)

    def mcp_end(self, data: rows.McpCallEnd) -> None:
        called = msgspec.structs.asdict(data.invocation)
        ending = {"result": data.result.ok, "error": data.result.err}
        self.calls.item(rows.Item(type="McpToolCall", id=data.call_id, **called, **ending))


_CALL_TYPES = "function custom_tool tool_search local_shell web_search image_generation"
_HANDLERS: dict[str, Callable[[_Thread, Any], None]] = {
    "session_meta": _Thread.header,
    "turn_context": _Thread.turn_context,
    "token_usage_record": _Thread.usage_record,
    "compacted": _Thread.compacted,
    "event_msg task_started": _Thread.turn_started,
    "event_msg token_count": _Thread.token_count,
    "event_msg user_message": _Thread.user_message,
    "event_msg item_completed": _Thread.item,
    "event_msg exec_command_end": _Thread.command_end,
    "event_msg patch_apply_end": _Thread.patch_end,
    "event_msg mcp_tool_call_end": _Thread.mcp_end,
    "response_item message": _Thread.message,
    "response_item agent_message": _Thread.agent_message,
    "response_item reasoning": _Thread.reasoning,
    "response_item additional_tools": _Thread.additional_tools,
    "response_item function_call_output": _Thread.output,
    "response_item custom_tool_call_output": _Thread.output,
    "response_item tool_search_output": _Thread.output,
    **{f"response_item {name}_call": _Thread.call for name in _CALL_TYPES.split()},
}
# Each handler's annotation says how its row's payload is decoded.
_DECODERS = {
    name: msgspec.json.Decoder(get_type_hints(handle)["data"]) for name, handle in _HANDLERS.items()
}
