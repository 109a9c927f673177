"""The shape of a failure: what is the same each time that one mistake is made."""

import re
from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from clinic import redact, shell
from clinic.i18n import N_, _
from clinic.indicators.failures import NOT_INSTALLED, Cause, cause, is_attributable, missing_program
from clinic.paths import below, identity, resolve
from clinic.patterns import lazy_pattern
from clinic.provenance import as_path
from clinic.records import Kind, Outcome, ToolCall
from clinic.report import SessionSummary
from clinic.repositories import Repositories
from clinic.shell import intent

_MIN_ERROR_CHARS = 12
_NO_SUCH_PROGRAM = 127
_SAYS_NOTHING = lazy_pattern(
    r"\W*(?:error\W*)?(?:exit (?:code|status) N"
    r"|(?:command |task |tests? )?(?:failed|timed out)\b.{0,24}"
    r"|request failed with status code N|.*\btimeout (?:of )?Nms exceeded"
    r"|.*\b(?:assertion|syntax|jsondecode)error\b.*|.*parse error.*"
    r"|killed by signal)\W*",
    re.IGNORECASE,
)
_PATH = lazy_pattern(r"[^\s\"']*[\\/][^\s\"']+")
# Ids are made of these in English, so they are translated only where they are shown.
_MISSING, _FORBIDDEN = N_("does not exist"), N_("not permitted")


class Shape(Struct, frozen=True, array_like=True, eq=False):
    """One kind of failure. Two are equal if their ids are, though their errors' numbers differ."""

    hashed: tuple[str, str, str, str]
    """What the id is made of: the tool, the program, the error and, if it matters, the place."""
    tool: str  # "shell" for any harness's shell, "file" for any tool that missed one, or "root"
    program: str  # or the end of the file's path, or the wrong root
    error: str
    sealed: str = ""
    """The id itself, where `hashed` is left empty because it would put a secret in the cache."""

    @property
    def id(self) -> str:
        return self.sealed or _id_of(self.hashed)

    @property
    def is_a_missing_program(self) -> bool:
        return self.error == NOT_INSTALLED

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shape) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def placed(self, session: SessionSummary, repositories: Repositories) -> "Shape":
        """The shape that this failure has in every worktree and subfolder of its repository."""
        if self.sealed:
            return self
        folder = resolve(session.project)
        main = resolve(repositories.in_main_checkout(session.project))

        def moved(file: str) -> str:
            is_at_the_top = self.tool == "file" and file.startswith(f"{_name(folder)}/")
            return _name(main) + file.removeprefix(_name(folder)) if is_at_the_top else file

        tool, program, error, place = self.hashed
        error = error.replace(redact.mask_numbers(folder), redact.mask_numbers(main))
        place = place and (redact.stable_label(repositories.clone_name(session.repo)) or place)
        hashed = (tool, moved(program), error, place)
        return Shape(hashed, tool, moved(self.program), self.error.replace(folder, main))

    def in_words(self) -> str:
        """The failure as a sentence."""
        name = as_path(self.program)
        if self.is_a_missing_program:
            return _("The agent tried to run `{name}`, which was not found.", name=self.program)
        if self.tool == "root":
            return _("The agent began paths with the wrong folder, `{name}`.", name=name)
        if self.error == _MISSING:
            return _("The agent looked for `{name}`, which does not exist.", name=name)
        if self.error == _FORBIDDEN:
            return _("The agent was denied access to `{name}`.", name=name)
        return _("The agent got the error “{error}”.", error=str(self))

    def __str__(self) -> str:
        is_ours = self.error in (_MISSING, _FORBIDDEN)
        who = f"{self.program or self.tool}: "
        return who + (_(self.error) if is_ours else self.error.removeprefix(who))


@lru_cache(maxsize=1024)  # every comparison of two shapes asks
def _id_of(parts: tuple[str, ...]) -> str:
    return xxh3_64_hexdigest("\n".join(parts).encode(errors="replace"))[:10]


def shape_of(call: ToolCall, project: str) -> Shape | None:
    """The shape of a known or suspected failure, if attributable and specific enough for a fix."""
    signature = call.error and (call.error_signature or redact.mask_numbers(call.error))
    if len(signature) < _MIN_ERROR_CHARS or _SAYS_NOTHING.fullmatch(signature):
        return None
    if call.kind is Kind.POLL or call.outcome is Outcome.GUARDED:
        return None
    # Tests that lack the same module in session after session are not red: they cannot start.
    cannot_start = cause(call) is Cause.PROGRAM and intent.runs_a_check(call)
    if not (is_attributable(call) or cannot_start):
        return None
    # Users have stored ids, so what is hashed must stay as it is, whatever is shown.
    hashed = _parts(call, project, signature, redact.stable_label)
    tool, program, error, _place = _parts(call, project, call.error, redact.label)
    shape = Shape(hashed, tool, program, error)
    if redact.MASK in program + error:
        return Shape(("", "", "", ""), tool, program, error, sealed=shape.id)
    return shape


def _parts(
    call: ToolCall, project: str, error: str, label: Callable[[str], str]
) -> tuple[str, str, str, str]:
    """Returns the tool, the program, the error and, if it matters, the project's name."""
    if not is_attributable(call):
        return "shell", shell.label(call), error, _name(project)
    about = cause(call)
    place = _project_of_the_path(call, project, error) if about is Cause.PATH else ""
    if not call.command:
        if about in (Cause.PATH, Cause.PERMISSION) and (file := label(_file(call, error))):
            # One wrong guess at a file, whichever tool made it and in whichever clone.
            return "file", file, _MISSING if about is Cause.PATH else _FORBIDDEN, place
        return call.name, "", error, place
    if (missing := missing_program(error)) and "not found" in error:
        # It may be any link of a chain, and shells word it differently.
        return "shell", missing, NOT_INSTALLED, ""
    return "shell", shell.label(call), error, place


def program_shape(program: str) -> Shape:
    """The shape of all failures to find one program, in the words of any shell."""
    hashed = ("shell", redact.mask_numbers(program), NOT_INSTALLED, "")
    return Shape(hashed, "shell", program, NOT_INSTALLED)


def root_shape(folder: str, project: str) -> Shape:
    """The shape of all failures on paths that begin with the wrong folder."""
    error = _("wrong folder at the start of paths")
    if inside := below(folder, project):
        hashed = ("root", redact.path(inside), "", _name(project))
    else:
        hashed = ("root", redact.path(identity(folder)), "", "")
    return Shape(hashed, "root", redact.path(inside or folder), error)


def _project_of_the_path(call: ToolCall, project: str, error: str) -> str:
    """The project that a failure is tied to.

    Unrelated projects all lack a `src/index.ts`, and no one fix is for them all.
    """
    root = resolve(project)
    named = call.targets or _PATH.findall(error.split(": ", 1)[-1])  # after who complains
    if named:
        return _name(project) if resolve(root, named[0]).startswith(f"{root}/") else ""
    return "" if call.exit_code == _NO_SUCH_PROGRAM else _name(project)


def _name(project: str) -> str:
    return redact.stable_label(resolve(project).rpartition("/")[2])


def _file(call: ToolCall, error: str) -> str:
    paths = call.targets or _PATH.findall(error)
    return "/".join(re.split(r"[\\/]", paths[0])[-2:]) if paths else ""
