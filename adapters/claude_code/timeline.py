"""A session under construction, and the row that is being read into it."""

from clinic.adapters.claude_code import rows
from clinic.adapters.common import Place, hash_text, seconds
from clinic.locators import locate
from clinic.records import Event, LoggedInstructions, Session


class Timeline:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.at = Place(path=session.log, line=0, time=0)
        self.identity = ""
        """The current row's identity, which is the same in every copy of it."""
        self.is_repeat = False
        """Whether the row came earlier in this log too, as it can after a resume."""
        self._seen: set[str] = set()

    def move_to(self, line: int, row: rows.Row) -> None:
        session = self.session
        time = seconds(row.timestamp) or self.at["time"]
        self.at = {"path": self.at["path"], "line": line, "time": time}
        self.identity = row.uuid or f"{row.session_id} {row.agent_id} {line} {time}"
        self.is_repeat = row.uuid in self._seen
        self._seen.add(self.identity)
        session.began = session.began or time
        session.project = session.project or row.cwd or ""
        # `HEAD` stands for no branch, which is also so outside a repository.
        if isinstance(row.git_branch, str) and row.git_branch not in ("", "HEAD"):
            session.branch = row.git_branch
        if isinstance(row.version, str):
            session.version = row.version

    def note_instructions(self, path: str, text: str) -> None:
        locator = locate(self.at["path"], self.at["line"])
        self.session.instructions.append(LoggedInstructions(path, text, locator))

    def add(self, event: Event, key: int = 0) -> None:
        event.key = key or hash_text(self.identity)
        self.session.events.append(event)
