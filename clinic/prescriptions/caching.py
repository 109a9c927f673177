"""C8: what keeps the cache warm depends on what emptied it."""

from collections.abc import Iterator

from clinic.adapters.controls import Change
from clinic.i18n import N_, _
from clinic.indicators.base import Signal
from clinic.indicators.cost.cache_causes import LONG_LIFETIME, Cause, Rebuild
from clinic.indicators.cost.cache_rebuilds import RebuildFacts
from clinic.money.changes import REREAD_TOKENS, CacheForAnHour, KeepCache, StartAfresh
from clinic.prescriptions.base import Advice, Case, about, at_most
from clinic.prescriptions.tuning import tune
from clinic.records import Role
from clinic.report import Confidence, Withdrawn

_WORTH_A_HABIT = 0.01  # of what the harness cost
_HABITS = {
    Cause.MODEL_SWITCH: (
        N_("Switch models between sessions"),
        N_("Each model has a cache of its own."),
        N_("Choose the model when a session starts, and give side jobs to a subagent."),
    ),
    Cause.APPROVAL: (
        N_("Answer approvals before the cache expires"),
        N_("While a call waits for you the cache expires, and the history is paid for again."),
        N_(
            "Allow the calls in the evidence that you trust, or have the agent notify you"
            " when it waits."
        ),
    ),
    Cause.EFFORT_CHANGE: (
        N_("Change effort and speed between sessions"),
        N_("Changing either within a session empties the cache."),
        N_("Choose the effort and the speed before the first prompt."),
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
}
_LOOK_INTO_IT = (
    N_("Look for what empties the cache ({cause})"),
    N_("No setting is known to prevent these; something changed early in the request."),
    N_(
        "Update the agent. If it goes on and you use a gateway, check whether that spreads one"
        " session over several providers or keys."
    ),
)


def keep_the_cache(case: Case[RebuildFacts]) -> Iterator[Advice | Withdrawn]:
    expired = [s for s in case.signals if s.facts.cause in (Cause.IDLE, Cause.APPROVAL)]
    outlasted = 0
    if expired and (change := case.controls.cache_for_an_hour()):
        outcome = _keep_for_an_hour(case, expired, change)
        yield outcome
        if isinstance(outcome, Advice) or outcome.already_done:
            outlasted = LONG_LIFETIME
    for signal in case.signals:
        if signal.facts.cause is not Cause.IDLE:
            yield _change_habit(case, signal)
        elif left := [rebuild for rebuild in signal.facts.rebuilds if rebuild.pause > outlasted]:
            yield _start_afresh(case, signal, left)


def _change_habit(case: Case, signal: Signal[RebuildFacts]) -> Advice:
    cause, rebuilds = signal.facts.cause, signal.facts.rebuilds
    title, rationale, step = _HABITS.get(cause, _LOOK_INTO_IT)
    is_avoidable = cause in _HABITS and cause is not Cause.COMPACTION
    forecast = at_most(
        _("what those requests paid above the price of the cache"),
        KeepCache(rebuild.place for rebuild in rebuilds),
    )
    advice = case.advise(
        cause.value.replace("_", "-"),
        [signal],
        is_hint=not is_avoidable,
        title=_(title, cause=signal.subject),
        rationale=_(rationale),
        steps=[_(step)],
        forecast=forecast if is_avoidable else None,
        risk=_("A new session or a summary knows less of what went before."),
    )
    if cause not in _HABITS:
        advice.risk = _("None: it changes no setting.")
    elif cause is Cause.APPROVAL:
        advice.risk = _("What you allow runs without your seeing it first.")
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
    change = StartAfresh(paying)
    is_worth_a_habit = case.replay(change).usd > _WORTH_A_HABIT * sum(
        s.cost_usd for s in case.sessions
    )
    if paying:
        effect = _(
            "At {count:break|breaks} between your turns, a new session would have cost less than "
            "paying for the history again.",
            count=len(paying),
        )
    else:
        effect = _(
            "It would have saved nothing here: each break came in the middle of a turn, or while "
            "the history was short."
        )
    return case.advise(
        "idle",
        [signal],
        is_hint=not is_worth_a_habit,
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
            change,
        ),
        risk=_("A new session or a summary knows less of what went before."),
    )


def _keep_for_an_hour(
    case: Case, signals: list[Signal[RebuildFacts]], change: Change
) -> Advice | Withdrawn:
    title = _("Keep the cache for an hour")
    if signals[0].facts.latest_lifetime == LONG_LIFETIME:
        reason = _("Nothing to change: your latest session already keeps its cache for an hour.")
        return case.withdraw("hour", title, reason, is_done=True)
    rebuilds = [rebuild for signal in signals for rebuild in signal.facts.rebuilds]
    avoided = [rebuild.place for rebuild in rebuilds if rebuild.pause <= LONG_LIFETIME]
    kept, longer = KeepCache(avoided), CacheForAnHour(session.id for session in case.sessions)
    gross, net = case.replay(kept).usd, case.replay(kept, longer).usd
    if net <= 0:
        reason = _(
            "The cache was lost {count:time|times}. This would have avoided {avoided}, "
            "worth {gross:usd}, but added {price:usd} to the price of the other cache "
            "writes.",
            avoided=len(avoided),
            count=len(rebuilds),
            gross=gross,
            price=gross - net,
        )
        return case.withdraw("hour", title, reason)
    advice = case.advise(
        "hour",
        signals,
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
