"""Understanding shell commands from logs. They are parsed, never run."""

from functools import lru_cache

from clinic import redact
from clinic.records import ToolCall
from clinic.shell import bash, powershell
from clinic.shell.command import Command

__all__ = ["Command", "commands", "label", "outline"]

_STEPS_NAMED = 3
_PRELIMINARIES = frozenset(
    {"cd", "pushd", "popd", "echo", "printf", "set", "source", ".", "sleep", "true", "mktemp"}
)


def commands(call: ToolCall) -> tuple[Command, ...]:
    """The simple commands that a call runs, in order, with wrappers such as `sudo` removed."""
    return _parse(call.command, call.powershell)


def label(call: ToolCall) -> str:
    """A call's program and subcommand, such as `git push`, or else its tool. Safe to show."""
    found = commands(call)
    if not found:
        return call.name
    main = next((command for command in found if command.program not in _PRELIMINARIES), found[0])
    return redact.label(main.name) if main.is_named else call.name


def outline(call: ToolCall) -> str:
    """Like `label`, but for each step of a chain: `npm run lint + npm test`."""
    steps = (c for c in commands(call) if c.is_named and not c.fed_by)
    names = list(dict.fromkeys(c.name for c in steps if c.program not in _PRELIMINARIES))
    if len(names) < 2:
        return label(call)
    return redact.label(" + ".join(names[:_STEPS_NAMED] + ["…"] * (len(names) > _STEPS_NAMED)))


@lru_cache(maxsize=1024)
def _parse(script: str, is_powershell: bool) -> tuple[Command, ...]:
    if not script:
        return ()
    return tuple(powershell.parse(script) if is_powershell else bash.parse(script))
