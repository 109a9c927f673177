from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from clinic.i18n import N_, _
from clinic.indicators.base import (
    ALL_BUT_POLLS,
    Count,
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    count_families,
    group_by,
)
from clinic.indicators.detours import Waste, cost_of, detours_of
from clinic.indicators.failures import (
    as_suspected,
    failed_program,
    hedged,
    is_suspect,
)
from clinic.indicators.knowledge.recurrences import Fix, Swap, advice_from, recurrences
from clinic.indicators.knowledge.shapes import Shape
from clinic.indicators.wording import too_few_sessions
from clinic.money.bill import Place, PricedSession
from clinic.provenance import as_path, named
from clinic.records import LogFeature, ToolCall
from clinic.report import Confidence, Evidence, SessionSummary, Severity


class Occurrence(Struct, array_like=True):
    shape: Shape
    alone: Shape
    locator: str
    started: str  # the program that the agent ran, which need not be the one that was missing
    is_suspect: bool
    waste: Waste
    fix: Fix | None


class Failures(Struct, array_like=True):
    occurrences: list[Occurrence]
    shapeless: int


class RecurrenceFacts(Struct):
    shape: Shape
    programs: list[str]  # that the failed commands started
    swap: Swap | None
    requests: list[Place]  # that would not have been made without the failure
    other_ways: frozenset[str] = frozenset()  # the repositories where only another swap was made


class RecurringFailure(Indicator[Failures | None, RecurrenceFacts], frozen=True):
    """The same failure (tool, program, and error apart from its numbers) occurs in at least
    `min_sessions` sessions.

    Why: each new session makes the same mistake and finds the same way round it. One line of
    instructions, or one installed program, ends that.

    Guards: edits turned down, refusals, malformed calls and failing tests do not count,
    though tests that lack a module do. The error must be specific enough for one fix, so what is
    missing from a repository counts only there: in its worktrees, and in other users' clones of the
    same name. Paths under one wrong folder are one failure. A session and its subagents count as
    one. Where an exit code is lost, output that ends in an error counts as a suspected failure.

    False alarms: a probe that is expected to fail, such as looking for an optional file.

    Remedy: fix the cause, or write down the command or path that worked instead.
    """

    id = "K3"
    title = N_("Recurring failure")
    headline = N_("The same failure comes back in session after session")
    needs = frozenset({LogFeature.CALLS})
    needs_outcomes = ALL_BUT_POLLS
    precedence = 5
    is_pooled = True
    takes_lessons = True

    min_sessions: Count = 3

    def observe(self, session: PricedSession) -> Failures | None:
        if not session.own(ToolCall):
            return None
        detours = detours_of(session)
        occurrences = [
            Occurrence(
                shape,
                alone,
                call.locator,
                failed_program(call),
                is_suspect(call),
                detours.waste(session.bill, [call]),
                fix,
            )
            for call, shape, alone, fix in recurrences(session)
        ]
        return Failures(occurrences, len(detours.failures) - len(occurrences))

    def conclude(
        self, seen: Observed[Failures | None], environment: Environment
    ) -> Verdict[RecurrenceFacts]:
        active = [(session, failures) for session, failures in seen if failures]
        sessions = count_families(active)
        if sessions < self.min_sessions:
            return Verdict(judged=False, reason=too_few_sessions(sessions, self.min_sessions))
        occurrences = [
            (session, replace(o, shape=o.shape.placed(session, environment.repositories)))
            for session, failures in active
            for o in failures.occurrences
        ]
        groups = group_by(occurrences, lambda pair: pair[1].shape).values()
        shapeless = sum(failures.shapeless for _session, failures in active)
        return Verdict(
            signals=[
                self._signal(g, active, environment)
                for g in groups
                if count_families(g) >= self.min_sessions
            ],
            reason=_(
                "No failure came up in {threshold} or more of the {sessions:session|sessions}; the "
                "most widespread was in {peak}.",
                sessions=sessions,
                peak=max(map(count_families, groups), default=0),
                threshold=self.min_sessions,
            ),
            set_aside={
                _(
                    "failed tests and edits, mistyped calls, and errors too vague to compare"
                ): shapeless
            },
        )

    def met(self, seen: Observed[Failures | None], environment: Environment) -> Iterator[set[str]]:
        for session, failures in seen:
            shapes = (each.shape for each in failures.occurrences) if failures else ()
            yield {shape.placed(session, environment.repositories).id for shape in shapes}

    def _signal(
        self,
        group: list[tuple[SessionSummary, Occurrence]],
        active: Observed[Failures],
        environment: Environment,
    ) -> Signal[RecurrenceFacts]:
        occurrences = sorted(
            (o for _session, o in group), key=lambda o: (o.is_suspect, -o.waste.usd)
        )
        shape = occurrences[0].shape
        swap = advice_from(o.fix for o in occurrences)
        suspected = sum(o.is_suspect for o in occurrences)
        repos = {session.repo for session, _occurrence in group}
        peers = [pair for pair in active if pair[0].repo in repos]
        # Always a floor: exit codes get lost, and a search for what is missing does not fail.
        summary = _(
            "{failure} That happened at least {count:time|times}, in at least {hit} of the "
            "{sessions:session|sessions} in {repos}.",
            failure=_as_typed(shape, swap).in_words(),
            count=len(group),
            hit=count_families(group),
            sessions=count_families(peers),
            repos=_places(repos, environment),
        )
        if swap:
            count = sum(o.fix is not None and o.fix.swap == swap for o in occurrences)
            summary = _(
                "{summary} In {count:case|cases} the agent went on to use `{right}`.",
                summary=summary,
                count=count,
                right=as_path(swap.right) if swap.is_path else swap.right,
            )
        is_proven = count_families([p for p in group if not p[1].is_suspect]) >= self.min_sessions
        return self.signal(
            [session for session, _occurrence in group],
            key=shape.id,
            former_keys={o.alone.id for o in occurrences} - {shape.id},
            subject=str(shape),
            severity=Severity.MEDIUM,
            confidence=Confidence.HIGH if is_proven else Confidence.MEDIUM,
            summary=hedged(summary, suspected, len(group)),
            caveat=_("What the agent used instead may not be the best fix.")
            if swap
            else _("The failure may be harmless, as when the agent checks for something optional."),
            evidence=_evidence(occurrences, swap),
            cost=cost_of(o.waste for o in occurrences),
            calls=[o.locator for o in occurrences],
            facts=RecurrenceFacts(
                shape,
                sorted({o.started for o in occurrences} - {""}),
                swap,
                [request for o in occurrences for request in o.waste.requests],
                _with_other_ways(group, swap),
            ),
        )


