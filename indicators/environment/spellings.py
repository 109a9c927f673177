"""How a risky command was written, so that a permission rule can be made for it and tried on it.

Only the words of the vocabulary below are kept, so no other text of a log reaches a rule.
"""

import re
from itertools import groupby

from msgspec.structs import replace

from clinic import shell
from clinic.indicators.environment.risks import DOWNLOADERS, Risk, risk_of
from clinic.patterns import lazy_pattern
from clinic.records import ToolCall
from clinic.shell import Command
from clinic.shell.bash import WRAPPERS
from clinic.shell.spelling import ANY, Spelling, is_plain

_MOST_WORDS = 100
_TELLING = lazy_pattern(
    r"push|reset|clean|--(?:force|hard|recursive|all)|0?777|-[a-z]{0,3}[rf][a-z]{0,3}"
    r"|-(?:re(?:c|cu|cur|curs|curse)?|fo(?:r|rc|rce)?)|/[sq]",
    re.IGNORECASE,
)
_PROGRAM = lazy_pattern(r"(?:/usr)?(?:/s?bin/)?[A-Za-z][\w.-]{0,19}", re.ASCII)
_TOLD_BY_THE_PROGRAM = (Risk.FORMAT, Risk.DEVICE_WRITE, Risk.PIPED_DOWNLOAD)


def spelling_of(risk: Risk, command: Command, call: ToolCall) -> Spelling:
    if risk is Risk.PIPED_DOWNLOAD:  # a rule sees one stage of a pipe, and the download is rarer
        feeding = DOWNLOADERS.intersection(command.fed_by)
        command = next((c for c in shell.commands(call) if c.program in feeding), command)
    *wrappers, program = command.launch
    told = () if risk in _TOLD_BY_THE_PROGRAM else _until_risky(command)
    words = [
        *(word if word in WRAPPERS else ANY for word in wrappers),
        next((name for name in (program, command.program) if _PROGRAM.fullmatch(name)), ANY),
        *map(_without_data, told),
    ]
    return Spelling(
        " ".join(word for word, _run in groupby(words)),
        powershell=call.powershell,
        is_nested=command.is_nested or not _PROGRAM.fullmatch(program),
        in_plain_script=is_plain(call.command),
    )


def name_of(risk: Risk, spellings: list[Spelling]) -> str:
    """What to call these uses of a risk: its usual name, unless they ran another program."""
    usual = risk.split()[0]
    if any(usual in re.split(r"[ /.]", spelling.start) for spelling in spellings):
        return risk.value
    first = spellings[0]
    if risk is Risk.PIPED_DOWNLOAD:
        return f"{first} | {'iex' if first.powershell else 'sh'}"
    return str(first)


def _until_risky(command: Command) -> tuple[str, ...]:
    """The fewest of its first arguments that make the command risky."""
    starts = (command.arguments[:count] for count in range(1, _MOST_WORDS))
    risky = (start for start in starts if risk_of(replace(command, arguments=start)))
    return next(risky, command.arguments)


def _without_data(argument: str) -> str:
    if _TELLING.fullmatch(argument):
        return argument
    return "+" + ANY if argument.startswith("+") else ANY
