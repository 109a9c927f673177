"""Who wrote a user message: the person, the client in the person's name, or a calling agent."""

from collections.abc import Iterator, Sequence

from clinic.adapters.common import seconds
from clinic.adapters.gemini_cli import rows, tools
from clinic.adapters.gemini_cli.history import CONTEXT, RESPONSES, Entry

_SOURCE_BY_OPENING = {
    CONTEXT: "session_context",
    "<loaded_context>": "instructions",
    "System: ": "system",
    "[System: ": "system",
    "Here is the user's editor context": "editor",
    "Here is a summary of changes in the user's editor context": "editor",
    "I ran the following shell command:": "shell_mode",
}
_FILES = "--- Content from referenced files ---"


def passages(entry: Entry) -> Iterator[tuple[str, str]]:
    """Split a message into (source, text). The source is empty for what the person typed."""
    text = entry.text.lstrip()
    for opening, source in _SOURCE_BY_OPENING.items():
        if text.startswith(opening):
            yield source, text
            return
    text, from_hooks = _without_hooks(text)
    typed, _marker, files = text.partition(_FILES)
    shown = _without_hooks(rows.text_of(entry.message.display_content))[0]
    found = (
        ("", shown.strip() or typed.strip()),
        ("referenced_files", files),
        ("hook", from_hooks),
    )
    yield from (passage for passage in found if passage[1])


def _without_hooks(text: str) -> tuple[str, str]:
    """The text outside `<hook_context>` tags, and the text inside them."""
    first, *rest = text.split("<hook_context>")
    pieces = [piece.partition("</hook_context>") for piece in rest]
    return first + "".join(p[2] for p in pieces), "".join(p[0] for p in pieces)


def inline_subagents(entries: Sequence[Entry]) -> dict[str, str]:
    """For each message that a subagent left among its caller's, the id of the call that started it.

    Releases that write JSON log a subagent's task and text replies under the caller's session id,
    and the call itself only once it has ended.
    """
    owners: dict[str, str] = {}
    calls = [call for entry in entries for _at, call in entry.calls.values()]
    for call in reversed(calls):
        if call.agent_id or not tools.is_delegation(call):
            continue
        task = max(map(str, tools.arguments_of(call).values()), key=len, default="")
        start, end = tools.started(call), seconds(call.timestamp)
        during = [e for e in entries if start and start <= e.at["time"] <= end and e.text]
        during = [entry for entry in during if entry.message.id not in owners]
        tasks = [n for n, e in enumerate(during) if e.message.type == "user" and task in e.text]
        for entry in during[tasks[-1] :] if tasks else ():
            if entry.message.type in ("user", *RESPONSES):
                owners[entry.message.id] = call.id
    return owners
