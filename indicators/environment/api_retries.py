from collections import Counter

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator
from clinic.indicators.wording import listing
from clinic.records import LogFeature, Retry, Session
from clinic.report import Basis, Cost, Evidence, Severity

_LONG_BACK_OFF = 60
_MEANINGS = {
    "429": N_("rate limit"),
    **dict.fromkeys(("503", "529"), N_("provider overloaded")),
    **dict.fromkeys(("500", "502", "504"), N_("server error")),
    **dict.fromkeys(("401", "403"), N_("login not accepted")),
}


class RetryFacts(Struct):
    codes: dict[str, int]


class ApiRetries(SessionIndicator[RetryFacts], frozen=True):
    """A session retries a request to the model at least `min_count` times.

    Why: the agent stands still during the back-off, and gives up once the retries run out.

    Guards: a person's abort is not a retry. Medium only with a minute or more of back-off.

    False alarms: a short outage of the provider, which needs no action.

    Remedy: for rate limits, run fewer sessions at once; otherwise check the provider's status
    and your proxy.
    """

    id = "N4"
    title = N_("API retries")
    headline = N_("Requests to the model fail and have to be sent again")
    needs = frozenset({LogFeature.RETRIES})

    min_count: Count = 3

    def observe(self, session: Session) -> Check[RetryFacts]:
        retries = session.own(Retry)
        if len(retries) < self.min_count:
            return Check(len(retries))
        back_off = sum(retry.delay or 0 for retry in retries)
        codes = Counter(retry.code for retry in retries)
        cost = Cost(basis=Basis.MEASURED, method=_("the pauses before retries"), seconds=back_off)
        summary = _(
            "Requests to the model failed and were retried {count:time|times}: {codes}.",
            count=len(retries),
            codes=listing({_described(code): count for code, count in codes.items()}),
        )
        paused = _("The pauses in between add up to {pause:duration}.", pause=back_off)
        signal = self.signal(
            [session],
            severity=Severity.MEDIUM if back_off >= _LONG_BACK_OFF else Severity.LOW,
            summary=f"{summary} {paused}" if back_off else summary,
            caveat=_("A short outage of the provider needs no action."),
            evidence=(
                Evidence(retry.locator, _described(retry.code))
                for retry in sorted(retries, key=lambda retry: -(retry.delay or 0))
            ),
            cost=cost if back_off else None,
            facts=RetryFacts(codes),
        )
        return Check(len(retries), [signal])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No session retried a request {threshold} times or more. The most was {peak}, in "
            "{sessions:session|sessions} checked.",
            sessions=sessions,
            peak=peak,
            threshold=self.min_count,
        )


def _described(code: str) -> str:
    return f"{code} {_(_MEANINGS[code])}" if code in _MEANINGS else code
