"""Sessions' titles. They are conversation text, so they are read from the logs and never stored."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from clinic import redact
from clinic.logs.reader import LogReader
from clinic.pipeline.analysis import load_sessions
from clinic.pipeline.workers import Task
from clinic.records import Event, Prompt, Purpose, Request, Role, Session, SkillUse, ToolCall
from clinic.report import SessionSummary

Opener = Prompt | SkillUse

# These only steer the client, so a request that follows one has some other cause.
_HOUSEKEEPING = frozenset({"clear", "compact", "context", "exit", "login", "model", "resume"})


def title_of(session: Session) -> str:
    """The session's title or else its first prompt, on one line and with secrets masked."""
    if session.title:
        return redact.label(session.title)
    return next(map(typed_text, openers(session.own_events) or openers(session.events)), "")


def openers(events: Sequence[Event]) -> list[Opener]:
    """What the person typed to start work: prompts, and commands that the model answered."""
    of_calls = {(event.path, event.line) for event in events if type(event) is ToolCall}
    found: list[Opener] = []
    command, is_idle = None, True
    for event in events:
        if type(event) is Prompt:
            found.append(event)
            command, is_idle = None, False
        elif type(event) is SkillUse and is_idle and (event.path, event.line) not in of_calls:
            command = None if event.name in _HOUSEKEEPING else event
        elif type(event) is Request and event.purpose is Purpose.REPLY:
            found += [command] if command else []
            command, is_idle = None, True
        elif type(event) is ToolCall:
            is_idle = False
    return found


def typed_text(opener: Opener) -> str:
    return redact.label(opener.opening if isinstance(opener, Prompt) else f"/{opener.name}")


def with_titles(sessions: Sequence[SessionSummary], tasks: Iterable[Task]) -> list[SessionSummary]:
    """The sessions, each main one with its title. This reads their logs again."""
    logs = {each.log for each in sessions if each.role is Role.MAIN}
    titles = {
        (session.log, session.id): title_of(session)
        for source, cut in tasks
        if any(file.path in logs for file in source.files)
        for session in load_sessions(source, cut, LogReader())
        if session.role is Role.MAIN
    }
    return [replace(each, title=titles.get((each.log, each.id), "")) for each in sessions]
