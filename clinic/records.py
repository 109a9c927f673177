"""What happened in a session, in terms that are the same for every harness.

Adapters build these records and indicators read them. They live only while one log is read. The
few fields that are marked as raw hold text from the conversation, and are never stored. Times are
seconds since the epoch, or 0 where the log has none.
"""

from collections.abc import Callable
from enum import StrEnum
from functools import cached_property, wraps
from typing import TypeVar

from msgspec import Struct, field

from clinic.locators import locate

CHARS_PER_TOKEN = 4
"""The rule of thumb behind every figure that is marked as estimated from a length."""


class LogFeature(StrEnum):
    """What not every log records. Indicators need features; sessions provide them."""

    USAGE = "usage"
    FINAL_OUTPUT = "final_output"  # most output counts are final rather than placeholders
    CALLS = "calls"
    REJECTED_EDITS = "rejected_edits"  # some output prints only the edits that were made
    PROMPTS = "prompts"
    INJECTIONS = "injections"
    COMPACTIONS = "compactions"
    PLANS = "plans"
    APPROVALS = "approvals"
    RETRIES = "retries"
    TOOL_SURFACE = "tool_surface"
    AUXILIARY = "auxiliary"
    LIMITS = "limits"
    STARTER = "starter"  # whether a person or a program started the session


class Role(StrEnum):
    MAIN = "main"  # a person's or a script's session, forks included
    SUBAGENT = "subagent"  # teammates too
    AUXILIARY = "auxiliary"  # started by the harness itself: warm-ups and reviewers


class Purpose(StrEnum):
    REPLY = "reply"
    FAILED_ATTEMPT = "failed_attempt"
    COMPACTION = "compaction"
    TITLE = "title"
    SEARCH = "search"
    REVIEW = "review"
    ADVICE = "advice"
    WARM_UP = "warm_up"
    TOTAL = "total"  # all that the log has of several requests; without tokens if not even that
    OTHER = "other"  # any other request that the harness makes for itself


class Kind(StrEnum):
    SHELL = "shell"
    READ = "read"
    SEARCH = "search"  # of files, or of tools
    EDIT = "edit"
    PLAN = "plan"
    DELEGATE = "delegate"
    POLL = "poll"  # waiting for, listing or stopping something that is already running
    ASK = "ask"  # its duration is the person's
    WEB = "web"
    SKILL = "skill"
    MCP = "mcp"
    OTHER = "other"


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    GUARDED = "guarded"  # stopped by the tool's own guard
    REFUSED = "refused"  # by a person, rule or hook: it never ran
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


class Guard(StrEnum):
    UNREAD = "unread"
    STALE = "stale"
    NO_MATCH = "no_match"  # the text to replace is absent, ambiguous or unchanged


class Answer(StrEnum):
    ALLOWED = "allowed"
    REFUSED = "refused"
    UNANSWERED = "unanswered"
    UNRECOGNISED = "unrecognised"  # also an answer that the log does not record


class CacheMiss(StrEnum):
    """What the provider says had changed since the previous request."""

    MODEL = "model"
    TOOLS = "tools"
    SYSTEM = "system"
    MESSAGES = "messages"


class Window(StrEnum):
    """The stretch of time over which a plan's quota is counted."""

    FIVE_HOUR = "five_hour"
    WEEKLY = "weekly"
    OTHER = "other"

    @property
    def seconds(self) -> int:
        """Its length; 0 if that is not known."""
        return {Window.FIVE_HOUR: 5 * 3600, Window.WEEKLY: 7 * 86_400}.get(self, 0)

    @classmethod
    def of_length(cls, seconds: float) -> "Window":
        # Some logs give a minute less.
        return next((each for each in cls if abs(each.seconds - seconds) <= 60), cls.OTHER)


class Event(Struct, kw_only=True, gc=False):
    """One thing that happened. Loops test `type(event) is ...`, as `isinstance` is slow here."""

    path: str
    line: int
    time: float = 0
    key: int = 0
    """An id that every copy of this event shares, in any log; 0 if there can be no copy."""
    inherited: bool = False
    """Whether it is another session's work, which counts only towards the context's size."""

    @property
    def locator(self) -> str:
        return locate(self.path, self.line)


class Content(Event, kw_only=True):
    """Something that enters the context, and is paid for by every request that carries it."""

    chars: int = 0


