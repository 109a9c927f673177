"""The diagnosis as one value. Every format is a function of it, and its JSON form is a contract."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from clinic.records import Problem, Role, Window

SCHEMA_VERSION = 1


class Severity(StrEnum):
    """Declared worst first."""

    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Confidence(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Status(StrEnum):
    FINDING = "finding"
    CLEAR = "clear"
    INSUFFICIENT = "insufficient"
    NOT_LOGGED = "not_logged"
    ERROR = "error"


class Basis(StrEnum):
    MEASURED = "measured"
    ESTIMATED = "estimated"
    BOUND = "bound"


class Cost(Struct, frozen=True, kw_only=True):
    """What a finding costs. A figure that the log does not support is None."""

    basis: Basis
    method: str
    usd: float | None = None
    tokens: int | None = None
    seconds: float | None = None


class Evidence(Struct, frozen=True, omit_defaults=True):
    locator: str
    note: str
    excerpt: str = ""
    """Only with `--excerpts`."""


class Finding(Struct, kw_only=True):
    id: str
    subject: str
    severity: Severity
    confidence: Confidence
    summary: str
    caveat: str
    """What speaks against it."""
    harness: str = ""
    """Empty if it spans several; likewise `project` and `repo`."""
    project: str = ""
    repo: str = ""
    sessions: list[str]
    evidence: list[Evidence]
    cost: Cost | None = None
    minor: bool = False
    """Whether it is too small to act on. It counts in gates, but people see it folded away."""
    in_baseline: bool = False
    dismissed: bool = False
    """By `clinic dismiss`. It is still counted, but gets no prescription and fails no gate."""
    dismissal_reason: str = ""
    same_as: str = ""
    """The finding that already tells of these calls. That one has the cost and the remedy."""
    former_ids: list[str] = []
    """The ids of the findings that are merged in this one. Whatever names them applies to it."""

    def __post_init__(self) -> None:
        if not self.evidence:
            raise ValueError("a finding needs a locator")


class SetAside(Struct, frozen=True):
    """Events that met an indicator's rule, but that one of its guards excused."""

    reason: str
    count: int


class Coverage(Struct, frozen=True):
    harness: str
    sessions: int
    logged: int
    """How many of those sessions log what the indicator needs."""
    note: str = ""
    subagents: int = 0
    """How many of `sessions` are subagents."""


class IndicatorResult(Struct, kw_only=True):
    id: str
    title: str
    category: str
    status: Status
    reason: str = ""
    findings: list[Finding] = []
    coverage: list[Coverage] = []
    set_aside: list[SetAside] = []
    notes: list[str] = []


class Counters(Struct, kw_only=True):
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    tool_outcomes_unknown: int = 0
    prompts: int = 0
    requests_without_final_output: int = 0
    requests_unpriced: int = 0
    cost_usd: float = 0

    @property
    def tokens(self) -> int:
        cached = self.cache_read_tokens + self.cache_write_tokens
        return self.input_tokens + self.output_tokens + cached


class Totals(Counters, kw_only=True):
    sessions: int = 0
    """People's and scripts' sessions, without their subagents."""
    subagents: int = 0
    started: datetime | None = None
    ended: datetime | None = None
    cost_is_lower_bound: bool = False
    requests_priced_in_part: int = 0
    """Those with a surcharge or fee that has no listed price."""
    unlogged_output_usd: float = 0
    """At least what the output that was not counted would add to the cost; an estimate."""
    price_list: str = ""
    price_list_date: str = ""


class Repository(Struct, frozen=True, kw_only=True):
    """A repository, with all its worktrees, subfolders and clones."""

    key: str
    """Its remote as `host/owner/name`, or else its folder. Every `repo` is such a key."""
    name: str
    """For people: the shortest ending of the key that tells it from the report's others."""
    root: str = ""
    """The folder of its main checkout; empty if only worktrees were seen."""
    is_here: bool = False
    """Whether that folder is on this machine."""


class SessionSummary(Counters, kw_only=True):
    id: str
    harness: str
    log: str
    parent: str | None
    role: Role
    scripted: bool = False
    """Whether a program sent all its prompts."""
    job: str = ""
    """An id that scripted sessions share if their first prompts open alike."""
    project: str
    """The working folder."""
    repo: str = ""
    branch: str = ""
    home: str
    """Empty for a log that was named by its path."""
    version: str
    models: list[str]
    started: datetime | None
    ended: datetime | None
    cost_split: dict[str, float] = {}
    """Its part of each row of the ledger's `cost`, by the row's name."""
    title: str = ""
    """Only with `--excerpts`."""


