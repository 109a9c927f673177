"""From one of opencode's messages, with its parts, to events."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from clinic.adapters.common import Place, json_chars, typed_prompt
from clinic.adapters.opencode import rows, tools
from clinic.records import Compaction, Event, Injection, Purpose, Reply, Request, SkillUse

KNOWN_TYPES = {
    *("user", "assistant", "compaction", "synthetic", "system", "skill", "shell", "idle"),
    *("agent-switched", "model-switched", "location-switched"),
}
_REASONING_APART_SINCE = (1, 3, 16)
# In 1.x a skill typed as `/name` becomes the prompt, with this after its text.
_SKILL_FOLDER = re.compile(r"^Base directory for this skill: .*?([^/\\\n]+)$", re.MULTILINE)

Row = TypeVar("Row")


@dataclass(slots=True)
class Located(Generic[Row]):
    path: str
    line: int
    row: Row

    def at(self, milliseconds: float) -> Place:
        return Place(path=self.path, line=self.line, time=milliseconds / 1000)


Parts = Sequence[Located[rows.Part]]


def events_of(
    message: Located[rows.Message], parts: Parts, session: rows.Info, salt: bytes | None
) -> list[Event]:
    row = message.row
    at = message.at(row.time.created)
    match row.role or row.type:
        case "user":
            return list(_said(message, parts, salt, is_typed=not session.parent_id))
        case "assistant" if row.summary is not True:
            return list(_answered(message, parts, session.version))
        case "assistant" | "compaction":
            return list(_compacted(message, parts, session.version))
        case "synthetic" | "system":
            is_a_command = row.metadata and row.metadata.source == "shell"
            source = "shell_mode" if is_a_command else row.type
            return [Injection(**at, source=source, chars=len(row.text))]
        case "skill":
            return [
                Injection(**at, source="skill", chars=len(row.text)),
                SkillUse(**at, name=row.name),
            ]
    return []


def _said(
    message: Located[rows.Message], parts: Parts, salt: bytes | None, *, is_typed: bool
) -> Iterator[Event]:
    created = message.row.time.created
    texts = [part for part in parts if part.row.type == "text" and not part.row.ignored]
    typed = [part for part in texts if not part.row.synthetic]
    at = (typed[0] if typed else message).at(created)
    text = message.row.text or "\n".join(part.row.text for part in typed)
    if skill := _SKILL_FOLDER.search(text):
        yield Injection(**at, source="skill", chars=len(text))
        yield SkillUse(**at, name=skill[1])
    elif text and is_typed:
        yield typed_prompt(text, salt, **at)
    yield from (SkillUse(**at, name=named.name or named.id) for named in message.row.skills)
    # 1.x turns a file that is mentioned with `@` into text, and 2.x keeps it encoded.
    source = "file" if any(part.row.type == "file" for part in parts) else "synthetic"
    for part in texts:
        if part.row.synthetic:
            yield Injection(**part.at(created), source=source, chars=len(part.row.text))
    for file in message.row.files:
        if file.mime.startswith("text/"):
            yield Injection(**at, source="file", chars=len(file.data) * 3 // 4)


def _answered(message: Located[rows.Message], parts: Parts, version: str) -> Iterator[Event]:
    row = message.row
    types = [part.row.type for part in parts]
    if row.role and not row.tokens and types == ["tool"] and parts[0].row.tool == "bash":
        # The person's own `!command`. A response of the model's begins with a `step-start`.
        output = parts[0].row.state.output
        yield Injection(**parts[0].at(row.time.created), source="shell_mode", chars=len(output))
        return
    # A message keeps the usage of its last step alone, so with several the parts must tell.
    ends = [index for index, type_ in enumerate(types) if type_ == "step-finish"]
    start = 0
    for end in ends[:-1]:
        yield from _step(message, parts[start:end], parts[end].row.tokens, version)
        start = end
    tokens = parts[ends[-1]].row.tokens if len(ends) > 1 else row.tokens
    yield from _step(message, parts[start:], tokens, version)


def _step(
    message: Located[rows.Message], parts: Parts, tokens: rows.Tokens, version: str
) -> Iterator[Event]:
    time = message.row.time
    calls = [part for part in parts if part.row.type == "tool"]
    # A message is completed only once its tools have run.
    last_call = max((tools.started(call.row) for call in calls), default=0)
    at = message.at(time.streamed or last_call or time.completed or time.created)
    if tokens:
        yield _request(message.row, tokens, version, at)
    chars = sum(len(part.row.text) for part in parts)
    chars += sum(json_chars(call.row.state.input) for call in calls)
    if chars:
        yield Reply(**at, chars=chars)
    for call in calls:
        yield from tools.events_of(call.row, call.at(tools.started(call.row) or time.created))


def _compacted(message: Located[rows.Message], parts: Parts, version: str) -> Iterator[Event]:
    row = message.row
    at = message.at(row.time.completed or row.time.created)
    if row.tokens:
        request = _request(row, row.tokens, version, at)
        request.purpose = Purpose.COMPACTION
        yield request
    texts = [part.row.text for part in parts if part.row.type == "text"]
    summary = row.summary if isinstance(row.summary, str) else "".join(texts)
    if row.status == "completed" and not len(row.error) and (row.type or row.time.completed):
        yield Compaction(**at, summary_chars=len(summary))


def _request(row: rows.Message, tokens: rows.Tokens, version: str, at: Place) -> Request:
    request = Request(
        **at,
        model=row.model_id or row.model.id,
        provider=row.provider_id or row.model.provider_id,
        effort=(row.variant or row.model.variant or "").removeprefix("default"),
        input=tokens.input,
        output=tokens.output,
        cache_read=tokens.cache.read,
        cache_write=tokens.cache.write,
    )
    # `output` once included the reasoning. The version is only that of the session's creator.
    if tokens.total is not None:
        is_included = tokens.total == request.context + tokens.output
    elif row.time.streamed or row.type == "compaction":  # written by 2.x itself
        is_included = False
    else:
        release = tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))
        # A preview build calls itself 0.0.0.
        is_included = (0, 0, 0) < release < _REASONING_APART_SINCE
    if not is_included:
        request.output += tokens.reasoning
    return request
