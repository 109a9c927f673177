"""From the rows of one conversation, a person's or a subagent's, to its events."""

from collections.abc import Callable
from typing import Any

import msgspec

from clinic.adapters.claude_code import authorship, loads, rows
from clinic.adapters.claude_code.calls import Calls
from clinic.adapters.claude_code.http_requests import Retries, Surface
from clinic.adapters.claude_code.limits import limit_reached
from clinic.adapters.claude_code.responses import Responses
from clinic.adapters.claude_code.timeline import Timeline
from clinic.adapters.common import hash_text, json_chars, typed_prompt
from clinic.adapters.preamble import measure
from clinic.markers import lessons_in
from clinic.records import (
    AuxiliaryRequest,
    Compaction,
    Delivery,
    Injection,
    Load,
    LogFeature,
    Prompt,
    Purpose,
    Retry,
    Role,
    Session,
    SkillUse,
)

_ATTACHMENT = msgspec.json.Decoder(rows.Attachment)
_ATTACHMENT_TYPES = {
    "agent_listing_delta": rows.AgentListing,
    "skill_listing": rows.SkillListing,
    "mcp_instructions_delta": rows.ServerInstructions,
    "hook_success": rows.HookOutput,
    "deferred_tools_delta": rows.DeferredTools,
    "hook_additional_context": rows.HookContext,
    "instructions": rows.Instructions,
    "nested_memory": rows.Instructions,
    "queued_command": rows.QueuedCommand,
}


def decode_body(row: rows.Row) -> object:
    """The part of a row that depends on its type, as `Conversation.read` takes it."""
    if row.type in ("assistant", "user"):
        if not isinstance(row.message, rows.Message):
            raise ValueError("no message")
        return row.message
    if row.type == "attachment":
        attachment = _ATTACHMENT.decode(row.attachment)
        shape = _ATTACHMENT_TYPES.get(attachment.type)
        return msgspec.json.decode(row.attachment, type=shape) if shape else attachment
    if row.type == "api-request-shape":
        return msgspec.json.decode(row.shape, type=rows.Shape)
    return None


