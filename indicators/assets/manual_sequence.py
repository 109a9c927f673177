from collections import Counter
from itertools import pairwise

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Share,
    Signal,
    Verdict,
    by_harness,
    group_by,
    headcount,
)
from clinic.indicators.effects import drives_a_screen
from clinic.indicators.failures import went_wrong
from clinic.indicators.wording import counted, no_tools_used
from clinic.records import Kind, LogFeature, Prompt, Session, ToolCall
from clinic.report import Confidence, Evidence, SessionSummary, Severity

_SPECIFIC_KINDS = (Kind.MCP, Kind.OTHER)
# With fewer sessions than this, "used in most sessions" is true of almost any tool.
_SESSIONS_TO_TELL_GENERIC = 10


class Run(Struct, array_like=True):
    tools: tuple[str, ...]
    count: int
    locator: str  # of its first occurrence


class Sequences(Struct, array_like=True):
    specific_tools: list[str]
    runs: list[Run]


class SequenceFacts(Struct):
    tools: tuple[str, ...]


class ManualSequence(Indicator[Sequences | None, SequenceFacts], frozen=True):
    """Two tools that are not generic are called one after the other, or with one step between them,
    at least `min_count` times across all sessions.

    Why: a sequence that is worked out afresh each time could be a skill or a script.

    Guards: a pair and its mirror image count together. Reading, searching, editing, the shell, the
    web, a browser and delegating are generic, and so, given ten sessions, is any tool used in over
    `generic_share` of them. A sequence stays within one turn, and planning and polling are not
    steps. The severity is always low.

    False alarms: two tools that are simply meant to be used together.

    Remedy: write the sequence down as a skill.
    """

    id = "A3"
    title = N_("Manual sequence")
    headline = N_("{agent} works through the same steps again and again")
    needs = frozenset({LogFeature.CALLS})
    is_pooled = True

    min_count: Count = 5
    generic_share: Share = 0.5

    def observe(self, session: Session) -> Sequences | None:
        calls = session.own(ToolCall)
        # A call to a tool that does not exist, or a malformed one, is of no known kind either.
        specific = {
            call.name
            for call in calls
            if call.kind in _SPECIFIC_KINDS and not (went_wrong(call) or drives_a_screen(call))
        }
        if len(specific) < 2:
            return Sequences(sorted(specific), []) if calls else None
        runs: dict[tuple[str, ...], Run] = {}
        recent: list[ToolCall] = []
        for event in session.own_events:
            if type(event) is Prompt:
                recent = []
            elif type(event) is ToolCall and event.kind not in (Kind.PLAN, Kind.POLL):
                recent = [*recent[-2:], event]
                for steps in (recent[-size:] for size in (2, 3) if len(recent) >= size):
                    if len({steps[0].name, event.name} & specific) == 2:
                        tools = tuple(step.name for step in steps)
                        runs.setdefault(tools, Run(tools, 0, steps[0].locator)).count += 1
        return Sequences(sorted(specific), list(runs.values()))

    def conclude(
        self, seen: Observed[Sequences | None], environment: Environment
    ) -> Verdict[SequenceFacts]:
        active = [(session, sequences) for session, sequences in seen if sequences]
        if not active:
            return Verdict(judged=False, reason=no_tools_used(headcount(seen)))
        signals: list[Signal[SequenceFacts]] = []
        peak = everyday = 0
        for sessions in by_harness(active).values():
            generic = self._generic(sessions)
            runs = [(session, run) for session, sequences in sessions for run in sequences.runs]
            groups = group_by(runs, lambda pair: _merged(pair[1].tools))
            counts = {tools: sum(run.count for _s, run in group) for tools, group in groups.items()}
            frequent = {tools for tools, count in counts.items() if count >= self.min_count}
            for tools, group in groups.items():
                if generic.intersection((tools[0], tools[-1])):
                    everyday += tools in frequent
                    continue
                peak = max(peak, counts[tools])
                restates_a_pair = len(tools) == 3 and frequent & set(map(_merged, pairwise(tools)))
                if tools in frequent and not restates_a_pair:
                    signals.append(self._signal(tools, group, headcount(sessions)))
        return Verdict(
            signals=signals,
            reason=_(
                "No special-purpose tools were called one after the other {threshold} times or "
                "more. The most was {peak}, in {sessions:session|sessions} checked.",
                sessions=headcount(active),
                peak=peak,
                threshold=self.min_count,
            ),
            set_aside={_("sequences of tools that most sessions use"): everyday},
        )

    def _generic(self, sessions: Observed[Sequences]) -> set[str]:
        if len(sessions) < _SESSIONS_TO_TELL_GENERIC:
            return set()
        use = Counter(tool for _session, sequences in sessions for tool in sequences.specific_tools)
        return {tool for tool, count in use.items() if count > self.generic_share * len(sessions)}

    def _signal(
        self, key: tuple[str, ...], group: list[tuple[SessionSummary, Run]], sessions: int
    ) -> Signal[SequenceFacts]:
        runs = sorted((run for _session, run in group), key=lambda run: -run.count)
        return self.signal(
            [session for session, _run in group],
            key=(group[0][0].harness, key),
            subject=" → ".join(runs[0].tools),
            severity=Severity.LOW,
            confidence=Confidence.MEDIUM,
            summary=_(
                "The agent called the same tools ({tools}) one after the other {count} times, in "
                "{hit} of {sessions:session|sessions}. This may be a routine worth saving as a "
                "skill.",
                tools=" → ".join(runs[0].tools),
                count=sum(run.count for run in runs),
                hit=len({session.id for session, _run in group}),
                sessions=sessions,
            ),
            caveat=_("The tools may simply be meant to be used together."),
            evidence=(
                Evidence(run.locator, counted(" → ".join(run.tools), run.count)) for run in runs
            ),
            facts=SequenceFacts(runs[0].tools),
        )


def _merged(tools: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(tools)) if len(tools) == 2 else tools
