from collections import Counter
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from clinic import shell
from clinic.i18n import N_, _
from clinic.indicators.base import (
    Check,
    Count,
    Environment,
    Observed,
    SessionIndicator,
    Signal,
    Verdict,
)
from clinic.indicators.costs import carrying, severity_of
from clinic.indicators.execution.outputs import Output, outputs
from clinic.indicators.failures import describe
from clinic.indicators.wording import listing
from clinic.money.bill import Bill, Place, PricedSession
from clinic.paths import resolve
from clinic.records import Kind, LogFeature, Role, ToolCall
from clinic.report import Evidence
from clinic.shell import intent

LOWEST_LIMIT = 4000
"""The fewest characters that a remedy may allow a result, and so the shortest worth recording."""

_MEANT_TO_BE_READ = (Kind.DELEGATE, Kind.SKILL, Kind.PLAN, Kind.ASK)


class _Excuse(Enum):
    ECHO = N_("results of edits")
    MEANT = N_("subagent reports, skills or plans")
    EDITED = N_("results that show a file which the session then edited")


class Result(Struct, array_like=True, gc=False):
    """A long result. A run holds all there are, so its place is not an object of its own."""

    kind: Kind
    chars: int
    request: int
    tokens: int
    line: int
    is_needed: bool  # in full, as far as the log shows
    command: str  # the outline of what printed it, unless that only displayed files
    shows_files: bool  # at least in part
    session: str = ""  # set by `conclude`, so that they share one string

    @property
    def place(self) -> Place:
        return Place(self.session, self.request, self.tokens, self.line)


class ResultFacts(Struct):
    threshold: int
    results: list[Result]
    """The session's results that a limit could cut."""
    in_harness: list[Result] = []
    """The same for all the sessions of its harness, since a limit holds for them all."""

    @property
    def oversized(self) -> list[Result]:
        return [r for r in self.results if r.chars > self.threshold and not r.is_needed]


class OversizedResults(SessionIndicator[ResultFacts], frozen=True):
    """At least `min_count` results in a session are over `max_chars` characters long.

    Why: a result is paid for again by every later request, until a compaction drops it.

    Guards: only text that the model saw is measured, in characters. Subagents' reports, skills,
    plans, the results of edits and reads of a file that the session goes on to edit do not count.
    Nor do results inside a subagent: reading there is how to keep them out of the main context.
    Sessions are ranked by what it cost to carry their results. A finding that is mostly about the
    reads that E7 names is minor. All that a code cell printed is one result.

    False alarms: a review or an audit, where reading is the job.

    Remedy: lower the limit on the kind of result that is large, or name in the instruction file
    the commands that print too much in session after session.
    """

    id = "E3"
    title = N_("Oversized results")
    headline = N_("Long tool output is paid for again in every later request")
    needs = frozenset({LogFeature.CALLS})

    max_chars: Count = 8192
    min_count: Count = 5

    def observe(self, session: PricedSession) -> Check[ResultFacts] | None:
        seen, bill = outputs(session), session.bill
        if not session.own(ToolCall):
            return None
        long = _with_excuses(seen, session.project, min(LOWEST_LIMIT, self.max_chars))
        results = [_result(output, bill, is_needed=bool(excuse)) for output, excuse in long]
        facts = ResultFacts(self.max_chars, results)
        over = [(output, excuse) for output, excuse in long if output.chars > self.max_chars]
        if session.role is Role.SUBAGENT:
            reason = _("results in subagents, whose job is to read")
            return Check(0, set_aside={reason: len(over)}, facts=facts)
        large = [output for output, excuse in over if not excuse]
        set_aside = Counter(_(excuse.value) for _output, excuse in over if excuse)
        if len(large) < self.min_count:
            return Check(len(large), set_aside=set_aside, facts=facts)
        calls = [call for output in large for call in output.calls]
        cost = carrying(bill, calls)
        ranked = sorted(large, key=lambda o: (-sum(map(bill.carried_usd, o.calls)), -o.chars))
        caveat = _("The agent may have needed all of it, as in a review.")
        if any(output.main.cell for output in seen):
            caveat = _(
                "{caveat} Calls that the agent made in one batch of code count as one result, and "
                "code that called no tool is left out.",
                caveat=caveat,
            )
        signal = self.signal(
            [session],
            severity=severity_of(cost),
            summary=self._summary(len(seen), large, set_aside),
            caveat=caveat,
            evidence=(Evidence(output.main.locator, _with_size(output)) for output in ranked),
            cost=cost,
            calls=[output.main.locator for output in large],
            facts=ResultFacts(self.max_chars, []),  # `conclude` fills them in from the check's
        )
        return Check(len(large), [signal], set_aside, facts)

    def conclude(
        self, seen: Observed[Check[ResultFacts] | None], environment: Environment
    ) -> Verdict[ResultFacts]:
        verdict = SessionIndicator.conclude(self, seen, environment)
        in_harness: dict[str, list[Result]] = {}
        signals: list[Signal[ResultFacts]] = []
        for session, check in seen:
            if check and check.facts:
                own, everywhere = check.facts.results, in_harness.setdefault(session.harness, [])
                for result in own:
                    result.session = session.id
                everywhere += own
                facts = ResultFacts(self.max_chars, own, everywhere)
                signals += (replace(signal, facts=facts) for signal in check.signals)
        return replace(verdict, signals=signals)

    def _summary(self, calls: int, large: list[Output], excused: Counter[str]) -> str:
        fields = {
            "over": len(large) + excused.total(),
            "calls": calls,
            "size": self.max_chars,
            "chars": sum(output.chars for output in large),
            "which": listing(Counter(map(_source, large))),
        }
        if not excused:
            return _(
                "{over} of {calls} tool results were over {size} characters long, {chars} "
                "characters in all. They came from {which}.",
                **fields,
            )
        return _(
            "{over} of {calls} tool results were over {size} characters long. Leaving out "
            "{excused} that may have been needed ({reasons}), the other {count} add up to {chars} "
            "characters, and came from {which}.",
            excused=excused.total(),
            reasons="; ".join(reason for reason, _count in excused.most_common()),
            count=len(large),
            **fields,
        )

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No session had {needed} or more tool results of over {size} characters, apart from "
            "those that the work needed in full. The most was {peak}.",
            peak=peak,
            size=self.max_chars,
            needed=self.min_count,
        )


