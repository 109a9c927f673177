"""Sessions' titles. They are conversation text, so they are read from the logs and never stored."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from clinic import redact
from clinic.logs.reader import LogReader
from clinic.pipeline.analysis import load_sessions
from clinic.pipeline.workers import Task
from clinic.records import Prompt, Role, Session
from clinic.report import SessionSummary


def title_of(session: Session) -> str:
    """The session's title or else its first prompt, on one line and with secrets masked."""
    return redact.label(session.title or next((p.opening for p in session.own(Prompt)), ""))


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
