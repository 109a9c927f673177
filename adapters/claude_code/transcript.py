"""One log file: which conversation each row belongs to, and when the file's own work began."""

import re

from clinic.adapters.claude_code import layout, rows
from clinic.adapters.claude_code.conversation import HANDLERS, Conversation, decode_body
from clinic.adapters.claude_code.delays import Delays
from clinic.adapters.common import seconds
from clinic.records import LogFeature, Purpose, Role, Session

_SESSION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LEAD = "team-lead"
_MIRRORING_TYPES = ("agent_progress", "skill_progress")
_CLIENTS_OWN_AGENTS = {"acompact": Purpose.COMPACTION, "aprompt_suggestion": Purpose.OTHER}
_BOOKKEEPING_TYPES = (
    *("agent-", "api-request-", "atis-latch", "attribution-snapshot", "bridge-", "call-started"),
    *("content-replacement", "cost-state", "declined-call", "file-history-"),
    *("last-prompt", "mode", "permission-mode", "pr-link", "progress", "queue-operation"),
    *("saved_hook_context", "summary", "tag", "tools-used", "worktree-state"),
)


class Transcript:
    def __init__(self, path: str, salt: bytes | None) -> None:
        self._path = path
        self._salt = salt
        self.is_agents = layout.is_agent_file(path)
        self.own = self._start(layout.stem(path), Role.SUBAGENT if self.is_agents else Role.MAIN)
        self.delays = Delays()
        self.inline: dict[str, Conversation] = {}
        """Subagents whose rows lie among the main conversation's."""
        self.mirrored: dict[str, Conversation] = {}
        """Subagents as `progress` rows show them: their calls and results, and little else."""
        self._chains: dict[str | None, Conversation] = {}
        self._named_session = ""
        self._opened = 0.0
        self._writer: str | None = None
        self._writer_since = 0.0

    def read(self, line: int, row: rows.Row) -> bool:
        self.delays.read(line, row)
        if row.type in HANDLERS:
            body = decode_body(row)
            conversation = self._conversation_of(row)
            if row.team_name and conversation is self.own and not self.is_agents:
                self._join(row.team_name, row.agent_name)
            if row.entrypoint or row.prompt_source:
                conversation.session.provides.add(LogFeature.STARTER)
            conversation.read(line, row, body)
            self._named_session = row.session_id or self._named_session
            writer = "" if row.forked_from else row.request_session_id or row.session_id
            if writer != self._writer and conversation is self.own and row.uuid:
                self._change_writer(writer)
        elif isinstance(row.data, rows.Progress) and row.data.type in _MIRRORING_TYPES:
            self._mirror(line, row, row.data)
        self._opened = self._opened or seconds(row.timestamp)
        return row.type in HANDLERS or row.type.startswith(_BOOKKEEPING_TYPES)

    def main_conversation(self) -> Conversation:
        """The file's own conversation, once it is read; empty if the file is a subagent's."""
        # Rows that were copied from another session may still carry that one's id.
        name = layout.stem(layout.transcript_of(self._path))
        session_id = name if _SESSION_ID.fullmatch(name) else self._named_session or name
        if self.is_agents:
            return self._start(session_id, Role.MAIN)
        # They keep their times too, so a fork begins with whatever follows them.
        ends_in_a_copy = self._writer not in (None, session_id)
        after_copies = self.own.at["time"] if ends_in_a_copy else self._writer_since
        self.own.session.id, self.own.session.began = session_id, max(self._opened, after_copies)
        return self.own

    def _join(self, team: str, member: str | None) -> None:
        """Note a team. A teammate has a transcript like the lead's, but a name from the start."""
        self.own.session.teams.add(team)
        if member and member != _LEAD and not self.own.responses.first_id:
            self.own.session.role = Role.SUBAGENT

    def _change_writer(self, writer: str | None) -> None:
        if self._writer is not None:
            self._writer_since = self.own.at["time"]
        self._writer = writer

    def _start(self, name: str, role: Role = Role.SUBAGENT) -> Conversation:
        session = Session(id=name, harness="claude-code", log=self._path, role=role)
        session.provides = {LogFeature.CALLS, LogFeature.PROMPTS, LogFeature.COMPACTIONS}
        session.provides |= {LogFeature.LIMITS, LogFeature.REJECTED_EDITS}
        # Older clients log only the injections that are made in the user's name.
        session.provides_in_part = {LogFeature.INJECTIONS, LogFeature.STARTER}
        conversation = Conversation(session, self._salt)
        kind = name.removeprefix(layout.AGENT_PREFIX).partition("-")[0]
        if role is Role.SUBAGENT and kind in _CLIENTS_OWN_AGENTS:
            conversation.serve_the_client(_CLIENTS_OWN_AGENTS[kind])
        return conversation

    def _conversation_of(self, row: rows.Row) -> Conversation:
        if not row.is_sidechain or self.is_agents:
            return self.own
        # Subagents run side by side, and the oldest have no id: only their chain of parents.
        parent = row.parent_uuid or row.logical_parent_uuid
        if parent and not row.agent_id and parent in self._chains:
            conversation = self._chains[parent]
        else:
            name = row.agent_id or row.uuid or "sidechain"
            if name not in self.inline:
                self.inline[name] = self._start(name)
            conversation = self.inline[name]
        self._chains[row.uuid] = conversation
        return conversation

    def _mirror(self, line: int, row: rows.Row, progress: rows.Progress) -> None:
        inner = progress.message
        if not isinstance(inner, rows.Row) or inner.type not in ("assistant", "user"):
            return
        body = decode_body(inner)
        name = progress.agent_id or row.parent_tool_use_id or "progress"
        if name not in self.mirrored:
            self.mirrored[name] = self._start(name)
            self.mirrored[name].session.provides = {LogFeature.CALLS, LogFeature.REJECTED_EDITS}
            self.mirrored[name].session.provides_in_part.add(LogFeature.PROMPTS)
        inner.cwd, inner.version = row.cwd, row.version
        inner.timestamp = inner.timestamp or row.timestamp
        inner.uuid = inner.uuid or row.uuid
        self.mirrored[name].read(line, inner, body)
