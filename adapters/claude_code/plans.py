"""The agent's plan, replayed from the calls of its plan tools."""

import re
from typing import Any

from clinic.adapters.claude_code import rows
from clinic.adapters.common import tally_todos, text_argument

TOOLS = frozenset({"TodoWrite", "TaskCreate", "TaskUpdate"})

_CREATED = re.compile(r"Task #(\S+) created")
_DONE = "completed"

Tally = tuple[int | None, int]
"""How many items there are, or None if that cannot be read, and how many are done."""


class TaskList:
    def __init__(self) -> None:
        self.updates_anothers = False  # a session and its subagents can share one list
        self._statuses: dict[str, str] = {}

    @property
    def is_in_use(self) -> bool:
        """Whether there are tasks, which a whole team sees, unlike the items of `TodoWrite`."""
        return bool(self._statuses)

    def apply(
        self, tool: str, arguments: dict[str, Any], result: rows.Block, row: rows.Row
    ) -> Tally | None:
        """The plan after a call that was not flagged as an error; None if it changed nothing."""
        if tool == "TodoWrite":
            return tally_todos(arguments.get("todos"))
        if tool == "TaskCreate":
            return self._create(rows.text_of(result.content))
        details = row.tool_use_result
        if isinstance(details, rows.ResultDetails) and details.success is False:
            return None
        return self._update(str(arguments.get("taskId")), text_argument(arguments, "status"))

    def _create(self, result: str) -> Tally:
        if not (created := _CREATED.match(result)):
            return None, 0
        self._statuses[created[1]] = "pending"
        return self._tally()

    def _update(self, task: str, status: str) -> Tally | None:
        if task not in self._statuses:
            self.updates_anothers = True
            if status != _DONE or not self._statuses:
                return None
        if status == "deleted":
            if self._statuses[task] != _DONE:  # clearing away finished work does not undo it
                del self._statuses[task]
        elif status:
            self._statuses[task] = status
        return self._tally()

    def _tally(self) -> Tally:
        return len(self._statuses), list(self._statuses.values()).count(_DONE)
