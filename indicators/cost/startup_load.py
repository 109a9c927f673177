from collections.abc import Iterator
from pathlib import PureWindowsPath
from statistics import median

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.assets.idle_skill import IdleSkill, skills_used
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Share,
    Signal,
    Verdict,
    group_by,
    headcount,
)
from clinic.indicators.cost.starts import Heavier, Start, Starts, heavier, start_of
from clinic.indicators.costs import severity_of
from clinic.money.bill import PricedSession
from clinic.money.startup import LABELS, UNEXPLAINED
from clinic.records import Load, LogFeature, Role
from clinic.report import Basis, Confidence, Cost, Evidence, SessionSummary

_LISTS = (Load.SKILLS, Load.AGENTS)


class Use(Struct, array_like=True):
    start: Start | None
    used: dict[Load, list[str]]


class StartupFacts(Struct):
    kind: Load | None
    """The list that goes unused; None if the finding is that some sessions start heavier."""
    unused: dict[str, str]  # each name, with its file if the list gives one
    tokens: dict[str, dict[str, float]]  # to spare, by session and then by name
    used: frozenset[str] = frozenset()  # the other names in the list


class StartupLoad(Indicator[Use, StartupFacts], frozen=True):
    """Sessions start with a list of skills or subagents of at least `min_tokens` tokens, of which
    less than `max_used_share` was ever used in at least `min_sessions` sessions. Or some sessions
    of a repository start with at least `min_difference` tokens more than others.

    Why: whatever is loaded before your first prompt is sent again with every request.

    Guards: a log that opens in mid-conversation is not judged. An entry counts as unused only once
    it was listed in `min_sessions` sessions. Only sessions with the same version and model are
    compared, unless they open with a slash command, which can attach files unseen. It takes two on
    each side. Unused tool definitions are left to C6, and unused MCP servers to A1. Sizes are
    estimated at four characters a token.

    False alarms: a skill that is kept for a rare task; first prompts with many images.

    Remedy: hide the unused entries from the model, and find out what the heavier sessions load.
    """

    id = "C12"
    title = N_("Start-up load")
    headline = N_("Every session starts by loading a lot of text")
    needs = frozenset({LogFeature.USAGE})
    is_rated = False
    target = "cost_per_request"
    precedence = 1

    min_tokens: Count = 4000
    max_used_share: Share = 0.5
    min_sessions: Count = 3
    min_difference: Count = 8000

    def observe(self, session: PricedSession) -> Use:
        used = {Load.SKILLS: skills_used(session), Load.AGENTS: sorted(session.agents_used)}
        return Use(start_of(session), used)

    def conclude(self, seen: Observed[Use], environment: Environment) -> Verdict[StartupFacts]:
        starts = [(session, use.start) for session, use in seen if use.start]
        starts.sort(key=lambda pair: pair[0].started.timestamp() if pair[0].started else 0)
        midway = sum(s.role is Role.MAIN and s.requests > 0 and not u.start for s, u in seen)
        set_aside = {_("logs that open in mid-conversation"): midway} if midway else {}
        if len(starts) < self.min_sessions:
            reason = _(
                "The logs show the start of only {count:session|sessions}; it takes {more} more to "
                "judge.",
                count=len(starts),
                more=self.min_sessions - len(starts),
            )
            return Verdict(judged=False, reason=reason, set_aside=set_aside)
        signals: list[Signal[StartupFacts]] = []
        for (harness, home), own in group_by(starts, lambda p: (p[0].harness, p[0].home)).items():
            for kind in _LISTS:
                used = _used(kind, harness, home, seen, environment)
                signals += self._unused(kind, own, used, environment)
        lone = 0
        for own in group_by(starts, lambda p: (p[0].harness, p[0].repo)).values():
            heavy, unmatched = heavier(own, self.min_difference)
            signals += [self._uneven(own, heavy, environment)] if heavy else []
            lone += unmatched
        if lone:
            set_aside[_("sessions that started heavier, but too few to show a pattern")] = lone
        lists = sum(bool(start.lists) for _session, start in starts)
        reason = _(
            "In {sessions:session|sessions}, the first request usually holds {tokens} tokens "
            "besides your prompt. {lists}",
            sessions=headcount(starts),
            tokens=round(median(start.tokens for _session, start in starts)),
            lists=_(
                "No large, unused list of skills or subagents was found, in the "
                "{count:log that shows|logs that show} such lists.",
                count=lists,
            )
            if lists
            else _("No log shows a list of skills or subagents, so none could be checked."),
        )
        return Verdict(signals=signals, reason=reason, set_aside=set_aside)

    def _unused(
        self, kind: Load, starts: Starts, used: frozenset[str], environment: Environment
    ) -> Iterator[Signal[StartupFacts]]:
        shown = [(s, start, e) for s, start in starts for e in start.lists if e.kind is kind]
        # Each repository's latest list, so that one which has been trimmed is not reported.
        current = {session.repo: (start, load) for session, start, load in shown}
        if not current:
            return
        start, latest = max(current.values(), key=lambda pair: pair[1].chars)
        uses = {name: used & _spellings(name, e.file) for name, e in latest.listed.items()}
        unused = {name: entry for name, entry in latest.listed.items() if not uses[name]}
        idle = {
            name: entry
            for name, entry in unused.items()
            if sum(name in load.listed for _s, _start, load in shown) >= self.min_sessions
        }
        size = round(latest.chars * start.tokens_per_char)
        if size < self.min_tokens or len(idle) <= (1 - self.max_used_share) * len(latest.listed):
            return
        spare = {
            s.id: {n: e.chars * own.tokens_per_char for n, e in load.listed.items() if n in idle}
            for s, own, load in shown
        }
        carriers = [(s, own) for s, own, _load in shown if spare[s.id]]
        cost = _cost(carriers, spare, _("the unused entries, at four characters a token"))
        kept = frozenset(latest.listed.keys() - idle.keys())
        first, is_skills = carriers[0][0], kind is Load.SKILLS
        harness = environment.title(first.harness)
        summary = _(
            "A recent {harness} session started with a list of {entries}, about {size} "
            "tokens that are sent again with every request. The logs show only {used} of them in "
            "use, though {sessions:session|sessions} started with such a list. {price}",
            harness=harness,
            entries=_("{count:skill|skills}", count=len(latest.listed))
            if is_skills
            else _("{count:added subagent|added subagents}", count=len(latest.listed)),
            size=size,
            used=len({min(own) for own in uses.values() if own}),
            sessions=headcount((s, own) for s, own, _load in shown),
            price=_price(carriers),
        )
        yield self.signal(
            [session for session, _start in carriers],
            key=(first.harness, first.home, kind.value),
            subject=_("unused skills") if is_skills else _("unused subagents"),
            severity=severity_of(cost, of_total=environment.total_usd),
            confidence=Confidence.MEDIUM,
            summary=summary.strip(),
            caveat=_may_be_needed([session for session, _start, _load in shown]),
            evidence=[Evidence(latest.locator, _("the list, as the model was last shown it"))],
            cost=cost,
            causes=[
                *(f"{load.locator} {kind}" for _s, _start, load in shown),
                *(f"{first.harness} {first.home} {kind} {name}" for name in idle),
            ],
            facts=StartupFacts(kind, {name: e.file for name, e in idle.items()}, spare, kept),
        )

    def _uneven(
        self, starts: Starts, heavy: Heavier, environment: Environment
    ) -> Signal[StartupFacts]:
        carriers = [(session, start) for session, start, _usual in heavy]
        spare = {s.id: {"": start.tokens - usual.tokens} for s, start, usual in heavy}
        cost = _cost(carriers, spare, _("the tokens beyond those of the lighter sessions"))
        session, start, usual = max(heavy, key=lambda each: each[1].tokens - each[2].tokens)
        grown = max(start.parts, key=lambda part: start.parts[part] - usual.parts.get(part, 0))
        repository = environment.repository(session.repo)
        summary = _(
            "At least {count} of {sessions:session|sessions} in {repository} started much heavier "
            "than others with the same version and model: at worst with {tokens} tokens besides "
            "the prompt, against {usual}. {cause} {price}",
            count=len(heavy),
            sessions=headcount(starts),
            repository=repository,
            tokens=round(start.tokens),
            usual=round(usual.tokens),
            cause=_("The logs do not itemise the difference.")
            if grown == UNEXPLAINED
            else _("The part that grew most: {part}.", part=_(LABELS[grown])),
            price=_price(carriers),
        )
        return self.signal(
            [each for each, _start in carriers],
            key=(session.harness, session.repo),
            subject=repository,
            severity=severity_of(cost),
            confidence=Confidence.MEDIUM,
            summary=summary.strip(),
            caveat=_("They may have needed more tools, or their first prompt had attachments."),
            evidence=(
                Evidence(e.locator, _("starts with about {tokens} tokens", tokens=round(e.tokens)))
                for e in (start, usual, *(s for _session, s in carriers if s is not start))
            ),
            cost=cost,
            facts=StartupFacts(None, {}, spare),
        )


