"""C8: what keeps the cache warm depends on what emptied it."""

from collections.abc import Iterator

from clinic.adapters.controls import Change
from clinic.i18n import N_, _
from clinic.indicators.base import Signal
from clinic.indicators.cost.cache_rebuilds import LONG_LIFETIME, Cause, Rebuild, RebuildFacts
from clinic.money.changes import REREAD_TOKENS, CacheForAnHour, KeepCache, StartAfresh
from clinic.prescriptions.base import Advice, Case, about, at_most
from clinic.prescriptions.tuning import tune
from clinic.records import Role
from clinic.report import Confidence, Withdrawn

_HABITS = {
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
        if left and cause is Cause.IDLE:
            yield _start_afresh(case, signal, left)
        elif left:
            yield _change_habit(case, signal)


def _change_habit(case: Case, signal: Signal[RebuildFacts]) -> Advice:
    cause, rebuilds = signal.facts.cause, signal.facts.rebuilds
    title, rationale, step = _HABITS[cause]
    is_avoidable = cause not in (Cause.UNKNOWN, Cause.COMPACTION)
    forecast = at_most(
        _("what those requests paid above the price of the cache"),
        KeepCache(rebuild.place for rebuild in rebuilds),
    )
    advice = case.advise(
        cause.value.replace("_", "-"),
        [signal],
        is_lead=not is_avoidable,
        title=_(title),
        rationale=_(rationale),
        steps=[_(step)],
        forecast=forecast if is_avoidable else None,
        risk=_("A new session or a summary knows less of what went before."),
    )
    if cause is Cause.UNKNOWN:
        advice.risk = _("None: it changes no setting.")
    if is_avoidable:
        advice.effect = _(
            "Could have spared up to {count:request|requests} from paying for the history again.",
            count=len(rebuilds),
        )
    return advice


def _start_afresh(case: Case, signal: Signal, breaks: list[Rebuild]) -> Advice:
    """Counts only the breaks between a person's turns at which a new session would have paid."""
    mains = {session.id for session in case.sessions if session.role is Role.MAIN}
    places = [each.place for each in breaks if each.between_turns and each.place.session in mains]
    paying = [place for place in places if case.replay(StartAfresh([place])).usd > 0]
    if paying:
        effect = _(
            "The history was paid for again after {count:break|breaks}. At {paying} of them the "
            "agent had finished its turn, and a new session would have cost less.",
            count=len(breaks),
            paying=len(paying),
        )
    else:
        effect = _(
            "It would have saved nothing here: each break came in the middle of a turn, or while "
            "the history was short."
        )
    return case.advise(
        "idle",
        [signal],
        is_lead=not paying,
        title=_("Start afresh after a break"),
        rationale=_("Once the cache has expired, going on pays for the whole history again."),
        steps=[
            _(
                "When you come back to a long session after a break, start a new one instead, and "
                "say in a few lines where the work stands."
            )
        ],
        effect=effect,
        forecast=about(
            _(
                "what was paid again at those breaks, less each new session's start-up and "
                "{tokens} tokens of reading again",
                tokens=REREAD_TOKENS,
            ),
            StartAfresh(paying),
        ),
        risk=_("A new session or a summary knows less of what went before."),
    )


def _keep_for_an_hour(
    case: Case, signal: Signal[RebuildFacts], change: Change
) -> Advice | Withdrawn:
    title = _("Keep the cache for an hour")
    if signal.facts.latest_lifetime == LONG_LIFETIME:
        reason = _("Already as good: your latest session keeps its cache for an hour.")
        return case.withdraw("hour", title, reason, is_done=True)
    rebuilds = signal.facts.rebuilds
    avoided = [rebuild.place for rebuild in rebuilds if rebuild.pause <= LONG_LIFETIME]
    kept, longer = KeepCache(avoided), CacheForAnHour(session.id for session in case.sessions)
    gross, net = case.replay(kept).usd, case.replay(kept, longer).usd
    if net <= 0:
        reason = _(
            "It would have avoided {avoided} of {count:rebuild|rebuilds}, worth {gross:usd}, but "
            "added {price:usd} to the price of the other cache writes.",
            avoided=len(avoided),
            count=len(rebuilds),
            gross=gross,
            price=gross - net,
        )
        return case.withdraw("hour", title, reason)
    advice = case.advise(
        "hour",
        [signal],
        title=title,
        rationale=_("The cache then outlasts a break of up to an hour."),
        effect=_(
            "After a break, the history was paid for again {count:time|times}; this would have "
            "avoided {avoided}.",
            avoided=len(avoided),
            count=len(rebuilds),
        ),
        forecast=about(
            _("what was paid again at those breaks, less the higher price of every cache write"),
            kept,
            longer,
        ),
        risk=_("Every cache write costs 60% more, so it pays only while you take such breaks."),
        confidence=Confidence.HIGH,
    )
    return tune(case, advice, change)
