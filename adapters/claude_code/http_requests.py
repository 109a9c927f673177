"""What a conversation's rows tell of its HTTP requests: the tools on offer, and the retries."""

from typing import Any

from clinic.adapters.claude_code import plans, rows, tools
from clinic.adapters.claude_code.timeline import Timeline
from clinic.adapters.common import text_argument
from clinic.records import LogFeature, Retry, ToolSchema, ToolSurface

_PLACEHOLDER = "DeferredToolPlaceholder"
_NO_STATUS = "UNKNOWN"


class Surface:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._deferred: set[str] = set()
        self._offered: tuple[ToolSchema, ...] | None = None

    def defer(self, change: rows.DeferredTools) -> None:
        self._deferred.update(change.added_names or ())
        self._deferred.difference_update(change.removed_names or ())

    def offer(self, sent: list[dict[str, Any]]) -> None:
        named: dict[str, dict[str, Any] | None] = dict.fromkeys(sorted(self._deferred))
        for tool in sent:
            named[text_argument(tool, "name")] = None if tool.get("defer_loading") else tool
        named.pop(_PLACEHOLDER, None)
        offered = tuple(tools.schema(name, tool) for name, tool in named.items())
        if offered != self._offered:
            self._offered = offered
            self._timeline.add(ToolSurface(**self._timeline.at, tools=offered))
        self._timeline.session.provides.add(LogFeature.TOOL_SURFACE)
        if not plans.TOOLS.isdisjoint(named):
            self._timeline.session.provides.add(LogFeature.PLANS)


class Retries:
    """A count of retries. Each shows as an error row, a request sent again, or both."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._digests: set[str] = set()
        self._errors = self._repeats = 0

    def start_over(self) -> None:
        """Take whatever is sent next for a new request, as after a response or a prompt."""
        self._digests.clear()
        self._errors = self._repeats = 0

    def failed(self, row: rows.Row) -> None:
        # Clients write this row only at times.
        self._timeline.session.provides_in_part.add(LogFeature.RETRIES)
        self._errors += 1
        if self._errors > self._repeats:
            status = row.error.status if isinstance(row.error, rows.Failure) else None
            code = str(status) if isinstance(status, int) else _NO_STATUS
            delay = None if row.retry_in_ms is None else row.retry_in_ms / 1000
            self._timeline.add(Retry(**self._timeline.at, code=code, delay=delay))

    def sent(self, digest: str) -> None:
        self._timeline.session.provides.add(LogFeature.RETRIES)
        if digest in self._digests:
            self._repeats += 1
            if self._repeats > self._errors:
                self._timeline.add(Retry(**self._timeline.at, code=_NO_STATUS))
        self._digests.add(digest)
