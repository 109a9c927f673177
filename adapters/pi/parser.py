"""From the rows of one Pi log to a session.

The rows form a tree. Every branch was paid for, so every row counts; but the model, the tools and
the context of a request are those of the rows that lead to it, not of the lines above it.
"""

import os
import re
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from clinic.adapters.common import Place, hash_text, seconds, typed_prompt
from clinic.adapters.pi import layout, rows, tools
from clinic.adapters.preamble import measure
from clinic.i18n import _
from clinic.logs.reader import LogReader, UnsupportedLogError
from clinic.records import (
    Compaction,
    Event,
    Injection,
    LimitReached,
    Load,
    LogFeature,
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

FORMAT_VERSIONS = range(1, 4)

_ROW = msgspec.json.Decoder(rows.Row)
_ALWAYS_LOGGED = (
    LogFeature.REJECTED_EDITS,
    *(LogFeature.CALLS, LogFeature.PROMPTS, LogFeature.INJECTIONS),
    *(LogFeature.COMPACTIONS, LogFeature.RETRIES),
)
# A context edit hides a row from the model, but not from the bill.
_BOOKKEEPING_TYPES = frozenset({"thinking_level_change", "context_edit", "custom", "label"})
_LOADS = {"skills": Load.SKILLS, "project_context": Load.INSTRUCTIONS}
_SKILL_COMMAND = re.compile(r'<skill name="([^"\n]{1,200})"')
_SUBAGENT_NAME = re.compile(r"[^#]+#[0-9a-f]{8}")
_HTTP_STATUS = re.compile(r"[45]\d\d\b")
# Pi words every 429 of a ChatGPT plan as a limit, but gives a time only for a real one.
_USAGE_LIMIT = re.compile(
    r"usage limit.{0,40}Try again in|usage_limit_(?:reached|exceeded)|UsageLimitError"
)


class _Branch(msgspec.Struct, frozen=True):
    """What a row hands down to the rows that follow from it."""

    provider: str = ""
    model: str = ""
    surface: ToolSurface | None = None
    unmeasured: tuple[Compaction, int] | None = None
    """A compaction with the size of the context before it, until a request shows the size after."""


def parse(paths: Sequence[str], reader: LogReader) -> list[Session]:
    (path,) = paths
    log = _Log(path, reader.salt)
    reader.read_rows(path, _ROW, log.read)
    return log.finish()


class _Log:
    def __init__(self, path: str, salt: bytes | None) -> None:
        self.salt = salt
        # The file is named after the session, which saves a log whose header is lost.
        folder, name = os.path.split(path)
        (id_,) = layout.session_ids(name) or [name.removesuffix(".jsonl")]
        self.session = Session(id=id_, harness="pi", log=path, provides=set(_ALWAYS_LOGGED))
        self.session.provides_in_part.add(LogFeature.LIMITS)  # only some providers name theirs
        self._belong_to(folder)
        self.at = Place(path=path, line=0, time=0)
        self.origin = ""  # the log that this one was started from
        self.branch = _Branch()
        self.branches: dict[str | None, _Branch] = {}
        self.surface: ToolSurface | None = None
        self.open_calls: dict[str, ToolCall] = {}
        self.calls_are_timed = False
        self.failure: Retry | None = None  # a retry, if a response comes next

    def read(self, line: int, row: rows.Row) -> bool:
        self.at = Place(
            path=self.session.log, line=line, time=seconds(row.timestamp) or self.at["time"]
        )
        if row.type == "session":
            self._begin(row)
            return True
        if row.id:  # format 1 has no tree
            self.branch = (
                self.branches.get(row.parent_id, self.branch) if row.parent_id else _Branch()
            )
        known = row.type in _BOOKKEEPING_TYPES
        if row.type == "message" and row.message and row.message.role in _ROLES:
            _ROLES[row.message.role](self, row.message)
            known = True
        elif row.type in _TYPES:
            _TYPES[row.type](self, row)
            known = True
        self.branches[row.id] = self.branch
        return known

    def finish(self) -> list[Session]:
        session = self.session
        if not session.version and not session.events:
            return []
        if any(type(event) is Request for event in session.events):
            session.provides |= {LogFeature.USAGE, LogFeature.FINAL_OUTPUT}
        # A fork's copies keep their times, so only a whole log can turn up twice.
        key = hash_text(f"pi {session.id} {session.began}") if session.began else 0
        for event in session.events:
            event.key = key
            event.inherited = bool(self.origin) and event.time < session.began
        return [session]

    def _begin(self, header: rows.Row) -> None:
        session = self.session
        if session.version:
            raise ValueError("a second header")
        if type(header.version) is not int or header.version not in FORMAT_VERSIONS:
            version = header.version if type(header.version) is int else "?"
            raise UnsupportedLogError(
                _(
                    "unknown Pi format version {version}; a newer clinic may read it",
                    version=version,
                )
            )
        session.id = header.id or session.id
        session.project = header.cwd
        session.version = f"v{header.version}"
        session.began = self.at["time"]
        self.origin = header.parent_session or header.branched_from or ""
        self.branch = _Branch(header.provider, header.model_id)

    def _belong_to(self, path: str) -> None:
        """Make this a subagent of the session that a path names, if it names one."""
        if callers := layout.session_ids(path):
            self.session.role, self.session.parent = Role.SUBAGENT, callers[-1]

    def _add(self, event: Event) -> None:
        self.session.events.append(event)

    def _bill(self, usage: rows.Usage | None, purpose: Purpose) -> Request | None:
        if not usage or not (usage.input or usage.output or usage.cache_read or usage.cache_write):
            return None
        request = Request(
            **self.at,
            model=self.branch.model,
            provider=self.branch.provider,
            purpose=purpose,
            input=usage.input,
            output=usage.output,
            cache_read=usage.cache_read,
            cache_write=usage.cache_write,
            cache_write_1h=usage.cache_write_1h or 0,
        )
        self._add(request)
        return request

    def _offer(self, surface: ToolSurface | None) -> None:
        if surface and surface is not self.surface:
            self.surface = surface
            self._add(surface)
            self.session.provides.add(LogFeature.TOOL_SURFACE)

    def system(self, message: rows.Message) -> None:
        for name, text in (message.sections or {}).items():
            if isinstance(text, str):
                self.session.loaded.append(measure(_LOADS.get(name, Load.SYSTEM), text, self.at))
        if message.tools_added or message.tools_removed:
            added = [tools.schema(tool) for tool in message.tools_added]
            gone = {tool.name for tool in message.tools_removed} | {tool.name for tool in added}
            before = self.branch.surface.tools if self.branch.surface else ()
            offered = (*(tool for tool in before if tool.name not in gone), *added)
            self.branch = replace(self.branch, surface=ToolSurface(**self.at, tools=offered))
            self._offer(self.branch.surface)

    def user(self, message: rows.Message) -> None:
        self.failure = None
        text = rows.text_of(message.content)
        skill = _SKILL_COMMAND.match(text)  # the log has the skill's text in place of the command
        if self.session.role is Role.MAIN:  # in a subagent's log this is the caller's task
            self._add(typed_prompt(f"/skill:{skill[1]}" if skill else text, self.salt, **self.at))
        if skill:
            self._add(SkillUse(**self.at, name=skill[1]))
            self._add(Injection(**self.at, source="skill", chars=len(text)))

    def assistant(self, message: rows.Message) -> None:
        self._note_failure(message)
        self._offer(self.branch.surface)
        if message.model:
            self.branch = replace(self.branch, provider=message.provider, model=message.model)
        if message.stop_reason == "error":
            self._bill(message.usage, Purpose.FAILED_ATTEMPT)
            return
        if request := self._bill(message.usage, Purpose.REPLY):
            request.effort = message.thinking_level
            self._measure_compaction(request.context)
        blocks = message.content if isinstance(message.content, list) else []
        calls = [block for block in blocks if block.type == "toolCall"]
        if request or message.content:
            chars = len(rows.text_of(message.content)) + sum(len(str(c.arguments)) for c in calls)
            self._add(Reply(**self.at, chars=chars))
        if message.stop_reason == "aborted":  # its calls never ran
            return
        self.calls_are_timed = message.duration_ms is not None
        for block in calls:
            # Some providers use one id again and again, so the latest call has it.
            call = self.open_calls[block.id] = tools.new_call(block.name, block.arguments, self.at)
            if block.name != tools.CODE_CELL:
                self._add(call)

    def _measure_compaction(self, after: int) -> None:
        if self.branch.unmeasured:
            compaction, before = self.branch.unmeasured
            compaction.freed_tokens = max(0, before - after)
            self.branch = replace(self.branch, unmeasured=None)

    def _note_failure(self, response: rows.Message) -> None:
        retry, self.failure = self.failure, None
        if retry:
            if retry.time and response.timestamp:
                retry.delay = max(0, response.timestamp / 1000 - retry.time)
            self._add(retry)
        if response.stop_reason == "error":
            error = response.error_message or ""
            status = _HTTP_STATUS.match(error)
            self.failure = Retry(**self.at, code=status[0] if status else "UNKNOWN")
            if _USAGE_LIMIT.search(error):
                self._add(LimitReached(**self.at))

    def tool_result(self, message: rows.Message) -> None:
        if call := self.open_calls.pop(message.tool_call_id, None):
            tools.finish_call(call, message, self.at, timed=self.calls_are_timed)
            self.session.events += tools.nested_calls(call, message, self.at)
        self._bill(message.usage, Purpose.OTHER)

    def persons_command(self, message: rows.Message) -> None:
        if not message.exclude_from_context:
            chars = len(message.command) + len(message.output)
            self._add(Injection(**self.at, source="shell_mode", chars=chars))

    def injected(self, entry: rows.Row | rows.Message) -> None:
        self.failure = None
        chars = len(rows.text_of(entry.content))
        self._add(Injection(**self.at, source=entry.custom_type, chars=chars))

    def model_change(self, row: rows.Row) -> None:
        self.branch = replace(self.branch, provider=row.provider, model=row.model_id or row.model)

    def compaction(self, row: rows.Row) -> None:
        self.failure = None  # a context that overflowed is no outage
        self._bill(row.usage, Purpose.COMPACTION)
        compaction = Compaction(**self.at, summary_chars=len(row.summary))
        self._add(compaction)
        self.branch = replace(self.branch, unmeasured=(compaction, row.tokens_before))

    def branch_summary(self, row: rows.Row) -> None:
        self._bill(row.usage, Purpose.OTHER)
        self._add(Injection(**self.at, source="branch summary", chars=len(row.summary)))

    def side_request(self, row: rows.Row) -> None:
        purpose = Purpose.WARM_UP if row.kind == "cache_warm" else Purpose.OTHER
        if (request := self._bill(row.usage, purpose)) and row.model:
            request.provider, request.model = row.provider, row.model

    def session_info(self, row: rows.Row) -> None:
        self.session.title, self.session.titled_at = row.name or "", self.at["line"]
        # A fork names its origin too. Only the name tells an extension's subagent from one.
        if _SUBAGENT_NAME.fullmatch(row.name or "") and self.at["time"] >= self.session.began:
            self._belong_to(self.origin)


_ROLES: dict[str, Callable[[_Log, rows.Message], None]] = {
    "system": _Log.system,
    "user": _Log.user,
    "assistant": _Log.assistant,
    "toolResult": _Log.tool_result,
    "bashExecution": _Log.persons_command,
    "custom": _Log.injected,
    "hookMessage": _Log.injected,
}
_TYPES: dict[str, Callable[[_Log, rows.Row], None]] = {
    "model_change": _Log.model_change,
    "compaction": _Log.compaction,
    "branch_summary": _Log.branch_summary,
    "usage": _Log.side_request,
    "custom_message": _Log.injected,
    "session_info": _Log.session_info,
}
