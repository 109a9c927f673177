"""Telling failures apart: the verdicts of tests, the faults of the machine, and the rest."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache

from clinic import redact, shell
from clinic.i18n import N_, _
from clinic.paths import resolve
from clinic.patterns import lazy_pattern
from clinic.records import Kind, Outcome, Session, ToolCall, once_per_session
from clinic.shell import intent
from clinic.shell.command import program_name

RECOVERY_CALLS = 4
"""How many calls the agent gets to make a failed tool work."""

NOT_INSTALLED = "command not found"
"""The one wording for what each shell says of a missing program. Ids are hashed from it."""

_PROGRAM_FINDERS = ("command", "which", "type", "where")
_GONE_WRONG = frozenset({Outcome.FAILED, Outcome.GUARDED})


class Cause(StrEnum):
    PROGRAM = "missing_program"
    LOGIN = "login"
    PERMISSION = "permission"
    NETWORK = "network"
    PATH = "missing_path"
    NOT_FOUND = "not_found"
    SERVICE = "service"
    REJECTED = "rejected"
    USAGE = "usage"


LASTING_CAUSES = frozenset({Cause.PROGRAM, Cause.LOGIN, Cause.PERMISSION, Cause.NETWORK})
"""The faults of the machine, which stay until a person mends them."""


CAUSE_LABELS = {
    Cause.PROGRAM: N_("program or module not installed"),
    Cause.LOGIN: N_("login or signing failed"),
    Cause.PERMISSION: N_("permission denied"),
    Cause.NETWORK: N_("no connection"),
    Cause.PATH: N_("no such file, folder or program"),
    Cause.NOT_FOUND: N_("not found on the server"),
    Cause.SERVICE: N_("server down or busy"),
    Cause.REJECTED: N_("rejected by the server"),
    Cause.USAGE: N_("wrong arguments"),
    None: N_("other error"),
}
_STATUS = r"(?:http(?:/[\d.]+| error)?|status(?: code)?:?|returned error:) "
_WORDING = {
    Cause.PROGRAM: lazy_pattern(
        r"command not found|sh: (?:\d+: )?\S+: not found|is not recognized"
        r"|commandnotfoundexception"
        r"|executable file not found|no module named|cannot find module|linker \S+ not found"
        r"|^error: no such (?:sub)?command"
    ),
    Cause.LOGIN: lazy_pattern(
        r"not logged in|unauthorized|authentication (?:failed|required)|bad credentials"
        r"|\(publickey|could not read username|auth login"
        r"|\b1password: |gpg failed to sign|signing failed"
    ),
    Cause.PERMISSION: lazy_pattern(
        r"permission denied|not permitted|access (?:is )?denied|read-only file system|eacces"
    ),
    Cause.NETWORK: lazy_pattern(
        r"could not resolve host|connection (?:refused|reset|timed out)|network is unreachable"
        r"|failed to connect|name resolution|enotfound|econnrefused|certificate"
    ),
    Cause.PATH: lazy_pattern(
        r"no such file|does not exist|cannot find (?:the )?(?:path|file)|can't open"
        r"|cannot open|enoent|\": not found|no matches found"
    ),
    Cause.NOT_FOUND: lazy_pattern(rf"{_STATUS}404\b|\b404:? not found|\be404\b"),
    Cause.SERVICE: lazy_pattern(
        rf"{_STATUS}(?:5\d\d|429)\b|service unavailable|bad gateway|rate limit exceeded"
    ),
    Cause.REJECTED: lazy_pattern(
        rf"{_STATUS}4\d\d\b|403 forbidden|protected branch|failed to push|not mergeable|^graphql: "
    ),
    Cause.USAGE: lazy_pattern(
        r"(?:unknown|invalid|illegal|unrecognized|unexpected) (?:flag|option|argument|json field)"
        r"|^usage: |^accepts .*arg|a value is required|is incompatible with"
    ),
}
_MISSING_PROGRAM = lazy_pattern(
    r"command not found: ([\w.+-]+)|([\w.+-]+): (?:command )?not found(?!:)"
    r"|'([\w.+-]+)' is not recognized|\(([\w.+-]+):String\) \[\], CommandNotFound"
)
_EXPECTS_TO_FAIL = lazy_pattern(r"\|\| *(?:true|:|echo)\s*(?:[^&|]|$)")
_MAY_HIDE_AN_EXIT = lazy_pattern(r"[|;\n]")
_NEVER_STARTED = lazy_pattern(
    r"command not found|sh: (?:\d+: )?\S+: not found|is not recognized|can't open|cannot open"
    r"|commandnotfoundexception"
    r"|^\S*python[\w.]*: no module named"
    r"|^(?:\S*/)?(?:(?:ba|z)?sh|\(eval\)):.*(?:no such file|permission denied)"
    r"|missing script|no rule to make target|no task \S+ found"
    r"|^(?:\S+: )?error: (?:no such (?:sub)?command|unexpected argument|unrecognized arguments)"
)
_STOPPED_BY_TIMEOUT = 124  # the way to try a server: `timeout 10 npm start`
_TERMINATED = (143, 144)  # `pkill -f` finds the shell that runs it too
_SHELL_OR_GIT = lazy_pattern(r"\w*sh\b|\(eval\)|fatal$|error$")
_EMPTY_GLOB = lazy_pattern(r"no matches found: (?!-)")  # an unquoted `--include=*.py` is a mistake
_MALFORMED_CALL = lazy_pattern(
    r"inputvalidationerror|invalid arguments|no such tool|unknown tool|unsupported call"
    r"|exceeds maximum allowed|illegal operation on a directory|already exists"
    r"|failed to parse function arguments"
)


def went_wrong(call: ToolCall) -> bool:
    """Whether a call is the agent's failure, which a refusal or a cancellation is not."""
    return call.outcome in _GONE_WRONG


