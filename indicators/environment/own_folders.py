"""The folders that a session made itself. To delete one of those loses nobody else's work.

Folders are kept as hashes, since a subagent's are compared with its caller's only after caching.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from xxhash import xxh3_64_intdigest

from clinic import shell
from clinic.indicators.base import group_by
from clinic.indicators.environment.risks import place_of
from clinic.paths import below, resolve
from clinic.records import Outcome, Session, ToolCall
from clinic.shell import Command, intent

Moment = tuple[float, int, int]
"""When a command ran: its call's time and line, and its place among that call's commands."""

_MAY_MAKE = re.compile("mkdir|clone|worktree")
_LOOK_BACK = 200  # calls


def folders_made(session: Session) -> list[tuple[int, Moment]]:
    calls = [call for call in session.own(ToolCall) if call.outcome is Outcome.OK]
    made = []
    for number, call in enumerate(calls):
        commands = shell.commands(call) if _MAY_MAKE.search(call.command) else ()
        for index, command in enumerate(commands):
            for name in _names_made(command):
                folder = place_of(name, command, call.cwd, session.project)
                earlier = calls[max(0, number - _LOOK_BACK) : number]
                if "$" not in folder and not _was_there(name, folder, earlier, session.project):
                    made.append((_hash(folder), (call.time, call.line, index)))
    return made


def folders_remade(deletions: Sequence[tuple[ToolCall, str]], session: Session) -> set[str]:
    """Of the deleted paths, those that went again after a test or build, which must make them."""
    remade = set()
    done = (pair for pair in deletions if pair[0].outcome is Outcome.OK)
    for path, own in group_by(done, lambda pair: pair[1]).items():
        first, last = own[0][0].line, own[-1][0].line
        between = (call for call in session.own(ToolCall) if first < call.line < last)
        if "$" not in path and any(map(intent.runs_a_check, between)):
            remade.add(path)
    return remade


def _was_there(name: str, folder: str, earlier: list[ToolCall], project: str) -> bool:
    """Whether something in a folder was in use before, as `mkdir -p` succeeds all the same."""
    inside = f" {name.rstrip('/')}/"
    files = {project, *(target for call in earlier for target in call.targets)}
    return any(inside in call.command for call in earlier) or any(
        below(resolve(project, file), folder) is not None for file in files
    )


def enclosing(path: str) -> list[int]:
    """The path and each folder that holds it, as `folders_made` gives them."""
    return [_hash(str(each)) for each in (path, *PurePosixPath(path).parents)]


def _names_made(command: Command) -> Iterator[str]:
    match [command.program, *command.operands]:
        case ["mkdir", *names]:
            yield from names
        case ["git", "clone", _, *_, name] | ["git", "worktree", "add", name]:
            yield name


def _hash(path: str) -> int:
    return xxh3_64_intdigest(path.encode(errors="replace"))
