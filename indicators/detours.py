"""What a failure led to: the call that worked instead, and what getting there cost."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property

from msgspec import Struct

from clinic import redact, shell
from clinic.i18n import _
from clinic.indicators.failures import (
    Cause,
    cause,
    failed_program,
    missing_program,
    setbacks,
    worked,
)
from clinic.money.bill import Bill, Place
from clinic.paths import resolve
from clinic.records import Outcome, Prompt, Purpose, Request, Session, ToolCall, once_per_session
from clinic.report import Basis, Cost
from clinic.shell import Command, intent

_CALLS_TO_RECOVER = 8
_ALIKE = 0.7
_LAUNCHER_WORDS = 4
_PATH = re.compile(r"[^\s\"':]*(?::(?=[\\/]))?[\\/][^\s\"':]+")
_MODULE = re.compile(r"No module named '?([\w.]+)")
_PLAIN_WORD = re.compile(r"[\w./+-]{1,40}")


class Waste(Struct, array_like=True):
    """The requests that read the results of some calls."""

    usd: float = 0
    tokens: float = 0
    requests: list[Place] = []
    """Those that read nothing else, and so would not have been made."""


class WayRound(Struct):
    call: ToolCall
    instead: str = ""
    """The path, or the start of the command, that took the place of the one that failed."""


class Detours:
    """The failures of one session, known or suspected, each with what followed it."""

    def __init__(self, session: Session) -> None:
        self.failures = setbacks(session)
        self._failed = set(map(id, self.failures))
        self._project = session.project
        self._calls = session.own(ToolCall)
        self._events = session.own_events

    @cached_property
    def _where(self) -> "dict[int, tuple[int, _Step]]":
        """Each call's position and step, by its `id`. Few failures are ever followed up."""
        where: dict[int, tuple[int, _Step]] = {}
        step, turn = _Step(0), 0
        for event in self._events:
            if type(event) is Prompt:
                turn += 1
            elif type(event) is Request and event.purpose is Purpose.REPLY:
                step.reader = event
                step = _Step(turn, event, is_logged=True)
            elif type(event) is ToolCall:
                if step.turn != turn:
                    step = _Step(turn)
                step.calls += 1
                where[id(event)] = len(where), step
        return where

    def way_round(self, failure: ToolCall) -> WayRound | None:
        """The call that soon did what the failed one was meant to do."""
        later = [call for call in self._following(failure) if worked(call)]
        about = cause(failure)
        if about is Cause.PROGRAM:
            ways = (WayRound(call, _substitute(failure, call)) for call in later)
            if way := next((way for way in ways if way.instead), None):
                return way
        elif about is Cause.PATH and (way := self._right_path(failure, later)):
            return way
        if about is Cause.PATH and not failure.command:
            return None
        steps = {command.name for command in _failed_steps(failure)}
        same = (call for call in later if call.name == failure.name)
        again = (c for c in same if not steps or steps & {x.name for x in shell.commands(c)})
        return next(map(WayRound, again), None)

    def waste(self, bill: Bill, failures: Iterable[ToolCall]) -> Waste:
        """What was spent on these failures, and on the calls between each and its way round."""
        steps: dict[int, tuple[_Step, set[int]]] = {}
        for call in (call for failure in failures for call in self._detour(failure)):
            step = self._where[id(call)][1]
            steps.setdefault(id(step), (step, set()))[1].add(id(call))
        waste = Waste()
        for step, calls in steps.values():
            if request := step.reader:
                charge, share = bill.charge(request), len(calls) / step.calls
                waste.usd += share * (charge.usd - charge.rebuild_usd)
                waste.tokens += share * (charge.context + charge.output)
                waste.requests += [bill.place(request)] * (share == 1)
        return waste

    def _detour(self, failure: ToolCall) -> Iterator[ToolCall]:
        yield failure
        if way := self.way_round(failure):
            for call in self._following(failure):
                # The next failure answers for what follows it.
                if self._where[id(call)][1] is self._where[id(way.call)][1]:
                    return
                if id(call) in self._failed:
                    return
                yield call

    def _following(self, failure: ToolCall) -> list[ToolCall]:
        """The next calls of the turn that were made with the failure in sight."""
        index, own = self._where[id(failure)]
        start = index + 1
        pairs = ((c, self._where[id(c)][1]) for c in self._calls[start : start + 50])
        later = [c for c, s in pairs if s.turn == own.turn and not (s is own and s.is_logged)]
        return later[:_CALLS_TO_RECOVER]

    def _right_path(self, failure: ToolCall, later: list[ToolCall]) -> WayRound | None:
        if not (wrong := missed_path(failure, self._project)):
            return None
        ways = [
            (_likeness(wrong, path), WayRound(call, path))
            for call in later
            if call.outcome is Outcome.OK
            for path in paths_used(call, self._project)
            if path != wrong
        ]
        likeness, way = max(ways, key=lambda pair: pair[0], default=(0, None))
        return way if likeness >= _ALIKE else None


