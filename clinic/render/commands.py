"""Commands for the reader to paste. Whatever a path holds, it stays one inert argument."""

import os
import re
from itertools import groupby

from clinic.redact import printable

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_LIVE_IN_DOUBLE_QUOTES = re.compile('[$`%!"\u201c-\u201e]')
_POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")


def show_command(locator: str) -> str:
    return f"clinic show {_path(locator)}"


def apply_command(prescription: str, home: str) -> str:
    is_plain = re.fullmatch(r"[\w.-]+", prescription, re.ASCII)
    return f"clinic apply {prescription if is_plain else _for_posix(prescription)}{_in(home)}"


def report_command(indicator: str, home: str) -> str:
    return f"clinic report --only {indicator}{_in(home)}"


def _in(home: str) -> str:
    return f" --home {_path(home)}" if home else ""


def _path(text: str) -> str:
    return _for_windows(text) if _WINDOWS_PATH.match(text) else _for_posix(text)


def _for_windows(text: str) -> str:
    """Double quotes suit cmd and PowerShell; what they cannot hold is quoted for PowerShell."""
    text = printable(text).replace("\n", r"\n")
    if not _LIVE_IN_DOUBLE_QUOTES.search(text):
        return f'"{text}"'
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", text) + "'"


def _for_posix(text: str) -> str:
    return "".join(
        _quoted("".join(run)) if is_printable else _spelled_out("".join(run))
        for is_printable, run in groupby(text, str.isprintable)
    )


def _quoted(text: str) -> str:
    # Backslashes stay outside the quotes too, because fish reads escapes within them.
    return "'" + re.sub(r"['\\]", r"'\\\g<0>'", text) + "'"


def _spelled_out(text: str) -> str:
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(text)) + "'"
