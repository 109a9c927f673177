"""What each session started with, and which sessions started with more than others."""

from itertools import takewhile
from statistics import median_low

from msgspec import Struct

from clinic.indicators.base import group_by
from clinic.money.bill import PricedSession
from clinic.money.startup import opening_of, usd_per_token
from clinic.records import Injection, Loaded, Role
from clinic.report import SessionSummary

_OF_THE_TASK = frozenset(
    {
        *("plan", "skill", "meta", "command", "ide", "editor", "referenced_files", "file"),
        *("shell_mode", "user_shell_command"),
    }
)
_EXPANSIONS = ("skill", "meta")


class Start(Struct, array_like=True):
    """A session's first request."""

    locator: str
    model: str
    tokens: float  # without what came with the prompt, such as a plan
    parts: dict[str, float]
    lists: list[Loaded]
    tokens_per_char: float
    usd_per_token: float  # over the whole session
    expands_a_command: bool  # whose text can attach files that the log does not hold


Starts = list[tuple[SessionSummary, Start]]
Heavier = list[tuple[SessionSummary, Start, Start]]
"""Sessions, each with its start and that of a lighter one."""


def start_of(session: PricedSession) -> Start | None:
    """The start of a main session; None for any other, or if the log does not show it."""
    if session.role is not Role.MAIN or not (opening := opening_of(session)):
        return None
    request = opening.request
    before = takewhile(lambda event: event is not request, session.own_events)
    added = [each for each in before if type(each) is Injection and each.source in _OF_THE_TASK]
    task = sum(map(session.bill.tokens, added))
    return Start(
        request.locator,
        request.model,
        session.bill.startup_tokens - task,
        opening.tokens,
        [each for each in opening.loaded if each.listed],
        opening.tokens_per_char,
        usd_per_token(session),
        any(each.source in _EXPANSIONS for each in added),
    )


def heavier(starts: Starts, min_difference: int) -> tuple[Heavier, int]:
    """The sessions that start heavier than comparable ones, and the number of one-offs besides."""
    heavy: Heavier = []
    lone = 0
    comparable = (pair for pair in starts if not pair[1].expands_a_command)
    alike = group_by(comparable, lambda p: (p[0].home, p[0].version, p[0].scripted, p[1].model))
    for group in alike.values():
        ranked = sorted((start for _session, start in group), key=lambda start: start.tokens)
        light = [s for s in ranked if s.tokens < ranked[0].tokens + min_difference]
        usual = light[median_low(range(len(light)))]
        over = [(s, o, usual) for s, o in group if o.tokens - usual.tokens >= min_difference]
        if len(light) > 1 and len(over) > 1:
            heavy += over
        else:
            lone += len(over)
    return heavy, lone
