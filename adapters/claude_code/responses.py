"""One response of the API, put together from the rows that repeat its usage."""

from clinic.adapters.claude_code import rows
from clinic.adapters.common import Place, hash_text
from clinic.records import Purpose, Reply, Request


class Response:
    def __init__(self, identity: str, purpose: Purpose, at: Place) -> None:
        self.reply = Reply(**at, key=hash_text(identity))
        self._identity = identity
        self._purpose = purpose
        self._usage: rows.Usage | None = None
        self._request: Request | None = None
        self._advice: dict[int, Request] = {}

    def update(self, message: rows.Message, at: Place) -> list[Request]:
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
            if usage and usage != self._usage:
                self._usage = usage
                _count(request, usage)
                if usage.iterations:
                    new += self._count_advice(usage.iterations, model, at)
        return new

    def _count_advice(self, steps: list[rows.Usage], model: str, at: Place) -> list[Request]:
        """An advisor's requests, whose tokens are not part of the response's own counts."""
        new = []
        for number, step in enumerate(steps):
            if step.type == "advisor_message":
                if number not in self._advice:
                    key = hash_text(f"{self._identity} {number}")
                    new.append(
                        Request(**at, key=key, model=step.model or model, purpose=Purpose.ADVICE)
                    )
                    self._advice[number] = new[-1]
                _count(self._advice[number], step)
        return new


def _count(request: Request, usage: rows.Usage) -> None:
    """Set a request's tokens. Early rows hold placeholders, so the one with most output stands."""
    output = usage.output_tokens or 0
    uncached = usage.input_tokens or 0
    read = usage.cache_read_input_tokens or 0
    written = usage.cache_creation_input_tokens or 0
    if (output, uncached + read + written) > (request.output, request.context):
        request.output, request.input = output, uncached
        request.cache_read, request.cache_write = read, written
        for_an_hour = usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else 0
        request.cache_write_1h = min(for_an_hour or 0, written)
