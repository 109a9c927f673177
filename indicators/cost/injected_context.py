from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator, group_by
from clinic.indicators.costs import carrying, severity_of
from clinic.money.bill import PricedSession
from clinic.records import Injection, LogFeature
from clinic.report import Evidence


class InjectedContext(SessionIndicator, frozen=True):
    """The agent or a hook adds text to a session at least `min_count` times, and at least
    `min_chars` characters in all.

    Why: instruction files, catalogues, reminders and hook output are paid for like anything else,
    but nobody sees them.

    Guards: neither the user's prompts nor the system prompt count. The severity is at most medium.

    False alarms: a large skill or instruction file that the work depends on.

    Remedy: shorten or switch off the largest source.
    """

    id = "C7"
    title = N_("Text added behind the scenes")
    headline = N_("Hooks and reminders keep adding text to the conversation")
    needs = frozenset({LogFeature.INJECTIONS})

    min_count: Count = 20
    min_chars: Count = 100_000

    def observe(self, session: PricedSession) -> Check:
        injections = session.own(Injection)
        chars = sum(injection.chars for injection in injections)
        if len(injections) < self.min_count or chars < self.min_chars:
            return Check(chars)
        sources = group_by(injections, lambda injection: injection.source)
        sizes = {source: sum(i.chars for i in group) for source, group in sources.items()}
        ranked = sorted(sizes, key=lambda source: -sizes[source])
        cost = carrying(session.bill, injections)
        signal = self.signal(
            [session],
            subject=ranked[0],
            severity=severity_of(cost),
            summary=_(
                "Text that you did not type was added to the conversation {count} times, "
                "{chars} characters in all. {share:.0%} of it came from one source: {source}.",
                count=len(injections),
                chars=chars,
                share=sizes[ranked[0]] / chars,
                source=ranked[0],
            ),
            caveat=_("The work may depend on that text."),
            evidence=(
                Evidence(
                    max(sources[source], key=lambda injection: injection.chars).locator,
                    _(
                        "{source}: added {count:time|times}, {chars} characters",
                        source=source,
                        count=len(sources[source]),
                        chars=sizes[source],
                    ),
                )
                for source in ranked
            ),
            cost=cost,
            causes=[
                f"{load.locator} {load.kind}"
                for load in session.loaded
                if load.listed and load.chars > chars / 2
            ],
        )
        return Check(chars, [signal])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No session had both {count} additions of text that you did not type, and {threshold} "
            "characters of it. The most was {peak} characters, in {sessions:session|sessions} "
            "checked.",
            sessions=sessions,
            count=self.min_count,
            threshold=self.min_chars,
            peak=round(peak),
        )