class Request(Event, kw_only=True):
    """One response whose usage is in the log. `time` is when it was complete."""

    model: str
    purpose: Purpose = Purpose.REPLY
    input: int = 0  # uncached
    output: int = 0  # reasoning included
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # the part of `cache_write` that is kept for an hour
    output_is_final: bool = True
    last_pass: int = 0  # the context, where the counts add up several passes over it
    provider: str = ""  # who served it, as the log names them
    tier: str = ""  # of service, such as "fast", "priority" or "flex"; empty or "standard" if none
    region: str = ""  # that inference was pinned to, such as "us"
    searches: int = 0  # of the web, which the provider ran and bills apart
    effort: str = ""  # of reasoning
    cache_miss: CacheMiss | None = None
    branch: str = ""  # if the log follows a session from one to another

    @property
    def context(self) -> int:
        return self.last_pass or self.input + self.cache_read + self.cache_write

    @property
    def tokens(self) -> int:
        """All that it is billed for."""
        return self.input + self.cache_read + self.cache_write + self.output


class AuxiliaryRequest(Event, kw_only=True):
    """A side request whose usage is not in the log."""

    purpose: Purpose
    model: str = ""
    max_tokens: int | None = None


class Prompt(Content, kw_only=True):
    """What starts a turn. Made by `adapters.common.typed_prompt`."""

    opening: str = ""  # raw: its first words
    fingerprint: str = ""
    length: int = 0  # characters after normalising
    words: int | None = None  # None in scripts that do not space their words


class Reply(Content, kw_only=True):
    """One assistant message. `chars` covers its text and the arguments of its calls."""


class Injection(Content, kw_only=True):
    """Context added by the harness: neither a person's prompt nor the system prompt."""

    source: str


class ToolCall(Content, kw_only=True):
    """A call joined with its result. `chars` is the length of the text that the model saw."""

    name: str
    kind: Kind
    arguments_hash: int = 0  # 0 if the arguments could not be read
    targets: tuple[str, ...] = ()  # the files that it reads or changes
    whole_file: bool = False  # a read that asked for no range
    only_waits: bool = False  # a poll that sends nothing, stops nothing and is no mere sleep
    awaited: "ToolCall | None" = None  # the command that a poll looks at, if the log tells
    searched: str = ""  # the file or folder that a search looks in
    command: str = ""  # raw shell text: store or show only its label or outline
    powershell: bool = False
    cwd: str = ""  # where the command started, if the log says
    server: str = ""  # the MCP server, where the log names it apart from the tool
    nested: bool = False  # made inside a code-mode cell
    cell: str = ""
    """Tells that cell from the session's others. The model saw one result for all of its calls,
    so each one's `chars` is only an estimated share of that."""
    outcome: Outcome = Outcome.UNKNOWN
    guard: Guard | None = None
    exit_code: int | None = None
    error: str = ""
    """One redacted line. Of a command that is not known to have failed: the error that ends its
    output, if one does."""
    error_signature: str = ""  # that line as failures are compared; never shown or stored
    printed_more: bool = False  # a failed command printed something besides its errors
    result_hash: int = 0
    unchanged: bool = False  # the result is a stub saying "same as last time"
    result_line: int = 0
    ended: float = 0
    waited: float = 0  # the seconds, from `time` on, for which it waited for a person's approval

    @property
    def locator(self) -> str:
        return locate(self.path, self.line, self.result_line)


class Compaction(Event, kw_only=True):
    summarised: bool = True  # False for pruning
    freed_tokens: int | None = None
    summary_chars: int = 0


class Plan(Event, kw_only=True):
    """The whole plan as it stands after this event."""

    items: int | None  # None if it could not be read
    done: int = 0


class Approval(Event, kw_only=True):
    tool: str
    call: ToolCall | None = None
    answer: Answer = Answer.UNANSWERED
    wait: float | None = None  # seconds, from `time` on
    is_estimate: bool = False  # the wait is worked out from the call's times, not logged
    automatic: bool = False  # decided by policy, with no person involved


class Retry(Event, kw_only=True):
    code: str
    delay: float | None = None


class ToolSchema(Struct, frozen=True, gc=False):
    name: str
    chars: int  # of the name alone, if deferred
    removable: bool = False  # a setting can take it out
    deferred: bool = False
    is_cell: bool = False  # runs code that calls the other tools, and is never a call itself


class ToolSurface(Event, kw_only=True):
    """The tools on offer from here until the next such event."""

    tools: tuple[ToolSchema, ...]


class LimitReached(Event, kw_only=True):
    """The plan's usage limit refused a request. Ordinary throttling is a `Retry`."""

    window: Window = Window.OTHER
    resets: float = 0


