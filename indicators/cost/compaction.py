from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator
from clinic.money.bill import PricedSession
from clinic.records import CHARS_PER_TOKEN, Compaction, LogFeature, Purpose, Request, Session
from clinic.report import Basis, Cost, Evidence, Severity


class FrequentCompaction(SessionIndicator, frozen=True):
    """A session is compacted at least `min_count` times.

    Why: each summary costs a request, empties the cache and loses detail.

    Guards: one pass of pruning counts once, however many results it shortens, and not at all if a
    summary follows before the next request. Tokens freed by summaries and by pruning are given
    apart. They are estimates: from the log if it has one, or else from the size of the next
    request.

    False alarms: a person who compacts on purpose between the steps of one long task.

    Remedy: split the task, hand exploration to subagents, and keep large results out of the
    context.
    """

    id = "C5"
    title = N_("Frequent compaction")
    headline = N_("Sessions fill their context and compact again and again")
    needs = frozenset({LogFeature.COMPACTIONS})

    min_count: Count = 3

    def observe(self, session: PricedSession) -> Check:
        passes = _passes(session) if session.own(Compaction) else []
        if len(passes) < self.min_count:
            return Check(len(passes))
        summaries = [event for event in passes if event.summarised]
        prunings = [event for event in session.own(Compaction) if not event.summarised]
        requests = [r for r in session.own(Request) if r.purpose is Purpose.COMPACTION]
        cost = Cost(
            basis=Basis.MEASURED,
            method=_("the requests that wrote the summaries"),
            usd=sum(charge.usd for charge in session.bill.charges(requests)) or None,
            tokens=sum(request.context + request.output for request in requests),
        )
        headline = _(
            "The conversation was shortened (compacted) {count} times, {summaries} of "
            "them by replacing it with a summary.",
            count=len(passes),
            summaries=len(summaries),
        )
        signal = self.signal(
            [session],
            severity=Severity.MEDIUM if len(summaries) >= self.min_count else Severity.LOW,
            summary=" ".join([headline, *_freed(summaries, prunings)]),
            caveat=_(
                "The number of tokens freed is an estimate. Compacting by hand between steps "
                "is good practice."
            ),
            evidence=(
                Evidence(
                    event.locator,
                    _("replaced with a summary")
                    if event.summarised
                    else _("old tool output removed"),
                )
                for event in sorted(passes, key=lambda event: -(event.freed_tokens or 0))
            ),
            cost=cost if requests else None,
        )
        return Check(len(passes), [signal])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No conversation was compacted {threshold} times or more. The most was {peak}, in "
            "{sessions:session|sessions} checked.",
            sessions=sessions,
            peak=round(peak),
            threshold=self.min_count,
        )


def _passes(session: Session) -> list[Compaction]:
    passes: list[Compaction] = []
    pruning = False
    for event in session.own_events:
        if type(event) is Compaction:
            if not pruning:
                passes.append(event)
            elif event.summarised:
                passes[-1] = event
            pruning = not event.summarised
        elif type(event) is Request and event.purpose is Purpose.REPLY:
            pruning = False
    return passes


def _freed(summaries: list[Compaction], prunings: list[Compaction]) -> list[str]:
    sentences = []
    measured = [event for event in summaries if event.freed_tokens]
    if freed := sum(event.freed_tokens or 0 for event in measured):
        sentences.append(_("Summaries freed about {tokens} tokens.", tokens=freed))
        if size := sum(event.summary_chars for event in measured) / CHARS_PER_TOKEN:
            sentences.append(_("Their own text is about {share:.0%} of that.", share=size / freed))
    if pruned := sum(event.freed_tokens or 0 for event in prunings):
        sentences.append(_("Removing old tool output freed about {tokens} tokens.", tokens=pruned))
    return sentences
