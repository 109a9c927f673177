"""C1, A4 and A5: how hard the model works, which one does, and on what."""

from collections.abc import Iterator

from clinic.i18n import _
from clinic.indicators.assets.auxiliary_requests import SideRequestFacts
from clinic.indicators.assets.subagent_overhead import SubagentFacts
from clinic.money.prices import price
from clinic.prescriptions import knobs
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.harnesses import CLAUDE_CODE, CODEX, DSH
from clinic.prescriptions.savings import ceiling, cost_of, estimate
from clinic.prescriptions.tuning import Wish, slots, tune
from clinic.records import Purpose, Request
from clinic.report import Confidence, SessionSummary, Withdrawn

_EFFORTS = {
    DSH: Wish(knobs.DSH_EFFORT, "low"),
    CLAUDE_CODE: Wish(knobs.CLAUDE_EFFORT, "medium"),
    CODEX: Wish(knobs.CODEX_EFFORT, "medium"),
}
_TITLES = {DSH: Wish(knobs.DSH_TITLES, True), CLAUDE_CODE: Wish(knobs.CLAUDE_TITLES, "1")}
_SONNET = "claude-sonnet-4-6"


def lower_effort(case: Case) -> Iterator[Advice | Withdrawn]:
    saving = ceiling(_("the output above your usual rate"), cost_of(case.signals))
    title = _("Lower the reasoning effort")
    outcome: Advice | Withdrawn | None = None
    if wish := _EFFORTS.get(case.harness):
        advice = case.advise(
            "effort",
            title=title,
            rationale=_(
                "The model thinks less before it answers, and thinking is billed as output."
            ),
            saving=saving,
            risk=_("It holds for all sessions, and hard tasks may go worse."),
            source=case.manual,
        )
        outcome = tune(case, advice, wish)
        if case.home and case.harness == CODEX and not any(s.line for s in slots(case, wish.knob)):
            reason = _("You have not raised it above the model's default.")
            outcome = advice.withdrawn(reason)
        yield outcome
    if not isinstance(outcome, Advice):
        line = _("Edit files in place rather than writing them out again. Keep answers short.")
        yield case.advise(
            "brevity",
            title=_("Ask for less output"),
            rationale=_("Rewritten files and long answers are billed at the dearest rate."),
            steps=[_('Add to {file}: "{line}"', file=case.instructions, line=line)],
            saving=saving,
            risk=_("Answers may leave out what you wanted to know."),
        )


def cheaper_subagents(case: Case[SubagentFacts]) -> Iterator[Advice | Withdrawn]:
    title = _("Give subagents a cheaper model")
    risk = _("A smaller model may miss things, or need more steps.")
    rationale = _("They use as many tokens, at a lower price.")
    if case.harness == CODEX:
        step = _(
            "Set `default_subagent_model` under `[agents]` in config.toml to a smaller model of "
            "your plan. It takes Codex 0.177 or later."
        )
        yield case.advise("model", title=title, rationale=rationale, steps=[step], risk=risk)
        return
    subagents = [session for signal in case.signals for session in signal.facts.subagents]
    gains = [gain for session in subagents if (gain := _gain_on_sonnet(session)) > 0]
    if case.harness == CLAUDE_CODE:
        # The setting also moves those that run on a still cheaper model.
        net = sum(_gain_on_sonnet(session) for session in subagents)
        if net > 0:
            advice = case.advise(
                "model",
                title=title,
                rationale=rationale,
                effect=_(
                    "{count} of {total:subagent|subagents} would have been cheaper on Sonnet.",
                    count=len(gains),
                    total=len(subagents),
                ),
                saving=estimate(_("the tokens of all subagents, at the prices of Sonnet 4.6"), net),
                risk=risk,
                check=_("`{command}` names Sonnet as their model.", command=case.recheck),
                source=case.manual,
            )
            yield tune(case, advice, Wish(knobs.CLAUDE_SUBAGENT_MODEL, "sonnet"))
            return
        yield case.withdraw("model", title, _("On Sonnet they would have cost no less."))
    line = _("Delegate only wide searches and independent tasks; do small lookups yourself.")
    yield case.advise(
        "delegate-less",
        title=_("Delegate less"),
        rationale=_("Each subagent builds a context of its own from nothing."),
        steps=[_('Add to {file}: "{line}"', file=case.instructions, line=line)],
        risk=_("The main context grows faster."),
    )


def _gain_on_sonnet(session: SessionSummary) -> float:
    """By the mean request, since the sum would cross into the prices of long contexts."""
    count = session.requests
    if not session.cost_usd:
        return 0
    costs = []
    for model in (session.models[0], _SONNET):
        mean = Request(
            path="",
            line=0,
            model=model,
            input=session.input_tokens // count,
            output=session.output_tokens // count,
            cache_read=session.cache_read_tokens // count,
            cache_write=session.cache_write_tokens // count,
        )
        price(mean, {})
        costs.append(mean.usd)
    return session.cost_usd * (1 - costs[1] / costs[0]) if all(costs) else 0


def fewer_side_requests(case: Case[SideRequestFacts]) -> Iterator[Advice | Withdrawn]:
    counts = case.signals[0].facts.counts
    total, titles = sum(counts.values()), counts.get(Purpose.TITLE, 0)
    if titles and case.harness in _TITLES:
        advice = case.advise(
            "titles",
            title=_("Switch off title requests"),
            rationale=_("The harness no longer asks a model to name each session."),
            effect=_(
                "Would have spared {count} of {total} side requests.", count=titles, total=total
            ),
            risk=_("Sessions are harder to find by name."),
            confidence=Confidence.HIGH if case.harness == DSH else Confidence.MEDIUM,
            source=case.manual,
        )
        yield tune(case, advice, _TITLES[case.harness])
    if titles < total or case.harness not in _TITLES:
        yield case.advise(
            "causes",
            title=_("Give the harness fewer reasons to search and review"),
            rationale=_("Each web search and each automatic review is a request of its own."),
            steps=[
                _(
                    "Put the links that the agent keeps searching for in {file}.",
                    file=case.instructions,
                )
                if Purpose.SEARCH in counts
                else _("Keep the reviews. Start the agent in a folder that holds all its work.")
            ],
            risk=_("Links and paths go stale."),
        )
