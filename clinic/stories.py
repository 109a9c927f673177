"""The list of sessions, and the story of one. Every format is a function of these values."""

from datetime import datetime

from msgspec import Struct

from clinic.records import Problem
from clinic.report import Scope, Severity, Timeline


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
    is_partial: bool
    """Whether `--since` or `--until` leaves some of its work out."""
    subagents: int
    log: str
    """Empty if only the history knows the session."""
    worst_finding: str = ""
    worst_severity: Severity | None = None
    """None without a finding, and for one that only the history knows."""
    runs: int = 1
    run_ids: list[str] = []
    """The sessions that the row adds up, the latest first."""


class SessionList(Struct, kw_only=True):
    timezone: str
    scope: Scope
    anonymized: bool = False
    sessions_in_all: int
    rows_in_all: int
    cost_usd: float
    """Of all the rows, shown or not."""
    cost_is_lower_bound: bool
    id_chars: int
    """How much of its end tells each id here from all the others; 0 if it takes the whole id."""
    sessions: list[SessionRow]
    problems: list[Problem]


class Sighting(Struct, kw_only=True):
    """A finding, as far as it is about one session."""

    id: str
    indicator: str
    title: str
    headline: str
    severity: Severity | None
    summary: str = ""
    """Its own words if it judges this session alone, and else its evidence here."""
    locator: str = ""
    other_sessions: int = 0


class Setback(Struct):
    """Calls of one turn that failed alike, or were refused alike."""

    note: str
    count: int
    locator: str


class Turn(Struct, kw_only=True):
    """A prompt and all that followed it up to the next one, the subagents' work included."""

    locator: str
    prompt: str = ""
    started: datetime | None = None
    seconds: float = 0
    paused_seconds: float = 0
    """The part of `seconds` in long gaps without any activity."""
    cost_usd: float = 0
    context_tokens: int = 0
    """The largest context of the session itself, whose compactions and cache losses follow."""
    compactions: int = 0
    cache_losses: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    failures: int = 0
    refusals: int = 0
    failed: list[Setback] = []
    refused: list[Setback] = []
    subagents: int = 0
    subagents_cost_usd: float = 0
    files_changed: list[str] = []
    findings: list[Sighting] = []


class Story(SessionRow, kw_only=True):
    timezone: str
    scope: Scope
    anonymized: bool = False
    models: list[str]
    prompts: int
    requests: int
    tool_calls: int
    tool_errors: int
    job_runs: int
    """How many runs its scripted job has, this one included."""
    turns: list[Turn]
    costliest_turns: list[int]
    """The numbers, from 1, of the few turns in a row that cost the most."""
    other_findings: list[Sighting]
    """Those whose evidence points at none of the turns."""
    timeline: Timeline | None
    problems: list[Problem]
