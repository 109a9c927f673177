"""What is remembered of typed prompts, so that a later session can be seen to repeat one."""

from collections import Counter
from collections.abc import Iterator

from clinic.indicators.failures import is_verdict
from clinic.records import Outcome, Prompt, PromptMark, Reply, Retry, Session, ToolCall


def marks(session: Session) -> Iterator[PromptMark]:
    """A mark for each distinct prompt of the session, with how its turn went."""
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
