"""From the usage that the API reports to requests."""

from collections.abc import Iterator

from clinic.adapters.claude_code import rows
from clinic.adapters.common import Place, hash_text
from clinic.records import Purpose, Request


def requests_in(
    message: rows.Message, identity: str, purpose: Purpose, at: Place
) -> Iterator[Request]:
    """The request for a response, then those of any advisor, whose tokens the first leaves out."""
    if message.usage is None:
        return
    model = message.model or ""
    request = _request(message.usage, identity, model, purpose, at)
    request.output_is_final = message.stop_reason is not None
    yield request
    for number, step in enumerate(message.usage.iterations or ()):
        if step.type == "advisor_message":
            yield _request(step, f"{identity} {number}", step.model or model, Purpose.ADVICE, at)


def merge(request: Request, later: Request) -> None:
    """Update a request from another row of its response. Early rows hold placeholder counts."""
    request.time = max(request.time, later.time)
    request.output_is_final |= later.output_is_final
    if (later.output, later.context) > (request.output, request.context):
        for count in ("input", "output", "cache_read", "cache_write", "cache_write_1h"):
            setattr(request, count, getattr(later, count))


def _request(usage: rows.Usage, identity: str, model: str, purpose: Purpose, at: Place) -> Request:
    written = usage.cache_creation_input_tokens or 0
    for_an_hour = usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else 0
    return Request(
        **at,
        key=hash_text(identity),
        model=model,
        purpose=purpose,
        input=usage.input_tokens or 0,
        output=usage.output_tokens or 0,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=written,
        cache_write_1h=min(for_an_hour or 0, written),
    )