def _result(output: Output, bill: Bill, *, is_needed: bool) -> Result:
    place, tokens = bill.place(output.main), int(sum(map(bill.tokens, output.calls)))
    commands = set(map(_printed_by, output.calls))
    command = commands.pop() if len(commands) == 1 else ""
    shows_files = any(
        call.kind is Kind.READ or _only_displays(call) or intent.files_printed(call)
        for call in output.calls
    )
    kind, chars = output.main.kind, output.chars
    return Result(kind, chars, place.request, tokens, place.line, is_needed, command, shows_files)


def _with_excuses(
    seen: list[Output], project: str, chars: int
) -> list[tuple[Output, _Excuse | None]]:
    """The results that are longer than that, each with why it had to be so long."""
    found = []
    edited_later: set[str] = set()
    for output in reversed(seen):
        edits = [call for call in output.calls if call.kind is Kind.EDIT]
        if output.chars > chars:
            others = [call for call in output.calls if call.kind is not Kind.EDIT]
            excuses = filter(None, (_excuse(call, project, edited_later) for call in others))
            found.append((output, next(excuses, None) if others else _Excuse.ECHO))
        edited_later.update(resolve(project, target) for call in edits for target in call.targets)
    return found[::-1]


def _excuse(call: ToolCall, project: str, edited_later: set[str]) -> _Excuse | None:
    if call.kind in _MEANT_TO_BE_READ or _reads_a_skill(call):
        return _Excuse.MEANT
    if edited_later and not edited_later.isdisjoint(_read_by(call, project)):
        return _Excuse.EDITED
    return None


def _only_displays(call: ToolCall) -> bool:
    return intent.only_looks(call) and not intent.searches(call)


def _printed_by(call: ToolCall) -> str:
    source = call.awaited or call
    return shell.outline(source) if source.command and not _only_displays(source) else ""


def _source(output: Output) -> str:
    first, *others = dict.fromkeys(shell.outline(call.awaited or call) for call in output.calls)
    return _("a batch of calls that began with {command}", command=first) if others else first


def _with_size(output: Output) -> str:
    call = output.main
    what = describe(call)
    if len(output.calls) > 1:
        which = listing(Counter(map(describe, output.calls)))
        what = _("one result for {count} calls, to {which}", count=len(output.calls), which=which)
    elif call.awaited:
        what = _("more output of {command}", command=describe(call.awaited))
    return _("{call}: {chars} characters reached the model", call=what, chars=output.chars)


def _reads_a_skill(call: ToolCall) -> bool:
    """Whether the call reads a skill's file, as a harness without a tool for skills does."""
    printed = intent.files_printed(call) if "SKILL.md" in call.command else ()
    return any(path.endswith("SKILL.md") for path in (*call.targets, *printed))


def _read_by(call: ToolCall, project: str) -> list[str]:
    paths = intent.files_printed(call) if call.command else call.targets
    return [resolve(project, call.cwd, path) for path in paths]
