"""E3: a limit for each kind of result that is large, tried on all the results that it would cut."""

from collections.abc import Iterator
from math import ceil
from typing import Any

from msgspec.structs import replace

from clinic.adapters.controls import Change, ResultLimit
from clinic.i18n import _
from clinic.indicators.base import Signal, group_by
from clinic.indicators.execution.oversized_results import LOWEST_LIMIT, Result, ResultFacts
from clinic.money.changes import ShrinkContent
from clinic.prescriptions.base import Advice, Case, at_most
from clinic.prescriptions.lines import Line, offer_lines, quoted_command
from clinic.prescriptions.tuning import tune
from clinic.records import Kind
from clinic.report import Confidence, Withdrawn

_HEADROOM = 0.9  # for what the harness puts around a result that it has cut
_MARGIN_FOR_READS = 1.25  # since characters tell a number of tokens only roughly
_FEWEST_CUTS = 3
_LEAST_CUT = 0.2  # of the oversized results
_FEWEST_SESSIONS = 3  # in which a command printed too much, for a line to name it
_MOST_COMMANDS = 4


def limit_results(case: Case[ResultFacts]) -> Iterator[Advice | Withdrawn]:
    kinds = {result.kind for signal in case.signals for result in signal.facts.oversized}
    for limit in case.controls.result_limits():
        if kinds & limit.kinds:
            outcome = _lower(case, limit)
            if isinstance(outcome, Advice) or outcome.already_done:
                kinds -= limit.kinds
            yield outcome
    if kinds:
        yield from _ask_for_less(case, frozenset(kinds))


def _lower(case: Case[ResultFacts], limit: ResultLimit) -> Advice | Withdrawn:
    if limit.obstacle:
        return case.withdraw(limit.name, _(limit.title), limit.obstacle)
    for_reads = _chars_to_spare_reads(case, limit)
    chars = max(_chars_to_allow(case, limit), for_reads)
    oversized = _oversized(case, limit.kinds)
    meant = sum(result.chars > chars for result in oversized)
    everywhere = case.signals[0].facts.in_harness
    cuts = [result for result in everywhere if result.kind in limit.kinds and result.chars > chars]
    needed = sum(result.is_needed for result in cuts)
    if len(oversized) < _FEWEST_CUTS:
        reason = _(
            "It applies to only {count} of the long results that were found.",
            count=len(oversized),
        )
        return case.withdraw(limit.name, _(limit.title), reason)
    if not meant and chars == for_reads:
        reason = _(
            "A limit low enough to cut these results would also cut files that the agent read, "
            "and what it cuts is lost."
        )
        return case.withdraw(limit.name, _(limit.title), reason)
    if meant < max(_FEWEST_CUTS, _LEAST_CUT * len(oversized)):
        reason = _(
            "It would have cut only {cut} of {count:large result|large results}. A limit below "
            "{chars} characters would also cut results that the work needed.",
            cut=meant,
            count=len(oversized),
            chars=chars,
        )
        return case.withdraw(limit.name, _(limit.title), reason)
    if 2 * needed > len(cuts):
        reason = _(
            "Of the {cut} results that it would have cut in all your sessions, {needed} were "
            "skills or files that the agent went on to edit.",
            cut=len(cuts),
            needed=needed,
        )
        return case.withdraw(limit.name, _(limit.title), reason)
    value = round(chars / limit.chars_per_unit) // 100 * 100
    effect = _effect(chars, len(cuts), meant, needed)
    if limit.counts_tokens:
        effect = _(
            "The setting counts tokens, and {tokens} tokens are about {chars} characters. {effect}",
            tokens=value,
            chars=chars,
            effect=effect,
        )
    kept = min(chars, limit.kept_chars or chars)
    advice = case.advise(
        limit.name,
        (
            s
            for s in case.signals
            if any(r.kind in limit.kinds and r.chars > chars for r in s.facts.oversized)
        ),
        title=_(limit.title),
        rationale=_(limit.rationale),
        effect=effect,
        forecast=at_most(
            _("what is cut in all your sessions, if the agent never fetches it"),
            ShrinkContent(result.place.part(1 - kept / result.chars) for result in cuts),
        ),
        risk=_(limit.risk),
        confidence=Confidence.MEDIUM if limit.name == "read" else Confidence.HIGH,
    )
    return tune(case, advice, Change(limit.setting, value))


