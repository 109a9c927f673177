"""The sessions that were read: their counters, repositories, context and usage limits."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from clinic.records import Role, Window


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

    @property
    def has_uncounted_cost(self) -> bool:
        """Whether some request lacks a price, or the count of what the model wrote."""
        return bool(self.requests_unpriced or self.requests_without_final_output)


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


class ReachedLimit(Struct, frozen=True, kw_only=True):
    """One window of a plan's quota that was used up."""

    harness: str
    window: Window
    locator: str
    reached: datetime | None
    resets: datetime | None
    refusals: int
    """The prompts that it refused; 0 if work went on in the full window."""
