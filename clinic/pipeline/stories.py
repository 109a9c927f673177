"""Building the list of sessions and the story of one. Only the logs shown are read again."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from clinic.adapters import TITLES
from clinic.commands import scan_command
from clinic.errors import ClinicError
from clinic.families import families
from clinic.followup.measures import rule
from clinic.i18n import _
from clinic.indicators.base import Indicator, group_by
from clinic.logs.reader import LogReader
from clinic.money.bill import price
from clinic.pipeline.analysis import load_sessions
from clinic.pipeline.config import chosen_ids
from clinic.pipeline.inputs import read_inputs
from clinic.pipeline.options import Options
from clinic.pipeline.prescribe import read_dismissals
from clinic.pipeline.rates import remembered_rates
from clinic.pipeline.remember import remember
from clinic.pipeline.session_ids import Family, chars_needed, find, last_active
from clinic.pipeline.sources import Progress
from clinic.pipeline.timeline import timeline_of
from clinic.pipeline.titles import openers, title_of
from clinic.pipeline.turns import Turns, costliest_stretch
from clinic.pipeline.work import all_work
from clinic.prescriptions.headlines import headline
from clinic.provenance import named, own
from clinic.records import Role, Session
from clinic.report import Finding, SessionSummary
from clinic.stories import SessionList, SessionRow, Sighting, Story, Turn


class Catalogue:
    """All the sessions in scope, with a log or only in the history, and what was found in them."""

    def __init__(self, options: Options, progress: Progress | None = None) -> None:
        self._options = options
        with remembered_rates(options):
            self._inputs = inputs = read_inputs(options, progress)
            dismissed, problems = read_dismissals(options)
            self._conclusions = inputs.conclude(chosen_ids(options), dismissed)
        self._problems = [*inputs.problems, *problems]
        self._findings: dict[str, list[tuple[Sighting, Finding]]] = {}
        for indicator, result, *_rest in self._conclusions:
            for finding in result.findings:
                if not (finding.dismissed or finding.same_as):
                    pair = _sighting(indicator, finding), finding
                    for id_ in finding.sessions:
                        self._findings.setdefault(id_, []).append(pair)
        summaries = [each.summary for each in inputs.sessions] + inputs.history.past_summaries()
        self._families = sorted(families(summaries), key=last_active, reverse=True)
        self._heads = {each.id: family[0].id for family in self._families for each in family}
        self._spreads: dict[str, set[str]] = {}
        self._names = {
            key: inputs.history.repository(key, inputs.environment.repositories).name
            for key in {each.repo for each in summaries}
        }
        self._tasks = {file.path: task for task in inputs.tasks for file in task[0].files}
        self._title_lines = {(s.summary.log, s.summary.id): s.title_line for s in inputs.sessions}

    def remember(self) -> None:
        """Save the sessions to the history, so that they outlive their logs."""
        history = self._inputs.history
        unsaved = history.entries(self._conclusions)[1] if history.is_kept else []
        self._problems += remember(self._inputs, unsaved)

    def listing(
        self, sort: str, limit: int, *, folded: bool = True, titles: bool = True
    ) -> SessionList:
        """The newest or costliest sessions; all of them if `limit` is 0."""
        jobs = list(group_by(self._families, _job if folded else id).values())
        jobs.sort(key=_cost if sort == "cost" else _start, reverse=True)
        shown = jobs[: limit or None]
        return SessionList(
            timezone=own(str(self._options.zone)),
            scope=self._options.scope,
            sessions_in_all=len(self._families),
            rows_in_all=len(jobs),
            cost_usd=self._total_usd(),
            cost_is_lower_bound=_is_lower_bound(self._families),
            id_chars=chars_needed([runs[0][0].id for runs in shown], self._families),
            sessions=[self._row(runs, self._title(runs[0][0]) if titles else "") for runs in shown],
            problems=self._problems,
        )

    def _total_usd(self) -> float:
        """What all the sessions cost. Work that a fork copied from a deleted log counts once."""
        inputs, period = self._inputs, self._options.period
        if not inputs.history.gone:
            return _cost(self._families)
        works = all_work(inputs.analysed, inputs.history)
        listed = (
            w if w.has_log else w.within(*period) for w in works if w.session.id in self._heads
        )
        return sum(each.usd for work in listed for each in work.slices)

    def story(self, wanted: str, *, titles: bool = True) -> Story:
        """The story of `last`, or of the session whose id starts or ends like this."""
        head, *subagents = family = self._find(wanted)
        read = self._read(family)
        turns: list[Turn] = []
        timeline, elsewhere = None, list(self._once_found_in(family))
        if session := read.get(head.id):
            with remembered_rates(self._options):
                priced = price(session, self._inputs.config.prices)
            told = Turns(priced, subagents, read).told(self._found_in(family), self._options.zone)
            turns, timeline = told[0], timeline_of(head, priced)
            elsewhere = told[1] + elsewhere
        return Story(
            **asdict(self._row([family], title_of(session) if session and titles else "")),
            timezone=own(str(self._options.zone)),
            scope=self._options.scope,
            models=list(dict.fromkeys(model for each in family for model in each.models)),
            prompts=len(openers(session.own_events)) if session else head.prompts,
            requests=sum(each.requests for each in family),
            tool_calls=sum(each.tool_calls for each in family),
            tool_errors=sum(each.tool_errors for each in family),
            job_runs=sum(_job(other) == _job(family) for other in self._families),
            turns=turns if titles else [replace(turn, prompt="") for turn in turns],
            costliest_turns=costliest_stretch(turns),
            other_findings=elsewhere,
            timeline=timeline,
            problems=self._problems,
        )

    def _find(self, wanted: str) -> Family:
        def describe(family: Family) -> str:
            head = family[0]
            started = head.started and head.started.astimezone(self._options.zone)
            return f"{started:%Y-%m-%d %H:%M}  {self._names[head.repo]}" if started else ""

        if not self._families:
            raise ClinicError(
                _(
                    "No sessions were found. This shows where clinic looked: {command}",
                    command=scan_command(self._options.scope),
                )
            )
        return find(wanted, self._families, describe)

    def _title(self, summary: SessionSummary) -> str:
        """The session's title, for which the start of its log is usually enough."""
        if line := self._title_lines.get((summary.log, summary.id)):
            start = self._read([summary], last_line=line).get(summary.id)
            if start and start.title_line == line:
                return title_of(start)
        whole = self._read([summary]).get(summary.id)
        return title_of(whole) if whole else ""

    def _read(self, members: Family, last_line: int | None = None) -> dict[str, Session]:
        """Those of these sessions that have a log, by id."""
        tasks = {id(task): task for each in members if (task := self._tasks.get(each.log))}
        wanted = {each.id for each in members}
        return {
            session.id: session
            for task in tasks.values()
            for session in load_sessions(*task, LogReader(last_line=last_line))
            if session.id in wanted
        }

    def _found_in(self, members: Family) -> list[tuple[Sighting, Finding]]:
        """The findings about these sessions: the worst first, then the most particular to them."""
        heads = {self._heads[each.id] for each in members}
        found = {
            finding.id: (sighting, finding)
            for each in members
            for sighting, finding in self._findings.get(each.id, ())
            if finding.harness in ("", each.harness)
        }
        pairs = []
        for sighting, finding in found.values():
            spread = self._spread(finding)
            others = len(spread) - len(heads & spread)
            pairs.append((replace(sighting, other_sessions=others), finding))
        return sorted(pairs, key=lambda pair: (pair[1].severity.rank, pair[0].other_sessions))

    def _spread(self, finding: Finding) -> set[str]:
        """The sessions that a finding is about, where a subagent stands for its caller."""
        if finding.id not in self._spreads:
            self._spreads[finding.id] = {self._heads.get(id_, id_) for id_ in finding.sessions}
        return self._spreads[finding.id]

    def _once_found_in(self, members: Family) -> Iterator[Sighting]:
        """Of sessions whose logs are gone, the history knows which checks found something."""
        entries = [e for s in members if not s.log and (e := self._inputs.history.stored(s))]
        for indicator in (each.indicator for each in self._conclusions if entries):
            if any(entry.found.get(rule(indicator)) for entry in entries):
                yield _sighting(indicator)

    def _row(self, runs: Sequence[Family], title: str) -> SessionRow:
        head, members = runs[0][0], [each for family in runs for each in family]
        heads = [family[0] for family in runs]
        found = [sighting for sighting, _finding in self._found_in(members)]
        worst = next(iter(found or self._once_found_in(members)), None)
        return SessionRow(
            id=head.id,
            harness=head.harness,
            repo=head.repo,
            repo_name=named(self._names[head.repo]),
            branch=head.branch,
            title=title,
            started=head.started and head.started.astimezone(self._options.zone),
            seconds=sum(
                (h.ended - h.started).total_seconds() for h in heads if h.started and h.ended
            ),
            cost_usd=_cost(runs),
            cost_is_lower_bound=_is_lower_bound(runs),
            is_partial=any(map(self._is_cut, members)),
            subagents=sum(each.role is Role.SUBAGENT for family in runs for each in family[1:]),
            log=head.log,
            worst_finding=worst.title if worst else "",
            worst_severity=worst.severity if worst else None,
            runs=len(runs),
            run_ids=[each.id for each in heads],
        )

    def _is_cut(self, session: SessionSummary) -> bool:
        if task := self._tasks.get(session.log):
            return task[1].since is not None or task[1].until is not None
        entry = self._inputs.history.stored(session)
        return entry is not None and entry.cost_usd != session.cost_usd


def _sighting(indicator: Indicator[Any], finding: Finding | None = None) -> Sighting:
    """Other indicators' summaries count across all sessions, and so would mislead in a story."""
    return Sighting(
        id=finding.id if finding else "",
        indicator=indicator.id,
        title=_(indicator.title),
        headline=headline(indicator, TITLES.get(finding.harness) if finding else None),
        severity=finding.severity if finding else None,
        summary=finding.summary if finding and indicator.is_per_session else "",
    )


def _job(family: Family) -> object:
    """What the runs of one scripted job share, and no other session has."""
    head = family[0]
    return (head.home, head.harness, head.repo, head.job) if head.job else id(head)


def _is_lower_bound(families: Sequence[Family]) -> bool:
    return any(each.has_uncounted_cost for family in families for each in family)


def _cost(runs: Sequence[Family]) -> float:
    return sum((each.cost_usd for family in runs for each in family), 0.0)


def _start(runs: Sequence[Family]) -> float:
    started = runs[0][0].started
    return started.timestamp() if started else 0
