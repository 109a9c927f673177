"""What an indicator is.

An indicator is a class whose fields are its thresholds and whose docstring is its manual. It
`observe`s each session alone, giving a small value that can be cached, and then `conclude`s from
all those values at once.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, tzinfo
from typing import Annotated, Any, ClassVar, Generic, Literal, get_args, get_origin

from msgspec import Meta, Struct, field
from typing_extensions import TypeVar
from xxhash import xxh3_64_hexdigest

from clinic.i18n import Headcount, _
from clinic.indicators.wording import no_tools_used
from clinic.money.bill import PricedSession
from clinic.provenance import named
from clinic.records import Kind, LogFeature, PromptMark, Role, Session
from clinic.report import Confidence, Cost, Evidence, Finding, SessionSummary, Severity
from clinic.repositories import Repositories
from clinic.setups import LessonText, Setup

MAX_EVIDENCE = 50
_MOST_NOTES = 3  # on one locator
ALL_BUT_POLLS = frozenset(Kind) - {Kind.POLL}

Count = Annotated[int, Meta(ge=1, description="a whole number from 1 up")]
Share = Annotated[float, Meta(ge=0, le=1, description="a share from 0 to 1")]
Factor = Annotated[float, Meta(gt=0, le=1e9, description="a number above 0")]
Target = Literal["cost_per_request", "cost_per_prompt", "cache_rebuild_share", "failure_rate"]

Observation = TypeVar("Observation")
Facts = TypeVar("Facts", covariant=True, default=object)
"""What an indicator tells its remedies. Code that leaves this type out cannot read them."""
Item = TypeVar("Item")
Key = TypeVar("Key")


class Signal(Finding, Generic[Facts], kw_only=True):
    """A finding, with what prescriptions need to know but the report does not publish."""

    installed_in: tuple[str, ...] = ()
    """The harnesses whose settings it is about, if it is not about sessions."""
    calls: Sequence[str] = ()
    """The locators of its calls. It repeats other findings if they have two thirds of these."""
    causes: Sequence[str] = ()
    """Names of what it is about, such as an unused skill. It repeats a finding that has any one."""
    endangers_work: bool = False
    """Whether work that the session did not itself make is at risk, so that it is never minor."""
    facts: Facts

    def published(self) -> Finding:
        return Finding(**{name: getattr(self, name) for name in Finding.__struct_fields__})


class Environment(Struct, kw_only=True):
    """All that a conclusion may use besides the observations."""

    now: float
    zone: tzinfo = UTC
    """The time zone in which to tell dates."""
    titles: dict[str, str] = {}
    """The harnesses' titles, by name; only for wording."""
    setups: list[Setup] = []
    unread_setups: list[Setup] = []
    """The set-ups of harnesses that have logs which this run was told not to read."""
    lessons: list[LessonText] = []
    repositories: Repositories = field(default_factory=Repositories)
    total_usd: float = 0
    """The cost of all the sessions that were read, whatever they log."""
    partial: bool = False
    """Whether only some of a harness's sessions were read, so that "never used" cannot be told."""
    since: float | None = None
    """The time before which work was left out."""
    prompts: list[PromptMark] | None = None
    """The prompts, oldest first; None if the fingerprint store is switched off or damaged."""
    past_uses: dict[str, list[tuple[SessionSummary, list[str]]]] = {}
    """What the idle indicators, by id, once observed in sessions whose logs are gone."""

    def title(self, harness: str) -> str:
        return self.titles.get(harness, harness)

    def repository(self, key: str) -> str:
        """A repository's name for people."""
        known = self.repositories.by_key.get(key)
        return named(known.name if known else key) or _("an unknown folder")


class Verdict(Struct, Generic[Facts], kw_only=True):
    """What an indicator concludes from all the sessions."""

    signals: Sequence[Signal[Facts]] = ()
    reason: str
    """Why nothing was found or why nothing could be judged, in numbers."""
    judged: bool = True
    set_aside: dict[str, int] = {}
    """How many cases each guard excused, by its reason in words."""
    notes: list[str] = []


Observed = Sequence[tuple[SessionSummary, Observation]]
"""Sessions, each with what was observed in it."""