def is_suspect(call: ToolCall) -> bool:
    """Whether a command's exit code is lost, and its output ends as that of a failure does."""
    if not call.error or call.outcome not in (Outcome.OK, Outcome.UNKNOWN):
        return False
    if call.outcome is Outcome.OK and not _MAY_HIDE_AN_EXIT.search(call.command.strip()):
        return False
    if _runs_what_is_missing(call):
        program = missing_program(call.error)
        asked = (c.arguments for c in shell.commands(call) if c.program in _PROGRAM_FINDERS)
        return not any(program in arguments for arguments in asked)
    return not (intent.ends_in_a_display(call) or _EXPECTS_TO_FAIL.search(call.command))


def worked(call: ToolCall) -> bool:
    """Whether nothing shows that a call failed or was stopped. Its outcome need not be logged."""
    return call.outcome in (Outcome.OK, Outcome.UNKNOWN) and not is_suspect(call)


@once_per_session
def setbacks(session: Session) -> list[ToolCall]:
    """The session's calls that went wrong, or are suspected of it."""
    found: dict[object, ToolCall] = {}
    for call in session.own(ToolCall):
        if went_wrong(call):
            found[id(call)] = call
        elif call.error and is_suspect(call):
            # The commands of a code cell may share one output, which tells of one failure.
            key = (call.locator, call.result_hash) if call.nested else id(call)
            if key not in found or not _runs_what_is_missing(found[key]):
                found[key] = call
    kept = set(map(id, found.values()))
    return [call for call in session.own(ToolCall) if id(call) in kept] if kept else []


def hedged(summary: str, suspected: int, total: int) -> str:
    """A finding's summary, saying how many of its failures are only suspected."""
    if not suspected:
        return summary
    if suspected == total:
        return _(
            "{summary} These failures are only suspected: the output shows errors, but the log "
            "does not mark the calls as failed.",
            summary=summary,
        )
    return _(
        "{summary} For {count} of the failures this is only suspected: the output shows an error, "
        "but the log does not mark the call as failed.",
        summary=summary,
        count=suspected,
    )


def unknown_outcomes(calls: Iterable[ToolCall]) -> int:
    """How many commands may have failed unseen, as the log does not say how they ended."""
    return sum(call.kind is Kind.SHELL and call.outcome is Outcome.UNKNOWN for call in calls)


def as_a_floor(summary: str, calls: Iterable[ToolCall]) -> str:
    """A summary that counts the failures among these calls, saying so if there may be more."""
    if not (unknown := unknown_outcomes(calls)):
        return summary
    return _(
        "{summary} There may be more: {count:command|commands} returned without an exit code.",
        summary=summary,
        count=unknown,
    )