def _may_be_needed(sessions: list[SessionSummary]) -> str:
    caveat = _("Some may be kept for a rare task, or be used in sessions that were not read.")
    if scripted := sum(session.scripted for session in sessions):
        return _(
            "{caveat} Scripts started {count} of these sessions, and your own may need more.",
            caveat=caveat,
            count=scripted,
        )
    return caveat


def _spellings(name: str, file: str) -> set[str]:
    """What a use may call an entry: its name, with or without its plugin's, or its folder."""
    folder = PureWindowsPath(file).parent.name
    return {each.lower() for each in (name, name.rpartition(":")[2], folder) if each}


def _used(
    kind: Load, harness: str, home: str, seen: Observed[Use], environment: Environment
) -> frozenset[str]:
    """The names, in lower case, that the logs, history or the harness's own count show in use."""
    uses = [(session, use.used[kind]) for session, use in seen]
    names: list[str] = []
    if kind is Load.SKILLS:
        uses += environment.past_uses.get(IdleSkill.id, [])
        first = min((s.started.timestamp() for s, _use in seen if s.started), default=1)
        setups = (s for s in environment.setups if (s.harness, s.home) == (harness, home))
        names += [s.name for setup in setups for s in setup.skills if s.last_used >= first]
    names += [name for s, own in uses if (s.harness, s.home) == (harness, home) for name in own]
    return frozenset(name.lower() for name in names)


def _cost(starts: Starts, spare: dict[str, dict[str, float]], method: str) -> Cost:
    tokens = {session: sum(own.values()) for session, own in spare.items()}
    return Cost(
        basis=Basis.ESTIMATED,
        method=method,
        usd=sum(tokens[session.id] * start.usd_per_token for session, start in starts) or None,
        tokens=round(sum(tokens[session.id] * session.requests for session, _start in starts)),
    )


def _price(starts: Starts) -> str:
    usd = 1000 * sum(start.usd_per_token for _session, start in starts)
    return (
        _(
            "Every 1,000 tokens taken out would have saved about {usd:usd} in these sessions.",
            usd=usd,
        )
        if usd
        else ""
    )
