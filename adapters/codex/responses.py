"""Counting each response once, and putting its request before what it said.

One response's usage may be logged as a usage record, as a token count, and as repeats of that
count. All of them come after the response's items, and some after its tools have run.
"""

from clinic.adapters.codex import rows
from clinic.adapters.common import Place
from clinic.records import Compaction, Event, Purpose, QuotaReading, Reply, Request


class Responses:
    def __init__(self, events: list[Event], at: Place) -> None:
        self.model = self.provider = self.tier = self.effort = ""
        self.searches = 0  # by the response whose usage is awaited
        self.purpose = Purpose.REPLY
        self.continues_elsewhere = False  # the file's history, and its counts, begin in another
        self._events = events
        self._at = at
        self._recorded: set[object] = set()
        self._count_is_due = False  # the latest usage record has not been repeated yet
        self._totals: set[rows.Usage] = set()
        # The response whose usage is awaited.
        self._start: int | None = None
        self._ended = 0.0
        self._reply: Reply | None = None
        self._has_calls = self._has_results = False
        # What a compaction that follows needs to know.
        self._latest: Request | None = None
        self._latest_id: str | None = None
        self._latest_had_calls = self._latest_had_items = False
        self._context = self._previous_context = 0
        self._estimate = 0
        self._unmeasured: Compaction | None = None

    def note_item(self) -> None:
        """The model produced something: call this before adding its events."""
        if self._start is None or self._has_results:
            self.forget_items()
            self._start = len(self._events)
        self._ended = self._at["time"]

    def note_call(self, chars: int) -> None:
        self.note_item()
        self._has_calls = True
        if self._reply:
            self._reply.chars += chars

    def note_result(self) -> None:
        self._has_results = True

    def add_reply(self, chars: int) -> None:
        self.note_item()
        self._reply = Reply(**self._at, chars=chars)
        self._events.append(self._reply)

    def forget_items(self) -> None:
        """Begin a new request, so that usage still to come is not that of the items so far."""
        self._start = self._reply = None
        self._has_calls = self._has_results = False

    def begin_turn(self) -> None:
        self.forget_items()
        self._latest, self._estimate, self._count_is_due = None, 0, False

    def record(self, record: rows.UsageRecord) -> None:
        # A gateway may give every response one id, so a repeat has the same usage too.
        identity = (record.response_id, record.usage)
        if record.usage and identity not in self._recorded:
            self._recorded.add(record.usage)
            if record.response_id:
                self._recorded.add(identity)
            self._add_request(record.usage, record.model, record.response_id)
            self._count_is_due = True

    def count(self, info: rows.TokenInfo) -> None:
        if (usage := info.last_token_usage) is None:
            return
        total = info.total_token_usage or usage
        # With no response since a usage record, this repeats it, even if the two disagree.
        repeats = usage in self._recorded or (self._count_is_due and self._start is None)
        is_new = total not in self._totals and not repeats
        self._count_is_due = False
        self._totals.add(total)
        if not usage.input_tokens:  # no request, but an estimate of the context as it now is
            self._estimate = usage.total_tokens or 0
            self._measure()
            self._unmeasured = None
        elif is_new and not (self.continues_elsewhere and self._start is None):
            self._add_request(usage, None, None)

    def compacted(self, row: rows.Compacted) -> None:
        if self._latest and self._latest_wrote(row):
            self._latest.purpose = Purpose.COMPACTION
            self._context = self._previous_context
            if self._latest_had_items:
                self._drop_summary()
        self._unmeasured = Compaction(**self._at, summary_chars=len(row.message or ""))
        self._events.append(self._unmeasured)
        self._measure()  # older clients write the estimate first
        self.begin_turn()

    def _drop_summary(self) -> None:
        """Take back the last reply: a summary, logged as if it were said to the person."""
        last = len(self._events) - 1
        while isinstance(self._events[last], QuotaReading):
            last -= 1
        if isinstance(self._events[last], Reply):
            del self._events[last]

    def _latest_wrote(self, row: rows.Compacted) -> bool:
        if row.compaction_response_id:
            return row.compaction_response_id == self._latest_id
        # A summary made by the server has no text, and its response no items.
        return not (self._latest_had_calls if row.message else self._latest_had_items)

    def _measure(self) -> None:
        if self._unmeasured and self._context and self._estimate:
            self._unmeasured.freed_tokens = max(self._context - self._estimate, 0)

    def _add_request(self, usage: rows.Usage, model: str | None, response_id: str | None) -> None:
        read, written = usage.cached_input_tokens or 0, usage.cache_write_input_tokens or 0
        request = Request(
            **self._at,
            model=model or self.model,
            provider=self.provider,
            tier=self.tier,
            effort=self.effort,
            searches=self.searches,
            purpose=self.purpose,
            input=max((usage.input_tokens or 0) - read - written, 0),
            output=usage.output_tokens or 0,
            cache_read=read,
            cache_write=written,
        )
        if self._start is None:
            self._events.append(request)
        else:
            self._events.insert(self._start, request)
            if self._has_results:
                request.time = self._ended
        self._latest, self._latest_id = request, response_id
        self._latest_had_calls, self._latest_had_items = self._has_calls, self._start is not None
        self._previous_context, self._context = self._context, request.context
        self._estimate, self._unmeasured, self.searches = 0, None, 0
        self.forget_items()
