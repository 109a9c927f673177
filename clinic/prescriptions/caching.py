"""C8: what keeps the cache warm depends on what emptied it."""

from collections.abc import Iterator

from clinic.adapters.controls import Change
from clinic.i18n import N_, _
from clinic.indicators.base import Signal
from clinic.indicators.cost.cache_rebuilds import LONG_LIFETIME, Cause, RebuildFacts
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.savings import ceiling, estimate
from clinic.prescriptions.tuning import tune
from clinic.report import Confidence, Withdrawn

_HABITS = {
    Cause.IDLE: (
        N_("Start afresh after a break"),
        N_("Once the cache has expired, going on pays for the whole history again."),
        N_("Before a break, type `{compact}`. After it, start a new session if the task is new."),
    ),
    Cause.MODEL_SWITCH: (
        N_("Switch models between sessions"),
        N_("Each model has a cache of its own."),
        N_("Choose the model when a session starts, and give side jobs to a subagent."),
    ),
    Cause.TOOL_CHANGE: (
        N_("Change tools between sessions"),
        N_("The tool list opens every request, so changing it empties the cache."),
        N_("Connect MCP servers and choose the mode before the first prompt."),
    ),
    Cause.COMPACTION: (
        N_("Start a new session instead of compacting again"),
        N_("Each compaction rewrites the context, and so the cache."),
        N_("When the task changes, start a new session."),
    ),
    Cause.UNKNOWN: (
        N_("Look for what empties the cache"),
        N_("No setting is known to prevent these; something changed early in the request."),
        N_(
            "Update the harness. If it goes on, check whether a gateway spreads one session over "
            "several providers or keys."
        ),
    ),
}


def keep_the_cache(case: Case[RebuildFacts]) -> Iterator[Advice | Withdrawn]:
    for signal in case.signals:
        cause, left = signal.facts.cause, signal.facts.rebuilds
        if cause is Cause.IDLE and (change := case.controls.cache_for_an_hour()):
            outcome = _keep_for_an_hour(case, signal, change)
            yield outcome
            if isinstance(outcome, Advice) or outcome.already_done:
                left = [rebuild for rebuild in left if rebuild.pause > LONG_LIFETIME]
        if left:
            yield _change_habit(case, signal, cause, [rebuild.usd for rebuild in left])


def _change_habit(case: Case, signal: Signal, cause: Cause, premiums: list[float]) -> Advice:
    title, rationale, step = _HABITS[cause]
    advice = case.advise(
        cause.value.replace("_", "-"),
        [signal],
        share=cause.value,
        is_lead=cause is Cause.UNKNOWN,
        title=_(title),
        rationale=_(rationale),
        steps=[_(step, compact=case.controls.compact_command)],
        risk=_("A new session or a summary knows less of what went before."),
    )
    if cause is Cause.UNKNOWN:
        advice.risk = _("None: it changes no setting.")
    elif cause is not Cause.COMPACTION:
        advice.effect = _(
            "Could have spared up to {count:request|requests} from paying for the history again.",
            count=len(premiums),
        )
        advice.saving = ceiling(_("the premium of those rebuilds"), sum(premiums))
    return advice


def _keep_for_an_hour(
    case: Case, signal: Signal[RebuildFacts], change: Change
) -> Advice | Withdrawn:
    title = _("Keep the cache for an hour")
    if signal.facts.latest_lifetime == LONG_LIFETIME:
        reason = _("Already as good: your latest session keeps its cache for an hour.")
        return case.withdraw("hour", title, reason, is_done=True)
    rebuilds = signal.facts.rebuilds
    avoided = [rebuild for rebuild in rebuilds if rebuild.pause <= LONG_LIFETIME]
    gross = sum(saving.gross_usd for saving in signal.facts.for_an_hour)
    price = sum(saving.price_usd for saving in signal.facts.for_an_hour)
    if gross <= price:
        reason = _(
            "It would have avoided {avoided} of {count:rebuild|rebuilds}, worth {gross:usd}, but "
            "made the other cache writes {price:usd} dearer.",
            avoided=len(avoided),
            count=len(rebuilds),
            gross=gross,
            price=price,
        )
        return case.withdraw("hour", title, reason)
    advice = case.advise(
        "hour",
        [signal],
        share="hour",
        title=title,
        rationale=_("The cache then outlasts a break of up to an hour."),
        effect=_(
            "After a break, the history was paid for again {count:time|times}; this would have "
            "avoided {avoided}.",
            avoided=len(avoided),
            count=len(rebuilds),
        ),
        saving=estimate(
            _(
                "{gross:usd} of rebuilds, minus {price:usd} for dearer writes",
                gross=gross,
                price=price,
            ),
            gross - price,
        ),
        risk=_("Every cache write costs 60% more, so it pays only while you take such breaks."),
        confidence=Confidence.HIGH,
    )
    return tune(case, advice, change)
