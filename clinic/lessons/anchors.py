"""Which tool calls a lesson applies to. The hook and the replay over logs both ask this module."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.paths import identity

SHELL = "shell"
"""One name for every shell tool: Codex, for one, logs `exec_command` but tells hooks `Bash`."""

_SHELL_TOOLS = frozenset(
    {"bash", "powershell", "pwsh", "exec_command", "shell_command", "local_shell", "container.exec"}
)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_WRAPPERS = frozenset({"sudo", "env", "time", "timeout", "nohup", "nice", "exec", "xargs"})
_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{"})
_MAX_SCRIPT_CHARS = 20_000
# Left to `re`'s cache, so that a call that needs none of them does not pay to compile them.
_HERE_DOCUMENT = r"""(?ms)(?<!<)<<-?[ \t]*["']?([A-Za-z_]\w*)["']?([^\n]*)\n.*?(?:^\s*\1\s*$|\Z)"""
_QUOTED = r"""'([^']*)'|"((?:\\.|[^"\\])*)\""""
_TOKEN = rf"""(?s)#[^\n]*|[;|&()`\n]|(?:{_QUOTED}|\\.|[^\s;|&()`<>'"])+"""
_SEPARATORS = frozenset(";|&()`\n")


class Call:
    """All that anchors see of a tool call."""

    def __init__(self, tool: str, command: str = "", files: Iterable[str] = (), cwd: str = ""):
        self.tool = tool_name(tool)
        self.files = [_resolved(cwd, file) for file in files]
        self._script = command[:_MAX_SCRIPT_CHARS]

    @cached_property
    def commands(self) -> list[list[str]]:
        return list(_simple_commands(self._script))

    @cached_property
    def paths(self) -> list[str]:
        words = (word for command in self.commands for word in command)
        return self.files + [plain_path(word.rpartition("=")[2]) for word in words]


class Anchor(NamedTuple):
    kind: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Anchor":
        kind, _colon, value = text.partition(":")
        anchor = cls(kind.strip().lower(), value.strip())
        if anchor.kind not in ("path", "tool", "command") or not anchor.value.strip("./\\'\" "):
            raise ClinicError(
                _(
                    "{text} is not an anchor. Write path:src/cart.py, tool:WebFetch or "
                    "command:git push.",
                    text=repr(text),
                )
            )
        if anchor.kind != "command" and "*" in anchor.value:
            raise ClinicError(_("{text} has a wildcard, and anchors take none.", text=repr(text)))
        return anchor

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}"

    @property
    def is_bare_file_name(self) -> bool:
        return self.kind == "path" and "/" not in plain_path(self.value)

    @property
    def is_broad(self) -> bool:
        """Whether it names a whole tool, a program without arguments, or a file in any folder."""
        is_bare_program = self.kind == "command" and len(self.value.split()) == 1
        return self.kind == "tool" or is_bare_program or self.is_bare_file_name

    def matches(self, call: Call) -> bool:
        if self.kind == "tool":
            return call.tool == tool_name(self.value)
        if self.kind == "path":
            ending = plain_path(self.value).removeprefix("~/")
            return any(_ends_with(path, ending) for path in call.paths)
        program, *arguments = (word.strip("'\"") for word in self.value.split())
        return any(_runs(command, program, arguments) for command in call.commands)


def tool_name(name: str) -> str:
    # Codex writes an MCP server's hyphens as underscores.
    name = name.casefold().replace("-", "_")
    return SHELL if name in _SHELL_TOOLS else name


def plain_path(path: str) -> str:
    """One spelling of a path, whichever system wrote it."""
    return identity(path).casefold()


def _resolved(cwd: str, file: str) -> str:
    path = plain_path(file)
    is_absolute = path[:1] == "/" or path[1:3] == ":/"
    return path if is_absolute else plain_path(posixpath.join(cwd, path))


def _ends_with(path: str, ending: str) -> bool:
    return path == ending or path.endswith(f"/{ending}")


def _runs(command: list[str], program: str, arguments: list[str]) -> bool:
    if _program(command[0]) != _program(program):
        return False
    rest = iter(command[1:])  # used up as it is searched, so the order counts
    return all(any(_ends_with(word, wanted) for word in rest) for wanted in arguments)


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].casefold().removesuffix(".exe")


def _simple_commands(script: str) -> Iterator[list[str]]:
    """The simple commands, cut roughly: `clinic.shell` imports too slowly for the hook."""
    if "<<" in script:
        script = re.sub(_HERE_DOCUMENT, r"\2", script)
    words: list[str] = []
    for match in re.finditer(_TOKEN, script.replace("\\\n", " ") + "\n"):
        if match[0] in _SEPARATORS:
            yield from _unwrapped(words)
            words = []
        elif not match[0].startswith("#"):
            words.append(re.sub(f"(?s){_QUOTED}", r"\1\2", match[0]))


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    """The command itself, and the one that it starts if it is `sudo`, `bash -c` or the like."""
    for index, word in enumerate(words):
        if word in _KEYWORDS or re.match(r"\w+=|-|[\d.]+[smh]?$", word):
            continue
        yield words[index:]
        program, rest = _program(word), words[index + 1 :]
        if program in _SHELLS and rest[1:] and rest[0] in ("-c", "-lc"):
            yield from _simple_commands(rest[1])
        if program not in _WRAPPERS:
            return
