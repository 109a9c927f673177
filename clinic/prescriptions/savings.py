"""Which changes to make first, and what they would have saved together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import isclose

from msgspec.structs import replace

from clinic.commands import apply_command, instructions_command, report_command
from clinic.i18n import _
from clinic.indicators.base import Signal
from clinic.money.changes import Change
from clinic.money.replay import Replay
from clinic.prescriptions.base import Advice
from clinic.prescriptions.headlines import cause_of, evidence
from clinic.prescriptions.worth import likely_usd
from clinic.report import Cost, Scope, Severity, TopAction

MOST_ACTIONS = 5

_NOTABLE_SHARE = 0.01
_WEIGHT_OF_A_TRADE = 0.5  # so that plain waste goes first, unless it is far less
_LEAST_LEFT = 0.2  # of an action's own saving; with less, those before it have done its work


def top_actions(
    advice: Sequence[Advice],
    signals: Mapping[str, Signal],
    replay: Replay,
    total_usd: float,
    scope: Scope,
) -> list[TopAction]:
    """The changes to make first, each with what it adds to those before it. `signals` are by id."""
    waiting = {each.id: (each, each.saving) for each in _candidates(advice, signals)}
    chosen: list[tuple[Advice, Cost | None]] = []
    made: list[Change] = []
    while waiting:
        worth: defaultdict[tuple[str, ...], float] = defaultdict(float)
        for each, saving in (*chosen, *waiting.values()):
            worth[_cause(each)] += likely_usd(saving)
        best, saving = min(
            waiting.values(),
            key=lambda p: _rank(p[0], p[1], worth[_cause(p[0])], signals, total_usd),
        )
        if len({_cause(best), *(_cause(each) for each, _saving in chosen)}) > MOST_ACTIONS:
            del waiting[best.id]
            continue
        left = _on_top_of(made, best, replay)
        if left != saving and left is not None:
            waiting[best.id] = best, left  # it must earn its rank again
            continue
        del waiting[best.id]
        is_answered = any(set(best.findings) & set(other.findings) for other, _saving in chosen)
        if left or not (best.saving or is_answered):
            chosen.append((best, left))
            made += best.forecast.changes if left and best.forecast else ()
    return [
        TopAction(
            prescription=each.id,
            title=each.title,
            headline=each.headline,
            reason=each.effect
            or evidence(sorted((signals[id_] for id_ in each.findings), key=lambda s: s.minor)),
            fix=each.fix or each.title,
            command=_command(each, scope),
            saving=saving,
            share=saving.usd / total_usd if saving and saving.usd and total_usd else None,
        )
        for each, saving in chosen
    ]


def _candidates(advice: Sequence[Advice], signals: Mapping[str, Signal]) -> Iterator[Advice]:
    """The advice for findings that matter. A line to write goes before steps to work out."""
    lines = (line for each in advice if not each.is_hint for line in each.lines)
    with_a_line = {id_ for line in lines for id_ in line.findings}
    for each in advice:
        notable = {id_ for id_ in each.findings if not signals[id_].minor}
        if not (each.lines or each.settings):
            notable -= with_a_line
        if notable and not each.is_hint:
            yield each


def _cause(advice: Advice) -> tuple[str, ...]:
    return cause_of(advice, advice.headline)


def _command(advice: Advice, scope: Scope) -> str:
    if advice.applicable:
        return apply_command(advice.id, scope)
    return instructions_command(scope) if advice.lines else report_command(advice.indicator, scope)


def _on_top_of(made: list[Change], advice: Advice, replay: Replay) -> Cost | None:
    """What the advice still saves once other changes are made; None if little or nothing."""
    alone = advice.saving
    if not (made and alone and alone.usd and advice.forecast):
        return alone
    usd = replay(*made, *advice.forecast.changes).usd - replay(*made).usd
    if isclose(usd, alone.usd):
        return alone
    if usd < _LEAST_LEFT * alone.usd:
        return None
    method = _("{method}; after the actions above it", method=alone.method)
    return replace(alone, usd=usd, method=method)


def _rank(
    advice: Advice,
    saving: Cost | None,
    usd: float,
    signals: Mapping[str, Signal],
    total_usd: float,
) -> tuple[int | float | str, ...]:
    """A sort key: first what prevents harm, then what saves a notable sum, then by severity.

    `usd` is the likely saving of all the advice for the same cause.
    """
    answered = [signals[finding] for finding in advice.findings]
    is_notable = usd > 0 and usd >= _NOTABLE_SHARE * total_usd
    severity = min((signal.severity for signal in answered), key=lambda each: each.rank)
    if any(signal.severity is Severity.HIGH and not signal.cost for signal in answered):
        tier = 0
    elif is_notable:
        tier = 1
    else:  # a finding's severity says little of advice that saves a small part of its cost
        tier = 3 if usd or saving or severity is Severity.LOW else 2
    cost = sum(signal.cost.usd or 0 for signal in answered if signal.cost)
    if advice.forecast and any(change.is_a_trade for change in advice.forecast.changes):
        usd *= _WEIGHT_OF_A_TRADE
    return tier, -usd, -likely_usd(saving), severity.rank, not advice.applicable, -cost, advice.id
