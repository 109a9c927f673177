from collections import Counter

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    group_by,
)
from clinic.indicators.costs import severity_of
from clinic.records import LogFeature, Prompt, Request, Role, Session, SkillUse
from clinic.report import Basis, Cost, Evidence, SessionSummary


class JobFacts(Struct):
    job: str
    sessions: list[str]  # the ids of its runs and of their subagents


class RecurringJob(Indicator[str, JobFacts], frozen=True):
    """A script starts at least `min_runs` sessions whose prompts open alike.

    Why: nobody watches a job that a hook, a timer or CI starts, so it keeps the model and the
    trigger that it was first given, and can quietly become the largest part of the bill.

    Guards: only sessions that the log marks as a program's (print mode, an SDK, `exec`, MCP), and
    in which no person typed. Prompts are compared by a hash of their first 45 characters, whatever
    their case, spacing and numbers. A run's cost includes its subagents.

    False alarms: the job may be worth what it costs. Two jobs that open alike count as one.

    Remedy: give the job a cheaper model, or start it less often.
    """

    id = "C13"
    title = N_("Recurring job")
    headline = N_("A script runs the same job again and again")
    needs = frozenset({LogFeature.USAGE, LogFeature.PROMPTS, LogFeature.STARTER})
    roles = tuple(Role)
    is_rated = False
    target = "cost_per_request"

    min_runs: Count = 5

    def observe(self, session: Session) -> str:
        """The locator of a run's start."""
        events = session.own_events if session.scripted else ()
        return next((e.locator for e in events if isinstance(e, Prompt | SkillUse | Request)), "")

    def conclude(self, seen: Observed[str], environment: Environment) -> Verdict[JobFacts]:
        runs = [(session, start) for session, start in seen if session.job and start]
        jobs = group_by(runs, lambda run: (run[0].harness, run[0].job)).values()
        helpers = group_by((session for session, _start in seen), lambda session: session.parent)
        total = environment.total_usd
        reason = _("No log marks its session as started by a script.")
        if runs:
            reason = _(
                "Scripts started {sessions:session|sessions}, and at most {peak} of those began "
                "with the same prompt. The threshold is {needed}.",
                sessions=len(runs),
                peak=max(map(len, jobs)),
                needed=self.min_runs,
            )
        frequent = (job for job in jobs if len(job) >= self.min_runs)
        return Verdict(
            signals=[self._signal(job, helpers, total) for job in frequent], reason=reason
        )

    def _signal(
        self, runs: Observed[str], helpers: dict[str | None, list[SessionSummary]], total: float
    ) -> Signal[JobFacts]:
        families = {start: _with_subagents(session, helpers) for session, start in runs}
        costs = {start: sum(s.cost_usd for s in family) for start, family in families.items()}
        everyone = [session for family in families.values() for session in family]
        first, usd = runs[0][0], sum(costs.values())
        models = Counter(session.models[0] for session, _start in runs if session.models)
        model = max(models, key=models.__getitem__, default="") or "?"
        summary = _(
            "A script ran the same job {runs} times, {on_model} of them on {model}.",
            runs=len(runs),
            on_model=models[model],
            model=model,
        )
        if models[model] == len(runs):
            summary = _(
                "A script ran the same job {runs} times on {model}.", runs=len(runs), model=model
            )
        if usd:
            summary = _(
                "{runs} That cost {usd:usd}, or {share:.0%} of the total, at {each:usd} a run.",
                runs=summary,
                usd=usd,
                share=usd / total,
                each=usd / len(runs),
            )
        cost = Cost(
            basis=Basis.MEASURED,
            method=_("all the requests of its runs"),
            usd=usd or None,
            tokens=sum(session.tokens for session in everyone),
        )
        return self.signal(
            [session for session, _start in runs],
            key=(first.harness, first.job),
            subject=_("a job that ran {runs} times", runs=len(runs)),
            severity=severity_of(cost, of_total=total),
            summary=summary,
            caveat=_("The job may be worth what it costs."),
            evidence=(
                Evidence(start, _note(costs[start]))
                for start in sorted(costs, key=lambda start: -costs[start])
            ),
            cost=cost,
            facts=JobFacts(first.job, [session.id for session in everyone]),
        )


def _note(usd: float) -> str:
    return _("the start of a run that cost {usd:usd}", usd=usd) if usd else _("the start of a run")


def _with_subagents(
    session: SessionSummary, helpers: dict[str | None, list[SessionSummary]]
) -> list[SessionSummary]:
    family = {session.id: session}
    waiting = [session]
    while waiting:
        new = [each for each in helpers.get(waiting.pop().id, ()) if each.id not in family]
        family |= {each.id: each for each in new}
        waiting += new
    return list(family.values())
