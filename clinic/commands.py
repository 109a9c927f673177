"""Commands for the reader to paste. Whatever a path holds, it stays one inert argument."""

import os
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from msgspec.structs import replace

from clinic.i18n import _, current_language, language_of_locale
from clinic.invocation import program
from clinic.locators import STDIN, split_locator
from clinic.provenance import as_path, is_marking, own
from clinic.redact import printable
from clinic.report import Scope

_MOST_PATHS = 5  # a shell's wildcard can name thousands
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_LIVE_IN_DOUBLE_QUOTES = re.compile('[$`%!"\u201c-\u201e]')
_POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")


def show_command(locator: str) -> str:
    """The command that opens a locator; one into standard input cannot be opened again."""
    path, lines = split_locator(locator)
    if path == STDIN:
        return _("{lines} of standard input", lines=own(lines.removeprefix("#")))
    return f"{program()} show {_path(locator)}"


def apply_command(prescription: str, scope: Scope) -> str:
    """It names the language if need be, since that decides the words of a line that it writes."""
    return _command("apply", word(prescription), *arguments(scope), *_language())


def report_command(indicator: str, scope: Scope) -> str:
    return _command("report --only", indicator, *arguments(scope))


def verbose_command(scope: Scope, indicators: Sequence[str] = ()) -> str:
    """The command that goes on past the first screen, or lists all that these indicators found."""
    only = ["--only", ",".join(map(word, indicators))] if indicators else []
    return _command("report", *only, "--verbose", *arguments(scope), *_language())


def json_command(indicator: str, scope: Scope) -> str:
    """The command that prints the whole report, or all of one indicator's part."""
    only = ["--only", word(indicator)] if indicator else []
    return _command("report", *only, "--format json", *arguments(scope))


def session_command(id_: str, scope: Scope) -> str:
    return _command("session", word(id_), *arguments(scope), *_language())


def scan_command(scope: Scope) -> str:
    return _command("scan", *arguments(scope), *_language())


def instructions_command(scope: Scope) -> str:
    return _command("instructions", *arguments(scope))


def recheck_command(indicator: str, scope: Scope) -> str:
    """The command that checks the indicator again, a week from now."""
    return own(f"{report_command(indicator, at_any_time(scope))} --since 7d")


def lesson_command(finding: str, scope: Scope) -> str:
    logs = (f"--logs {path}" for path in _paths(scope))
    rest = replace(scope, paths=(), project="")  # there, `--project` says where the lesson holds
    return _command("lesson add --from", finding, *logs, *arguments(rest))


def ledger_command(scope: Scope) -> str:
    return _command("lesson ledger", *arguments(at_any_time(scope)))


def arguments(scope: Scope) -> list[str]:
    """The arguments that make another command see what the report saw."""
    return [
        *_paths(scope),
        *(f"--home {_path(home)}" for home in scope.homes),
        *filters(scope),
        *([f"--now {_moment(scope.now)}"] if scope.now else []),
        *([f"--tz {word(scope.timezone)}"] if scope.timezone else []),
        *([f"--model {word(scope.model)}"] if scope.model else []),
        *(f"--set {word(f'{name}={value}')}" for name, value in scope.thresholds.items()),
    ]


def filters(scope: Scope) -> list[str]:
    """The arguments that leave sessions out."""
    given = [
        *(("--harness", word(harness)) for harness in scope.harnesses),
        ("--project", scope.project and _path(scope.project)),
        ("--repo", scope.repo and _path(scope.repo)),
        ("--since", scope.since and _moment(scope.since.replace(microsecond=0))),
        ("--until", scope.until and _moment(scope.until)),
    ]
    return [f"{option} {value}" for option, value in given if value]


def _language() -> list[str]:
    return [] if current_language() == language_of_locale() else ["--lang", current_language()]


def _paths(scope: Scope) -> list[str]:
    return list(map(_path, scope.paths)) if len(scope.paths) <= _MOST_PATHS else ["PATH..."]


def at_any_time(scope: Scope) -> Scope:
    return replace(scope, since=None, until=None, now=None)


def _command(*words: str) -> str:
    return own(" ".join([program(), *words]))


def _moment(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def word(text: str) -> str:
    """The text as one argument, quoted only if it must be."""
    return text if re.fullmatch(r"[\w.=-]+", text, re.ASCII) else _for_posix(text)


def _path(text: str) -> str:
    if text == STDIN:
        return "-"
    if is_marking():  # its aliases will need no escapes
        return f'"{as_path(text)}"' if _WINDOWS_PATH.match(text) else f"'{as_path(text)}'"
    return _for_windows(text) if _WINDOWS_PATH.match(text) else _for_posix(text)


def _for_windows(text: str) -> str:
    """An argument quoted for Windows.

    Double quotes suit cmd and PowerShell; what they cannot hold is quoted for PowerShell.
    """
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
