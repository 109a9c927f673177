"""The hook on tool calls: it hands the agent the lessons whose anchors match a call.

It gives no permission decision, and on any error it says nothing: it must never be in the way.
"""

import json
import os
import re
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from clinic.adapters.live import project_of_hook
from clinic.errors import ClinicError
from clinic.folders import cache_folder
from clinic.lessons import document
from clinic.lessons.anchors import SHELL, Call, tool_name
from clinic.lessons.entries import Lesson, anchors_of, read_entry
from clinic.markers import marked

_LESSONS_PER_CALL = 3  # Codex cuts a hook's text at 10,000 characters
_CLAIM_SECONDS = 90 * 86400
_FILE_TOOLS = frozenset(
    {"read", "notebookread", "view_image", "read_image", "grep", "glob", "ls"}
    | {"edit", "multiedit", "write", "notebookedit", "str_replace_editor"}
)
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)"


def run() -> None:
    with suppress(Exception, KeyboardInterrupt):
        if not sys.stdin.isatty() and (answer := respond(json.loads(sys.stdin.buffer.read()))):
            print(json.dumps(answer), flush=True)


def respond(event: dict[str, Any]) -> dict[str, Any] | None:
    if event.get("hook_event_name", "PreToolUse") != "PreToolUse" or not event["session_id"]:
        return None
    cwd = event.get("cwd") or ""
    project = project_of_hook(cwd)
    call = announced_call(event["tool_name"], event.get("tool_input") or {}, cwd)
    session = f"{event['session_id']} {event.get('agent_id') or ''}"
    due = (lesson for lesson in _matching(call, project) if _claim(session, lesson.id))
    if not (lessons := list(islice(due, _LESSONS_PER_CALL))):
        return None
    from clinic.redact import mask_secrets  # an entry written by hand was never checked

    _forget_old_claims()
    context = "\n".join(marked(x.id, mask_secrets(x.title), mask_secrets(x.body)) for x in lessons)
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": context}}


def announced_call(tool: str, arguments: dict[str, Any], cwd: str) -> Call:
    """The call that is about to be made, as adapters keep it, so that a replay sees the same."""
    name = tool_name(tool)
    if name == SHELL:
        return Call(tool, command=arguments["command"])
    files = []
    if name == "apply_patch":
        files = [file.strip() for file in re.findall(_PATCHED_FILE, arguments["command"])]
    elif name in _FILE_TOOLS:
        files = [arguments[k] for k in ("file_path", "notebook_path", "path") if k in arguments]
    return Call(tool, files=files, cwd=cwd)


def _matching(call: Call, project: str) -> Iterator[Lesson]:
    for slot in document.slots(document.parse(document.read_text(document.location()))):
        # One faulty entry must not silence the rest; `clinic lesson list` names it.
        with suppress(ClinicError):
            # Reading a whole entry takes longer than trying its anchors, so those go first.
            if any(anchor.matches(call) for anchor in anchors_of(slot.entry)):
                lesson = read_entry(slot.entry, slot.project)
                if lesson.holds_in(project):
                    yield lesson


def _claims() -> Path:
    return cache_folder() / "deliveries"


def _claim(session: str, lesson_id: str) -> bool:
    """True for only one of all the processes that ask: only one can create the file."""
    _claims().mkdir(mode=0o700, parents=True, exist_ok=True)
    # The checksum tells apart what the rest of the name cannot; `hashlib` is slow to import.
    key = f"{lesson_id} {session}".encode(errors="replace")
    name = f"{zlib.crc32(key):08x}{key.hex()[:200]}"
    try:
        (_claims() / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _forget_old_claims() -> None:
    with suppress(OSError), os.scandir(_claims()) as claims:
        for claim in claims:
            if claim.stat().st_mtime < time.time() - _CLAIM_SECONDS:
                os.unlink(claim)
