"""How a lesson is labelled on its way to an agent, so that the log shows that it arrived."""

import re

LESSON_ID = r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}"


def marked(lesson_id: str, title: str, body: str) -> str:
    """A lesson as delivered. The body is indented, so that no line can pass for another's first."""
    heading = f"[clinic lesson {lesson_id}] {' '.join(title.split())}"
    return "\n  ".join([heading, *body.splitlines()])


def lessons_in(context: str) -> list[str]:
    """The ids in a text. Only for text that the harness says came from a hook."""
    return re.findall(rf"(?m)^\[clinic lesson ({LESSON_ID})\] ", context)
