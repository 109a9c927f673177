"""Joining a conversation's tool calls with their results, and what follows from the two."""

import re
from typing import Any

from clinic.adapters.claude_code import plans, rows, tools
from clinic.adapters.claude_code.timeline import Timeline
from clinic.adapters.common import Place, hash_text, text_argument
from clinic.paths import below
from clinic.records import Approval, Kind, LogFeature, Outcome, Plan, SkillUse, ToolCall

_KILLED = 137
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_TEAMMATE = re.compile(r"Spawned.{0,200}?^agent_id: [^@\s]+@(\S+)", re.DOTALL | re.MULTILINE)


class Calls:
    def __init__(self, timeline: Timeline) -> None:
        self.tasks = plans.TaskList()
        self.delegated: set[int] = set()  # hashes of the tasks given to subagents
        self._timeline = timeline
        self._seen: set[tuple[int, str]] = set()  # a gateway may number calls anew in each response
        self._made: set[str] = set()
        self._open: dict[str, tuple[ToolCall, dict[str, Any]]] = {}
        self._killed: list[ToolCall] = []  # since the last call was made
        self._background: dict[str, ToolCall] = {}  # commands, by the id of their task
        # Tools start while the response streams, so a result can be written before its call.
        self._early: dict[str, tuple[rows.Block, rows.Row, Place]] = {}

    def open(self, block: rows.Block, cwd: str, key: int) -> None:
        timeline = self._timeline
        call_id = block.id or timeline.identity
        if (key, call_id) in self._seen or call_id in self._open:
            return
        self._seen.add((key, call_id))
        self._made.add(call_id)
        self._killed.clear()
        arguments = block.input if isinstance(block.input, dict) else {"unparsed": block.input}
        call = tools.new_call(block.name or "", arguments, cwd, timeline.at)
        self._open[call_id] = call, arguments
        timeline.add(call, key)
        if call.kind is Kind.SKILL:
            name = text_argument(arguments, "skill", "command").strip().partition(" ")[0]
            timeline.add(SkillUse(**timeline.at, name=name.removeprefix("/")), key)
        elif call.kind is Kind.POLL:
            call.awaited = self._background.get(tools.task_of(call, arguments))
        elif call.kind is Kind.DELEGATE:
            self.delegated.add(hash_text(text_argument(arguments, "prompt")))
            timeline.session.agents_used.add(text_argument(arguments, "subagent_type"))
            if team := text_argument(arguments, "team_name"):
                timeline.session.teams.add(team)
        if call_id in self._early:
            self.close(*self._early.pop(call_id))

    def interrupted(self) -> None:
        """Note that the person stopped the work. Some clients log that as a failed command."""
        for call in self._killed:
            call.outcome = Outcome.CANCELLED

    def close(self, result: rows.Block, row: rows.Row, at: Place) -> None:
        call_id = result.tool_use_id or ""
        if call_id not in self._open:
            if call_id not in self._made:
                self._early[call_id] = result, row, at
            return
        call, arguments = self._open.pop(call_id)
        tools.finish_call(call, result, row, at)
        self._note_what_it_started(call, result, row)
        if call.exit_code == _KILLED:
            self._killed.append(call)
        if _read_instructions(call, self._timeline.session.project):
            text = _LINE_NUMBER.sub("", rows.text_of(result.content))
            self._timeline.note_instructions(call.targets[0], text)
        provides = self._timeline.session.provides
        # Older clients log a refusal, but not that a question was answered with yes.
        answer = tools.persons_answer(call, row)
        if row.permission_decision:
            provides.add(LogFeature.APPROVALS)
        if answer:
            self._timeline.session.provides_in_part.add(LogFeature.APPROVALS)
            approval = Approval(**at, tool=call.name, call=call, answer=answer)
            self._timeline.add(approval, call.key)
        if call.name in plans.TOOLS:
            provides.add(LogFeature.PLANS)
            if not result.is_error and (
                tally := self.tasks.apply(call.name, arguments, result, row)
            ):
                place = Place(path=call.path, line=call.line, time=at["time"])
                self._timeline.add(Plan(**place, items=tally[0], done=tally[1]), call.key)

    def _note_what_it_started(self, call: ToolCall, result: rows.Block, row: rows.Row) -> None:
        details = row.tool_use_result
        if isinstance(details, rows.ResultDetails) and isinstance(details.team_name, str):
            self._timeline.session.teams.add(details.team_name)
        elif call.kind is Kind.DELEGATE and (
            spawned := _TEAMMATE.match(rows.text_of(result.content))
        ):
            self._timeline.session.teams.add(spawned[1])
        if isinstance(details, rows.ResultDetails) and details.background_task_id:
            self._background[str(details.background_task_id)] = call


def _read_instructions(call: ToolCall, project: str) -> bool:
    """Whether a call read the project's instructions whole. Older clients log no other copy."""
    if not (call.whole_file and call.targets and call.targets[0].endswith(".md")):
        return False
    is_read = call.outcome is Outcome.OK and not call.unchanged
    return is_read and below(call.targets[0], project) in ("CLAUDE.md", "AGENTS.md")
