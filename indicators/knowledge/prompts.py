"""The prompts that were typed in more than one session."""

from clinic.i18n import _
from clinic.indicators.base import Count, Environment, Indicator, Observed, Verdict, group_by
from clinic.records import LogFeature, PromptMark, Role, Session


class PromptIndicator(Indicator[None], frozen=True):
    """Concludes from the fingerprint store, which outlives the logs, and not from observations."""

    needs = frozenset({LogFeature.PROMPTS})
    roles = (Role.MAIN,)
    none_is_clear = True

    min_sessions: Count = 2
    min_chars: Count = 12
    min_words: Count = 5

    def observe(self, session: Session) -> None:
        return None

    def judge(self, repeats: list[list[PromptMark]], sessions: int, live: set[str]) -> Verdict:
        """The verdict on each prompt's marks, oldest first. `live` are the sessions with a log."""
        raise NotImplementedError

    def conclude(self, seen: Observed[None], environment: Environment) -> Verdict:
        if environment.prompts is None:
            reason = _(
                "The fingerprint store is switched off or damaged, so the prompts of "
                "{sessions:session|sessions} were not compared.",
                sessions=len(seen),
            )
            return Verdict(judged=False, reason=reason)
        sessions = len({mark.id for mark in environment.prompts})
        if sessions < self.min_sessions:
            reason = _(
                "It takes {needed} sessions with a typed prompt; {more} more needed.",
                needed=self.min_sessions,
                more=self.min_sessions - sessions,
            )
            return Verdict(judged=False, reason=reason)
        groups = group_by(environment.prompts, lambda mark: mark.fingerprint).values()
        repeats = [group for group in groups if not self._is_routine(group[0])]
        verdict = self.judge(repeats, sessions, {session.id for session, _nothing in seen})
        routine = sum(len(g) >= self.min_sessions and self._is_routine(g[0]) for g in groups)
        why = _("repeated prompts that are too short to be more than routine")
        verdict.set_aside[why] = routine
        return verdict

    def _is_routine(self, mark: PromptMark) -> bool:
        too_few_words = mark.words is not None and mark.words < self.min_words
        return mark.length < self.min_chars or too_few_words
