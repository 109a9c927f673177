from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator
from clinic.records import Compaction, Event, LogFeature, Prompt, Reply, Role, Session
from clinic.report import Confidence, Evidence, Severity


class LongSession(SessionIndicator, frozen=True):
    """A session holds over `max_messages` messages since its last compaction.

    Why: every request sends the whole history again, and old instructions get less attention.

    Guards: messages are typed prompts and assistant messages, not rows of the log.

    False alarms: one long task that needs all of its history.

    Remedy: start a new session for each task, or compact between tasks.
    """

    id = "C3"
    title = N_("Long session")
    headline = N_("Sessions run on for hundreds of messages")
    needs = frozenset({LogFeature.PROMPTS})
    roles = (Role.MAIN,)

    max_messages: Count = 200

    def observe(self, session: Session) -> Check:
        messages: list[Event] = []
        for event in session.own_events:
            if type(event) in (Prompt, Reply):
                messages.append(event)
            elif type(event) is Compaction and event.summarised:
                messages = []
        if len(messages) <= self.max_messages:
            compacted = len(session.own(Prompt)) + len(session.own(Reply)) > self.max_messages
            excused = (
                {_("long sessions whose history was summarised in time"): 1} if compacted else {}
            )
            return Check(len(messages), set_aside=excused)
        signal = self.signal(
            [session],
            severity=Severity.LOW,
            confidence=Confidence.MEDIUM,
            summary=_(
                "The conversation ran to {count} messages without being summarised. You typed"
                " {typed} of them.",
                count=len(messages),
                typed=sum(isinstance(message, Prompt) for message in messages),
            ),
            caveat=_("One long task may need all of its history."),
            evidence=[
                Evidence(messages[number - 1].locator, _("message {number}", number=number))
                for number in dict.fromkeys((len(messages), self.max_messages + 1))
            ],
        )
        return Check(len(messages), [signal])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "Across {sessions:session|sessions}, the longest conversation has {peak} messages "
            "since it began or was last summarised. The threshold is {threshold}.",
            sessions=sessions,
            peak=peak,
            threshold=self.max_messages,
        )
