from collections import Counter
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from clinic import shell
from clinic.i18n import N_, _
from clinic.indicators.base import (
    Check,
    Count,
    Environment,
    Factor,
    Observed,
    SessionIndicator,
    Signal,
    Verdict,
)
from clinic.indicators.environment.risks import risk_of
from clinic.indicators.wording import listing
from clinic.money.timing import ABSENT_AFTER, waiting_time
from clinic.records import Answer, Approval, Kind, LogFeature, Role, Session
from clinic.report import Basis, Confidence, Cost, Evidence, Severity
from clinic.shell.spelling import is_plain

_QUIET_SESSIONS = 20
_LABELS = {
    Answer.ALLOWED: N_("allowed"),
    Answer.REFUSED: N_("refused"),
    Answer.UNANSWERED: N_("not answered"),
    Answer.UNRECOGNISED: N_("unknown"),
}


class Question(Struct, array_like=True):
    """One request for approval."""

    label: str
    is_edit: bool
    is_simple: bool  # one command that begins with its label, so a rule for the label matches it
    is_risky: bool
    answer: Answer
    wait: float


class ApprovalFacts(Struct):
    questions: list[Question]


class ApprovalFriction(SessionIndicator[ApprovalFacts], frozen=True):
    """A session asks a person for approval at least `min_count` times. A median wait of over
    `slow_seconds` makes it medium.

    Why: the agent stands still while it waits, and a person who is asked often stops reading.

    Guards: decisions that a policy makes without a person do not count. Refusals, unrecognised
    answers and questions left unanswered are counted apart. Where the log has no wait, one of over
    10 seconds is estimated for a request's only call: an edit's duration, or the time before a
    command began to run. That is never done in a mode that does not ask. One wait costs at most 15
    minutes, after which the person is taken to have left. The finding is minor if the latest 20
    sessions asked nothing, as after a change of mode.

    False alarms: you want to be asked. A slow hook looks like an estimated wait.

    Remedy: allow the tests and builds that you always approve. Refusals are steering, and no
    reason to allow more.
    """

    id = "N3"
    title = N_("Approval friction")
    headline = N_("{agent} keeps stopping to ask for your approval")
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
        is_slow = waits and median(waits) > self.slow_seconds
        is_inferred = any(a.is_estimate or a.answer is Answer.UNRECOGNISED for a in asked)
        is_complete = LogFeature.APPROVALS in session.provides
        signal = self.signal(
            [session],
            severity=Severity.MEDIUM if is_slow else Severity.LOW,
            confidence=Confidence.MEDIUM if is_inferred else Confidence.HIGH,
            summary=" ".join(
                filter(None, [_questions(asked, is_complete), _waits(asked), _left_out(asked)])
            ),
            caveat=_(
                "This log does not record every question, so they are inferred from the calls, and "
                "those that you answered quickly may be missing. Some waits may have been for "
                "a slow hook, and not for you."
            )
            if is_inferred and not is_complete
            else _("Being asked is the point for commands that can do harm."),
            evidence=map(_evidence, sorted(asked, key=lambda approval: -(approval.wait or 0))),
            cost=_cost(asked) if waits else None,
            facts=ApprovalFacts(list(map(_question, asked))),
        )
        return Check(len(asked), [signal], set_aside)

    def conclude(
        self, seen: Observed[Check[ApprovalFacts] | None], environment: Environment
    ) -> Verdict[ApprovalFacts]:
        verdict = SessionIndicator.conclude(self, seen, environment)
        quiet = _quiet_since(seen)
        return replace(verdict, signals=[_if_settled(s, quiet[s.harness]) for s in verdict.signals])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No session asked for your approval {threshold} times or more. The most was {peak}, in "
            "{sessions:session|sessions} checked.",
            sessions=sessions,
            peak=peak,
            threshold=self.min_count,
        )