class CostRow(Struct, frozen=True):
    name: str
    usd: float
    label: str = ""
    """For people, where `name` is an id."""


class TimeRow(Struct, frozen=True):
    name: str
    seconds: float
    label: str = ""


class Unpriced(Struct, frozen=True):
    model: str
    requests: int
    tokens: int


class Ledger(Struct, kw_only=True):
    cost: list[CostRow]
    """Adds up to the total, as do `by_day`, `by_project`, `by_model` and `by_harness`."""
    by_day: list[CostRow]
    by_project: list[CostRow]
    by_repo: list[CostRow] = []
    """Adds up to the total too. A row's `name` is a repository's key, and its `label` the name."""
    by_model: list[CostRow]
    by_harness: list[CostRow]
    by_home: list[CostRow] = []
    """Adds up to the total too. Logs that were named by their path are in the row with no name."""
    startup: list[CostRow] = []
    """Adds up to the `startup_context` row of `cost`. What no log itemises is `unexplained`."""
    startup_usd_per_1000_tokens: float = 0
    """What 1,000 tokens at the start of every session cost over the period."""
    by_tool: list[CostRow]
    """Adds up to the `tool_results` row of `cost`."""
    dearest_files: list[CostRow]
    dearest_commands: list[CostRow]
    time: list[TimeRow]
    slowest_commands: list[TimeRow]
    unpriced: list[Unpriced]


class PreventionStatus(StrEnum):
    NO_LESSON = "no_lesson"
    NEVER_DELIVERED = "never_delivered"
    RECURRED = "recurred"
    NOT_SEEN_SINCE = "not_seen_since"
    TOO_LITTLE_DATA = "too_little_data"


class Incidence(Struct, frozen=True):
    """A failure's rate: it occurred in `failed` of `sessions` sessions."""

    failed: int
    sessions: int


class Prevention(Struct, kw_only=True):
    """One row of the prevention ledger: a recurring failure, and what its lessons did about it."""

    finding: str
    """The id that K3 gives this failure."""
    subject: str
    status: PreventionStatus
    label: str
    """The status, for people."""
    reason: str
    lessons: list[str] = []
    """Their ids."""
    deliveries: int = 0
    before: Incidence
    """Up to when the first lesson was written; in all sessions if there is none."""
    after: Incidence | None = None
    evidence: list[Evidence]


class MarkKind(StrEnum):
    CACHE_REBUILD = "cache_rebuild"
    COMPACTION = "compaction"
    FAILURES = "failures"


class Mark(Struct, frozen=True):
    kind: MarkKind
    request: int
    """Counted from 1."""
    size: int
    """Tokens paid for again, tokens freed (0 if that is not logged), or failed calls in a row."""
    locator: str


class Timeline(Struct, kw_only=True):
    """The size of one session's context, request by request."""

    session: SessionSummary
    requests: int
    context: list[int]
    """In tokens. In a long session, each is the peak of several requests."""
    marks: list[Mark]
    """At most the 20 largest of each kind."""
    subagents: list[SessionSummary] = []


class SettingChange(Struct, frozen=True):
    """For people. A single value is written as in the settings file; a list by its length."""

    key: str
    current: str
    """Empty if it was not read."""
    origin: str
    """A locator, or else the words for "shipped default" or "not read"."""
    suggested: str


class Snippet(Struct, frozen=True):
    path: str
    text: str


class InstructionLine(Struct, frozen=True, kw_only=True):
    """A line to add to an instruction file, or a name to correct in one."""

    repo: str
    path: str
    number: int = 0
    """The line that is corrected; 0 if one is added."""
    wrong: str = ""
    """The name that is corrected."""
    text: str
    """The sentence to add, or the right name."""
    reason: str
    findings: list[str]
    evidence: list[Evidence]
    saving: Cost | None
    """If the agent follows it, and before the cost of carrying it."""
    tokens: int
    """What it adds to every request."""
    carrying_usd: float
    """What those tokens would have cost in these logs."""
    stops: str = ""
    """A hash of the one thing by which `clinic compare` judges it, if there is one."""
    applicable: bool


