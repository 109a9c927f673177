from collections import Counter

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator, listing
from clinic.indicators.costs import carrying, dearest_first
from clinic.indicators.failures import CAUSE_LABELS, Cause, cause, describe_failure, is_verdict
from clinic.money.attribution import Part
from clinic.money.bill import PricedSession
from clinic.records import Event, Kind, LogFeature, Outcome, Prompt, Session, ToolCall
from clinic.report import Confidence, Severity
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
    verdict, or a failure that the agent answered with an edit, at most looking around first. Low
    when the errors name no cause.

    False alarms: the agent probing what the machine has.

    Remedy: fix the named cause on the machine, or tell the agent what to use instead.
    """

    id = "N1"
    title = N_("Failing commands")
    needs = frozenset({LogFeature.CALLS})

    min_count: Count = 3

    def observe(self, session: PricedSession) -> Check[FailureFacts] | None:
        commands = [call for call in session.own(ToolCall) if call.kind is Kind.SHELL]
        if all(call.outcome is Outcome.UNKNOWN for call in commands):
            return None
        failures, set_aside = _unexplained_failures(session)
        if len(failures) < self.min_count:
            return Check(len(failures), set_aside=set_aside)
        causes = Counter(filter(None, map(cause, failures)))
        named = listing({_(CAUSE_LABELS[name]): count for name, count in causes.items()})
        signal = self.signal(
            [session],
            severity=Severity.MEDIUM if causes else Severity.LOW,
            confidence=Confidence.HIGH if causes else Confidence.MEDIUM,
            summary=_(
                "{count} of {commands} commands (limit {limit}) failed outside ordinary work: "
                "{causes}.",
                count=len(failures),
                commands=len(commands),
                limit=self.min_count,
                causes=named or _("no cause in the log"),
            ),
            caveat=_("The agent may have been probing what the machine has."),
            evidence=dearest_first(session.bill, failures, describe_failure),
            cost=carrying(session.bill, failures),
            draws_on=(Part.TOOL_RESULTS,),
            facts=FailureFacts([(cause(call), describe_failure(call)) for call in failures]),
        )
        return Check(len(failures), [signal], set_aside)

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "In any of {sessions:session|sessions}, at most {peak} commands failed outside "
            "ordinary work (limit {limit}).",
            sessions=sessions,
            peak=peak,
            limit=self.min_count,
        )

    def when_insufficient(self, sessions: int) -> str:
        return _(
            "None of {sessions:session|sessions} ran a command whose outcome is logged.",
            sessions=sessions,
        )


def _unexplained_failures(session: Session) -> tuple[list[ToolCall], Counter[str]]:
    failures = []
    set_aside: Counter[str] = Counter()
    events = session.own_events
    for index, call in enumerate(events):
        if type(call) is not ToolCall or call.kind is not Kind.SHELL:
            continue
        if call.outcome in (Outcome.REFUSED, Outcome.CANCELLED):
            set_aside[_("refused or cancelled calls")] += 1
        elif call.outcome is Outcome.UNKNOWN:
            set_aside[_("calls whose outcome is not logged")] += 1
        elif call.outcome is Outcome.FAILED:
            if is_verdict(call) or (not cause(call) and intent.waits(call)):
                set_aside[_("verdicts of tests, builds, searches, diffs and merges")] += 1
            elif _edit_follows(call, events[index + 1 : index + _EVENTS_TO_ANSWER]):
                set_aside[_("failures that were answered with an edit")] += 1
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