def _quiet_since(seen: Observed[Check[ApprovalFacts] | None]) -> Counter[str]:
    """By harness, how many of a person's sessions have worked since the last question."""
    dated = [(s.started, s, check.peak) for s, check in seen if check and s.started]
    quiet = Counter[str]()
    for _started, session, asked in sorted(dated, key=lambda each: each[0]):
        if asked:
            quiet[session.harness] = 0
        elif session.role is Role.MAIN and session.tool_calls and not session.scripted:
            quiet[session.harness] += 1
    return quiet


def _if_settled(signal: Signal[ApprovalFacts], quiet_sessions: int) -> Signal[ApprovalFacts]:
    if quiet_sessions < _QUIET_SESSIONS:
        return signal
    summary = _(
        "{summary} The latest {count} sessions show no question, so this may be settled already.",
        summary=signal.summary,
        count=quiet_sessions,
    )
    return replace(signal, summary=summary, minor=True)


def _questions(asked: list[Approval], is_complete: bool) -> str:
    answers = Counter(approval.answer for approval in asked)
    subjects = listing(Counter(map(_subject, asked)))
    if answers.keys() == {Answer.REFUSED} and not is_complete:
        return _(
            "You refused {count:call|calls}: {subjects}. This log records refusals, but not how "
            "often you said yes.",
            count=len(asked),
            subjects=subjects,
        )
    given = listing({_(_LABELS[answer]): count for answer, count in answers.items()})
    message = (
        N_(
            "The agent asked for your approval {count:time|times}, for {subjects}. Your answers: "
            "{answers}."
        )
        if is_complete
        else N_(
            "The agent seems to have asked for your approval at least {count:time|times}, for "
            "{subjects}. Your answers: {answers}."
        )
    )
    return _(message, count=len(asked), subjects=subjects, answers=given)


def _waits(asked: list[Approval]) -> str:
    waits = [approval.wait for approval in asked if approval.wait is not None]
    if not waits:
        return ""
    figures = {"total": sum(waits), "count": len(waits), "median": median(waits)}
    if any(approval.is_estimate for approval in asked):
        return _(
            "It waited an estimated {total:roughly} for {count} of the answers, typically "
            "{median:roughly} each.",
            **figures,
        )
    return _(
        "It waited {total:duration} for {count} of the answers, typically {median:duration} each.",
        **figures,
    )


def _left_out(asked: list[Approval]) -> str:
    """Why the cost is less than the waits add up to, if it is."""
    if all((approval.wait or 0) <= ABSENT_AFTER for approval in asked):
        return ""
    return _("The cost counts at most {most} minutes of each wait.", most=ABSENT_AFTER // 60)


def _cost(asked: list[Approval]) -> Cost:
    seconds, most = sum(map(waiting_time, asked)), ABSENT_AFTER // 60
    if any(approval.is_estimate for approval in asked):
        method = _("the time before each call began to run, up to {most} minutes each", most=most)
        return Cost(basis=Basis.ESTIMATED, method=method, seconds=seconds)
    method = _("the logged waits for an answer, up to {most} minutes each", most=most)
    return Cost(basis=Basis.MEASURED, method=method, seconds=seconds)


def _evidence(approval: Approval) -> Evidence:
    note = f"{_subject(approval)}: {_(_LABELS[approval.answer])}"
    if approval.is_estimate:
        note = _("{note}, after about {wait:roughly}", note=note, wait=approval.wait)
    elif approval.wait:
        note = _("{note}, after {wait:duration}", note=note, wait=approval.wait)
    # An estimate rests on the times of the call and of its result.
    shown = approval.call if approval.call and approval.is_estimate else approval
    return Evidence(shown.locator, note)


def _subject(approval: Approval) -> str:
    return shell.label(approval.call) if approval.call else approval.tool


def _question(approval: Approval) -> Question:
    call = approval.call
    commands = shell.commands(call) if call else ()
    is_edit = call is not None and call.kind is Kind.EDIT
    is_risky = any(map(risk_of, commands))
    label = _subject(approval)
    script = call.command.strip().removesuffix(" 2>&1") if call and not call.powershell else ""
    is_simple = len(commands) == 1 and is_plain(script) and f"{script} ".startswith(f"{label} ")
    return Question(label, is_edit, is_simple, is_risky, approval.answer, approval.wait or 0)
