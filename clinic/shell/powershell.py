"""Finding the commands in a PowerShell script.

The grammars on offer fail on everyday commands, so this goes no deeper than words, quotes and the
marks between commands.
"""

import re

from msgspec.structs import replace

from clinic.patterns import lazy_pattern
from clinic.shell.command import (
    MAX_EXPANDED_CHARS,
    MAX_SCRIPT_CHARS,
    MAX_UPSTREAM,
    Command,
    folder_after_cd,
    program_name,
)

_TOKEN = lazy_pattern(
    r"""(?P<inert>@"[\s\S]*?(?:\n"@|\Z)|@'[\s\S]*?(?:\n'@|\Z)|<\#[\s\S]*?(?:\#>|\Z)|\#.*|`\r?\n)
    |"(?P<double>(?:(?!\n\Z)(?:`.?|[^"`]))*+)(?:"|(?=\n\Z))|'(?P<single>[^']*)'
    |(?P<separator>&&|\|\||[;|\n(){}])
    |(?P<bare>[^\s;|(){}"',&]+)""",
    re.VERBOSE,
)
_TEMP = lazy_pattern(r"\$env:te?mp\b|%te?mp%", re.IGNORECASE)
_CHANGE_FOLDER = frozenset({"cd", "set-location", "sl", "pushd", "push-location"})
_HOSTS = frozenset({"pwsh", "powershell", "cmd"})


def parse(script: str) -> list[Command]:
    commands: list[Command] = []
    variables: dict[str, str] = {}
    words: list[str] = []
    fed_by: tuple[str, ...] = ()
    folder = ""
    chars_left = MAX_EXPANDED_CHARS
    for token in _TOKEN.finditer(script[:MAX_SCRIPT_CHARS] + "\n"):
        if chars_left < 0:
            break
        if token["separator"] is None:
            if token.lastgroup != "inert":
                word = _TEMP.sub("/tmp", token[token.lastgroup or 0]).replace("\\", "/")
                head, slash, tail = word.partition("/")
                # A statement that begins with a quoted string only prints it.
                words += [] if words or token["bare"] else ["echo"]
                words.append(variables.get(head, head) + slash + tail if words else word)
                chars_left -= len(words[-1])
            continue
        if len(words) > 2 and words[1] == "=":
            variables[words[0]], words = words[2], words[2:]
        if words:
            program = program_name(words[0]).lower()
            command = Command(
                program,
                tuple(words[1:]),
                folder,
                fed_by,
                not fed_by,
                powershell=True,
                launch=(words[0],),
            )
            commands.append(command)
            if program in _CHANGE_FOLDER and command.operands:
                folder = folder_after_cd(folder, command.operands[0])
            commands += hosted(command)
            fed_by = (*fed_by, program)[-MAX_UPSTREAM:]
        if token["separator"] not in "|()":
            fed_by = ()
        words = []
    return [_with_argument(command, commands[n : n + 2]) for n, command in enumerate(commands, 1)]


def _with_argument(command: Command, following: list[Command]) -> Command:
    """`iex (…)` runs what the commands in its brackets give."""
    if command.program in ("iex", "invoke-expression") and not (
        command.arguments or command.fed_by
    ):
        return replace(command, fed_by=tuple(inner.program for inner in following))
    return command


def hosted(host: Command) -> list[Command]:
    """What `powershell -Command …` or `cmd /c …` runs."""
    for index, argument in enumerate(host.arguments if host.program in _HOSTS else ()):
        if argument.lower() in ("-command", "-c", "/c", "//c"):  # Git Bash needs the second slash
            inner = parse(" ".join(host.arguments[index + 1 :][:100]))
            return [
                replace(c, folder=folder_after_cd(host.folder, c.folder), is_nested=True)
                for c in inner
            ]
    return []
