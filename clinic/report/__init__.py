"""The diagnosis as one value. Every format is a function of it, and its JSON form is a contract."""

from datetime import datetime

from msgspec import Struct

from clinic.records import Problem
from clinic.report.advice import (
    InstructionLine,
    Prescription,
    SettingChange,
    Snippet,
    TopAction,
    Withdrawn,
)
from clinic.report.findings import (
    Basis,
    Confidence,
    Cost,
    Coverage,
    Evidence,
    Finding,
    IndicatorResult,
    SetAside,
    Severity,
    Status,
)
from clinic.report.ledger import CostRow, Ledger, TimeRow, Unpriced
from clinic.report.outcomes import (
    Effect,
    FollowUp,
    Incidence,
    Metric,
    Prevention,
    PreventionStatus,
    Side,
    Trend,
    Unit,
)
from clinic.report.sessions import (
    Counters,
    Mark,
    MarkKind,
    ReachedLimit,
    Repository,
    SessionSummary,
    Timeline,
    Totals,
)
from clinic.report.summary import Cause, Comparison, Summary

__all__ = [
    "SCHEMA_VERSION",
    "Basis",
    "Cause",
    "Comparison",
    "Confidence",
    "Cost",
    "CostRow",
    "Counters",
    "Coverage",
    "Effect",
    "Evidence",
    "Finding",
    "FollowUp",
    "Incidence",
    "IndicatorResult",
    "InstructionLine",
    "Ledger",
    "Mark",
    "MarkKind",
    "Metric",
    "Prescription",
    "Prevention",
    "PreventionStatus",
    "ReachedLimit",
    "Report",
    "Repository",
    "Scope",
    "Searched",
    "SessionSummary",
    "SetAside",
    "SettingChange",
    "Severity",
    "Side",
    "Snippet",
    "Status",
    "Summary",
    "TimeRow",
    "Timeline",
    "TopAction",
    "Totals",
    "Trend",
    "Unit",
    "Unpriced",
    "Withdrawn",
]

SCHEMA_VERSION = 1


class Scope(Struct, frozen=True, kw_only=True):
    """The options that chose the logs and the thresholds. What was not given is empty or None."""

    paths: tuple[str, ...] = ()
    homes: tuple[str, ...] = ()
    harnesses: tuple[str, ...] = ()
    project: str = ""
    repo: str = ""
    since: datetime | None = None
    until: datetime | None = None
    now: datetime | None = None
    thresholds: dict[str, str] = {}
    model: str = ""
    timezone: str = ""


class Searched(Struct, frozen=True):
    harness: str
    """Empty for a path that the user named."""
    path: str
    exists: bool
    files: int


class Report(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    clinic_version: str
    generated: datetime
    language: str
    timezone: str = "UTC"
    """The zone of its days and times."""
    synthetic: bool = False
    anonymized: bool = False
    harnesses: dict[str, str]
    """The title of each harness, by its name."""
    scope: Scope = Scope()
    config_files: list[str] = []
    """The files whose thresholds and prices are in force. A later one wins."""
    searched: list[Searched]
    summary: Summary = Summary()
    totals: Totals
    notes: list[str]
    """What a reader must know to take the totals for what they are."""
    ledger: Ledger
    indicators: list[IndicatorResult]
    top_actions: list[TopAction] = []
    prescriptions: list[Prescription] = []
    withdrawn: list[Withdrawn] = []
    prevention: list[Prevention] = []
    timelines: list[Timeline] = []
    """Of the costliest and the most troubled sessions."""
    limits: list[ReachedLimit] = []
    follow_up: list[FollowUp] = []
    problems: list[Problem]
    repositories: list[Repository] = []
    sessions: list[SessionSummary]
