from clinic.i18n import N_, _
from clinic.indicators.base import Count, Signal, Verdict
from clinic.indicators.knowledge.prompts import PromptIndicator
from clinic.records import PromptMark
from clinic.report import Confidence, Evidence, Severity


class Amnesia(PromptIndicator, frozen=True):
    """The same prompt, of at least `min_chars` characters, is typed in at least `min_sessions`
    sessions.

    Why: what has to be said in every session belongs in an instruction file or a skill.

    Guards: only what a person typed counts: no text that the agent added, slash commands,
    subagents' tasks, imported sessions or history copied by a fork. Nor the prompts of scripted
    sessions, unless most of those, and at least 10, open in a way of their own: then a person is
    working through print mode or the SDK. In scripts that space their words, a prompt needs
    `min_words` words, as "commit and push" is routine. Prompts are compared by a salted
    fingerprint, whatever their case and spacing.

    False alarms: a script with a fixed prompt, where the log does not say that it is one.

    Remedy: move the answer into the instruction file, or make the prompt a skill.
    """

    id = "K1"
    title = N_("Cross-session amnesia")
    headline = N_("You type the same prompt in session after session")

    min_sessions: Count = 3

    def judge(self, repeats: list[list[PromptMark]], sessions: int, live: set[str]) -> Verdict:
        frequent = [marks for marks in repeats if len(marks) >= self.min_sessions]
        provable = [marks for marks in frequent if any(mark.id in live for mark in marks)]
        return Verdict(
            signals=[self._signal(marks, sessions, live) for marks in provable],
            reason=_(
                "No prompt was typed in {threshold} sessions or more. The most was {peak}, in "
                "{sessions:session|sessions} checked.",
                sessions=sessions,
                peak=max((len(m) for m in repeats if any(k.id in live for k in m)), default=0),
                threshold=self.min_sessions,
            ),
            set_aside={
                _("repeated prompts whose logs have been deleted"): len(frequent) - len(provable)
            },
        )

    def _signal(self, marks: list[PromptMark], sessions: int, live: set[str]) -> Signal:
        return self.signal(
            marks,
            # Not the fingerprint, which varies with the salt.
            key=(marks[0].id, marks[0].time, marks[0].length),
            subject=_("a prompt of {chars} characters", chars=marks[0].length),
            severity=Severity.MEDIUM if len(marks) >= 2 * self.min_sessions else Severity.LOW,
            confidence=Confidence.MEDIUM,
            summary=_(
                "You typed the same prompt in {count} of {sessions} sessions.",
                count=len(marks),
                sessions=sessions,
            ),
            caveat=_(
                "It may be a routine request, or a script's, rather than something forgotten."
            ),
            evidence=(
                Evidence(m.locator, _("the prompt")) for m in reversed(marks) if m.id in live
            ),
        )