class Prescription(Struct, kw_only=True):
    id: str
    indicator: str
    harness: str
    """Empty if it is the same for all."""
    title: str
    findings: list[str]
    """The ids of those that it answers."""
    rationale: str
    """How it removes the signal."""
    steps: list[str]
    snippets: list[Snippet] = []
    settings: list[SettingChange] = []
    lines: list[InstructionLine] = []
    effect: str = ""
    """What it would have done to these logs, where they can tell."""
    saving: Cost | None = None
    """Net of what the change itself costs."""
    risk: str
    confidence: Confidence
    check: str
    source: str
    proven_on: list[str] = []
    """The versions of the harness on which this change was seen to work."""
    proof: str = ""
    """The same for people. Empty if it changes no setting, and so has nothing to prove."""
    applicable: bool = False
    """Whether `clinic apply` can do it."""


class Withdrawn(Struct, frozen=True, kw_only=True):
    """A prescription that was considered, and why it is not given."""

    id: str
    """The one that it would have had."""
    indicator: str
    harness: str
    title: str
    reason: str
    already_done: bool = False
    """The current value is as good."""


class TopAction(Struct, frozen=True, kw_only=True):
    prescription: str
    """Its id."""
    title: str
    reason: str
    """What it would save or prevent."""
    saving: Cost | None = None
    """What it adds to the actions before it, so the savings add up."""
    share: float | None = None
    """That saving as a share of the period's cost."""
    headline: str = ""
    """What happens."""
    fix: str = ""
    command: str = ""
    """The command that makes the change or, if clinic cannot, shows its steps."""


class Cause(Struct, frozen=True, kw_only=True):
    """A top action or, where those run out, a finding that has none."""

    indicator: str
    prescription: str = ""
    headline: str
    evidence: str
    saving: Cost | None = None
    cost: Cost | None = None
    """Only where there is no fix."""
    share: float | None = None
    """The saving or the cost, as a share of the period's cost."""
    sessions: int
    fix: str = ""
    command: str


class Comparison(Struct, frozen=True, kw_only=True):
    """The cost of a period, and of the equally long one before it."""

    since: datetime
    until: datetime
    cost_usd: float
    earlier_usd: float


class Summary(Struct, frozen=True, kw_only=True):
    """The first screen."""

    headline: str = ""
    cost_usd: float = 0
    cost_is_lower_bound: bool = False
    comparison: Comparison | None = None
    """Of the period or, without `--since`, of the last seven whole days; None unless both known."""
    notes: list[str] = []
    spending: list[CostRow] = []
    """Adds up to the total. Unlike the ledger, it splits subagents' cost by purpose too."""
    causes: list[Cause] = []
    findings: int = 0
    """Those that are neither minor nor dismissed."""
    minor_findings: int = 0
    dismissed_findings: int = 0
    checks_clear: int = 0
    checks_not_judged: int = 0


class ReachedLimit(Struct, frozen=True, kw_only=True):
    """One window of a plan's quota that was used up."""

    harness: str
    window: Window
    locator: str
    reached: datetime | None
    resets: datetime | None
    refusals: int
    """The prompts that it refused; 0 if work went on in the full window."""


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


class Searched(Struct, frozen=True):
    harness: str
    """Empty for a path that the user named."""
    path: str
    exists: bool
    files: int


class Trend(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    NO_CLEAR_CHANGE = "no_clear_change"
    TOO_EARLY = "too_early"


class Unit(StrEnum):
    USD = "usd"
    SHARE = "share"


class Side(Struct, frozen=True):
    sessions: int
    """Those in which the metric could be measured."""
    value: float | None = None


class Effect(Struct, frozen=True):
    """In dollars it is relative (-0.5 is a halving); in a share it is after minus before."""

    change: float
    low: float
    high: float


class Metric(Struct, kw_only=True):
    name: str
    label: str
    unit: Unit
    verdict: Trend
    before: Side
    after: Side
    effect: Effect | None = None
    """None if it is too early, or if all sessions have the same value."""
    sessions_needed: int = 0
    summary: str
    """The counts, values, effect and interval, as a sentence."""


class FollowUp(Struct, kw_only=True):
    """An applied change, judged on the metric that it was meant to move."""

    change: str
    prescription: str
    indicator: str
    harness: str
    applied: datetime
    metric: Metric
    also_changed: list[str]
    """Sentences that name other differences between the two sides."""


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
    """Of the dearest and the most troubled sessions."""
    limits: list[ReachedLimit] = []
    follow_up: list[FollowUp] = []
    problems: list[Problem]
    repositories: list[Repository] = []
    sessions: list[SessionSummary]
