"""From what `claude -p` printed, in one run or several, to its sessions."""

from collections.abc import Sequence
from functools import partial
from math import inf

import msgspec
from msgspec import Struct, field

from clinic.adapters.claude_code import headless_usage as usage
from clinic.adapters.claude_code import plans, rows
from clinic.adapters.claude_code.conversation import HANDLERS, Conversation
from clinic.adapters.claude_code.headless_rows import RateLimits, ResultDetails, Row
from clinic.adapters.common import Place, seconds
from clinic.logs.headless import rows_of
from clinic.logs.reader import LogReader
from clinic.records import LogFeature, QuotaReading, Reply, Request, Role, Session, Window

_ROW = msgspec.json.Decoder(Row)
_READ = ("system", "assistant", "user", "result", "rate_limit_event")
_WINDOWS = {"five_hour": Window.FIVE_HOUR, "seven_day": Window.WEEKLY}
_IN_A_STREAM = {
    LogFeature.CALLS,
    LogFeature.REJECTED_EDITS,
    LogFeature.COMPACTIONS,
    LogFeature.LIMITS,
}


class _Run(Struct):
    """The rows of one session in one file, with their lines."""

    path: str
    rows: list[tuple[int, Row]] = field(default_factory=list)
    results: list[Row] = field(default_factory=list)

    def is_over_by(self, row: Row) -> bool:
        """Whether a row belongs to a later run, which was appended to the same file."""
        if self.results and row.type == "result":  # a background subagent adds one, with equal sums
            is_new = row.model_usage != self.results[-1].model_usage
            return is_new and row.model_usage_since_last_result is None
        return bool(self.results) and (row.message is not None or row.subtype == "init")

    @property
    def began(self) -> float:
        times = (seconds(row.timestamp or row.written_at) for _line, row in self.rows)
        return next(filter(None, times), 0)

    @property
    def tokens_so_far(self) -> float:
        usages = (u for result in self.results[-1:] for u in (result.model_usage or {}).values())
        return sum(each.output_tokens for each in usages) if self.results else inf


def parse(paths: Sequence[str], reader: LogReader) -> list[Session]:
    runs: dict[str, list[_Run]] = {}
    for path in paths:
        reader.read_rows(path, _ROW, partial(_collect, runs, path), rows_of(path, reader))
    sessions = []
    for id_, own in runs.items():
        is_dated = all(run.began for run in own)
        own.sort(key=lambda run: (run.began if is_dated else run.tokens_so_far, -len(run.rows)))
        output = _Output(id_, own[0].path)
        for run in own:
            output.read(run)
        sessions += output.finish()
    return [session for session in sessions if session.events]


def _collect(runs: dict[str, list[_Run]], path: str, line: int, row: Row) -> bool:
    if row.type in ("assistant", "user") and not isinstance(row.message, rows.Message):
        raise ValueError("no message")
    if row.session_id and row.type in _READ:
        own = runs.setdefault(row.session_id, [])
        if not own or own[-1].path != path or own[-1].is_over_by(row):
            own.append(_Run(path))
        own[-1].rows.append((line, row))
        if row.type == "result":
            own[-1].results.append(row)
    return row.session_id is not None


