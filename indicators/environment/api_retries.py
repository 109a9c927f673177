from collections import Counter

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator, listing
from clinic.records import LogFeature, Request, Retry, Session
from clinic.report import Basis, Cost, Evidence, Severity

_LONG_BACK_OFF = 60


class RetryFacts(Struct):
    codes: dict[str, int]


class ApiRetries(SessionIndicator[RetryFacts], frozen=True):
    """A session retries a request to the model at least `min_count` times.

    Why: the agent stands still during the back-off, and gives up once the retries run out.

    Guards: a person's abort is not a retry. Medium only with a minute or more of back-off.

    False alarms: a short outage of the provider, which needs no action.

    Remedy: for rate limits, run fewer sessions at once; otherwise allow more retries or a fallback
    model.
    """

    id = "N4"
    title = N_("API retries")
    needs = frozenset({LogFeature.RETRIES})

    min_count: Count = 3

    def observe(self, session: Session) -> Check[RetryFacts]:
        retries = session.own(Retry)
        if len(retries) < self.min_count:
            return Check(len(retries))
        back_off = sum(retry.delay or 0 for retry in retries)
        codes = Counter(retry.code for retry in retries)
        cost = Cost(basis=Basis.MEASURED, method=_("total back-off"), seconds=back_off)
        signal = self.signal(
            [session],
            severity=Severity.MEDIUM if back_off >= _LONG_BACK_OFF else Severity.LOW,
            summary=_(
                "{count} retries (limit {limit}) for {requests:request|requests}: {codes}.",
                count=len(retries),
                limit=self.min_count,
                requests=len(session.own(Request)),
                codes=listing(codes),
            ),
            caveat=_("A short outage of the provider needs no action."),
            evidence=(
                Evidence(retry.locator, retry.code)
                for retry in sorted(retries, key=lambda retry: -(retry.delay or 0))
            ),
            cost=cost if back_off else None,
            facts=RetryFacts(codes),
        )
        return Check(len(retries), [signal])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "Any of {sessions:session|sessions} logs at most {peak} retries (limit {limit}).",
            sessions=sessions,
            peak=peak,
            limit=self.min_count,
        )
