from collections import Counter

from msgspec import Struct

from clinic.i18n import N_, _, all_of
from clinic.indicators.base import Check, Count, SessionIndicator
from clinic.indicators.detours import cost_of, detours_of
from clinic.indicators.failures import (
    CAUSE_LABELS,
    LASTING_CAUSES,
    Cause,
    as_a_floor,
    cause,
    describe_failure,
    hedged,
    is_suspect,
    is_verdict,
)
from clinic.indicators.wording import counted, worker
from clinic.money.bill import PricedSession
from clinic.records import Event, Kind, LogFeature, Outcome, Prompt, Session, ToolCall
from clinic.report import Confidence, Evidence, Severity
from clinic.shell import intent

_EVENTS_TO_ANSWER = 100


class FailureFacts(Struct):
    failures: list[tuple[Cause | None, str]]  # each with its description


class FailingCommands(SessionIndicator[FailureFacts], frozen=True):
    """At least `min_count` shell commands fail in a session.

    Why: a missing program, path, permission, network or login stops every session until a person
    fixes it.

    Guards: refusals and cancellations do not count. Nor does ordinary work: a test, lint or build
    runner, search, diff, merge, commit hook, silent probe or status poll that ran and gave its
    verdict, a search that found matches though one place was absent, or a failure that the agent
    answered with an edit, at most looking around first. Low unless an error names a fault of the
    machine. Where an exit code is lost, output that ends in an error counts as a suspected failure.

    False alarms: the agent probing what the machine has.

    Remedy: fix the named cause on the machine, or tell the agent what to use instead.
    """

    id = "N1"
    title = N_("Failing commands")
    headline = N_("Commands fail for reasons outside the code")
    needs = frozenset({LogFeature.CALLS})
    needs_outcomes = frozenset({Kind.SHELL})
    precedence = 3

    min_count: Count = 3

    def observe(self, session: PricedSession) -> Check[FailureFacts] | None:
        commands = [call for call in session.own(ToolCall) if call.kind is Kind.SHELL]
        if not commands:
            return None
        detours = detours_of(session)
        failures, set_aside = _unexplained_failures(session, detours.failures)
        if len(failures) < self.min_count:
            return Check(len(failures), set_aside=set_aside)
        failed = [call for call in detours.failures if call.kind is Kind.SHELL]
        causes = Counter(map(cause, failures))
        suspected = sum(map(is_suspect, failures))
        is_proven = any(causes) and len(failures) - suspected >= self.min_count
        known_first = sorted(causes, key=lambda name: (not name, -causes[name]))
        summary = _(
            N_(
                "{failed} of {worker}'s {commands:command|commands} failed. Leaving out what "
                "looks like normal work, such as failing tests, that is {count} (the threshold is "
                "{threshold}): {causes}."
            )
            if len(failed) > len(failures)
            else N_(
                "{failed} of {worker}'s {commands:command|commands} failed (the threshold is "
                "{threshold}): {causes}."
            ),
            worker=worker(session),
            failed=len(failed),
            count=len(failures),
            commands=len(commands),
            threshold=self.min_count,
            causes=all_of([counted(_(CAUSE_LABELS[name]), causes[name]) for name in known_first]),
        )
        ranked = sorted(failures, key=lambda c: (cause(c) not in LASTING_CAUSES, not cause(c)))
        signal = self.signal(
            [session],
            severity=Severity.LOW if LASTING_CAUSES.isdisjoint(causes) else Severity.MEDIUM,
            confidence=Confidence.HIGH if is_proven else Confidence.MEDIUM,
            summary=hedged(
                as_a_floor(summary, commands), sum(map(is_suspect, failed)), len(failed)
            ),
            caveat=_("The agent may have been trying out what this machine has."),
            evidence=(Evidence(call.locator, describe_failure(call)) for call in ranked),
            cost=cost_of([detours.waste(session.bill, failures)]),
            calls=[call.locator for call in failures],
            facts=FailureFacts([(cause(call), describe_failure(call)) for call in failures]),
        )
        return Check(len(failures), [signal], set_aside)

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No session had {threshold} or more failed commands, apart from normal work such as "
            "failing tests. The most was {peak}, in {sessions:session|sessions} checked.",
            sessions=sessions,
            peak=round(peak),
            threshold=self.min_count,
        )

    def when_insufficient(self, sessions: int) -> str:
        return _(
            "The agent ran no shell commands in the {sessions:session|sessions} read.",
            sessions=sessions,
        )


def _unexplained_failures(
    session: Session, setbacks: list[ToolCall]
) -> tuple[list[ToolCall], Counter[str]]:
    failures = []
    set_aside: Counter[str] = Counter()
    events, failed = session.own_events, set(map(id, setbacks))
    for index, call in enumerate(events):
        if type(call) is not ToolCall or call.kind is not Kind.SHELL:
            continue
        if call.outcome in (Outcome.REFUSED, Outcome.CANCELLED):
            set_aside[_("refused or cancelled calls")] += 1
        elif id(call) not in failed or call.outcome is Outcome.GUARDED:
            continue
        elif is_verdict(call) or (not cause(call) and intent.waits(call)):
            set_aside[_("failing tests and builds, empty searches and status checks")] += 1
        elif _edit_follows(call, events[index + 1 : index + _EVENTS_TO_ANSWER]):
            set_aside[_("failures that the agent answered with an edit")] += 1
        else:
            failures.append(call)
    return failures, set_aside


def _edit_follows(failure: ToolCall, later: list[Event]) -> bool:
    for event in later:
        if type(event) is Prompt:
            return False
        if type(event) is not ToolCall:
            continue
        worked = event.outcome is Outcome.OK
        if event.kind is Kind.EDIT and worked:
            return True
        if event.kind is Kind.SHELL:
            # After a fault of the machine, a later edit is more likely the next piece of work.
            if cause(failure):
                return False
            if intent.edits_files(event):
                return True
            if not (intent.only_looks(event) and (worked or is_verdict(event))):
                return False
    return False
