"""One cause is one finding: marking those that tell of the same calls as another."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from clinic.i18n import _
from clinic.indicators.base import Signal
from clinic.pipeline.conclude import Conclusion
from clinic.provenance import own

_MOSTLY = 2 / 3


def with_repeats_marked(conclusions: Sequence[Conclusion]) -> list[Conclusion]:
    """The conclusions, in which a finding that mostly repeats others names the chief of them.

    It keeps its id and severity, so that gates and history do not depend on what else was checked.
    """
    told: dict[str, str] = {}
    marked = {}
    for conclusion in sorted(conclusions, key=lambda each: -each.indicator.precedence):
        signals = [_marked(signal, told) for signal in conclusion.signals]
        calls = {call: s.id for s in signals if not s.same_as for call in (*s.calls, *s.causes)}
        # A document on one line gives all its calls one locator, which tells none of them apart.
        told = {call: id_ for call, id_ in calls.items() if not call.endswith("#L1")} | told
        result = conclusion.result
        if any(signal.same_as for signal in signals):
            signals.sort(key=lambda signal: bool(signal.same_as))
            result = replace(result, findings=[signal.published() for signal in signals])
        marked[result.id] = conclusion._replace(result=result, signals=signals)
    return [marked[conclusion.result.id] for conclusion in conclusions]


def _marked(signal: Signal, told: dict[str, str]) -> Signal:
    if teller := next((told[cause] for cause in signal.causes if cause in told), None):
        summary = _(
            "Not a separate problem: it is part of {finding}. {summary}",
            finding=own(teller),
            summary=signal.summary,
        )
        return replace(signal, same_as=teller, summary=summary, cost=None)
    tellers = Counter(told[call] for call in signal.calls if call in told)
    if not tellers:
        return signal
    if tellers.total() < _MOSTLY * len(signal.calls):
        summary = _(
            "{summary} The count and the cost include {count:call|calls} also reported under "
            "{findings}.",
            summary=signal.summary,
            count=tellers.total(),
            findings=own(", ".join(sorted(tellers))),
        )
        return replace(signal, summary=summary)
    summary = _(
        "Not a separate problem: {count} of these calls are already reported under {findings}. "
        "{summary}",
        count=tellers.total(),
        findings=own(", ".join(sorted(tellers))),
        summary=signal.summary,
    )
    return replace(signal, same_as=tellers.most_common(1)[0][0], summary=summary, cost=None)