def _effect(chars: int, cut: int, meant: int, needed: int) -> str:
    """What the limit would have cut: `meant` of those are in findings, and `needed` were needed."""
    if cut == meant:
        return _(
            "A limit of {chars} characters would have cut {cut} oversized results, and no others.",
            chars=chars,
            cut=cut,
        )
    effect = _(
        "A limit of {chars} characters would have cut {meant} of the oversized results found, and "
        "{others:other result|other results}.",
        chars=chars,
        meant=meant,
        others=cut - meant,
    )
    if not needed:
        return effect
    return _(
        "{effect} Of those others, the agent probably needed {needed} in full: skills, or files "
        "that it went on to edit.",
        effect=effect,
        needed=needed,
    )


def _chars_to_allow(case: Case[ResultFacts], limit: ResultLimit) -> int:
    """A size that just fits the other results of the sessions with a finding."""
    threshold = case.signals[0].facts.threshold
    own = (r for signal in case.signals for r in signal.facts.results if r.kind in limit.kinds)
    needed = max((r.chars for r in own if r.is_needed or r.chars <= threshold), default=0)
    rounded: int = ceil(needed / 1000) * 1000
    if needed > threshold:
        return rounded
    highest = int(threshold * _HEADROOM) // 500 * 500
    # Paging through a file in small steps costs more requests than it saves.
    return max(LOWEST_LIMIT, highest if Kind.READ in limit.kinds else min(rounded, highest))


def _chars_to_spare_reads(case: Case[ResultFacts], limit: ResultLimit) -> int:
    """A size that fits every file that any session read, if what the limit cuts is lost."""
    everywhere = case.signals[0].facts.in_harness if limit.loses_text else ()
    longest = max((r.chars for r in everywhere if r.shows_files or r.is_needed), default=0)
    return ceil(longest * _MARGIN_FOR_READS / 1000) * 1000


def _ask_for_less(case: Case[ResultFacts], kinds: frozenset[Kind]) -> Iterator[Advice | Withdrawn]:
    results = _oversized(case, kinds)
    signals = [s for s in case.signals if any(r.kind in kinds for r in s.facts.oversized)]
    fields: dict[str, Any] = {
        "title": _("Have the agent ask for less output at a time"),
        "rationale": _("No setting cuts just these results, so the agent must ask for less."),
        "effect": _(
            "Later requests paid again and again for {count:long tool result|long tool results}, "
            "of {chars} characters in all.",
            count=len(results),
            chars=sum(result.chars for result in results),
        ),
        "risk": _("The agent may miss context that it would have seen."),
        "is_hint": True,  # no log shows how much of a result the agent could have done without
    }
    by_repo = group_by(signals, lambda signal: signal.repo).values()
    lines = [line for own in by_repo if (line := _loud_commands(own, kinds))]
    if outcomes := list(offer_lines(case, lines, name="ranges", **fields)):
        yield from outcomes
        return
    step = _(
        "Open the evidence. If the task did not need all of a result, point the agent to the part "
        "that matters when you next give it such a task."
    )
    yield case.advise("ranges", signals, steps=[step], **fields)


def _loud_commands(signals: list[Signal[ResultFacts]], kinds: frozenset[Kind]) -> Line | None:
    """A line that names the commands that print too much in several of a repository's sessions."""
    # The outline of several steps does not tell which of them printed so much.
    results = [
        result
        for signal in signals
        for result in signal.facts.oversized
        if result.kind in kinds and "+" not in result.command and quoted_command(result.command)
    ]
    recurring = [
        own
        for own in group_by(results, lambda result: result.command).values()
        if len({result.session for result in own}) >= _FEWEST_SESSIONS
    ]
    loudest = sorted(recurring, key=lambda own: -sum(r.chars for r in own))[:_MOST_COMMANDS]
    if not loudest:
        return None
    commands = [own[0].command for own in loudest]
    cuts = [result for own in loudest for result in own]
    sessions, size = {result.session for result in cuts}, signals[0].facts.threshold
    return Line(
        repo=signals[0].repo,
        text=_(
            "These commands print a lot here, so filter their output or send it to a file: "
            "{commands}.",
            commands=", ".join(map(quoted_command, commands)),
        ),
        signals=[
            replace(s, evidence=[e for e in s.evidence if any(c in e.note for c in commands)])
            for s in signals
            if sessions.intersection(s.sessions)
        ],
        reason=_(
            "They printed over {size} characters at least {count} times, in {sessions} sessions.",
            size=size,
            count=len(cuts),
            sessions=len(sessions),
        ),
        forecast=at_most(
            _("all of that output, which the agent will still need in part"),
            ShrinkContent(result.place for result in cuts),
        ),
    )


def _oversized(case: Case[ResultFacts], kinds: frozenset[Kind]) -> list[Result]:
    return [r for signal in case.signals for r in signal.facts.oversized if r.kind in kinds]
