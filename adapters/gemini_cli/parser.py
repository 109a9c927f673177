"""From the files of one Gemini CLI chat to its sessions."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

import msgspec

from clinic.adapters.common import (
    Place,
    hash_text,
    seconds,
    tally_todos,
    text_argument,
    typed_prompt,
)
from clinic.adapters.gemini_cli import authorship, layout, rows, tools
from clinic.adapters.gemini_cli.history import CONTEXT, RESPONSES, SUMMARY, Entry, History
from clinic.adapters.gemini_cli.projects import project_of
from clinic.adapters.preamble import measure
from clinic.logs.documents import Record, read_document
from clinic.logs.reader import LogReader
from clinic.records import (
    Compaction,
    Event,
    Injection,
    Kind,
    LimitReached,
    Load,
    LogFeature,
    Outcome,
    Plan,
    Reply,
    Request,
    Role,
    Session,
    SkillUse,
    ToolCall,
)

_ROW = msgspec.json.Decoder(rows.Row)
_COMPRESSED = re.compile(r"compressed from:? (?:(\d{1,12}) to (\d{1,12}) tokens)?")
_ONLY_IN_JSONL = frozenset({LogFeature.INJECTIONS, LogFeature.COMPACTIONS})
_OUT_OF_QUOTA = "You have exhausted your daily quota"
_WINDOWS = "My operating system is: win32"
_MODELS_WITH_PLANS = "gemini-2"


def parse(paths: Sequence[str], reader: LogReader) -> list[Session]:
    histories: dict[str, History] = {}
    for path in paths:
        _read(path, reader, histories)
    return [session for h in histories.values() for session in _sessions(h, reader.salt)]


def _read(path: str, reader: LogReader, histories: dict[str, History]) -> None:
    history: History | None = None
    call_lines: dict[int, list[int]] = {}

    def handle(line: int, row: rows.Row) -> bool:
        nonlocal history
        if history is None:
            header = row if row.session_id else rows.Row(session_id=layout.id_in_name(path))
            history = histories.setdefault(header.session_id, History(header, path))
        return history.read(path, line, row, call_lines.get(line, ()))

    if not layout.is_whole_file(path):
        reader.read_rows(path, _ROW, handle)
    elif document := read_document(path, reader):
        messages = list(document.parts(_positions(document).messages))
        for message in messages:
            calls = message.parts(_positions(message).tool_calls or ())
            if message.line > document.line:  # unless it was saved without its indents
                call_lines[message.line] = [call.line for call in calls]
        reader.read_rows(path, _ROW, handle, [document, *messages])


def _positions(record: Record) -> rows.Positions:
    try:
        return msgspec.json.decode(record.data, type=rows.Positions)
    except msgspec.DecodeError:  # it is named as malformed when it is read as a row
        return rows.Positions()


def _sessions(history: History, salt: bytes | None) -> list[Session]:
    header, log = history.header, history.paths[0]
    session = Session(id=header.session_id, harness="gemini-cli", log=log)
    session.project, session.title = project_of(history), history.title
    session.began = seconds(header.start_time)
    session.version = layout.JSON_RELEASES if layout.is_whole_file(log) else layout.JSONL_RELEASES
    if header.kind == "subagent":
        session.role, session.parent = Role.SUBAGENT, layout.parent_in_path(log)
    entries = history.entries()
    owners = authorship.inline_subagents(entries)
    main = _Chat(session, salt, in_json=any(map(layout.is_whole_file, history.paths)))
    chats = {"": main}
    for entry in entries:
        owner = owners.get(entry.message.id, "")
        if owner not in chats:
            chats[owner] = _Chat(_subagent(session, owner, entry.at), salt, in_json=True)
        chats[owner].message(entry)
        for at, call in entry.calls.values():  # an inline subagent's own calls are not logged
            main.call(call, at)
    return [chat.finish() for chat in chats.values()]


def _subagent(caller: Session, call_id: str, at: Place) -> Session:
    return Session(
        id=f"{call_id}@{caller.id}",
        harness=caller.harness,
        log=at["path"],
        role=Role.SUBAGENT,
        parent=caller.id,
        project=caller.project,
        version=caller.version,
        began=at["time"],
    )


class _Chat:
    def __init__(self, session: Session, salt: bytes | None, *, in_json: bool) -> None:
        self.session, self.salt = session, salt
        self.in_json = in_json  # until a later release resumes the chat
        self.on_windows = bool(PureWindowsPath(session.project).drive)
        self.has_begun = False  # with a prompt or a reply of its own
        self.awaits_notice = False  # that tells again of a summary just seen
        self.key = 0
        self.in_background: dict[str, ToolCall] = {}  # by process id

    def message(self, entry: Entry) -> None:
        message = entry.message
        self.key = hash_text(f"gemini-cli {self.session.id} {message.id}")
        if message.type in RESPONSES:
            self._response(entry)
        elif message.type == "user" and not entry.is_copy:
            self._user_message(entry)
        elif message.type == "info":
            self._notice(entry)
        elif message.type == "error" and _OUT_OF_QUOTA in entry.text:
            self._add(LimitReached(**entry.at))

    def call(self, logged: rows.Call, at: Place) -> None:
        self.key = hash_text(f"gemini-cli {self.session.id} {logged.id}")
        at = Place(path=at["path"], line=at["line"], time=tools.started(logged) or at["time"])
        call = tools.new_call(logged, at, on_windows=self.on_windows)
        tools.finish_call(call, logged, in_json=self.in_json)
        if call.kind is Kind.POLL:
            call.awaited = self.in_background.get(str(tools.arguments_of(logged).get("pid")))
        elif call.command and (process := tools.background_process(logged)):
            self.in_background[process] = call
        # The call for a typed `/skill` is the client's, and is filed under the previous response.
        is_typed = call.kind is Kind.SKILL and not self.in_json and tools.started(logged)
        self._add(Injection(**at, source="skill", chars=call.chars) if is_typed else call)
        if call.kind is Kind.SKILL:
            self._add(SkillUse(**at, name=text_argument(tools.arguments_of(logged), "name")))
        elif call.name == "write_todos" and call.outcome is Outcome.OK:
            items, done = tally_todos(tools.arguments_of(logged).get("todos"))
            self._add(Plan(**at, items=items, done=done))
            self.session.provides.add(LogFeature.PLANS)

    def finish(self) -> Session:
        session = self.session
        session.provides |= {LogFeature.CALLS, LogFeature.REJECTED_EDITS, LogFeature.PROMPTS}
        session.provides_in_part.add(LogFeature.LIMITS)  # logged only in the terminal
        (session.provides_in_part if self.in_json else session.provides).update(_ONLY_IN_JSONL)
        return session

    def _add(self, event: Event) -> None:
        event.key = self.key
        self.session.events.append(event)

    def _response(self, entry: Entry) -> None:
        calls = [call for _at, call in entry.calls.values()]
        at, model = entry.at.copy(), entry.message.model or ""
        if calls and (start := tools.started(calls[0])):  # JSON dates it by the end of its calls
            at["time"] = min(at["time"], start)
        if tokens := entry.message.tokens:
            request = Request(**at, model=model, cache_read=tokens.cached)
            request.input = max(0, tokens.input - tokens.cached) + tokens.tool
            request.output = tokens.output + tokens.thoughts
            self._add(request)
            self.session.provides |= {LogFeature.USAGE, LogFeature.FINAL_OUTPUT}
        if model.startswith(_MODELS_WITH_PLANS):
            self.session.provides.add(LogFeature.PLANS)
        if tokens or (model and not entry.is_copy):  # without a model, the client made it up
            self.has_begun, self.awaits_notice = True, False
            self._add(Reply(**at, chars=len(entry.text) + sum(len(str(c.args)) for c in calls)))

    def _user_message(self, entry: Entry) -> None:
        opening = entry.text.lstrip()
        if opening.startswith(SUMMARY):
            if self.has_begun:  # or else it came with a saved chat
                self._add(Compaction(**entry.at, summary_chars=len(entry.text)))
                self.awaits_notice = True
            return
        if opening.startswith(CONTEXT):
            self.in_json &= layout.is_whole_file(entry.at["path"])
            self.on_windows |= _WINDOWS in opening
            notes, _tag, files = entry.text.partition("<loaded_context>")
            for kind, text in (Load.SYSTEM, notes), (Load.INSTRUCTIONS, files):
                self.session.loaded.append(measure(kind, text, entry.at))
        for source, text in authorship.passages(entry):
            if source:
                self._add(Injection(**entry.at, source=source, chars=len(text)))
            elif self.session.role is Role.MAIN:  # in a subagent's log this is its task
                self.has_begun = True
                self._add(typed_prompt(text, self.salt, **entry.at))

    def _notice(self, entry: Entry) -> None:
        """JSON shows a compression only by a notice, which `/compress` leaves empty."""
        sizes = _COMPRESSED.search(entry.text)
        if not self.awaits_notice and (sizes or (self.in_json and not entry.text)):
            freed = max(0, int(sizes[1]) - int(sizes[2])) if sizes and sizes[1] else None
            self._add(Compaction(**entry.at, freed_tokens=freed))
