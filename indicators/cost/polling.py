from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil

from msgspec import Struct

from clinic import shell
from clinic.i18n import N_, _
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    add_counts,
    group_by,
    headcount,
)
from clinic.indicators.costs import requests_cost, severity_of
from clinic.indicators.responses import Response, responses
from clinic.indicators.wording import no_tools_used
from clinic.money.bill import Place, PricedSession
from clinic.records import Kind, LogFeature, ToolCall
from clinic.report import Evidence, SessionSummary

WAIT_SECONDS = 60
"""The wait that the remedy asks for. Codex tells its models not to block for longer."""

_MOST_NAMED = 3
_NAMED_SHARE = 0.05  # of the polls; a command with fewer is not worth a mention


class Stretch(Struct, array_like=True):
    """Requests in a row that only polled."""

    locator: str  # of the first poll
    requests: int
    seconds: float
    usd: float
    tokens: int
    tools: list[str]
    awaited: dict[str, int]  # how many of them waited for each command, by its outline
    spare: list[Place]  # those that one poll a minute would not have needed


class Polls(Struct, array_like=True):
    stretches: list[Stretch]
    longest: int
    steering: int  # calls that typed into something that was running, stopped it or slept


class PollingFacts(Struct):
    requests: int
    tools: frozenset[str]  # that the agent polled with
    awaited: list[str]  # the commands that most of the polls waited for
    spare: list[Place]


class Polling(Indicator[Polls | None, PollingFacts], frozen=True):
    """At least `min_requests` requests in a row do nothing but check on a command or a subagent
    that is still running.

    Why: every check sends the whole conversation to the model again. An agent that looks at a
    ten-minute build every ten seconds pays for sixty requests, and learns nothing from most.

    Guards: typing into a command, stopping it, sleeping, collecting a subagent's report and running
    a status command are not checks, and a request that also does anything else ends the row. There
    is one finding for each repository and agent.

    False alarms: output that the agent must react to at once, such as a server's log.

    Remedy: tell the agent, in its instruction file, to wait a minute at a time.
    """

    id = "C10"
    title = N_("Polling")
    headline = N_("{agent} spends requests just checking on running work")
    needs = frozenset({LogFeature.CALLS, LogFeature.USAGE})

    min_requests: Count = 3

    def observe(self, session: PricedSession) -> Polls | None:
        calls = session.own(ToolCall)
        if not calls:
            return None
        waiting = [call for call in calls if call.kind is Kind.POLL]
        rows = list(_rows_of_polls(session)) if waiting else []
        return Polls(
            [_stretch(session, row) for row in rows if len(row) >= self.min_requests],
            max(map(len, rows), default=0),
            sum(not call.only_waits for call in waiting),
        )

    def conclude(
        self, seen: Observed[Polls | None], environment: Environment
    ) -> Verdict[PollingFacts]:
        active = [(session, polls) for session, polls in seen if polls]
        if not active:
            return Verdict(judged=False, reason=no_tools_used(headcount(seen)))
        found = [(session, stretch) for session, polls in active for stretch in polls.stretches]
        groups = group_by(found, lambda pair: (pair[0].harness, pair[0].repo))
        total_usd = sum(session.cost_usd for session, _polls in seen)
        steering = _("calls that typed into a running command, stopped something or slept")
        return Verdict(
            signals=[self._signal(group, total_usd, environment) for group in groups.values()],
            reason=_(
                "The agent never spent {needed} requests in a row on checking a running command; "
                "the most was {peak}.",
                peak=max(polls.longest for _session, polls in active),
                needed=self.min_requests,
            ),
            set_aside={steering: sum(polls.steering for _session, polls in active)},
        )

    def _signal(
        self,
        group: list[tuple[SessionSummary, Stretch]],
        total_usd: float,
        environment: Environment,
    ) -> Signal[PollingFacts]:
        first = group[0][0]
        stretches = sorted((each for _session, each in group), key=lambda s: (-s.usd, -s.requests))
        requests = sum(stretch.requests for stretch in stretches)
        seconds = sum(stretch.seconds for stretch in stretches)
        awaited = _most_awaited(stretches)
        tools = frozenset(tool for stretch in stretches for tool in stretch.tools)
        cost = requests_cost(sum(s.tokens for s in stretches), sum(s.usd for s in stretches))
        sentences = [
            _(
                "{count:request|requests} did nothing but check on something that was running, "
                "{needed} or more in a row.",
                count=requests,
                needed=self.min_requests,
            )
        ]
        if awaited:
            command, count = awaited[0]
            sentences.append(
                _("{count} of them waited for `{command}`.", count=count, command=command)
            )
        else:
            sentences.append(_("They called only {tools}.", tools=", ".join(sorted(tools))))
        if seconds:
            sentences.append(
                _("On average a check came every {gap:duration}.", gap=seconds / requests)
            )
        return self.signal(
            [session for session, _stretch in group],
            key=(first.harness, first.repo),
            subject=environment.repository(first.repo),
            severity=severity_of(cost, of_total=total_usd),
            summary=" ".join(sentences),
            caveat=_("Some checks are needed: the agent has to learn when the work has ended."),
            evidence=map(_evidence, stretches),
            cost=cost,
            facts=PollingFacts(
                requests,
                tools,
                [command for command, _count in awaited],
                [place for stretch in stretches for place in stretch.spare],
            ),
        )


def _rows_of_polls(session: PricedSession) -> Iterator[list[Response]]:
    def only_polls(response: Response) -> bool:
        polls = [call.kind is Kind.POLL and call.only_waits for call in response.calls]
        return bool(polls) and all(polls)

    rows = groupby(responses(session), lambda response: (only_polls(response), response.turn))
    return (list(row) for (is_polling, _turn), row in rows if is_polling)


def _stretch(session: PricedSession, row: list[Response]) -> Stretch:
    first, last = row[0].calls[0], row[-1].calls[-1]
    seconds = max(0, (last.ended or last.time) - first.time) if first.time else 0
    # Without times, none is known to be spare.
    needed = min(ceil(seconds / WAIT_SECONDS), len(row)) or len(row)
    kept = {(n + 1) * len(row) // needed - 1 for n in range(needed)}
    spare = [each for n, each in enumerate(row) if n not in kept]
    charges = session.bill.charges(response.request for response in row)
    commands = (response.calls[0].awaited for response in row)
    return Stretch(
        first.locator,
        len(row),
        seconds,
        sum(charge.usd for charge in charges),
        sum(request.context + request.output for request, _calls, _turn in row),
        sorted({call.name for response in row for call in response.calls}),
        Counter(shell.outline(call) for call in commands if call and call.command),
        [session.bill.place(response.request) for response in spare],
    )


def _most_awaited(stretches: Sequence[Stretch]) -> list[tuple[str, int]]:
    counts = add_counts(stretch.awaited for stretch in stretches)
    fewest = _NAMED_SHARE * sum(stretch.requests for stretch in stretches)
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return [pair for pair in ranked[:_MOST_NAMED] if pair[1] >= fewest]


def _evidence(stretch: Stretch) -> Evidence:
    note = _("{count} requests in a row that only checked", count=stretch.requests)
    if stretch.seconds:
        note = _("{checks}, over {time:duration}", checks=note, time=stretch.seconds)
    if awaited := _most_awaited([stretch]):
        commands = ", ".join(f"`{command}`" for command, _count in awaited)
        note = _("{checks}, waiting for {commands}", checks=note, commands=commands)
    return Evidence(stretch.locator, note)
