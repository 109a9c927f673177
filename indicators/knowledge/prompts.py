"""The prompts that were typed in more than one session."""

from collections import Counter
from collections.abc import Iterator

from clinic.i18n import _
from clinic.indicators.base import Count, Environment, Indicator, Seen, Verdict, group_by
from clinic.indicators.failures import is_verdict
from clinic.records import (
    LogFeature,
    Outcome,
    Prompt,
    PromptMark,
    Reply,
    Retry,
    Role,
    Session,
    ToolCall,
)


def marks(session: Session) -> Iterator[PromptMark]:
    """What K1 and K2 need to remember of a session."""
    turns: dict[str, tuple[Prompt, Counter[str]]] = {}
    tally: Counter[str] = Counter()
    for event in session.own_events:
        if type(event) is Prompt:
            tally = Counter()
            turns.setdefault(event.fingerprint, (event, tally))
        elif type(event) in (Reply, ToolCall):  # a response of calls alone may log no message
            tally["replies"] += 1
        if type(event) is Retry or (
            type(event) is ToolCall and event.outcome is Outcome.FAILED and not is_verdict(event)
        ):
            tally["setbacks"] += 1
    for prompt, tally in turns.values():
        if prompt.fingerprint:
            yield PromptMark(
                fingerprint=prompt.fingerprint,
                origin=f"{prompt.key:x}" if prompt.key else session.id,
                time=prompt.time,
                id=session.id,
                harness=session.harness,
                project=session.project,
                locator=prompt.locator,
                length=prompt.length,
                words=prompt.words,
                answered=bool(tally["replies"]),
                setbacks=tally["setbacks"],
            )


class PromptIndicator(Indicator[None], frozen=True):
    """Concludes from the fingerprint store, which outlives the logs, and not from observations."""

    needs = frozenset({LogFeature.PROMPTS})
    roles = (Role.MAIN,)

    min_sessions: Count = 2
    min_chars: Count = 12
    min_words: Count = 5

    def observe(self, session: Session) -> None:
        return None

    def judge(self, repeats: list[list[PromptMark]], sessions: int, live: set[str]) -> Verdict:
        """`repeats` holds each prompt's marks, oldest first; `live`, the sessions with a log."""
        raise NotImplementedError

    def conclude(self, seen: Seen[None], environment: Environment) -> Verdict:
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
        verdict.set_aside[_("repeated prompts that are too short to be more than routine")] = (
            routine
        )
        return verdict

    def _is_routine(self, mark: PromptMark) -> bool:
        too_few_words = mark.words is not None and mark.words < self.min_words
        return mark.length < self.min_chars or too_few_words
