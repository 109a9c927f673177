"""From the rows of one DSH log to a session."""

import os
from collections.abc import Callable, Sequence
from typing import Any, get_type_hints

import msgspec

from clinic.adapters.common import Place, hash_text, share_output, text_argument, typed_prompt
from clinic.adapters.dsh import rows, tools
from clinic.adapters.preamble import measure
from clinic.i18n import _
from clinic.logs.reader import LogReader, UnsupportedLogError
from clinic.markers import lessons_in
from clinic.records import (
    Answer,
    Approval,
    AuxiliaryRequest,
    Compaction,
    Delivery,
    Event,
    Injection,
    Kind,
    Load,
    LogFeature,
    Outcome,
    Plan,
    Purpose,
    Reply,
    Request,
    Retry,
    Role,
    Session,
    SkillUse,
    ToolCall,
    ToolSurface,
)

FORMAT_VERSIONS = range(5)

_ROW = msgspec.json.Decoder(rows.Row)
_ALWAYS_LOGGED = frozenset(
    {
        LogFeature.CALLS,
        LogFeature.REJECTED_EDITS,
        LogFeature.PROMPTS,
        LogFeature.INJECTIONS,
        LogFeature.COMPACTIONS,
        LogFeature.APPROVALS,
        LogFeature.RETRIES,
        LogFeature.AUXILIARY,
    }
)
_ANSWERS = {
    "allowed-once": Answer.ALLOWED,
    "rejected": Answer.REFUSED,
    "unavailable": Answer.UNANSWERED,
    "cancelled": Answer.UNANSWERED,
}
# The source of the messages of lessons.mjs, from v4 on and before it.
_OUR_PLUGIN = (("plugin:clinic-lessons", ""), ("plugin", "clinic-lessons"))
_LOADS = {"agent-instructions": Load.INSTRUCTIONS, "skill-catalog": Load.SKILLS}
_PACKED_TYPES = frozenset({"text-chunks", "reasoning-chunks", "tool-call-chunks"})
_BOOKKEEPING_TYPES = (
    *("agent/", "hook/", "job/", "permission/", "sandbox/", "session-log-", "step/", "subagent/"),
    *("turn/", "compaction/start", "compaction/end", "llm/retry-started", "request/context"),
    "session/title",
)


def parse(paths: Sequence[str], reader: LogReader) -> list[Session]:
    (path,) = paths
    log = _Log(path, reader.salt)
    reader.read_rows(path, _ROW, log.read)
    return log.finish()


