"""The calls in which an agent tripped on a missing path or program, and what it used instead."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from clinic import redact
from clinic.indicators.detours import Waste, detours_of
from clinic.indicators.failures import (
    Cause,
    cause,
    describe_failure,
    is_suspect,
    missing_program,
)
from clinic.indicators.knowledge.near_matches import nearest
from clinic.money.bill import PricedSession
from clinic.paths import resolve
from clinic.records import Kind, Outcome, ToolCall

_SEARCH_CALLS = 6  # that an agent gets to find the right file
_FILE = re.compile(r"""(?<![^\s"'`=])(?:[A-Za-z]:)?[\w./\\@+-]*\.\w+(?![\w./\\-])""")
_PROGRAM = re.compile(r"([a-z][\w.+-]{1,24}) ")
_MOST_CHARS = 2000


class Trip(Struct, array_like=True):
    name: str
    """A program, or a file's full path."""
    is_program: bool
    instead: str
    """The near match, or the start of a command, that worked soon after."""
    locator: str
    note: str
    waste: Waste


def find_trips(session: PricedSession) -> Iterator[Trip]:
    calls = session.own(ToolCall)
    detours = detours_of(session)
    failed = set(map(id, detours.failures))
    for index, call in enumerate(calls):
        if id(call) not in failed:
            continue
        if program := call.command and missing_program(call.error):
            way = detours.way_round(call)
            found = [(program, True, way.instead if way else "")]
        elif call.outcome is Outcome.FAILED and cause(call) is Cause.PATH:
            found = list(_missing_files(call, calls[index + 1 :], session.project))
        else:
            continue
        for name, is_program, instead in found:
            if redact.mask_secrets(name + instead) == name + instead:
                note, waste = describe_failure(call), detours.waste(session.bill, [call])
                yield Trip(name, is_program, instead, call.locator, note, waste)


def programs_run(session: PricedSession) -> list[str]:
    """The programs that began a command which worked, unless they went missing afterwards."""
    ran = set()
    for call in session.own(ToolCall):
        if call.outcome is Outcome.FAILED or is_suspect(call):
            ran.discard(missing_program(call.error))
        elif call.outcome is Outcome.OK and (first := _PROGRAM.match(call.command)):
            ran.add(first[1])
    return sorted(ran)


def _missing_files(
    call: ToolCall, later: Sequence[ToolCall], project: str
) -> Iterator[tuple[str, bool, str]]:
    worked = [each for each in later if each.outcome is Outcome.OK]
    written = {file for c in worked if c.kind is Kind.EDIT for file in _files(c, "", project)}
    used = [file for c in worked[:_SEARCH_CALLS] for file in _files(c, c.command, project)]
    for file in _files(call, call.error if call.command else "", project):
        if file not in written:  # or the agent only looked before making it
            yield file, False, nearest(file, used)


def _files(call: ToolCall, text: str, project: str) -> list[str]:
    """The files that a text names, or else those that the call is about."""
    named = _FILE.findall(text[:_MOST_CHARS]) if text else [*call.targets, call.searched]
    return list(dict.fromkeys(resolve(project, call.cwd, file) for file in named if file))
