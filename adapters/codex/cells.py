"""Code cells: which operations ran inside one, how each ended, and its share of the output.

Three partial accounts are joined. The code names the operations, but not how often a loop ran.
The client's items give outcomes, but not for every tool or in every log. The output holds only
what the code chose to print.
"""

import re
from itertools import takewhile

from clinic.adapters.codex import results, script, tools
from clinic.adapters.codex.operations import Operation, Operations
from clinic.adapters.codex.results import Result
from clinic.adapters.common import share_output
from clinic.records import Kind, Outcome

HEADER = re.compile(
    r"Script (?P<state>completed|failed|terminated|running with cell ID (?P<id>\S+))\n"
    r"(?:Wall time[^\n]*\n)?(?:Output:\n?)?"
)
_THROWN = "Script error:\n"
_CODE_ERROR = re.compile(r"(?:Reference|Type|Range|Syntax)?Error\b")
_QUOTED_COMMAND = re.compile(r"`(.*?)'?`")
_KINDS_WITH_ITEMS = (Kind.SHELL, Kind.EDIT, Kind.MCP)
_CAUGHT = re.compile(r"(?:apply_patch verification|exec_command|write_stdin) failed[^\n]*")


class Cell:
    def __init__(self, source: str, operations: Operations) -> None:
        self.members: list[Operation] = []
        self._source = source
        self._operations = operations
        self._at = operations.at.copy()
        self._parts: list[str] = []
        self._chars = 0
        for found in script.invocations(source):
            member = self.add(found.tool, found.argument)
            member.certain, member.awaited = found.certain, found.awaited

    def add(self, tool: str, argument: object) -> Operation:
        member = self._operations.start(tool, tools.as_arguments(argument), self._at)
        member.call.nested, member.call.cell = True, member.call.locator
        self.members.append(member)
        return member

    def take_output(self, parts: list[str], chars: int) -> None:
        self._parts += filter(None, parts)
        self._chars += chars

    def pause(self) -> None:
        """The cell goes on running, and may never be heard of again."""
        self._share_out([1] * len(self.members))

    def close(self, state: str, *, commands_have_items: bool) -> None:
        parts, error = self._parts, ""
        if state == "failed" and parts:
            rest, _, error = parts.pop().rpartition(_THROWN)
            parts += [rest] if rest else []
        prints_results = self._read_printed(parts)
        catches = "catch" in self._source or "allSettled" in self._source
        if error:
            self._blame(error, len(parts))
            parts.append(error)
        elif catches:
            for caught in _CAUGHT.findall("\n".join(parts)):
                self._fail(caught, None)
        if commands_have_items or prints_results:  # so a command that ran would have shown
            kinds = _KINDS_WITH_ITEMS if commands_have_items and not catches else (Kind.SHELL,)
            idle = (m for m in self.members if not m.certain and m.result is None)
            self._discard([member for member in idle if member.call.kind in kinds])
        aligned = len(parts) == len(self.members)
        for index, member in enumerate(self.members):
            if member.result is None or (state == "aborted" and _was_stopped(member.result)):
                outcome = _presumed(member, state, catches=catches)
                body = parts[index] if aligned else "\n".join(parts)
                self._operations.end(member, Result(outcome, body))
            member.call.result_line = self._operations.at["line"]
        known = (len(member.result.body) if member.result else 0 for member in self.members)
        self._share_out([len(part) for part in parts] if aligned else [size + 1 for size in known])

    def _read_printed(self, parts: list[str]) -> bool:
        """Use the results of commands that the cell printed. Return whether there were any."""
        members = self.members
        processes = [member for member in members if member.runs_process]
        if all(member.result and member.certain for member in processes):
            return False
        picks = "exit_code" in self._source
        by_part = [results.printed(part, picks_fields=picks) for part in parts]
        printed = [result for found in by_part for result in found]
        if len(members) == len(printed) == 1 and printed[0].body in parts:
            # Its output was printed apart from its other fields.
            printed[0].body = "\n".join(p for p in parts if p != printed[0].body) or printed[0].body
        pairs = list(zip(members, by_part, strict=False))
        if len(parts) == len(members) and all(len(found) <= m.runs_process for m, found in pairs):
            matched = [(member, found[0]) for member, found in pairs if found]
        elif len(printed) == len(processes):
            matched = list(zip(processes, printed, strict=True))
        else:
            matched = self._match_loosely(processes, printed.copy())
        for member, result in matched:
            if member.result is None:
                self._operations.end(member, result)
        return bool(printed)

    def _match_loosely(
        self, processes: list[Operation], printed: list[Result]
    ) -> list[tuple[Operation, Result]]:
        for known in (member.result for member in processes if member.result):
            twins = (result for result in printed if result.exit_code == known.exit_code)
            if twin := next(twins, None):
                printed.remove(twin)
        waiting = [member for member in processes if member.result is None]
        if looped := next((member for member in reversed(processes) if not member.certain), None):
            extra = len(printed) - len(waiting)
            waiting += [self.add(looped.call.name, looped.arguments) for _ in range(extra)]
        return list(zip(waiting, printed, strict=False))

    def _blame(self, error: str, printed_parts: int) -> None:
        """Mark the call that failed: a tool that cannot do its job throws, ending the cell."""
        if error.startswith("SyntaxError") and "JSON" not in error and not printed_parts:
            self._discard([member for member in self.members if member.result is None])
        elif culprit := self._fail(error, printed_parts):
            later = self.members[self.members.index(culprit) + 1 :]
            self._discard([member for member in later if member.awaited and member.result is None])
        else:  # the code itself threw, perhaps before it came to these
            for member in takewhile(lambda m: m.awaited and not m.result, reversed(self.members)):
                member.certain = False

    def _fail(self, error: str, likely_index: int | None) -> Operation | None:
        # An item that tells of a failure before any process ran lacks the reason.
        stopped = [m for m in self.members if m.result and _was_stopped(m.result)]
        suspects = stopped + [member for member in self.members if member.result is None]
        first_line = error.partition("\n")[0][:200]
        named = [member for member in suspects if member.call.name in first_line]
        if not named and (likely_index is None or _CODE_ERROR.match(error) or not suspects):
            return None
        quoted = _QUOTED_COMMAND.search(error)
        meant = [
            m for m in named if quoted and m.call.command and quoted[1].endswith(m.call.command)
        ]
        suspects = meant or named or suspects
        culprit = suspects[0]
        if culprit.result is None and likely_index is not None:
            culprit = next((m for m in self.members[likely_index:] if m in suspects), culprit)
        result = results.of_error(error)
        if culprit.result is None or result.outcome is not Outcome.FAILED:
            self._operations.end(culprit, result)
        return culprit

    def _discard(self, members: list[Operation]) -> None:
        for member in members:
            self._operations.discard(member)
            self.members.remove(member)

    def _share_out(self, weights: list[int]) -> None:
        share_output([member.call for member in self.members], self._chars, weights)


def _was_stopped(result: Result) -> bool:
    return result.outcome not in (Outcome.OK, Outcome.UNKNOWN) and result.exit_code is None


def _presumed(member: Operation, state: str, *, catches: bool) -> Outcome:
    """The outcome of an operation of which nothing was logged or printed."""
    if state == "aborted" and (member.certain or member.result):
        return Outcome.CANCELLED
    # Commands and MCP calls fail without throwing.
    throws = not (member.runs_process or member.call.kind is Kind.MCP)
    ran_through = state == "completed" and member.certain and not catches
    return Outcome.OK if throws and ran_through else Outcome.UNKNOWN
