from clinic.i18n import N_, _
from clinic.indicators.base import ALL_BUT_POLLS, Signal, Verdict
from clinic.indicators.knowledge.prompts import PromptIndicator
from clinic.records import PromptMark
from clinic.report import Confidence, Evidence, Severity


class Reopened(PromptIndicator, frozen=True):
    """The same prompt is typed in at least `min_sessions` sessions, and failures or retries follow
    it in a later one but none in the earliest.

    Why: the way that worked the first time was not written down.

    Guards: those of K1, with `min_chars` and `min_words`. The earliest must have been answered.
    Failing tests and edits turned down are not failures here. The severity and the confidence are
    always low, and the finding is about the later session.

    False alarms: the project or the service changed in between.

    Remedy: open the first session, and write down the way that worked.
    """

    id = "K2"
    title = N_("Solved, then reopened")
    headline = N_("A task that once went smoothly gave trouble later")
    needs_outcomes = ALL_BUT_POLLS

    def judge(self, repeats: list[list[PromptMark]], sessions: int, live: set[str]) -> Verdict:
        repeats = [marks for marks in repeats if len(marks) >= self.min_sessions]
        signals = [
            self._signal(first, later, len(others) + 1, live)
            for first, *others in repeats
            if first.answered and not first.setbacks
            for later in others
            if later.setbacks and later.id in live
        ]
        reason = _(
            "No prompt that you typed again ran into more trouble than the first time "
            "({count:repeated prompt|repeated prompts} in {sessions:session|sessions}).",
            count=len(repeats),
            sessions=sessions,
        )
        return Verdict(signals=signals, reason=reason)

    def _signal(
        self, first: PromptMark, later: PromptMark, sessions: int, live: set[str]
    ) -> Signal:
        evidence = [Evidence(later.locator, _("asked again"))]
        if first.id in live:
            evidence.append(Evidence(first.locator, _("asked first, with no failure in the log")))
        return self.signal(
            [later],
            key=(later.id, later.time, later.length),
            subject=_("a prompt of {chars} characters", chars=later.length),
            severity=Severity.LOW,
            confidence=Confidence.LOW,
            summary=_(
                "You typed the same prompt in {sessions} sessions (the threshold is {threshold}). "
                "The log shows no failure the first time, but {count:failed call or retry|failed "
                "calls or retries} this time, so what worked then may have been forgotten.",
                sessions=sessions,
                threshold=self.min_sessions,
                count=later.setbacks,
            ),
            caveat=_(
                "The failures may be unrelated to the prompt, or the project may have changed."
            ),
            evidence=evidence,
        )
