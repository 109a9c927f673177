"""What is remembered of prompts, so that a later session can be seen to repeat one."""

import re
from collections import Counter
from collections.abc import Iterator

from xxhash import xxh3_64_hexdigest

from clinic.indicators.failures import is_attributable
from clinic.records import Kind, Prompt, PromptMark, Reply, Retry, Session, SkillUse, ToolCall

_JOB_OPENING_CHARS = 45
_VARIABLE = re.compile(r"\b[0-9a-f-]*\d[0-9a-f-]*\b|\d+")  # a number, a date or a commit


def job_of(session: Session) -> str:
    """An id that scripted sessions share if their first prompts open alike; else empty."""
    for event in session.events if session.scripted else ():
        if isinstance(event, Prompt | SkillUse):  # a script can send a slash command
            text = event.opening if isinstance(event, Prompt) else f"/{event.name}"
            opening = _VARIABLE.sub("0", " ".join(text.casefold().split()))[:_JOB_OPENING_CHARS]
            return xxh3_64_hexdigest(opening.encode(errors="replace"))[:8] if opening else ""
    return ""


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
            type(event) is ToolCall and event.kind is not Kind.POLL and is_attributable(event)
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
