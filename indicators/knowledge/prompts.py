"""The prompts that were typed in more than one session."""

from collections import Counter

from clinic.i18n import _
from clinic.indicators.base import Count, Environment, Indicator, Observed, Verdict, group_by
from clinic.records import LogFeature, PromptMark, Role, Session

_FEWEST_ONE_OFFS = 10
_MOST_RUNS_BY_HAND = 4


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
                "clinic's record of prompt fingerprints is switched off or damaged, so the prompts "
                "of {sessions:session|sessions} were not compared.",
                sessions=len(seen),
            )
            return Verdict(judged=False, reason=reason)
        scripted = _run_by_scripts(seen)
        prompts = [mark for mark in environment.prompts if mark.id not in scripted]
        set_aside = {_("sessions that a script started"): len(scripted)}
        sessions = len({mark.id for mark in prompts})
        if sessions < self.min_sessions:
            reason = _(
                "It takes {needed} sessions with a typed prompt to judge, which is {more} more "
                "than these logs have.",
                needed=self.min_sessions,
                more=self.min_sessions - sessions,
            )
            return Verdict(judged=False, reason=reason, set_aside=set_aside)
        groups = group_by(prompts, lambda mark: mark.fingerprint).values()
        repeats = [group for group in groups if not self._is_routine(group[0])]
        verdict = self.judge(repeats, sessions, {session.id for session, _nothing in seen})
        routine = sum(len(g) >= self.min_sessions and self._is_routine(g[0]) for g in groups)
        why = _("repeated prompts that are too short to be more than routine")
        verdict.set_aside |= {why: routine, **set_aside}
        return verdict

    def _is_routine(self, mark: PromptMark) -> bool:
        too_few_words = mark.words is not None and mark.words < self.min_words
        return mark.length < self.min_chars or too_few_words


def _run_by_scripts(seen: Observed[None]) -> set[str]:
    """The ids of the sessions whose prompts nobody typed.

    Some people work in print mode, or in an app built on the SDK, and the log marks all they type
    as a program's. A script repeats itself, so their sign is that most such sessions open in a way
    of their own. Then only the frequent openings are taken for a script's.
    """
    scripted = (session for session, _nothing in seen if session.scripted)
    ids = set()
    for sessions in group_by(scripted, lambda session: (session.home, session.harness)).values():
        runs = Counter(session.job for session in sessions)
        one_offs = sum(count == 1 for count in runs.values())
        is_by_hand = one_offs >= _FEWEST_ONE_OFFS and one_offs * 2 > len(sessions)
        ids |= {s.id for s in sessions if not is_by_hand or runs[s.job] > _MOST_RUNS_BY_HAND}
    return ids