def _with_other_ways(
    group: list[tuple[SessionSummary, Occurrence]], swap: Swap | None
) -> frozenset[str]:
    made = [(session.repo, o.fix.swap) for session, o in group if o.fix and o.fix.swap]
    return frozenset(dict(made).keys() - {repo for repo, own in made if own == swap})


def _as_typed(shape: Shape, swap: Swap | None) -> Shape:
    """The shape with a missing file named as the one that worked is: from the project's folder."""
    return replace(shape, program=swap.wrong) if swap and shape.tool == "file" else shape


def _places(repos: set[str], environment: Environment) -> str:
    if len(repos) > 1:
        return _("{count:repository|repositories}", count=len(repos))
    return named(environment.repository(*repos))


def _evidence(occurrences: list[Occurrence], swap: Swap | None) -> list[Evidence]:
    """Each failure; and second, a call that got round one."""
    evidence = []
    for each in occurrences:
        note = str(each.alone)
        evidence.append(Evidence(each.locator, as_suspected(note) if each.is_suspect else note))
    fixes = [o.fix for o in occurrences if o.fix and swap in (None, o.fix.swap)]
    if fix := max(fixes, key=lambda fix: fix.is_proven, default=None):
        worked = _("worked next: {call}", call=fix.note)
        tried = _("run next, with no sign of failure: {call}", call=fix.note)
        evidence.insert(1, Evidence(fix.locator, worked if fix.is_proven else tried))
    return evidence
