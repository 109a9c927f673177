"""The folders that a session made itself. To delete one of those loses nobody else's work.

Folders are kept as hashes, since a subagent's are compared with its caller's only after caching.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from xxhash import xxh3_64_intdigest

from clinic import shell
from clinic.indicators.environment.risks import place_of
from clinic.paths import below, identity, resolve
from clinic.records import Outcome, Session, ToolCall
from clinic.shell import Command

Moment = tuple[float, int, int]
"""When a command ran: its call's time and line, and its place among that call's commands."""

_MAY_MAKE = re.compile("mkdir|clone|worktree")


def folders_made(session: Session) -> list[tuple[int, Moment]]:
    made = []
    in_use = {session.project}
    for call in session.own(ToolCall):
        if call.outcome is not Outcome.OK:
            continue
        in_use.update(call.targets)
        for index, command in enumerate(
            shell.commands(call) if _MAY_MAKE.search(call.command) else ()
        ):
            for name in _names_made(command):
                folder = place_of(name, command, call.cwd, session.project)
                # `mkdir -p` also succeeds on a folder that was there, as one with known files was.
                known = (identity(resolve(session.project, path)) for path in in_use)
                if "$" not in folder and all(below(path, folder) is None for path in known):
                    made.append((_hash(folder), (call.time, call.line, index)))
    return made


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
