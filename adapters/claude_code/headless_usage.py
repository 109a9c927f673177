"""Making the requests of a headless run add up to what its `result` rows say that it used.

An assistant row has the true input of its request but a placeholder for the output, and some
requests have no row. Only the sums are exact.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from clinic.adapters.claude_code import rows
from clinic.adapters.claude_code.headless_rows import ModelUsage, Row
from clinic.adapters.common import Place
from clinic.money.model_ids import plain
from clinic.records import Purpose, Request

_COUNTS = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "searches")
_TOKENS = _COUNTS[:4]

Sums = dict[str, Request]
"""What was used, by model."""


def session_so_far(result: Row, at: Place) -> Sums:
    return _sums(result.model_usage or {}, result.usage, at)


def used_by(results: Sequence[Row], earlier: Sums, main_model: str, at: Place) -> Sums:
    """What one run used. `earlier` is what the session had used before it."""
    used: Sums = {}
    if all(result.model_usage_since_last_result is not None for result in results):
        for result in results:
            _add(used, _sums(result.model_usage_since_last_result or {}, result.usage, at), 1)
        return used
    turns = _sum_of_turns(results, main_model, at)
    if not (used := session_so_far(results[-1], at)):  # the oldest clients give no more
        return {main_model: turns}
    # Some clients count from zero when they resume, which leaves no room for the earlier runs.
    if all(_total(used, n) >= _total(earlier, n) + getattr(turns, n) for n in _TOKENS):
        _add(used, earlier, -1)
    return used


def share_output(tokens: int, requests: Sequence[Request], lengths: Mapping[int, int]) -> None:
    """Add output tokens to the requests, in proportion to the lengths of their replies, by key."""
    ends = [0, *accumulate(lengths.get(request.key, 0) + 1 for request in requests)]
    for request, (start, end) in zip(requests, pairwise(ends), strict=True):
        request.output += tokens * end // ends[-1] - tokens * start // ends[-1]
        request.output_is_final = True


def settle(
    used: Sums, requests: Sequence[Request], lengths: Mapping[int, int]
) -> Iterator[Request]:
    """Complete the requests' output, and yield for each model what no request accounts for."""
    busiest = max(used, key=lambda model: used[model].tokens, default="")
    named = {plain(model.lower()): model for model in used}
    for model, rest in used.items():
        # A gateway may answer under another name than the one that the client counts by.
        own = [r for r in requests if named.get(plain(r.model.lower()), busiest) == model]
        for request in own:
            _add({model: rest}, {model: request}, -1)
        if unfinished := [request for request in own if not request.output_is_final]:
            share_output(rest.output, unfinished, lengths)
            rest.output = 0
        if rest.context or not own:
            yield from [rest] if rest.tokens else []
        else:
            own[-1].output += rest.output
            own[-1].searches += rest.searches


def _sums(usages: Mapping[str, ModelUsage], turn: rows.Usage | None, at: Place) -> Sums:
    turn = turn or rows.Usage()
    # Older clients tell only of the main agent how much was cached for an hour.
    for_an_hour = (turn.cache_creation or rows.CacheWrites()).ephemeral_1h_input_tokens or 0
    sums: Sums = {}
    for name, usage in sorted(usages.items(), key=lambda x: -x[1].cache_creation_input_tokens):
        written, model = usage.cache_creation_input_tokens, usage.canonical_model or name
        part = Request(
            **at,
            model=model,
            input=usage.input_tokens,
            output=usage.output_tokens,
            cache_read=usage.cache_read_input_tokens,
            cache_write=written,
            cache_write_1h=min(written, usage.written_1h or for_an_hour),
            searches=usage.web_search_requests,
        )
        for_an_hour = 0
        _add(sums, {model: part}, 1)
    return sums


def _sum_of_turns(results: Sequence[Row], model: str, at: Place) -> Request:
    turns = [result.usage for result in results if result.usage]
    return Request(
        **at,
        model=model,
        purpose=Purpose.TOTAL,
        input=sum(turn.input_tokens or 0 for turn in turns),
        output=sum(turn.output_tokens or 0 for turn in turns),
        cache_read=sum(turn.cache_read_input_tokens or 0 for turn in turns),
        cache_write=sum(turn.cache_creation_input_tokens or 0 for turn in turns),
    )


def _total(sums: Sums, count: str) -> int:
    return sum(getattr(each, count) for each in sums.values())


def _add(sums: Sums, parts: Sums, sign: int) -> None:
    for model, part in parts.items():
        if model not in sums:
            at = Place(path=part.path, line=part.line, time=part.time)
            sums[model] = Request(**at, model=model, purpose=Purpose.TOTAL)
        for count in _COUNTS:
            value = getattr(sums[model], count) + sign * getattr(part, count)
            setattr(sums[model], count, max(0, value))
