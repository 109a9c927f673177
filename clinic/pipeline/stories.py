"""Building the list of sessions and the story of one. Only the logs shown are read again."""

from collections.abc import Sequence
from difflib import get_close_matches

from msgspec.structs import asdict, replace

from clinic.errors import ClinicError
from clinic.families import families
from clinic.logs.reader import LogReader
from clinic.money.bill import price
from clinic.pipeline.analysis import load_sessions
from clinic.pipeline.config import chosen_ids
from clinic.pipeline.inputs import read_inputs
from clinic.pipeline.options import Options
from clinic.pipeline.prescribe import read_dismissals
from clinic.pipeline.rates import remembered_rates
from clinic.pipeline.sources import Progress
from clinic.pipeline.timeline import choose_timelines, trace
from clinic.pipeline.titles import title_of
from clinic.pipeline.turns import costliest_stretch, turns_of
from clinic.records import Role, Session
from clinic.report import Finding, SessionSummary
from clinic.stories import SessionList, SessionRow, Story

Family = list[SessionSummary]
_NEAR_IDS = 8


class Catalogue:
    """All the sessions in scope, with a log or only in the history, and what was found in them."""

    def __init__(self, options: Options, progress: Progress | None = None) -> None:
        self._options = options
        with remembered_rates(options):
            self._inputs = inputs = read_inputs(options, progress)
            dismissed, problems = read_dismissals(options)
            conclusions = inputs.conclude(chosen_ids(options), dismissed)
        self._problems = [*inputs.problems, *problems]
        found = [(each.result.title, f) for each in conclusions for f in each.result.findings]
        self._findings: dict[str, list[tuple[str, Finding]]] = {}
        for title, finding in sorted(found, key=lambda pair: _rank(pair[1])):
            if not (finding.minor or finding.dismissed or finding.same_as):
                for id_ in finding.sessions:
                    self._findings.setdefault(id_, []).append((title, finding))
        summaries = [each.summary for each in inputs.sessions] + inputs.history.past_summaries()
        self._families = families(summaries)
        self._names = {
            key: inputs.history.repository(key, inputs.environment.repositories).name
            for key in {each.repo for each in summaries}
        }
        self._tasks = {file.path: task for task in inputs.tasks for file in task[0].files}
        self._title_lines = {(s.summary.log, s.summary.id): s.title_line for s in inputs.sessions}

    def listing(self, sort: str, limit: int) -> SessionList:
        """The newest or costliest sessions; all of them if `limit` is 0."""
        jobs: dict[object, list[Family]] = {}
        for family in sorted(self._families, key=_last_active, reverse=True):
            head = family[0]
            key = (head.harness, head.repo, head.job) if head.job else id(head)
            jobs.setdefault(key, []).append(family)
        rows = [(self._row(runs), runs[0][0]) for runs in jobs.values()]
        if sort == "cost":
            rows.sort(key=lambda pair: -pair[0].cost_usd)
        else:
            rows.sort(key=lambda pair: -pair[1].started.timestamp() if pair[1].started else 0)
        return SessionList(
            timezone=str(self._options.zone),
            rows_in_all=len(rows),
            cost_usd=sum(row.cost_usd for row, _head in rows),
            sessions=[replace(r, title=self._title(h)) for r, h in rows[: limit or None]],
            problems=self._problems,
        )

    def story(self, wanted: str) -> Story:
        """The story of `last`, or of the session whose id starts or ends like this."""
        head, *subagents = family = self._find(wanted)
        turns, timelines = [], []
        if session := self._read(head):
            with remembered_rates(self._options):
                priced = price(session, self._inputs.config.prices)
            findings = [finding for _title, finding in self._found_in(family)]
            turns = turns_of(priced, subagents, findings, self._options.zone)
            timelines = choose_timelines([head], [trace(priced)], [])
        return Story(
            **asdict(replace(self._row([family]), title=title_of(session))),
            timezone=str(self._options.zone),
            turns=turns,
            costliest_turns=costliest_stretch(turns),
            timeline=timelines[0] if timelines else None,
            problems=self._problems,
        )

    def _find(self, wanted: str) -> Family:
        if not self._families:
            raise ClinicError("No sessions were found. `clinic scan` shows where clinic looked.")
        if (typed := wanted.strip().lower()) == "last":
            return max(self._families, key=lambda f: (f[0].role is Role.MAIN, _last_active(f)))
        by_id = {each.id.lower(): family for family in self._families for each in family}
        fitting = [id_ for id_ in by_id if id_.startswith(typed) or id_.endswith(typed)]
        fitting = [typed] if typed in by_id else fitting
        if len({id(by_id[id_]) for id_ in fitting}) == 1:
            return by_id[fitting[0]]
        if fitting:
            some = ", ".join(fitting[:_NEAR_IDS])
            raise ClinicError(f"{wanted!r} fits {len(fitting)} sessions, such as {some}.")
        ends = {end: id_ for id_ in by_id for end in (id_[: len(typed)], id_[-len(typed) :])}
        near = ", ".join(dict.fromkeys(ends[end] for end in get_close_matches(typed, ends)))
        hint = f"The nearest ids are {near}." if near else "`clinic sessions` lists them."
        raise ClinicError(f"There is no session {wanted!r}. {hint}")

    def _title(self, summary: SessionSummary) -> str:
        """The session's title, for which the start of its log is usually enough."""
        if line := self._title_lines.get((summary.log, summary.id)):
            start = self._read(summary, last_line=line)
            if start and start.title_line == line:
                return title_of(start)
        return title_of(self._read(summary))

    def _read(self, summary: SessionSummary, last_line: int | None = None) -> Session | None:
        task = self._tasks.get(summary.log)
        sessions = load_sessions(*task, LogReader(last_line=last_line)) if task else []
        return next((each for each in sessions if each.id == summary.id), None)

    def _found_in(self, members: Family) -> list[tuple[str, Finding]]:
        found = {p[1].id: p for each in members for p in self._findings.get(each.id, ())}
        return sorted(found.values(), key=lambda pair: _rank(pair[1]))

    def _row(self, runs: Sequence[Family]) -> SessionRow:
        head, members = runs[0][0], [each for family in runs for each in family]
        heads = [family[0] for family in runs]
        return SessionRow(
            id=head.id,
            harness=head.harness,
            repo=head.repo,
            repo_name=self._names[head.repo],
            branch=head.branch,
            started=head.started and head.started.astimezone(self._options.zone),
            seconds=sum(
                (h.ended - h.started).total_seconds() for h in heads if h.started and h.ended
            ),
            cost_usd=sum(each.cost_usd for each in members),
            cost_is_lower_bound=any(
                each.requests_unpriced or each.requests_without_final_output for each in members
            ),
            subagents=len(members) - len(runs),
            runs=len(runs),
            log=head.log,
            worst_finding=next((title for title, _finding in self._found_in(members)), ""),
        )


def _last_active(family: Family) -> float:
    return max(each.ended.timestamp() if each.ended else 0 for each in family)


def _rank(finding: Finding) -> tuple[int, int]:
    """Worst first; then the one that is most particular to a session."""
    return finding.severity.rank, len(finding.sessions)