class _Log:
    def __init__(self, path: str, salt: bytes | None) -> None:
        self.salt = salt
        # The folder is named after the session, which saves a log whose header is lost.
        folder = os.path.basename(os.path.dirname(path))
        self.session = Session(id=folder, harness="dsh", log=path, provides=set(_ALWAYS_LOGGED))
        self.header: rows.Row | None = None
        self.at = Place(path=path, line=0, time=0)
        self.seq = -1
        self.in_seed = False
        self.route = rows.Route()
        self.policy = ""
        self.streamed_usage: Request | None = None
        self.open_calls: dict[str, ToolCall] = {}
        self.jobs: dict[str, ToolCall] = {}  # the commands that run in the background
        self.cells: dict[str, list[ToolCall]] = {}
        self.open_approvals: dict[str, Approval] = {}

    def read(self, line: int, row: rows.Row) -> bool:
        if row.type == "session":
            self._begin(row)
            return True
        self.at["line"], self.at["time"] = line, row.time / 1000
        seq = self.seq + 1 if row.seq is None else row.seq
        if self.header and self.header.seed_length:
            self.in_seed = seq < self.header.seed_length
        known = row.type in _PACKED_TYPES or row.type.startswith(_BOOKKEEPING_TYPES)
        # Pruning logs a shortened copy of a result, which replaces the first.
        is_copy = row.type == "tool/result" and isinstance(row.surface_op, dict)
        if row.type in _HANDLERS and not is_copy:
            _HANDLERS[row.type](self, _DECODERS[row.type].decode(row.data))
        elif row.type in _PACKED_TYPES and self.in_seed and row.seq0 is None:
            packed = msgspec.json.decode(row.data, type=rows.Packed)
            seq += len(packed.texts or packed.args) - 1
        self.seq = seq
        return known or row.type in _HANDLERS

    def finish(self) -> list[Session]:
        session = self.session
        if self.header is None and not session.events:
            return []
        if any(isinstance(event, Request) for event in session.events):
            session.provides |= {LogFeature.USAGE, LogFeature.FINAL_OUTPUT}
        if session.began:
            # Forks mark their copies themselves, so only a whole log can turn up twice.
            key = hash_text(f"dsh {session.id} {session.began}")
            for event in session.events:
                event.key = key
        return [session]

    def _begin(self, header: rows.Row) -> None:
        if self.header:
            raise ValueError("a second header")
        if type(header.version) is not int or header.version not in FORMAT_VERSIONS:
            version = header.version if type(header.version) is int else "?"
            raise UnsupportedLogError(
                _(
                    "unknown DSH format version {version}; a newer clinic may read it",
                    version=version,
                )
            )
        self.header = header
        self.in_seed = header.is_seeded
        session = self.session
        session.id = header.id if isinstance(header.id, str) else session.id
        session.project = header.cwd or ""
        session.version = f"v{header.version}"
        session.began = header.created_at / 1000
        if header.origin == "subagent":
            session.role, session.parent = Role.SUBAGENT, header.parent_session

    def _add(self, event: Event) -> None:
        event.inherited = self.in_seed
        self.session.events.append(event)

    def _request(
        self, usage: rows.Usage, model: str, purpose: Purpose, provider: str = ""
    ) -> Request:
        return Request(
            **self.at,
            model=model or self.route.model,
            provider=provider or self.route.provider,
            effort=self.route.reasoning_effort or "",
            purpose=purpose,
            input=usage.input_tokens,
            output=usage.output_tokens,
            cache_read=usage.cache_read_tokens or 0,
            cache_write=usage.cache_write_tokens or 0,
        )

    def end_seed(self, data: rows.EndSeed) -> None:
        # A resume writes this marker too, without `inherited`. A fork of a fork has several.
        if data.inherited and self.header and self.header.is_seeded:
            self.in_seed = False
            for event in self.session.events:
                event.inherited = True

    def request_header(self, data: rows.RequestHeader) -> None:
        header = data.header
        if isinstance(header.tools, list):
            self._add(ToolSurface(**self.at, tools=tuple(map(tools.schema, header.tools))))
            self.session.provides.add(LogFeature.TOOL_SURFACE)
            if any(tool.get("name") in ("todo_write", tools.CODE_CELL) for tool in header.tools):
                self.session.provides.add(LogFeature.PLANS)
        if header.config:
            self.route = header.config

    def system_message(self, data: rows.SystemMessage) -> None:
        if data.message:
            text = rows.text_of(data.message.content)
            self.session.loaded.append(measure(Load.SYSTEM, text, self.at))

    def user_message(self, data: rows.Message) -> None:
        text, source = rows.text_of(data.content), data.source
        if source.kind != "user":
            self._add(Injection(**self.at, source=source.plugin or source.kind, chars=len(text)))
        elif self.session.role is Role.MAIN:  # in a subagent's log this is the parent's task
            self._add(typed_prompt(text, self.salt, **self.at))
        if kind := _LOADS.get(source.kind):
            self.session.loaded.append(measure(kind, text, self.at))
        if source.kind == "skill-invocation":
            self._add(SkillUse(**self.at, name=source.name))
        elif (source.kind, source.plugin) in _OUR_PLUGIN:
            for lesson in lessons_in(text):
                self._add(Delivery(**self.at, lesson=lesson))

    def assistant_message(self, data: rows.AssistantMessage) -> None:
        self.streamed_usage = None
        if data.usage:
            source = data.message.source
            self._add(self._request(data.usage, source.model, Purpose.REPLY, source.provider))
        chars = sum(len(block.text) + len(str(block.arguments)) for block in data.message.content)
        self._add(Reply(**self.at, chars=chars))

    def assistant_chunk(self, data: rows.Streamed) -> None:
        """Note the usage in the stream: before v2, an attempt that fails leaves it only there."""
        chunk = data.chunk
        if chunk and chunk.usage:
            self.streamed_usage = self._request(chunk.usage, "", Purpose.FAILED_ATTEMPT)
        elif chunk and chunk.reason and self.streamed_usage:
            if chunk.reason.kind == "error":
                self._add(self.streamed_usage)
            self.streamed_usage = None

    def assistant_attempt(self, data: rows.Attempt) -> None:
        usages = [item.chunk.usage for item in data.stream if item.chunk and item.chunk.usage]
        if usages:
            self._add(self._request(usages[-1], "", Purpose.FAILED_ATTEMPT))

    def tool_call(self, data: rows.Call) -> None:
        if data.name != tools.CODE_CELL:
            self._open_call(data.call_id, data.name, data.arguments)

    def tool_result(self, data: rows.Result) -> None:
        message = data.message
        if inner := self.cells.pop(message.source.call_id, None):
            # The model sees what a cell printed, which may be far less than its calls returned.
            share_output(inner, len(rows.text_of(message.content)), [call.chars for call in inner])
        is_error = message.is_error or any(block.is_error for block in message.content)
        self._close_call(message.source.call_id, message.content, is_error, data.error)

    def dispatch_start(self, data: rows.Dispatch) -> None:
        call = self._open_call(data.sub_call_id, data.name, data.arguments)
        call.nested, call.cell = True, data.root_call_id
        self.cells.setdefault(data.root_call_id, []).append(call)

    def dispatch(self, data: rows.Dispatch) -> None:
        if data.sub_call_id not in self.open_calls:
            self.dispatch_start(data)
        self._close_call(data.sub_call_id, data.content, data.is_error, data.error)

    def _open_call(self, call_id: str, name: str, raw_arguments: object) -> ToolCall:
        arguments = tools.parse_arguments(raw_arguments)
        call = self.open_calls[call_id] = tools.new_call(name, arguments, self.at)
        self._add(call)
        if call.kind is Kind.SKILL:
            self._add(SkillUse(**self.at, name=text_argument(arguments, "name")))
        elif call.kind is Kind.POLL:
            call.awaited = self.jobs.get(text_argument(arguments, "job_id"))
        return call

    def _close_call(
        self, call_id: str, content: list[rows.Block], is_error: bool, error: rows.Failure | None
    ) -> None:
        if call := self.open_calls.pop(call_id, None):
            # An approval that was not granted has already settled that the call never ran.
            refused = call.outcome is Outcome.REFUSED
            code = (error and error.code) or ""
            text = rows.text_of(content)
            tools.finish_call(call, text, self.at, is_error=is_error, code=code)
            if job := tools.job_started(call, text):
                self.jobs[job] = call
            if refused and call.outcome is Outcome.FAILED and is_error:
                call.outcome = Outcome.REFUSED

    def summary(self, data: rows.Compaction) -> None:
        if data.usage:
            self._add(self._request(data.usage, data.model, Purpose.COMPACTION))
        chars = len(rows.text_of(data.summary))
        self._add(
            Compaction(**self.at, freed_tokens=data.shadowed_token_count, summary_chars=chars)
        )

    def prune(self, data: rows.Compaction) -> None:
        self._add(Compaction(**self.at, summarised=False, freed_tokens=data.shadowed_token_count))

    def todos(self, data: dict[str, Any]) -> None:
        self.session.provides.add(LogFeature.PLANS)
        try:
            todos = msgspec.convert(data, rows.Todos).todos
        except msgspec.ValidationError:
            self._add(Plan(**self.at, items=None))
        else:
            done = sum(todo.status == "completed" for todo in todos)
            self._add(Plan(**self.at, items=len(todos), done=done))

    def approval_policy(self, data: rows.ApprovalEvent) -> None:
        self.policy = data.policy

    def approval_asked(self, data: rows.ApprovalEvent) -> None:
        approval = self.open_approvals[data.id] = Approval(
            **self.at,
            tool=data.tool_name,
            call=self.open_calls.get(data.call_id),
            automatic=self.policy == "never",
        )
        self._add(approval)

    def approval_decided(self, data: rows.ApprovalEvent) -> None:
        if approval := self.open_approvals.pop(data.id, None):
            approval.answer = _ANSWERS.get(data.outcome, Answer.UNRECOGNISED)
            if approval.time and self.at["time"] >= approval.time:
                approval.wait = self.at["time"] - approval.time
            if approval.call and approval.answer in (Answer.REFUSED, Answer.UNANSWERED):
                approval.call.outcome = Outcome.REFUSED

    def retry(self, data: rows.Retry) -> None:
        code = (data.failure and data.failure.code) or "UNKNOWN"
        delay = None if data.delay_ms is None else data.delay_ms / 1000
        if code != "ABORTED":
            self._add(Retry(**self.at, code=code, delay=delay))

    def title(self, data: rows.Title) -> None:
        if data.title:
            self.session.title, self.session.titled_at = data.title, self.at["line"]

    def title_request(self, data: rows.TitleRequest) -> None:
        self._auxiliary(Purpose.TITLE, data.route.model if data.route else "", data.max_tokens)

    def search_request(self, data: rows.SearchRequest) -> None:
        self._auxiliary(Purpose.SEARCH, data.body.model, data.body.max_tokens)

    def _auxiliary(self, purpose: Purpose, model: str, max_tokens: int | None) -> None:
        self._add(AuxiliaryRequest(**self.at, purpose=purpose, model=model, max_tokens=max_tokens))


