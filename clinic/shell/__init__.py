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
    | {"print", "break", "continue", "exit"}
)


def commands(call: ToolCall) -> tuple[Command, ...]:
    """The simple commands that a call runs, in order, with wrappers such as `sudo` removed."""
    return _parse(call.command, call.powershell)


def label(call: ToolCall) -> str:
    """A call's program and subcommand, such as `git push`, or else its tool. Safe to show."""
    return redact.label(_step_names(call)[0])


def outline(call: ToolCall) -> str:
    """Like `label`, but for each step of a chain: `npm run lint + npm test`."""
    names = _step_names(call)
    return redact.label(" + ".join(names[:_STEPS_NAMED] + ["…"] * (len(names) > _STEPS_NAMED)))


def _step_names(call: ToolCall) -> list[str]:
    named = [command for command in commands(call) if command.is_named]
    working = [command for command in named if command.program not in _PRELIMINARIES]
    steps = [command for command in working if command.is_step] or working[-1:] or named[:1]
    return list(dict.fromkeys(command.name for command in steps)) or [call.name]


@lru_cache(maxsize=1024)
def _parse(script: str, is_powershell: bool) -> tuple[Command, ...]:
    if not script:
        return ()
    return tuple(powershell.parse(script) if is_powershell else bash.parse(script))
