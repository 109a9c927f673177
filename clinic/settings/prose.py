"""Adding a line to an instruction file, or correcting a name on one."""

import re

from clinic.errors import ClinicError
from clinic.settings.edits import AddLine, CorrectLine

_LIST_ITEM = re.compile(r"- .*")


def add_line(text: str, edit: AddLine) -> str:
    """The text with one more list item at its end."""
    item, lines = f"- {edit.value}", text.splitlines()
    if item in lines:
        return text
    ending = "" if not text or text.endswith("\n") else "\n"
    follows_prose = lines and lines[-1].strip() and not _LIST_ITEM.fullmatch(lines[-1])
    return text + ending + "\n" * bool(follows_prose) + item + "\n"


def correct_line(text: str, edit: CorrectLine) -> str:
    number, wrong = int(edit.keys[0]), str(edit.keys[1])
    lines = text.split("\n")
    whole_name = rf"(?<![\w./-])((?:\./)?){re.escape(wrong)}(?![\w/-]|\.\w)"
    if number > len(lines) or not re.search(whole_name, lines[number - 1]):
        raise ClinicError(
            f"Line {number} of {edit.path} no longer says {wrong}; nothing was changed."
        )
    lines[number - 1] = re.sub(whole_name, lambda name: name[1] + edit.value, lines[number - 1])
    return "\n".join(lines)
