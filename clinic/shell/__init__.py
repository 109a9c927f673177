"""Understanding shell commands from logs. They are parsed, never run."""

from functools import lru_cache

from clinic import redact
from clinic.records import ToolCall
from clinic.shell import bash, powershell
from clinic.shell.command import Command

__all__ = ["Command", "commands", "label"]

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


@lru_cache(maxsize=1024)
def _parse(script: str, is_powershell: bool) -> tuple[Command, ...]:
    if not script:
        return ()
    return tuple(powershell.parse(script) if is_powershell else bash.parse(script))
