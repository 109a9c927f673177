"""Telling failures apart: the verdicts of tests, the faults of the machine, and the rest."""

import re
from collections.abc import Sequence
from enum import StrEnum

from clinic import redact, shell
from clinic.i18n import N_
from clinic.paths import resolve
from clinic.records import Outcome, ToolCall
from clinic.shell import intent

RECOVERY_CALLS = 4
"""How many calls the agent gets to make a failed tool work."""

_GONE_WRONG = frozenset({Outcome.FAILED, Outcome.GUARDED})


class Cause(StrEnum):
    PROGRAM = "missing_program"
    LOGIN = "login"
    PERMISSION = "permission"
    NETWORK = "network"
    PATH = "missing_path"


CAUSE_LABELS = {
    Cause.PROGRAM: N_("missing program"),
    Cause.LOGIN: N_("login"),
    Cause.PERMISSION: N_("permission"),
    Cause.NETWORK: N_("network"),
    Cause.PATH: N_("missing path"),
}
_WORDING = {
    Cause.PROGRAM: re.compile(
        r"command not found|sh: (?:\d+: )?\S+: not found|is not recognized"
        r"|executable file not found|no module named|cannot find module"
    ),
    Cause.LOGIN: re.compile(
        r"not logged in|unauthorized|authentication (?:failed|required)|bad credentials"
        r"|\(publickey|could not read username|auth login"
        r"|\b1password: |gpg failed to sign|signing failed"
    ),
    Cause.PERMISSION: re.compile(
        r"permission denied|not permitted|access (?:is )?denied|read-only file system|eacces"
    ),
    Cause.NETWORK: re.compile(
        r"could not resolve host|connection (?:refused|reset|timed out)|network is unreachable"
        r"|failed to connect|name resolution|enotfound|econnrefused|certificate"
    ),
    Cause.PATH: re.compile(
        r"no such file|does not exist|cannot find (?:the )?(?:path|file)|can't open"
        r"|cannot open|enoent|\": not found|no matches found"
    ),
}
_NEVER_STARTED = re.compile(
    r"command not found|sh: (?:\d+: )?\S+: not found|is not recognized|can't open|cannot open"
    r"|^\S*python[\w.]*: no module named"
    r"|^(?:\S*/)?(?:(?:ba|z)?sh|\(eval\)):.*(?:no such file|permission denied)"
    r"|missing script|no rule to make target|no task \S+ found"
)
_STOPPED_BY_TIMEOUT = 124  # the way to try a server: `timeout 10 npm start`
_TERMINATED = (143, 144)  # `pkill -f` finds the shell that runs it too
_EMPTY_GLOB = re.compile(r"no matches found: (?!-)")  # an unquoted `--include=*.py` is a mistake
_MALFORMED_CALL = re.compile(
    r"inputvalidationerror|invalid arguments|no such tool|unknown tool|unsupported call"
    r"|exceeds maximum allowed|illegal operation on a directory|already exists"
    r"|failed to parse function arguments"
)


def went_wrong(call: ToolCall) -> bool:
    """Whether a call is the agent's failure, which a refusal or a cancellation is not."""
    return call.outcome in _GONE_WRONG


def cause(call: ToolCall) -> Cause | None:
    error = call.error.lower()
    named = next((cause for cause, wording in _WORDING.items() if wording.search(error)), None)
    return named or (Cause.PROGRAM if call.exit_code == 127 else None)


def is_verdict(call: ToolCall) -> bool:
    """Whether a failed command is a test, build, search or the like that ran and said no."""
    if (
        not call.command
        or call.exit_code in (126, 127)
        or _NEVER_STARTED.search(call.error.lower())
    ):
        return False
    if intent.runs_a_check(call) or call.exit_code == _STOPPED_BY_TIMEOUT:
        return True
    if intent.compares(call):
        return cause(call) not in (Cause.LOGIN, Cause.NETWORK, Cause.PERMISSION)
    if intent.only_looks(call):
        # A probe such as `ls a b 2>/dev/null`; or `grep`, whose finds may read like errors.
        found_nothing = call.exit_code == 1 and intent.searches(call) and not cause(call)
        return not call.error or found_nothing or bool(_EMPTY_GLOB.search(call.error))
    is_silent = not call.error and call.exit_code in (1, None, *_TERMINATED)
    return is_silent and intent.searches(call)


def is_attributable(call: ToolCall) -> bool:
    """Whether a call failed for a reason that lies in the project, the machine or a service."""
    if call.outcome is not Outcome.FAILED:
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
    path = call.targets[0].replace("\\", "/") if call.targets else ""
    if call.cwd:
        path = path.removeprefix(f"{resolve(call.cwd)}/")
    return redact.label(f"{call.name} {'/'.join(path.split('/')[-3:])}")


def describe_failure(call: ToolCall) -> str:
    error = call.error or (f"exit {call.exit_code}" if call.exit_code else "")
    return f"{describe(call)}: {error}" if error else describe(call)