class Indicator(Struct, Generic[Observation, Facts], frozen=True, forbid_unknown_fields=True):
    id: ClassVar[str]
    title: ClassVar[str]
    headline: ClassVar[str]
    """What happens, in up to 60 columns, for the first screen. It may name the `{agent}`."""
    needs: ClassVar[frozenset[LogFeature]]
    roles: ClassVar[tuple[Role, ...]] = (Role.MAIN, Role.SUBAGENT)
    is_rated: ClassVar[bool] = True
    """Whether it judges single sessions, not settings or totals, and so has a rate to compare."""
    target: ClassVar[Target | None] = None
    """The measure that its remedies are meant to move, if that is not its own rate."""
    is_per_session: ClassVar[bool] = False
    """Whether what it finds in a session is the same whichever other sessions are read."""
    is_pooled: ClassVar[bool] = False
    """Whether a finding takes several sessions, so that history keeps it as their logs go."""
    none_is_clear: ClassVar[bool] = False
    """Whether a session in which it observes None is judged, rather than too short of data."""
    observes_uses: ClassVar[bool] = False
    """Whether it observes a list of names, which history keeps and hands back as `past_uses`."""
    needs_outcomes: ClassVar[frozenset[Kind]] = frozenset()
    """The kinds of call whose outcomes it judges. If too many are unknown, it cannot clear."""
    precedence: ClassVar[int] = 0
    """Of two findings that share `calls` or `causes`, the lower-numbered one is the repeat."""
    takes_lessons: ClassVar[bool] = False
    """Whether lessons answer its findings, and so are delivered and followed up when it runs."""
    later_thresholds: ClassVar[tuple[str, ...]] = ()
    """Those added after its first release. At their defaults, stored history still compares."""

    @classmethod
    def category(cls) -> str:
        return cls.__module__.split(".")[-2]

    @classmethod
    def observation_type(cls) -> Any:
        """The type by which cached observations are decoded."""
        return cls._argument_of(Indicator)

    @classmethod
    def _argument_of(cls, generic: type) -> Any:
        bases = (base for parent in cls.__mro__ for base in getattr(parent, "__orig_bases__", ()))
        return next((get_args(base)[0] for base in bases if get_origin(base) is generic), Any)

    @classmethod
    def finding_id(cls, key: object) -> str:
        return f"{cls.id}-{xxh3_64_hexdigest(repr(key).encode())[:10]}"

    def observe(self, session: PricedSession) -> Observation:
        raise NotImplementedError

    def conclude(self, seen: Observed[Observation], environment: Environment) -> Verdict[Facts]:
        raise NotImplementedError

    def met(self, seen: Observed[Observation], environment: Environment) -> Iterable[Iterable[str]]:
        """For each session, the names of the single things that it ran into, such as one failure.

        History keeps their hashes, so that an instruction line can be judged by the one that it
        was to stop. Only an indicator whose lines name one in `stops` needs this.
        """
        raise NotImplementedError

    def signal(
        self,
        sessions: Sequence[Session | SessionSummary | PromptMark],
        *,
        key: object = None,
        subject: str | None = None,
        severity: Severity,
        confidence: Confidence = Confidence.HIGH,
        summary: str,
        caveat: str,
        evidence: Iterable[Evidence],
        cost: Cost | None = None,
        installed_in: tuple[str, ...] = (),
        calls: Sequence[str] = (),
        causes: Sequence[str] = (),
        former_keys: Iterable[object] = (),
        facts: Facts = None,  # type: ignore[assignment, misc]
    ) -> Signal[Facts]:
        """A finding. `key` tells it from the indicator's others, in every run and language.

        For a finding about one session, `key` and `subject` default to that session's id.
        """
        return Signal(
            id=self.finding_id(sessions[0].id if key is None else key),
            subject=sessions[0].id if subject is None else subject,
            severity=severity,
            confidence=confidence,
            summary=summary,
            caveat=caveat,
            harness=_shared(installed_in or (session.harness for session in sessions)),
            project=_shared(session.project for session in sessions),
            sessions=list(dict.fromkeys(session.id for session in sessions)),
            evidence=_once_each(evidence),
            cost=cost,
            installed_in=installed_in,
            calls=calls,
            causes=causes,
            former_ids=sorted(map(self.finding_id, former_keys)),
            facts=facts,
        )


class Check(Struct, Generic[Facts], array_like=True, omit_defaults=True):
    """One session's result under a `SessionIndicator`."""

    peak: float
    """The value that is held against the main threshold."""
    signals: Sequence[Signal[Facts]] = ()
    set_aside: dict[str, int] = {}
    facts: Facts | None = None
    """What a remedy must know of this session, even if it has no signal."""


class SessionIndicator(Indicator[Check[Facts] | None, Facts], frozen=True):
    """Judges each session alone. Observing None means that the session has too little data."""

    is_per_session = True

    @classmethod
    def observation_type(cls) -> Any:
        return Check[cls._argument_of(SessionIndicator)] | None  # type: ignore[misc]

    def when_clear(self, peak: float, sessions: int) -> str:
        raise NotImplementedError

    def when_insufficient(self, sessions: int) -> str:
        return no_tools_used(sessions)

    def conclude(
        self, seen: Observed[Check[Facts] | None], environment: Environment
    ) -> Verdict[Facts]:
        checks = [check for _session, check in seen if check]
        if not checks:
            return Verdict(judged=False, reason=self.when_insufficient(headcount(seen)))
        return Verdict(
            signals=[signal for check in checks for signal in check.signals],
            reason=self.when_clear(
                max(check.peak for check in checks), headcount(p for p in seen if p[1])
            ),
            set_aside=add_counts(check.set_aside for check in checks),
        )


def trace_of(thing: str) -> str:
    """The hash that history stores of a name from `Indicator.met`."""
    return xxh3_64_hexdigest(thing.encode(errors="replace"))[:10]


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def headcount(sessions: Iterable[SessionSummary | tuple[SessionSummary, object]]) -> Headcount:
    """The sessions and subagents, counted for a message. Warm-ups and reviewers are left out."""
    roles = [(each[0] if isinstance(each, tuple) else each).role for each in sessions]
    return Headcount(roles.count(Role.MAIN), roles.count(Role.SUBAGENT))


def count_families(seen: Observed[object]) -> int:
    """The number of sessions, where a session and its subagents count as one."""
    return len({session.parent or session.id for session, _observed in seen})


def by_harness(seen: Observed[Observation]) -> dict[str, list[tuple[SessionSummary, Observation]]]:
    return group_by(seen, lambda pair: pair[0].harness)


def add_counts(tables: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for table in tables:
        if table:
            total.update(table)
    return total


def _once_each(evidence: Iterable[Evidence]) -> list[Evidence]:
    """The first evidence, with each locator once. One line of a log can hold several calls."""
    notes: dict[str, list[str]] = {}
    for each in evidence:
        if each.locator not in notes and len(notes) == MAX_EVIDENCE:
            break
        own = notes.setdefault(each.locator, [])
        if each.note not in own and len(own) < _MOST_NOTES:
            own.append(each.note)
    return [Evidence(locator, "; ".join(own)) for locator, own in notes.items()]


def _shared(values: Iterable[str]) -> str:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else ""
