"""Installing clinic's hook in the `hooks.PreToolUse` format, which several harnesses share."""

import os
import re
from collections.abc import Sequence

from clinic.adapters.controls import Installation
from clinic.i18n import _
from clinic.settings.documents import Document
from clinic.settings.edits import Append

_KEYS = ("hooks", "PreToolUse")
_TIMEOUT_SECONDS = 5
_QUOTED = re.compile("'[^']*'|\"[^\"]*\"")
_OUR_COMMAND = re.compile(r"(?P<program>.*?)(?: -P)? -m clinic hook|.*clinic\S* hook")


def pre_tool_hook(
    command: str, files: Sequence[Document], usual_file: str, proven_on: tuple[str, ...]
) -> Installation:
    """How to install the hook in the first of `files`. Without any, `usual_file` is named."""
    handler = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
    path, text = (files[0].path, files[0].text) if files else (usual_file, None)
    return Installation(
        edits=[Append(path, _KEYS, {"hooks": [handler]}, text)],
        proven_on=proven_on,
        obstacle=_obstacle(files[0]) if files else "",
        installed_in=next((file.path for file in files if _has_hook(file)), ""),
    )


def _obstacle(file: Document) -> str:
    if file.get(("disableAllHooks",)) is True:
        return _("{path} switches all hooks off.", path=file.path)
    return file.slot(_KEYS).obstacle


def runs_hook(command: str) -> bool:
    """Whether a command runs the hook, with an interpreter that still exists."""
    if not (ours := _OUR_COMMAND.fullmatch(command)):
        return False
    program = _unquoted(ours["program"] or "")
    return not os.path.isabs(program) or os.path.exists(program)


def _has_hook(file: Document) -> bool:
    for group in range(_length(file.get(_KEYS))):
        handlers = (*_KEYS, group, "hooks")
        for handler in range(_length(file.get(handlers))):
            if runs_hook(str(file.get((*handlers, handler, "command")))):
                return True
    return False


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[0][1:-1], word)


def _length(value: object) -> int:
    return len(value) if isinstance(value, list) else 0
