"""C1, A4 and A5: how hard the model works, which one does, and on what."""

from collections.abc import Iterator

from clinic.i18n import _
from clinic.indicators.assets.auxiliary_requests import SideRequestFacts
from clinic.money.changes import SwitchModel
from clinic.prescriptions.base import Advice, Case, about
from clinic.prescriptions.tuning import tune
from clinic.records import Purpose
from clinic.report import Confidence, Withdrawn


def lower_effort(case: Case) -> Iterator[Advice | Withdrawn]:
    """C1. No log tells how much less a model would have written, so there is no saving."""
    title = _("Lower the reasoning effort")
    outcome: Advice | Withdrawn | None = None
    if change := case.controls.lower_effort():
        advice = case.advise(
            "effort",
            title=title,
            rationale=_(
                "The model thinks less before it answers, and thinking is billed as output."
            ),
            risk=_("It holds for all sessions, and hard tasks may go worse."),
        )
        outcome = tune(case, advice, change)
        yield outcome
    if not isinstance(outcome, Advice):
        step = _(
            "Open the evidence. If the agent wrote whole files out again, ask for edits when you "
            "next give it such a task."
        )
        yield case.advise(
            "brevity",
            title=_("Ask for less output"),
            rationale=_("Rewritten files and long answers are billed at the highest rate."),
            steps=[step],
            risk=_("Answers may leave out what you wanted to know."),
            is_hint=True,
        )


def cheaper_subagents(case: Case) -> Iterator[Advice | Withdrawn]:
    title = _("Give subagents a cheaper model")
    risk = _("A smaller model may miss things, or need more steps.")
    rationale = _("They use as many tokens, at a lower price.")
    if step := case.controls.subagent_model_step:
        yield case.advise("model", title=title, rationale=rationale, steps=[_(step)], risk=risk)
        return
    if model := case.controls.cheaper_subagent_model():
        subagents = [session for signal in case.signals for session in signal.sessions]
        gains = [case.replay(SwitchModel([each], model.id, case.prices)).usd for each in subagents]
        if sum(gains) > 0:  # the setting also moves those that run on a still cheaper model
            advice = case.advise(
                "model",
                title=title,
                rationale=rationale,
                effect=_(
                    "{count} of {total:subagent|subagents} would have been cheaper on {model}. "
                    "Whether it would have done the work as well was not judged.",
                    model=model.family,
                    count=sum(gain > 0 for gain in gains),
                    total=len(subagents),
                ),
                forecast=about(
                    _("the tokens of all subagents, at the prices of {model}", model=model.title),
                    SwitchModel(subagents, model.id, case.prices),
                ),
                risk=risk,
                check=_(
                    "`{command}` names {model} as their model.",
                    model=model.family,
                    command=case.recheck,
                ),
            )
            yield tune(case, advice, model.change)
            return
        yield case.withdraw(
            "model", title, _("On {model} they would have cost no less.", model=model.family)
        )
    step = _(
        "Open the evidence, and see what started the subagents. If it was a skill or a line of "
        "your instructions, narrow it to the tasks that need one."
    )
    yield case.advise(
        "delegate-less",
        title=_("Delegate less"),
        rationale=_("Each subagent builds a context of its own from nothing."),
        steps=[step],
        risk=_("The main context grows faster."),
        is_hint=True,
    )


def fewer_side_requests(case: Case[SideRequestFacts]) -> Iterator[Advice | Withdrawn]:
    counts = case.signals[0].facts.counts
    total, titles = sum(counts.values()), counts.get(Purpose.TITLE, 0)
    change = case.controls.switch_off_titles()
    if titles and change:
        advice = case.advise(
            "titles",
            title=_("Switch off title requests"),
            rationale=_("The agent no longer asks a model to name each session."),
            effect=_(
                "Would have spared {count} of {total} background requests.",
                count=titles,
                total=total,
            ),
            risk=_("Sessions are harder to find by name."),
            confidence=Confidence.HIGH if change.setting.proven_on else Confidence.MEDIUM,
        )
        yield tune(case, advice, change)
    if titles < total or not change:
        file = case.instructions
        links = _("Put the links that the agent keeps searching for in {file}.", file=file)
        folder = _("Keep the reviews. Start the agent in a folder that holds all its work.")
        yield case.advise(
            "causes",
            title=_("Give the agent fewer reasons to search and review"),
            rationale=_("Each web search and each automatic review is a request of its own."),
            steps=[links if Purpose.SEARCH in counts else folder],
            risk=_("Links and paths go stale."),
        )
