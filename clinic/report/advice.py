"""What to change, what to change first, and what was considered and rejected."""

from msgspec import Struct

from clinic.report.findings import Confidence, Cost, Evidence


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
