"""How clinic names itself in the commands that it prints, so that they work when pasted.

A message writes a command in backticks, as in `clinic undo`, and `runnable` names the program in
it. Translated messages and errors pass through that by themselves. Other text uses `program()`.
"""

import os
import re
import shlex
import sys
from pathlib import Path

_NAME = "clinic"
_IN_BACKTICKS = re.compile(rf"(?<=`){_NAME}(?= [a-z])")
_PLAIN = re.compile(r"[\w.:+~-]*")
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_LIVE_IN_DOUBLE_QUOTES = re.compile(r'[$`!"\\]')

_program = _NAME


def program() -> str:
    """The words that start clinic in the user's shell."""
    return _program


def runnable(text: str) -> str:
    """The text with the program named in each command that stands in backticks."""
    return _IN_BACKTICKS.sub(lambda _match: program(), text) if "`" in text else text


def note_start(script: str) -> None:
    """Name clinic from now on as it was started. `script` is `sys.argv[0]`."""
    global _program
    from shutil import which

    path = Path(script).absolute()
    found = which(path.stem)
    # uv puts clinic on the PATH of this one run, and not on the user's.
    is_lent = "UV" in os.environ or "UV_RUN_RECURSION_DEPTH" in os.environ
    if path.stem == "__main__":
        _program = f"{_command_word(sys.executable)} -m {_NAME}"
    elif found and not is_lent and Path(found).resolve().parent == path.resolve().parent:
        _program = path.stem
    else:
        _program = _command_word(str(path))


def forget_start() -> None:
    """Use the bare name from now on, as the program's path can name its user."""
    global _program
    _program = _NAME


def for_a_harness(subcommand: str) -> str:
    """The command for a harness's settings, which runs under any PATH and in any folder."""
    # `-P` keeps Python from importing a project's own `clinic` folder.
    return f"{_command_word(sys.executable)} -P -m {_NAME} {subcommand}"


def _command_word(path: str) -> str:
    """A program's absolute path, spelled so that bash, PowerShell and cmd all run it.

    PowerShell takes a line that begins with a quote for a string. So only the names that need
    quotes get them: `C:/"Program Files"/Python/python.exe`.
    """
    if _DRIVE.match(path) or os.name == "nt":
        path = path.replace("\\", "/")
    if _LIVE_IN_DOUBLE_QUOTES.search(path):
        return path[0] + shlex.quote(path[1:])
    return "/".join(name if _PLAIN.fullmatch(name) else f'"{name}"' for name in path.split("/"))
