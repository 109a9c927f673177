"""From the rows of one Codex thread to a session."""

import os
from collections.abc import Callable, Sequence
from typing import Any, get_type_hints

import msgspec

from clinic.adapters.codex import context, layout, rows, tools
from clinic.adapters.codex.calls import Calls
from clinic.adapters.codex.copies import Copies
from clinic.adapters.codex.operations import Operations
from clinic.adapters.codex.quotas import Quotas
from clinic.adapters.codex.responses import Responses
from clinic.adapters.common import Place, seconds, text_argument, typed_prompt
from clinic.adapters.preamble import measure
from clinic.adapters.waits import add_waits
from clinic.logs.reader import LogReader
from clinic.markers import lessons_in
from clinic.records import (
    Delivery,
    Injection,
    LimitReached,
    Load,
    LogFeature,
    LoggedInstructions,
    Plan,
    Prompt,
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
_RULE_SAVED = "Approved command prefix saved:"
_BOOKKEEPING = frozenset({"world_state", "inter_agent_communication_metadata"})


def parse(paths: Sequence[str], reader: LogReader) -> list[Session]:
    thread = _Thread(paths[0], reader.salt)
    for path in paths:
        thread.at["path"] = path
        reader.read_rows(path, _ROW, thread.read)
    return thread.finish()


class _Thread:
    def __init__(self, path: str, salt: bytes | None) -> None:
        self.salt = salt
        # The file is named after the thread, which saves a log whose header is lost.
        name = layout.ids(path)[0] or os.path.basename(path)
        self.session = Session(id=name, harness="codex", log=path)
        self.session.provides.add(LogFeature.REJECTED_EDITS)
        self.session.provides |= {LogFeature.CALLS, LogFeature.PROMPTS, LogFeature.INJECTIONS}
        self.events = self.session.events
        self.at = Place(path=path, line=0, time=0)
        self.responses = Responses(self.events, self.at)
        self.operations = Operations(self.events, self.at)
        self.calls = Calls(self.operations)
        self.copies = Copies(self.events)
        self.quotas = Quotas(self.events, self.at)
        self.row = rows.Row()
        self.tools: dict[str, ToolSchema] = {}
        self.approval_policies: set[str] = set()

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
            data = _DECODERS[name].decode(payload) if name in _DECODERS else payload
            self.row = row
            self.at["line"], self.at["time"] = line, seconds(row.timestamp)
            handle(self, data)

    def finish(self) -> list[Session]:
        session = self.session
        if not self.copies.file_keys and not self.events:
            return []
        self.copies.finish()
        own = (event for event in self.events if not event.inherited)
        if self.copies.has_imports and not any(isinstance(e, Prompt | Request) for e in own):
            return []
        if withdrawn := set(map(id, self.operations.withdrawn)):
            self.events[:] = [event for event in self.events if id(event) not in withdrawn]
        add_waits(session, self.calls.delays)
        types = set(map(type, self.events))
        if Request in types:
            session.provides |= {LogFeature.USAGE, LogFeature.FINAL_OUTPUT}
        if Plan in types:
            session.provides.add(LogFeature.PLANS)
        # Without readings, an older client that logs no errors may have met a limit.
        is_metered = self.quotas.latest or LimitReached in types
        (session.provides if is_metered else session.provides_in_part).add(LogFeature.LIMITS)
        # Questions are only inferred, so their absence is certain only where none can be asked.
        if self.approval_policies == {"never"}:
            session.provides.add(LogFeature.APPROVALS)
        elif self.approval_policies:
            session.provides_in_part.add(LogFeature.APPROVALS)
        return [session]

    def header(self, data: rows.Header) -> None:
        is_first = not self.copies.file_keys
        self.copies.header(self.at["path"], data)
        self.responses.provider = data.model_provider or self.responses.provider
        self.responses.continues_elsewhere |= data.history_base is not None
        if not is_first:
            return
        session = self.session
        session.id, session.version = data.id, data.cli_version or ""
        session.continues = data.history_base is not None
        if isinstance(data.base_instructions, dict):
            prompt = text_argument(data.base_instructions, "text")
            session.loaded.append(measure(Load.SYSTEM, prompt, self.at))
        session.project = self.operations.cwd = data.cwd or ""
        if data.git:
            session.remote, session.branch = data.git.repository_url or "", data.git.branch or ""
        session.began = seconds(data.timestamp) or self.at["time"]
        if self.row.payload:
            session.provides |= {LogFeature.COMPACTIONS, LogFeature.AUXILIARY}
        if data.source:
            session.provides.add(LogFeature.STARTER)
        if isinstance(data.source, dict) and data.source.keys() & {"subagent", "internal"}:
            self._set_origin(data.source.get("subagent"), data.parent_thread_id)
        else:
            session.scripted = (
                data.source in ("exec", "mcp")
                or data.thread_source == "automation"
                or str(data.originator).startswith("codex_sdk")
            )

    def _set_origin(self, origin: object, parent: str | None) -> None:
        details = origin if isinstance(origin, dict) else {}
        if isinstance(spawn := details.get("thread_spawn"), dict):
            parent = text_argument(spawn, "parent_thread_id") or parent
        is_reviewer = details.get("other") == "guardian"  # it answers requests for approval
        is_upkeep = origin in (None, "compact", "memory_consolidation")
        self.session.role = Role.AUXILIARY if is_reviewer or is_upkeep else Role.SUBAGENT
        self.session.parent = parent
        if is_reviewer:
            self.responses.purpose = Purpose.REVIEW

    def turn_started(self, data: rows.Turn) -> None:
        self.responses.begin_turn()
        self.calls.begin_turn()
        self.copies.begin_turn(str(data.turn_id))

    def settings_applied(self, data: rows.SettingsApplied) -> None:
        if settings := data.thread_settings:
            self.responses.provider = settings.model_provider_id or self.responses.provider
            self.responses.tier = settings.service_tier or ""

    def turn_context(self, data: rows.TurnContext) -> None:
        self.responses.forget_items()
        self.responses.model = data.model or self.responses.model
        self.responses.tier = data.service_tier or self.responses.tier
        self.responses.effort = str(data.effort or "")
        self.operations.cwd = data.cwd or self.operations.cwd
        self.operations.asks_on_request = data.approval_policy == "on-request"
        self.operations.reviews_automatically = data.approvals_reviewer not in (None, "user")
        if data.approval_policy:
            self.approval_policies.add(str(data.approval_policy))

    def usage_record(self, data: rows.UsageRecord) -> None:
        self.responses.record(data)

    def token_count(self, data: rows.TokenCount) -> None:
        if data.info:
            self.responses.count(data.info)
        self.quotas.read(data.rate_limits)

    def turn_ended(self, data: rows.TurnEnd) -> None:
        if isinstance(data.error, rows.Failure):
            self.failure(data.error)

    def failure(self, data: rows.Failure) -> None:
        if data.codex_error_info == "usage_limit_exceeded":
            self.quotas.refused()

    def compacted(self, data: rows.Compacted) -> None:
        self.session.provides.add(LogFeature.COMPACTIONS)
        self.responses.compacted(data)

    def reasoning(self, data: msgspec.Raw) -> None:
        self.responses.note_item()

    def message(self, data: rows.Message) -> None:
        texts = rows.texts(data.content)
        if data.role == "assistant":
            self.responses.add_reply(sum(map(len, texts)))
            return
        if data.role == "developer" and texts and texts[0].startswith(_RULE_SAVED):
            self.operations.rule_saved(texts[0])
        kinds = (data.provenance and data.provenance.content_item_kinds) or []
        for index, text in enumerate(texts):
            kind = kinds[index] if index < len(kinds) else None
            if text and (source := context.injection_source(text, data.role, kind)):
                self._inject(text, source)
                if data.role == "developer" and kind == context.FROM_A_HOOK:
                    self.events += [Delivery(**self.at, lesson=id_) for id_ in lessons_in(text)]
            elif not self.row.payload:  # bare logs have no prompt events
                self._prompt(text)

    def agent_message(self, data: rows.Message) -> None:
        self._inject("".join(rows.texts(data.content)), "agent_message")

    def _inject(self, text: str, source: str) -> None:
        self.events.append(Injection(**self.at, source=source, chars=len(text)))
        for kind, part in context.loads(text, source):
            self.session.loaded.append(measure(kind, part, self.at))
        if source == "skill" and (name := context.skill_named(text)):
            self.events.append(SkillUse(**self.at, name=name))
        elif loaded := context.project_instructions(text):
            self.session.instructions.append(LoggedInstructions(*loaded, self.events[-1].locator))
        elif self.tools and (withdrawn := context.withdrawn_tools(text)):
            self.tools = {name: tool for name, tool in self.tools.items() if name not in withdrawn}
            self.events.append(ToolSurface(**self.at, tools=tuple(self.tools.values())))

    def user_message(self, data: rows.UserMessage) -> None:
        self._prompt(data.message or "")

    def _prompt(self, text: str) -> None:
        if self.session.role is not Role.MAIN or context.injection_source(text, "user", None):
            return
        editor_state, text = context.split_request(text)
        if editor_state:
            self._inject(editor_state, "ide")
        if text:
            self.events.append(typed_prompt(text, self.salt, **self.at))

    def additional_tools(self, data: rows.Tools) -> None:
        """Add to the tools on offer. Later rows hold only those that are new or changed."""
        self.tools |= {tool.name: tool for tool in context.schemas(bytes(data.tools))}
        self.events.append(ToolSurface(**self.at, tools=tuple(self.tools.values())))
        self.session.provides.add(LogFeature.TOOL_SURFACE)
        if tools.PLAN_TOOL in self.tools:
            self.session.provides.add(LogFeature.PLANS)

    def call(self, data: rows.Call) -> None:
        written = data.input or data.arguments
        self.responses.note_call(len(written) if isinstance(written, str) else 0)
        self.calls.call(data)
        # Opening a page, or finding in one, is not billed.
        if data.type == "web_search_call" and isinstance(data.action, dict):
            self.responses.searches += data.action.get("type") == "search"

    def output(self, data: rows.Output) -> None:
        self.responses.note_result()
        metadata = self.row.metadata
        self.calls.output(data, metadata.fallback_token_limit_override if metadata else None)

    def item(self, data: msgspec.Raw) -> None:
        if (item := rows.item_of_use(data)) is None:
            return
        if item.type == "UserMessage":
            self._prompt("".join(rows.texts(rows.CONTENT.decode(item.content))))
        else:
            self.calls.item(item)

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
    "event_msg task_complete": _Thread.turn_ended,
    "event_msg error": _Thread.failure,
    "event_msg thread_settings_applied": _Thread.settings_applied,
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
    name: msgspec.json.Decoder(data)
    for name, handle in _HANDLERS.items()
    if (data := get_type_hints(handle)["data"]) is not msgspec.Raw
}
