"""C11: fewer requests that only keep the to-do list."""

from collections.abc import Iterator

from clinic.i18n import N_, _, either
from clinic.indicators.base import group_by
from clinic.indicators.cost.plan_only import PlanningFacts
from clinic.money.changes import MergeRequests
from clinic.prescriptions.base import Advice, Case, about, at_most
from clinic.prescriptions.lines import Line, offer_lines, quoted_command
from clinic.prescriptions.tuning import tune
from clinic.report import Confidence, Withdrawn

_FEWEST_FOR_A_LINE = 10  # plan-only requests in one repository
_MERGED = N_(
    "your sessions without the requests that only kept the to-do list, with their output still "
    "paid for"
)


def plan_less(case: Case[PlanningFacts]) -> Iterator[Advice | Withdrawn]:
    facts = case.signals[0].facts
    title = _("Switch off the agent's to-do list")
    tools, changes = case.controls.switch_off_plans()
    spared = [request.place for request in facts.requests if tools.issuperset(request.tools)]
    if spared and facts.has_teams:
        yield case.withdraw("off", title, _("Your teams of agents need it to hand out their work."))
    elif spared:
        advice = case.advise(
            "off",
            title=title,
            rationale=_("Each update of the list sends the whole conversation to the model again."),
            effect=_(
                "{count} requests did nothing but read or update the to-do list.", count=len(spared)
            ),
            forecast=about(_(_MERGED), MergeRequests(spared)),
            risk=_(
                "You no longer see a checklist of the agent's progress, and on a long task it may "
                "forget a step. Keep it if you run teams of agents, which share out work by it."
            ),
            confidence=Confidence.HIGH,
        )
        outcome = tune(case, advice, *changes)
        yield outcome
        if isinstance(outcome, Advice) or outcome.already_done:
            return
    yield from offer_lines(
        case,
        _planning_lines(case),
        name="together",
        title=_("Have the agent update its to-do list along with other calls"),
        rationale=_("Each update of the list sends the whole conversation to the model again."),
        effect=_(
            "{count} requests did nothing but read or update the to-do list.",
            count=len(facts.requests),
        ),
    )


def _planning_lines(case: Case[PlanningFacts]) -> Iterator[Line]:
    repo_of = {session.id: session.repo for session in case.sessions}
    requests = case.signals[0].facts.requests
    for repo, own in group_by(requests, lambda each: repo_of.get(each.place.session, "")).items():
        tools = sorted({quoted_command(tool) for each in own for tool in each.tools} - {""})
        if tools and len(own) >= _FEWEST_FOR_A_LINE:
            yield Line(
                repo=repo,
                text=_(
                    "Call {tools} only in a response that also makes your next tool call.",
                    tools=either(tools),
                ),
                signals=case.signals,
                forecast=at_most(_(_MERGED), MergeRequests(each.place for each in own)),
            )