class QuotaReading(Event, kw_only=True):
    """How much of one window of the plan's quota was used."""

    allowance: str  # a plan can have several, each with windows of its own
    window: Window
    percent: float
    resets: float = 0

    @property
    def is_full(self) -> bool:
        return self.percent >= 100


class SkillUse(Event, kw_only=True):
    name: str


class Delivery(Event, kw_only=True):
    """The harness put a lesson from `clinic hook` into the context."""

    lesson: str


E = TypeVar("E", bound=Event)
T = TypeVar("T")


class LoggedInstructions(Struct, frozen=True):
    """A copy of an instruction file, such as `AGENTS.md`, that a log holds."""

    path: str
    text: str  # raw
    locator: str


class Load(StrEnum):
    """A part of what a harness sends before the first prompt."""

    SYSTEM = "system_prompt"
    TOOLS = "tool_schemas"
    INSTRUCTIONS = "instruction_files"  # memory files too
    SKILLS = "skill_list"
    AGENTS = "agent_list"
    SERVERS = "mcp_text"
    HOOKS = "hook_output"


class Listed(Struct, frozen=True, array_like=True, gc=False):
    """One entry of a list of skills or agents."""

    chars: int
    file: str = ""


class Loaded(Struct, frozen=True, array_like=True):
    """The size of one such part, and the line that holds it."""

    kind: Load
    chars: int
    path: str
    line: int
    listed: dict[str, Listed] = {}

    @property
    def locator(self) -> str:
        return locate(self.path, self.line)


class Session(Struct, kw_only=True, dict=True):
    id: str
    harness: str
    log: str
    role: Role = Role.MAIN
    parent: str | None = None
    project: str = ""  # the working directory
    remote: str = ""  # raw: the git remote's URL, which may hold credentials
    branch: str = ""
    title: str = ""  # raw: as the harness or the person named the session
    titled_at: int = 0  # the line that gave it that title, if known
    scripted: bool = False  # started by a program, so nobody typed its prompts
    teams: set[str] = field(default_factory=set)
    """The teams that it leads or, as a subagent, is a member of."""
    version: str = ""  # of the harness, or of its log format where that is all there is
    began: float = 0
    """When the log began. Of two logs that hold the same event, the earlier one owns it."""
    provides: set[LogFeature] = field(default_factory=set)
    provides_in_part: set[LogFeature] = field(default_factory=set)
    """Features that are logged only in part: enough to prove a finding, never that all is clear."""
    instructions: list[LoggedInstructions] = field(default_factory=list)
    loaded: list[Loaded] = field(default_factory=list)
    continues: bool = False  # its first request carries a history that is in another log
    agents_used: set[str] = field(default_factory=set)  # the kinds of subagent that it asked for
    events: list[Event] = field(default_factory=list)
    """The events in the log's order. A `Request` comes before its `Reply` and its calls."""

    def own(self, kind: type[E]) -> list[E]:
        """The session's own events of one type. Only for use once the session is complete."""
        return self._own_by_type.get(kind, [])  # type: ignore[return-value]

    @property
    def title_line(self) -> int:
        """The line of its title or, if it has none, of its first prompt; 0 if that is not known."""
        return self.titled_at if self.title else next((p.line for p in self.own(Prompt)), 0)

    @cached_property
    def own_events(self) -> list[Event]:
        return [event for event in self.events if not event.inherited]

    @cached_property
    def _own_by_type(self) -> dict[type[Event], list[Event]]:
        groups: dict[type[Event], list[Event]] = {}
        for event in self.own_events:
            groups.setdefault(type(event), []).append(event)
        return groups


def once_per_session(derive: Callable[[Session], T]) -> Callable[[Session], T]:
    """Keep on each complete session what several indicators derive from it. None may change it."""

    @wraps(derive)
    def remembered(session: Session) -> T:
        known: dict[str, T] = vars(session)
        if derive.__qualname__ not in known:
            known[derive.__qualname__] = derive(session)
        return known[derive.__qualname__]

    return remembered


class PromptMark(Struct, frozen=True, array_like=True, gc=False):
    """The first time that a prompt was typed in a session. It outlives the log."""

    fingerprint: str
    origin: str  # the same in a fork's copy of the prompt
    time: float
    id: str  # of the session
    harness: str
    project: str
    locator: str
    length: int
    words: int | None
    answered: bool
    setbacks: int  # failures and retries before the next prompt


class Problem(Struct, frozen=True, order=True):
    """Something that could not be read."""

    path: str
    reason: str