def missing_program(error: str) -> str:
    """The program that a shell says it cannot find. Each shell words that differently."""
    found = _MISSING_PROGRAM.search(error)
    return found[found.lastindex or 0] if found else ""


def failed_program(call: ToolCall) -> str:
    """The step of a failed command that is most likely at fault; empty if it has none."""
    if _runs_what_is_missing(call):
        return missing_program(call.error)
    named = [command for command in shell.commands(call) if command.is_named]
    speaker = program_name(call.error.partition(": ")[0])
    complained = (redact.label(command.name) for command in named if command.program == speaker)
    return next(complained, shell.label(call) if named else "")


def _runs_what_is_missing(call: ToolCall) -> bool:
    program = missing_program(call.error)
    return bool(program) and any(command.program == program for command in shell.commands(call))


def cause(call: ToolCall) -> Cause | None:
    return _named_in(call.error.lower()) or (Cause.PROGRAM if call.exit_code == 127 else None)


@lru_cache(maxsize=256)  # each indicator asks about the same errors
def _named_in(error: str) -> Cause | None:
    return next((cause for cause, wording in _WORDING.items() if wording.search(error)), None)


def is_verdict(call: ToolCall) -> bool:
    """Whether a failed command is a test, build, search or the like that ran and said no."""
    if not call.command or call.exit_code in (126, 127):
        return False
    if _found_something(call):
        return True
    if _NEVER_STARTED.search(call.error.lower()):
        return False
    if intent.runs_a_check(call) or call.exit_code == _STOPPED_BY_TIMEOUT:
        return True
    if intent.compares(call):
        return cause(call) not in (Cause.LOGIN, Cause.NETWORK, Cause.PERMISSION)
    if intent.only_looks(call):
        # A probe such as `ls a b 2>/dev/null`; or `grep`, whose finds may read like errors.
        found_nothing = call.exit_code == 1 and intent.searches(call) and not cause(call)
        return not call.error or found_nothing or bool(_EMPTY_GLOB.search(call.error))
    if call.error:
        return False
    is_a_probe = not call.printed_more and intent.probes(call)
    return is_a_probe or (call.exit_code in (1, None, *_TERMINATED) and intent.searches(call))


def _found_something(call: ToolCall) -> bool:
    """Whether it is a search or a read that gave results, though it ended with an exit code."""
    if not call.printed_more or call.powershell:
        return False
    speaker = program_name(call.error.partition(": ")[0])
    if intent.is_finder(speaker):
        return cause(call) in (Cause.PATH, Cause.PERMISSION)
    programs = {command.program for command in shell.commands(call)}
    # If none of the programs said it, what reads like an error is a line of some file.
    return intent.only_looks(call) and not (speaker in programs or _SHELL_OR_GIT.match(speaker))


def is_attributable(call: ToolCall) -> bool:
    """Whether a call failed for a reason that lies in the project, the machine or a service."""
    if call.outcome is not Outcome.FAILED and not is_suspect(call):
        return False
    # The error of a verdict or of a malformed call itself tells the agent what to do instead.
    return not (is_verdict(call) if call.command else _MALFORMED_CALL.search(call.error.lower()))


def recovery(calls: Sequence[ToolCall], index: int) -> ToolCall | None:
    """The success of the same tool that soon followed the failure at `index`."""
    following = calls[index + 1 : index + 1 + RECOVERY_CALLS]
    name = calls[index].name
    return next((c for c in following if c.name == name and c.outcome is Outcome.OK), None)


def describe(call: ToolCall) -> str:
    """A call in a few words that are safe to show: `git push`, or `read src/cart.py`."""
    if call.command:
        return shell.outline(call)
    path = (call.targets[0] if call.targets else call.searched).replace("\\", "/")
    if call.cwd:
        path = path.removeprefix(f"{resolve(call.cwd)}/")
    return redact.label(f"{call.name} {'/'.join(path.split('/')[-3:])}")


def describe_failure(call: ToolCall) -> str:
    what, error = describe(call), call.error
    if _runs_what_is_missing(call):
        what, error = missing_program(error), NOT_INSTALLED
    elif not error and call.exit_code:
        error = _("exit code {code}", code=str(call.exit_code))
    text = f"{what}: {error.removeprefix(f'{what}: ')}" if error else what
    return as_suspected(text) if is_suspect(call) else text


def as_suspected(note: str) -> str:
    return _("{note} (suspected from its output)", note=note)