class Conversation(Timeline):
    def __init__(self, session: Session, salt: bytes | None) -> None:
        super().__init__(session)
        self.purpose = Purpose.REPLY
        self.task: int | None = None  # the hash of what a subagent was asked to do
        self.calls = Calls(self)
        self.responses = Responses()
        self._salt = salt
        self._surface = Surface(self)
        self._retries = Retries(self)
        self._scripted: list[Prompt] = []
        self._is_scripted = False  # the row that is being read
        self._speakers: set[bool] = set()  # whether a program began a turn, and whether a person
        self._titles: dict[str, AuxiliaryRequest] = {}
        self._is_renamed = False
        self._awaiting_summary: Compaction | None = None

    def read(self, line: int, row: rows.Row, body: object) -> None:
        self.move_to(line, row)
        # A response's rows can share a uuid, so its repeats are told apart by what they hold.
        if not self.is_repeat or row.type == "assistant":
            HANDLERS[row.type](self, row, body)

    def finish(self) -> Session:
        session = self.session
        # A title's row has no id and no time, and a fork copies it along with the first response.
        for title, request in self._titles.items():
            request.key = hash_text(f"{self.responses.first_id or session.id} {title}")
            request.time = request.time or session.began
        session.scripted = session.role is Role.MAIN and self._speakers == {True}
        for prompt in () if session.scripted else self._scripted:  # a person took the session over
            prompt.fingerprint = ""
        return session

    def serve_the_client(self, purpose: Purpose) -> None:
        self.session.role, self.purpose = Role.AUXILIARY, purpose

    def assistant(self, row: rows.Row, message: rows.Message) -> None:
        if row.is_api_error_message or message.model == "<synthetic>":
            self._retries.start_over()
            if not self.is_repeat and (limit := limit_reached(row, message, self.at)):
                self.add(limit)
            return
        response, is_first = self.responses.find(row, message, self.identity, self.purpose, self.at)
        for request in response.update(message, self.at, row.effort):
            request.branch = self.session.branch
            self.session.events.append(request)
        if is_first:
            self._retries.start_over()
            self.session.events.append(response.reply)
        reply = response.reply
        for block in rows.blocks_of(message.content):
            chars = len(block.text or block.thinking or "")
            if block.type == "tool_use":
                chars = json_chars(block.input)
                self.calls.open(block, row.cwd or "", reply.key)
            if not self.is_repeat:
                reply.chars += chars

    def user(self, row: rows.Row, message: rows.Message) -> None:
        if row.is_compact_summary:
            self._summary(len(rows.text_of(message.content)))
            return
        blocks, said = rows.blocks_of(message.content), []
        for block in blocks:
            if block.type == "tool_result":
                self.calls.close(block, row, self.at)
            else:
                said.append(block)
        flagged = authorship.flagged_source(row)
        self.responses.note_input(is_prompt=len(said) == len(blocks) and not flagged)
        if said:
            self._is_scripted = authorship.is_scripted(row)
            self._said(said, flagged)

    def _said(self, blocks: list[rows.Block], flagged: str) -> None:
        self._retries.start_over()
        typed = []
        for block in blocks:
            for source, text in authorship.passages(block.text or "", flagged):
                if source:
                    self._injected(source, text)
                else:
                    typed.append(text)
        text = "\n".join(typed)
        if self.session.role is Role.MAIN:
            if typed or (not flagged and all(block.type == "image" for block in blocks)):
                self.add(prompt := typed_prompt(text, self._salt, **self.at))
                self._speakers.add(self._is_scripted)
                self._scripted += [prompt] if self._is_scripted else []
        elif typed and self.task is None:
            self.task = hash_text(text)
            if text == "Warmup":
                self.serve_the_client(Purpose.WARM_UP)

    def _injected(self, source: str, text: str) -> None:
        self.add(Injection(**self.at, source=source, chars=len(text)))
        if source == authorship.COMMAND and (name := authorship.command_name(text)):
            self.add(SkillUse(**self.at, name=name))
            self._speakers.add(self._is_scripted)
        elif source == authorship.PLAN and not self.session.title:
            self._name(authorship.plan_heading(text))
        elif source == authorship.INTERRUPTION:
            self.calls.interrupted()

    def _summary(self, chars: int) -> None:
        if self._awaiting_summary:
            self._awaiting_summary.summary_chars = chars
        else:  # the oldest clients write no boundary
            self.add(Compaction(**self.at, summary_chars=chars))
        self._awaiting_summary = None

    def system(self, row: rows.Row, _body: None) -> None:
        if row.subtype == "api_error":
            self._retries.failed(row)
        elif row.subtype == "model_fallback":  # the last failure has no row, and no repeat
            self.add(Retry(**self.at, code="FALLBACK"))
        elif row.subtype == "compact_boundary":
            sizes = row.compact_metadata or rows.Shrinkage()
            self._awaiting_summary = compaction = Compaction(**self.at)
            if sizes.pre_tokens is not None and sizes.post_tokens is not None:
                compaction.freed_tokens = max(sizes.pre_tokens - sizes.post_tokens, 0)
            self.add(compaction)
        elif row.subtype == "microcompact_boundary":
            sizes = row.microcompact_metadata or rows.Shrinkage()
            self.add(Compaction(**self.at, summarised=False, freed_tokens=sizes.tokens_saved))

    def attachment(self, row: rows.Row, attachment: rows.Attachment) -> None:
        if isinstance(attachment, rows.QueuedCommand):  # sent while the agent was at work
            if blocks := rows.blocks_of(attachment.prompt):
                self._said(blocks, authorship.flagged_source(attachment))
            return
        if load := loads.load_of(attachment, self.at):
            self.session.loaded.append(load)
        if isinstance(attachment, rows.DeferredTools):
            self._surface.defer(attachment)
        elif isinstance(attachment, rows.Instructions):
            self._loaded(attachment)
        elif isinstance(attachment, rows.HookContext):
            for block in rows.blocks_of(attachment.content):
                for lesson in lessons_in(block.text or ""):
                    self.add(Delivery(**self.at, lesson=lesson))
        if text := rows.text_of(row.rendered):
            self.session.provides.add(LogFeature.INJECTIONS)
            self.add(Injection(**self.at, source=attachment.type, chars=len(text)))

    def _loaded(self, attachment: rows.Instructions) -> None:
        for file in (*(attachment.files or ()), attachment.content):
            if isinstance(file, rows.LoadedFile) and file.path and file.content:
                self.note_instructions(file.path, file.content)

    def shape(self, _row: rows.Row, shape: rows.Shape) -> None:
        if shape.tools and all(each.kind is not Load.SYSTEM for each in self.session.loaded):
            self.session.loaded.append(measure(Load.SYSTEM, rows.text_of(shape.system), self.at))
        if shape.tools is not None:
            self._surface.offer(shape.tools)

    def attempt(self, row: rows.Row, _body: None) -> None:
        # A client that logs its attempts logs these too, whenever there are any.
        self.session.provides |= {LogFeature.APPROVALS, LogFeature.AUXILIARY}
        if row.request_digest:
            self._retries.sent(row.request_digest)

    def title(self, row: rows.Row, _body: None) -> None:
        """Count a title request. The row is written again and again; only a new title took one."""
        if not self._is_renamed:
            self._name(row.ai_title)
        if row.ai_title and row.ai_title not in self._titles:
            self._titles[row.ai_title] = AuxiliaryRequest(**self.at, purpose=Purpose.TITLE)
            self.session.provides.add(LogFeature.AUXILIARY)
            self.add(self._titles[row.ai_title])

    def rename(self, row: rows.Row, _body: None) -> None:
        """The name that the person gave the session outranks the model's."""
        self._is_renamed = bool(row.custom_title)
        self._name(row.custom_title)

    def _name(self, title: str | None) -> None:
        if title and title != self.session.title:
            self.session.title, self.session.titled_at = title, self.at["line"]


HANDLERS: dict[str, Callable[[Conversation, rows.Row, Any], None]] = {
    "assistant": Conversation.assistant,
    "user": Conversation.user,
    "system": Conversation.system,
    "attachment": Conversation.attachment,
    "api-request-shape": Conversation.shape,
    "api-request": Conversation.attempt,
    "ai-title": Conversation.title,
    "custom-title": Conversation.rename,
}
