"""The shape of a failure: what is the same each time that one mistake is made."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from msgspec import Struct
from msgspec.structs import astuple
from xxhash import xxh3_64_hexdigest

from clinic import redact, shell
from clinic.indicators.failures import RECOVERY_CALLS, Cause, cause, is_attributable
from clinic.records import Kind, Outcome, ToolCall
from clinic.shell import intent
from clinic.shell.paths import resolve

_MIN_ERROR_CHARS = 12
_ALIKE = 0.7
_NO_SUCH_PROGRAM = 127
_SAYS_NOTHING = re.compile(
    r"\W*(?:error\W*)?(?:exit (?:code|status) N"
    r"|(?:command |task |tests? )?(?:failed|timed out)\b.{0,24}"
    r"|request failed with status code N|.*\btimeout (?:of )?Nms exceeded"
    r"|.*\b(?:assertion|syntax|jsondecode)error\b.*|.*parse error.*"
    r"|killed by signal)\W*",
    re.IGNORECASE,
)
_MISSING_PROGRAM = re.compile(
    r"command not found: (?P<after>[\w.+-]+)|(?P<before>[\w.+-]+): (?:command )?not found(?!:)"
)
_PATH = re.compile(r"[^\s\"']*[\\/][^\s\"']+")


class Shape(Struct, frozen=True, array_like=True):
    tool: str  # "shell" for any harness's shell, "file" for any tool that missed one
    program: str  # or the end of the file's path
    error: str
    project: str = ""  # its folder's name, if the same words mean something else in another

    @property
    def id(self) -> str:
        return xxh3_64_hexdigest("\n".join(astuple(self)).encode(errors="replace"))[:10]

    def __str__(self) -> str:
        return f"{self.program or self.tool}: {self.error}"


def shape_of(call: ToolCall, project: str) -> Shape | None:
    """A failure's shape; None unless it is attributable, and specific enough for one fix."""
    error = call.error
    if len(error) < _MIN_ERROR_CHARS or _SAYS_NOTHING.fullmatch(error):
        return None
    if call.kind is Kind.POLL or call.outcome is not Outcome.FAILED:
        return None
    about = cause(call)
    if not is_attributable(call):
        # Tests that lack the same module in session after session are not red: they cannot start.
        cannot_start = about is Cause.PROGRAM and intent.runs_a_check(call)
        return Shape("shell", shell.label(call), error, _name(project)) if cannot_start else None
    place = _project_of_the_path(call, project) if about is Cause.PATH else ""
    if not call.command:
        if about in (Cause.PATH, Cause.PERMISSION) and (file := _file(call)):
            # One wrong guess at a file, whichever tool made it and in whichever clone.
            fault = "does not exist" if about is Cause.PATH else "not permitted"
            return Shape("file", file, fault, place)
        return Shape(call.name, "", error, place)
    if missing := _MISSING_PROGRAM.search(error):
        # It may be any link of a chain, and shells word it differently.
        return Shape("shell", missing["after"] or missing["before"], "command not found")
    return Shape("shell", shell.label(call), error, place)


def worked_next(calls: Sequence[ToolCall], index: int, shape: Shape) -> ToolCall | None:
    """The success most like the failure at `index`, of those that soon followed it."""
    failed = calls[index]
    soon = [c for c in calls[index + 1 : index + 1 + RECOVERY_CALLS] if c.outcome is Outcome.OK]
    if shape.tool == "file":
        files = {_file(call): call for call in reversed(soon) if call.targets}
        return next((files[f] for f in get_close_matches(shape.program, files, 1, _ALIKE)), None)
    words = set(failed.command.split())
    same_tool = (call for call in soon if call.name == failed.name)
    return max(same_tool, key=lambda c: len(words.intersection(c.command.split())), default=None)


def _project_of_the_path(call: ToolCall, project: str) -> str:
    """The project that a failure is tied to.

    Unrelated projects all lack a `src/index.ts`, and no one fix is for them all.
    """
    root = resolve(project)
    named = call.targets or _PATH.findall(call.error.split(": ", 1)[-1])  # after who complains
    if named:
        return _name(project) if resolve(root, named[0]).startswith(f"{root}/") else ""
    return "" if call.exit_code == _NO_SUCH_PROGRAM else _name(project)


def _name(project: str) -> str:
    return redact.label(resolve(project).rpartition("/")[2])


def _file(call: ToolCall) -> str:
    paths = call.targets or _PATH.findall(call.error)
    ending = "/".join(re.split(r"[\\/]", paths[0])[-2:]) if paths else ""
    return redact.label(ending)