class _Output:
    """One session and its subagents, put together run by run."""

    def __init__(self, id_: str, path: str) -> None:
        self._main = Conversation(Session(id=id_, harness="claude-code", log=path), None)
        self._agents: dict[str, Conversation] = {}  # by the id of the call that started each
        self._callers: dict[str, Conversation] = {}  # by the id of a call
        self._seen: set[str | None] = set()  # a run may have been saved twice
        self._used: usage.Sums = {}
        self._shown = {LogFeature.STARTER}

    def read(self, run: _Run) -> None:
        denied = {d.tool_use_id for r in run.results for d in r.permission_denials or ()}
        results, main = [], self._main
        earlier = {id(event) for each in self._conversations() for event in each.session.events}
        for line, row in run.rows:
            if row.uuid and row.uuid in self._seen and row.type != "assistant":
                continue
            self._seen.add(row.uuid)
            conversation = self._conversation_of(row, run.path)
            conversation.at = Place(path=run.path, line=line, time=conversation.at["time"])
            logged = row.as_logged()
            logged.cwd = main.session.project or row.cwd
            logged.version = main.session.version or row.claude_code_version
            if isinstance(row.message, rows.Message):
                self._note_calls(conversation, row, logged, denied)
            if row.type in HANDLERS:
                conversation.read(line, logged, row.message)
            else:
                conversation.move_to(line, logged)
            if row.type == "result":
                results.append(row)
                self._note_result(row, logged, is_alone=len(run.rows) == 1)
            elif row.rate_limit_info:
                self._note_quota(row.rate_limit_info)
            elif not plans.TOOLS.isdisjoint(map(str, row.tools or ())):
                self._shown.add(LogFeature.PLANS)
        if results:
            self._count(results, earlier)

    def finish(self) -> list[Session]:
        sessions = [each.finish() for each in self._conversations()]
        for session in sessions:
            session.provides |= self._shown
            # Nobody is there to be asked.
            session.provides.discard(LogFeature.APPROVALS)
            session.provides_in_part = {LogFeature.LIMITS, LogFeature.RETRIES}
            if any(type(event) is Reply for event in session.events):
                session.provides.add(LogFeature.USAGE)
        sessions[0].scripted = True
        return sessions

    def _conversations(self) -> list[Conversation]:
        return list(dict.fromkeys((self._main, *self._agents.values())))

    def _conversation_of(self, row: Row, path: str) -> Conversation:
        if not (call := row.parent_tool_use_id):
            return self._main
        if call not in self._agents:
            session = Session(
                id=f"{row.agent_id or call}@{self._main.session.id}",
                harness="claude-code",
                log=path,
                role=Role.SUBAGENT,
                parent=self._callers.get(call, self._main).session.id,
            )
            resumed = (each for each in self._agents.values() if each.session.id == session.id)
            self._agents[call] = next(resumed, None) or Conversation(session, None)
        return self._agents[call]

    def _note_calls(
        self, conversation: Conversation, row: Row, logged: rows.Row, denied: set[str | None]
    ) -> None:
        self._shown |= _IN_A_STREAM
        for block in rows.blocks_of(getattr(row.message, "content", None)):
            if block.type == "tool_use" and block.id:
                self._callers[block.id] = conversation
            elif block.tool_use_id in denied and block.tool_use_id:
                logged.tool_denial_kind = "permission-rule"
            elif agent := self._agents.get(block.tool_use_id or ""):
                _add_last_response(agent, row)

    def _note_result(self, row: Row, logged: rows.Row, *, is_alone: bool) -> None:
        if row.model_usage_since_last_result is not None:  # a stream that would print a retry
            self._shown.add(LogFeature.RETRIES)
        if is_alone and row.is_error and isinstance(row.result, str):  # it may tell of a limit
            logged.is_api_error_message = True
            self._main.assistant(logged, rows.Message(content=row.result))

    def _note_quota(self, limits: RateLimits) -> None:
        for name, window in (limits.unified_windows or {}).items():
            if name in _WINDOWS and window and window.utilization is not None:
                reading = QuotaReading(
                    **self._main.at,
                    allowance="",
                    window=_WINDOWS[name],
                    percent=round(window.utilization * 100, 2),
                    resets=window.resets_at or 0,
                )
                self._main.add(reading)

    def _count(self, results: Sequence[Row], earlier: set[int]) -> None:
        """Make a run's requests add up. `earlier` holds the `id` of each event of other runs."""
        main = self._main
        events = [
            e for c in self._conversations() for e in c.session.events if id(e) not in earlier
        ]
        lengths = {event.key: event.chars for event in events if type(event) is Reply}
        requests = [event for event in events if type(event) is Request]
        of_main = set(map(id, main.session.events))
        own = [request for request in requests if id(request) in of_main]
        written = sum(result.usage.output_tokens or 0 for result in results if result.usage)
        if (missing := written - sum(request.output for request in own)) > 0:
            usage.share_output(missing, [r for r in own if not r.output_is_final], lengths)
        used = usage.used_by(results, self._used, own[0].model if own else "", main.at)
        main.session.events += usage.settle(used, requests, lengths)
        self._used = usage.session_so_far(results[-1], main.at)


def _add_last_response(agent: Conversation, result: Row) -> None:
    """Count a subagent's closing response, of which only its caller's result tells."""
    details = result.tool_use_result
    if not isinstance(details, ResultDetails):
        return
    try:
        counts = msgspec.json.decode(details.usage, type=rows.Usage)
    except msgspec.ValidationError:  # the run's sums still hold it
        return
    last = next((e for e in reversed(agent.session.events) if type(e) is Request), None)
    cached = (counts.cache_read_input_tokens or 0, counts.cache_creation_input_tokens or 0)
    if last and (last.input, last.cache_read, last.cache_write) == (counts.input_tokens, *cached):
        return
    model = last.model if last else str(details.resolved_model or "")
    row = result.as_logged()
    row.type = "assistant"
    message = rows.Message(id=result.uuid, model=model, stop_reason="end_turn", usage=counts)
    agent.read(agent.at["line"], row, message)
