"""What the indicators found, and what they could not judge."""

from enum import StrEnum

from msgspec import Struct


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
