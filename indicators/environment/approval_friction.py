from collections import Counter
from statistics import median

from msgspec import Struct

from clinic import shell
from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, Factor, SessionIndicator, listing
from clinic.indicators.environment.risks import risk_of
from clinic.money.timing import ABSENT_AFTER
from clinic.records import Answer, Approval, Kind, LogFeature, Session, ToolCall
from clinic.report import Basis, Confidence, Cost, Evidence, Severity

_LABELS = {
    Answer.ALLOWED: N_("allowed"),
    Answer.REFUSED: N_("refused"),
    Answer.UNANSWERED: N_("not answered"),
    Answer.UNRECOGNISED: N_("answer not known"),
}


class Question(Struct, array_like=True):
    """One request for approval."""

    label: str
    is_edit: bool
    commands: int
    is_risky: bool
    answer: Answer


class ApprovalFacts(Struct):
    questions: list[Question]


class ApprovalFriction(SessionIndicator[ApprovalFacts], frozen=True):
    """A session asks a person for approval at least `min_count` times. A median wait of over
    `slow_seconds` makes it medium.

    Why: the agent stands still while it waits, and a person who is asked often stops reading.

    Guards: decisions that a policy makes without a person do not count. Refusals, unrecognised
    answers and questions left unanswered are counted apart; an answer is never guessed.

    False alarms: a person who wants to be asked.

    Remedy: allow the harmless commands that are always approved; never the risky ones.
    """

    id = "N3"
    title = N_("Approval friction")
    needs = frozenset({LogFeature.APPROVALS})

    min_count: Count = 5
    slow_seconds: Factor = 60

    def observe(self, session: Session) -> Check[ApprovalFacts]:
        asked = [approval for approval in session.own(Approval) if not approval.automatic]
        automatic = len(session.own(Approval)) - len(asked)
        set_aside = {_("decisions made by policy, without a person"): automatic}
        if len(asked) < self.min_count:
            return Check(len(asked), set_aside=set_aside)
        waits = [approval.wait for approval in asked if approval.wait is not None]
        summary = _(
            "{count} approval requests (limit {limit}) in {calls:call|calls}: {tools}. Answers: "
            "{answers}.",
            count=len(asked),
            limit=self.min_count,
            calls=len(session.own(ToolCall)),
            tools=listing(Counter(approval.tool for approval in asked)),
            answers=listing(Counter(_(_LABELS[approval.answer]) for approval in asked)),
        )
        waited = (
            _("The median wait was {wait:duration}.", wait=median(waits))
            if waits
            else _("The wait is not logged.")
        )
        cost = Cost(
            basis=Basis.MEASURED,
            method=_("time spent waiting for answers, without absences"),
            seconds=sum(wait for wait in waits if wait <= ABSENT_AFTER),
        )
        is_slow = waits and median(waits) > self.slow_seconds
        is_doubtful = any(approval.answer is Answer.UNRECOGNISED for approval in asked)
        signal = self.signal(
            [session],
            severity=Severity.MEDIUM if is_slow else Severity.LOW,
            confidence=Confidence.MEDIUM if is_doubtful else Confidence.HIGH,
            summary=f"{summary} {waited}",
            caveat=_("Being asked is the point for commands that can do harm."),
            evidence=(
                Evidence(approval.locator, f"{_subject(approval)}: {_(_LABELS[approval.answer])}")
                for approval in sorted(asked, key=lambda approval: -(approval.wait or 0))
            ),
            cost=cost if waits else None,
            facts=ApprovalFacts(list(map(_question, asked))),
        )
        return Check(len(asked), [signal], set_aside)

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "The most approval requests in any of {sessions:session|sessions} is {peak} (limit "
            "{limit}).",
            sessions=sessions,
            peak=peak,
            limit=self.min_count,
        )


def _subject(approval: Approval) -> str:
    return shell.label(approval.call) if approval.call else approval.tool


def _question(approval: Approval) -> Question:
    call = approval.call
    commands = shell.commands(call) if call else ()
    is_edit = call is not None and call.kind is Kind.EDIT
    is_risky = any(map(risk_of, commands))
    return Question(_subject(approval), is_edit, len(commands), is_risky, approval.answer)
