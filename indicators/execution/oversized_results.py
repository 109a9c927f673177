from collections import Counter

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator, listing
from clinic.indicators.costs import carrying, dearest_first, severity_of
from clinic.indicators.failures import describe
from clinic.money.attribution import Part
from clinic.money.bill import Place, PricedSession
from clinic.paths import resolve
from clinic.records import Kind, LogFeature, Role, ToolCall
from clinic.shell import intent

_MEANT_TO_BE_READ = (Kind.DELEGATE, Kind.SKILL, Kind.PLAN, Kind.ASK)


class LargeResult(Struct, array_like=True):
    kind: Kind
    chars: int
    place: Place


class ResultFacts(Struct):
    threshold: int
    results: list[LargeResult]
    largest_others: dict[Kind, int]  # in characters, among the results that were not flagged


class OversizedResults(SessionIndicator[ResultFacts], frozen=True):
    """At least `min_count` results in a session are over `max_chars` characters long.

    Why: a result is paid for again by every later request, until a compaction drops it.

    Guards: only text that the model saw is measured, in characters. Subagents' reports, skills,
    plans, the echoes of edits and reads of a file that the session goes on to edit do not count.
    Nor do results inside a subagent: reading there is how to keep them out of the main context.
    Sessions are ranked by what it cost to carry their results.

    False alarms: a review or an audit, where reading is the job.

    Remedy: lower the limit on the kind of result that is large, or have the agent search and read
    ranges.
    """

    id = "E3"
    title = N_("Oversized results")
    needs = frozenset({LogFeature.CALLS})

    max_chars: Count = 8192
    min_count: Count = 5

    def observe(self, session: PricedSession) -> Check[ResultFacts] | None:
        calls = session.own(ToolCall)
        if not calls:
            return None
        large, set_aside = self._large_results(session)
        if session.role is Role.SUBAGENT:
            return Check(0, set_aside={_("results in subagents, whose job is to read"): len(large)})
        if len(large) < self.min_count:
            return Check(len(large), set_aside=set_aside)
        cost = carrying(session.bill, large)
        results = [LargeResult(c.kind, c.chars, session.bill.place(c)) for c in large]
        signal = self.signal(
            [session],
            severity=severity_of(cost),
            summary=_(
                "{count} of {calls} results (limit {limit}) were over {size} characters, "
                "{chars} in all: {which}.",
                count=len(large),
                calls=len(calls),
                limit=self.min_count,
                size=self.max_chars,
                chars=sum(call.chars for call in large),
                which=listing(Counter(call.name for call in large)),
            ),
            caveat=_("The agent may have needed all of it, as in a review."),
            evidence=dearest_first(session.bill, large, _with_size),
            cost=cost,
            draws_on=(Part.TOOL_RESULTS,),
            facts=ResultFacts(self.max_chars, results, _largest_by_kind(calls, without=large)),
        )
        return Check(len(large), [signal], set_aside)

    def _large_results(self, session: PricedSession) -> tuple[list[ToolCall], Counter[str]]:
        large: list[ToolCall] = []
        set_aside: Counter[str] = Counter()
        edited_later: set[str] = set()
        for call in reversed(session.own(ToolCall)):
            if call.kind is Kind.EDIT:
                edited_later.update(resolve(session.project, target) for target in call.targets)
            if call.chars <= self.max_chars:
                continue
            if call.kind is Kind.EDIT:
                set_aside[_("echoes of edits")] += 1
            elif call.kind in _MEANT_TO_BE_READ or _reads_a_skill(call):
                set_aside[_("subagent reports, skills and plans")] += 1
            elif edited_later and not edited_later.isdisjoint(_read_by(call, session.project)):
                set_aside[_("reads of files that the session went on to edit")] += 1
            else:
                large.append(call)
        return large[::-1], set_aside

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "In any of {sessions:session|sessions}, at most {peak} results are over {size} "
            "characters (limit {limit}).",
            sessions=sessions,
            peak=peak,
            size=self.max_chars,
            limit=self.min_count,
        )


def _with_size(call: ToolCall) -> str:
    return _("{call}: {chars} characters", call=describe(call), chars=call.chars)


def _largest_by_kind(calls: list[ToolCall], without: list[ToolCall]) -> dict[Kind, int]:
    skipped = set(map(id, without))
    others = sorted((call for call in calls if id(call) not in skipped), key=lambda c: c.chars)
    return {call.kind: call.chars for call in others}


def _reads_a_skill(call: ToolCall) -> bool:
    """Whether the call prints a skill's file, as a harness without a tool for skills does."""
    return "SKILL.md" in call.command and any(
        path.endswith("SKILL.md") for path in intent.files_printed(call)
    )


def _read_by(call: ToolCall, project: str) -> list[str]:
    paths = intent.files_printed(call) if call.command else call.targets
    return [resolve(project, call.cwd, path) for path in paths]
