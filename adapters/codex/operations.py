"""One use of a tool, direct or inside a cell, from its call to its outcome."""

import re
from collections import deque
from typing import Any

from msgspec import Struct, field

from clinic.adapters.codex import tools
from clinic.adapters.codex.results import Result
from clinic.adapters.common import Place, mark_malformed, settle
from clinic.records import Answer, Approval, Event, Kind, Outcome, ToolCall


class Operation(Struct, eq=False):
    call: ToolCall
    arguments: dict[str, Any]
    events: list[Event]  # the call, and the plan or approval that comes with it
    result: Result | None = None
    output: list[str] = field(default_factory=list)  # so far, of a command that goes on running
    certain: bool = True
    awaited: bool = True

    @property
    def runs_process(self) -> bool:
        return self.call.kind is Kind.SHELL or self.call.name == tools.POLL_TOOL


class Operations:
    """Starts and ends operations, and follows the commands that outlive their calls."""

    def __init__(self, events: list[Event], at: Place) -> None:
        self.at = at
        self.cwd = ""
        self.asks_on_request = False
        self.reviews_automatically = False
        self.processes: dict[str, Operation] = {}
        self.withdrawn: list[Event] = []  # to be taken out once the log is read
        self._events = events
        self._latest_commands: deque[Operation] = deque(maxlen=8)

    def start(self, name: str, arguments: dict[str, Any], at: Place) -> Operation:
        call = tools.new_call(name, arguments, self.cwd, at)
        operation = Operation(call, arguments, [call])
        if name == tools.PLAN_TOOL:
            operation.events.append(tools.plan(arguments, at))
        elif name == tools.POLL_TOOL:
            call.awaited = self._awaited(arguments)
        elif self.asks_on_request and tools.asks_to_escalate(arguments):
            operation.events.append(self._approval(call))
        if call.kind is Kind.SHELL:
            self._latest_commands.append(operation)
        self._events += operation.events
        return operation

    def discard(self, operation: Operation) -> None:
        """Take back an operation that stands in a cell's code but never ran."""
        self.withdrawn += operation.events

    def end(self, operation: Operation, result: Result) -> None:
        """Set the outcome. `chars` is left to the caller, who knows what the model saw."""
        call = operation.call
        if call.name == tools.POLL_TOOL:
            result = self._polled(operation, result)
        elif result.process:
            self.processes[result.process] = operation
            operation.output.append(result.body)
        elif result.is_malformed_call:
            mark_malformed(call)
        chars = call.chars
        operation.result = result
        call.exit_code, call.guard, call.error = result.exit_code, result.guard, ""
        # The time that a command runs on in the background is not time that the agent waited.
        time = call.ended or self.at["time"]
        settle(call, result.outcome, result.body, line=self.at["line"], time=time)
        call.chars = chars
        if result.outcome is Outcome.OK:
            return
        if answer := result.answer:
            self._answer(operation, answer)
        elif call.kind is Kind.PLAN and result.outcome is not Outcome.UNKNOWN:
            self.withdrawn += operation.events[1:]  # the plan stays as it was

    def rule_saved(self, message: str) -> None:
        """Note a yes, of which the log tells only by the rule that was saved with it."""
        start = " ".join(re.findall(r'"([^"]*)"', message))
        for operation in reversed(self._latest_commands):
            asked = operation.events[-1]
            if isinstance(asked, Approval) and start and start in operation.call.command:
                if asked.answer is Answer.UNRECOGNISED:
                    asked.answer = Answer.ALLOWED
                return

    def _polled(self, poll: Operation, result: Result) -> Result:
        """Take in a poll's result. An exit belongs to the command, not the poll that saw it."""
        if result.exit_code is None and not result.process:
            return result
        if command := self._polled_command(poll.arguments):
            command.output.append(result.body)
            if result.exit_code and poll.arguments.get("chars") == "\x03":
                self.end(command, Result(Outcome.CANCELLED, "interrupted", result.exit_code))
            elif result.exit_code is not None and command.call.outcome is Outcome.UNKNOWN:
                self.end(command, Result(result.outcome, "".join(command.output), result.exit_code))
        return Result(Outcome.OK, result.body) if command or result.process else result

    def _awaited(self, arguments: dict[str, Any]) -> ToolCall | None:
        """The command that a poll looks at. A cell may print its process's id in its own words."""
        process = arguments.get("session_id")
        if isinstance(process, int | str) and str(process) not in self.processes:
            mention = re.compile(rf"(?i)session\w*(?: id)?\W{{1,4}}{re.escape(str(process))}\b")
            ended = ((each, each.result.body) for each in self._latest_commands if each.result)
            found = [(each, body) for each, body in ended if mention.search(body)]
            if len(found) == 1:
                announced, body = found[0]
                self.processes[str(process)] = announced
                announced.output.append(f"{body}\n")
        command = self._polled_command(arguments)
        return command.call if command else None

    def _polled_command(self, arguments: dict[str, Any]) -> Operation | None:
        process = arguments.get("session_id")
        if not isinstance(process, int | str):  # computed by the cell
            process = next(reversed(self.processes), "")
        return self.processes.get(str(process))

    def _approval(self, call: ToolCall) -> Approval:
        """The approval that a call implies. No row says that a person, and not a rule, gave it."""
        return Approval(
            path=call.path,
            line=call.line,
            time=call.time,
            tool=call.name,
            call=call,
            answer=Answer.UNRECOGNISED,
            automatic=self.reviews_automatically,
        )

    def _answer(self, operation: Operation, answer: Answer) -> None:
        approval = operation.events[-1]
        if not isinstance(approval, Approval):  # the client asked of its own accord
            approval = self._approval(operation.call)
            operation.events.append(approval)
            self._events.append(approval)
        approval.answer = answer
