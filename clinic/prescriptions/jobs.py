"""C13 and N5: what scripts spend, and what uses up a plan."""

from collections.abc import Iterator

from clinic.i18n import N_, _
from clinic.indicators.base import Signal
from clinic.indicators.cost.recurring_job import JobFacts
from clinic.indicators.environment.usage_limit import LimitFacts
from clinic.money.changes import SkipSessions, SwitchModel
from clinic.prescriptions.base import Advice, Case, about, at_most
from clinic.provenance import own
from clinic.report import Withdrawn

_NOTABLE_SHARE = 0.1  # of a job's cost, or of a window's
_FIND_THE_SCRIPT = N_(
    "To find the script, open the finding's evidence, and search your hooks, timers and CI for "
    "that prompt."
)


def trim_jobs(case: Case[JobFacts]) -> Iterator[Advice | Withdrawn]:
    for signal in case.signals:
        cheaper = _cheaper_model(case, signal)
        if cheaper:
            yield cheaper
        never = at_most(_("all its runs"), SkipSessions(signal.facts.sessions))
        yield case.advise(
            f"trigger-{signal.facts.job}",
            [signal],
            title=_("Start the scripted job less often"),
            rationale=_("Each run loads the instructions and tools anew, however small its task."),
            steps=[
                _(_FIND_THE_SCRIPT),
                _("Have it run once for a batch of work, or only when its input has changed."),
            ],
            effect=signal.summary,
            forecast=never,
            is_hint=cheaper is not None,
            risk=_("Its results come later."),
        )


def spare_the_plan(case: Case[LimitFacts]) -> Iterator[Advice | Withdrawn]:
    shares = [share for signal in case.signals for share in signal.facts.shares]
    total = sum(share.usd for share in shares)
    scripted = sum(share.usd for share in shares if share.session.scripted)
    steps = []
    if scripted > _NOTABLE_SHARE * total:
        steps.append(
            _(
                "Give scripts an API key of their own. Before you reached the limit they did "
                "{share:.0%} of the work, at list prices.",
                share=scripted / total,
            )
        )
    if shares:
        largest = max(shares, key=lambda share: (share.usd, share.requests))
        steps.append(
            _(
                "Look first at session {id}, which used the most before a limit was reached: "
                "{requests:request|requests}.",
                id=largest.session.id,
                requests=largest.requests,
            )
        )
    steps.append(_("Type `/model` to give routine work a smaller model before the quota runs out."))
    yield case.advise(
        "quota",
        title=_("Make the plan's quota last"),
        rationale=_("Large models, long contexts and scripts all draw on the same quota."),
        steps=steps,
        risk=_("A smaller model may miss things, and an API key is billed by use."),
    )


def _cheaper_model(case: Case[JobFacts], signal: Signal[JobFacts]) -> Advice | None:
    controls = case.controls
    model = controls.cheaper_subagent_model()
    if not (model and controls.script_model_step and signal.cost and signal.cost.usd):
        return None
    change = SwitchModel(signal.facts.sessions, model.id, case.prices)
    if case.replay(change).usd < _NOTABLE_SHARE * signal.cost.usd:
        return None
    return case.advise(
        f"model-{signal.facts.job}",
        [signal],
        title=_("Give the scripted job a cheaper model"),
        rationale=_("It uses as many tokens, at a lower price."),
        steps=[
            _(controls.script_model_step, model=own(model.change.value)),
            _(_FIND_THE_SCRIPT),
            _("While you are there, have it skip the runs in which it has nothing to do."),
        ],
        effect=signal.summary,
        forecast=about(
            _("the tokens of its runs, at the prices of {model}", model=model.title), change
        ),
        risk=_("A smaller model may miss things, or need more steps."),
        check=_(
            "After a few runs, `{command}` names {model} as its model.",
            command=case.recheck,
            model=model.family,
        ),
    )