@once_per_session
def detours_of(session: Session) -> Detours:
    return Detours(session)


class _Step(Struct, eq=False):
    """The calls of one response."""

    turn: int
    reader: Request | None = None  # of their results; until there is one, the one that made them
    is_logged: bool = False  # or else it may stand for several responses
    calls: int = 0


def cost_of(wastes: Iterable[Waste]) -> Cost | None:
    wastes = list(wastes)
    if not (tokens := round(sum(waste.tokens for waste in wastes))):
        return None
    return Cost(
        basis=Basis.ESTIMATED,
        method=_("the requests spent on reading the errors and on finding a way round them"),
        usd=sum(waste.usd for waste in wastes) or None,
        tokens=tokens,
    )


def missed_path(failure: ToolCall, project: str) -> str:
    """The full path that a call did not find; empty if neither it nor its error names one."""
    named = [*failure.targets, *filter(None, [failure.searched])]
    if failure.command:
        operands = (word for command in shell.commands(failure) for word in command.operands)
        said = {word.strip("'\"`\u2018\u2019:,") for word in failure.error.split()[1:]}
        named = [word for word in operands if word in said]
    elif not named:
        named = _PATH.findall(failure.error)
    return resolve(failure.cwd or project, named[0]) if named else ""


def paths_used(call: ToolCall, project: str) -> list[str]:
    named = [*call.targets, call.searched, *intent.files_printed(call)]
    named += (c.operands[0] for c in shell.commands(call) if c.program == "cd" and c.operands)
    return [resolve(call.cwd or project, path) for path in named if path]


def _likeness(wrong: str, path: str) -> float:
    """1 or more for a file of that name elsewhere; less for a name like it in the same folder."""
    (folder, _slash, name), (other_folder, _slash, other) = (
        each.rpartition("/") for each in (wrong, path)
    )
    if name == other:
        return 1 + SequenceMatcher(None, folder, other_folder).ratio()
    stem, other_stem = (each.rpartition(".")[0] or each for each in (name, other))
    is_namesake = folder == other_folder and stem.casefold() == other_stem.casefold()
    return SequenceMatcher(None, name.casefold(), other.casefold()).ratio() if is_namesake else 0


def _failed_steps(failure: ToolCall) -> list[Command]:
    program = failed_program(failure)
    return [c for c in shell.commands(failure) if program in (c.program, c.name)]


def _substitute(failure: ToolCall, call: ToolCall) -> str:
    """How a later call started what was missing: `uvx cider`, `python3`, `bin/cider`; or empty."""
    module = _MODULE.search(failure.error)
    for failed in _failed_steps(failure):
        if not module and missing_program(failure.error) not in ("", failed.program):
            continue  # another program started the missing one
        name = module[1] if module and module[1] in failed.arguments else failed.program
        for command in shell.commands(call):
            words = _start_of(command, failed, name, call.command)
            if words and all(map(_PLAIN_WORD.fullmatch, words)):
                start = " ".join(words)
                if start == redact.label(start) and not failure.command.startswith(f"{start} "):
                    return start
    return ""


def _start_of(command: Command, failed: Command, name: str, script: str) -> list[str]:
    if command.program == name:
        path = re.search(rf"(?<!\S)(?!/)[\w./-]+/{re.escape(name)}(?!\S)", script)
        return [path[0]] if path else []
    if name in command.arguments[:_LAUNCHER_WORDS] and intent.may_launch(command, name):
        # A launcher may be told the package and then the program: `mise x cider -- cider`.
        start = command.arguments.index(name)
        is_repeated = command.arguments[start + 1 : start + 3] == ("--", name)
        return [command.program, *command.arguments[: start + (3 if is_repeated else 1)]]
    is_a_version = command.program.rstrip("0123456789.") == failed.program.rstrip("0123456789.")
    is_alike = is_a_version or (
        failed.arguments == command.arguments != () and intent.are_alike(failed, command)
    )
    return [command.program] if is_alike and command.program != failed.program else []