_HANDLERS: dict[str, Callable[[_Log, Any], None]] = {
    "session/end-seed": _Log.end_seed,
    "request/header": _Log.request_header,
    "system/message": _Log.system_message,
    "user/message": _Log.user_message,
    "assistant/message": _Log.assistant_message,
    "assistant/chunk": _Log.assistant_chunk,
    "assistant/attempt": _Log.assistant_attempt,
    "tool/call": _Log.tool_call,
    "tool/result": _Log.tool_result,
    "tool/code-dispatch-start": _Log.dispatch_start,
    "tool/code-dispatch": _Log.dispatch,
    "tool/ptc-dispatch-start": _Log.dispatch_start,
    "tool/ptc-dispatch": _Log.dispatch,
    "compaction/summary": _Log.summary,
    "compaction/prune": _Log.prune,
    "todo/write": _Log.todos,
    "approval/policy": _Log.approval_policy,
    "approval/asked": _Log.approval_asked,
    "approval/decided": _Log.approval_decided,
    "llm/retry": _Log.retry,
    "session/title": _Log.title,
    "session/title-llm-request": _Log.title_request,
    "web/deepseek-search-llm-request": _Log.search_request,
}
# Each handler's annotation says how its row's `data` is decoded.
_DECODERS = {
    row_type: msgspec.json.Decoder(get_type_hints(handle)["data"])
    for row_type, handle in _HANDLERS.items()
}
