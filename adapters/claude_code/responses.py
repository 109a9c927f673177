"""One response of the API, put together from the rows that repeat its usage."""

from msgspec import Struct

from clinic.adapters.claude_code import rows
from clinic.adapters.common import Place, hash_text
from clinic.records import CacheMiss, Purpose, Reply, Request

_FEWEST_IN_A_RANDOM_ID = 10  # distinct characters
_CACHE_MISSES = {f"{miss}_changed": miss for miss in CacheMiss}


class Responses:
    """Which response each row belongs to.

    As a rule its message id says so. But a gateway may give every response the same one, so an id
    that comes back after the conversation has moved on begins a new response.
    """

    def __init__(self) -> None:
        self.first_id = ""
        self._latest: dict[str, Response] = {}
        self._of_row: dict[str, Response] = {}
        self._first_of_request: dict[str, str] = {}
        self._prompts = self._inputs = 0
        self._last_seen: dict[str, _Sighting] = {}

    def note_input(self, *, is_prompt: bool) -> None:
        self._inputs += 1
        self._prompts += is_prompt

    def find(
        self, row: rows.Row, message: rows.Message, row_id: str, purpose: Purpose, at: Place
    ) -> "tuple[Response, bool]":
        """The row's response, and whether the row is its first."""
        id_ = self._identify(message.id, row.request_id, row_id)
        if known := self._of_row.get(f"{id_} {row_id}"):  # written again after a resume
            return known, False
        usage = message.usage or rows.Usage()
        context = 0 if usage.iterations and len(usage.iterations) > 1 else _context(usage)
        now = _Sighting(self._prompts, self._inputs, row.request_id, context)
        last = self._last_seen.get(id_)
        self._last_seen[id_] = now
        if is_first := last is None or last.is_over_by(now):
            # Copies in other files must get the same identity, and other responses another.
            looks_unique = not last and (row.request_id or len(set(id_)) >= _FEWEST_IN_A_RANDOM_ID)
            identity = f"{id_} {_context(usage)} {0 if looks_unique else at['time']}"
            self._latest[id_] = Response(identity, purpose, at)
            self.first_id = self.first_id or identity
        response = self._of_row[f"{id_} {row_id}"] = self._latest[id_]
        return response, is_first

    def _identify(self, message_id: str | None, request_id: str | None, row_id: str) -> str:
        """The id of the row's response. A row without a message id joins those of its request."""
        identity = message_id or request_id or row_id
        if not request_id:
            return identity
        first = self._first_of_request.setdefault(request_id, identity)
        return first if request_id in (first, identity) else identity


class _Sighting(Struct, gc=False):
    """The state of the conversation at a row of a response."""

    prompts: int
    inputs: int  # prompts and results
    request_id: str | None
    context: int

    def is_over_by(self, now: "_Sighting") -> bool:
        # Results can lie between a response's rows, since tools start while it streams.
        return now.prompts > self.prompts or (now.inputs > self.inputs and self._differs_from(now))

    def _differs_from(self, now: "_Sighting") -> bool:
        pairs = ((self.request_id, now.request_id), (self.context, now.context))
        return any(old and new and old != new for old, new in pairs)


class Response:
    def __init__(self, identity: str, purpose: Purpose, at: Place) -> None:
        self.reply = Reply(**at, key=hash_text(identity))
        self._identity = identity
        self._purpose = purpose
        self._usage: rows.Usage | None = None
        self._request: Request | None = None
        self._advice: dict[int, Request] = {}

    def update(self, message: rows.Message, at: Place, effort: object = None) -> list[Request]:
        """Take in one row, and return the requests that it is the first to show."""
        new = []
        usage, model = message.usage, message.model or ""
        if usage and self._request is None:
            self._request = Request(
                **at, key=self.reply.key, model=model, purpose=self._purpose, output_is_final=False
            )
            new.append(self._request)
        if request := self._request:
            request.time = max(request.time, at["time"])
            request.output_is_final |= message.stop_reason is not None
            request.effort = str(effort or request.effort)
            match message.diagnostics:
                case {"cache_miss_reason": {"type": str(reason)}}:
                    request.cache_miss = _CACHE_MISSES.get(reason)
            if usage and usage != self._usage:
                self._usage = usage
                _count(request, usage)
                _note_conditions(request, usage)
                if usage.iterations:
                    new += self._count_advice(usage, model, at)
        return new

    def _count_advice(self, usage: rows.Usage, model: str, at: Place) -> list[Request]:
        """An advisor's requests, whose tokens are not part of the response's own counts."""
        new = []
        for number, step in enumerate(usage.iterations or ()):
            if step.type == "advisor_message":
                if number not in self._advice:
                    key = hash_text(f"{self._identity} {number}")
                    new.append(
                        Request(**at, key=key, model=step.model or model, purpose=Purpose.ADVICE)
                    )
                    self._advice[number] = new[-1]
                _count(self._advice[number], step)
                self._advice[number].region = usage.inference_geo or ""
        return new


def _count(request: Request, usage: rows.Usage) -> None:
    """Set a request's tokens. Early rows hold placeholders, so the one with most output stands."""
    output = usage.output_tokens or 0
    uncached = usage.input_tokens or 0
    read = usage.cache_read_input_tokens or 0
    written = usage.cache_creation_input_tokens or 0
    counted = request.input + request.cache_read + request.cache_write
    if (output, uncached + read + written) > (request.output, counted):
        request.output, request.input = output, uncached
        request.cache_read, request.cache_write = read, written
        for_an_hour = usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else 0
        request.cache_write_1h = min(for_an_hour or 0, written)
        passes = [step for step in usage.iterations or () if step.type in (None, "message")]
        request.last_pass = min(_context(passes[-1]), _context(usage)) if len(passes) > 1 else 0


def _note_conditions(request: Request, usage: rows.Usage) -> None:
    """Set what else decides a request's price. Not every row of a response has all of it."""
    if usage.speed not in (None, "standard"):
        request.tier = usage.speed or ""
    elif usage.service_tier not in (None, "standard"):
        request.tier = request.tier or usage.service_tier or ""
    request.region = usage.inference_geo or request.region
    if usage.server_tool_use:
        request.searches = max(request.searches, usage.server_tool_use.web_search_requests or 0)


def _context(usage: rows.Usage) -> int:
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return (usage.input_tokens or 0) + cached
