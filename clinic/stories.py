"""The list of sessions, and the story of one. Every format is a function of these values."""

from datetime import datetime

from msgspec import Struct

from clinic.records import Problem
from clinic.report import Finding, Timeline


class SessionRow(Struct, kw_only=True):
    """A session with its subagents, or all the runs of one scripted job."""

    id: str
    harness: str
    repo: str
    repo_name: str
    branch: str
    title: str = ""
    started: datetime | None
    seconds: float
    cost_usd: float
    cost_is_lower_bound: bool
    subagents: int
    runs: int = 1
    log: str
    """Empty if only the history knows the session."""
    worst_finding: str = ""


class SessionList(Struct, kw_only=True):
    timezone: str
    rows_in_all: int
    cost_usd: float
    """Of all the rows, shown or not."""
    sessions: list[SessionRow]
    problems: list[Problem]


class Turn(Struct, kw_only=True):
    """A prompt and all that followed it up to the next one, the subagents' work included."""

    locator: str
    prompt: str = ""
    started: datetime | None = None
    seconds: float = 0
    cost_usd: float = 0
    context_tokens: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    failures: int = 0
    refusals: int = 0
    compactions: int = 0
    cache_losses: int = 0
    subagents: int = 0
    files_changed: list[str] = []
    findings: list[Finding] = []


class Story(SessionRow, kw_only=True):
    timezone: str
    turns: list[Turn]
    costliest_turns: list[int]
    """The numbers, from 1, of the few turns in a row that cost the most."""
    timeline: Timeline | None
    problems: list[Problem]
