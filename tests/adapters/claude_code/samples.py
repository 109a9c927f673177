"""Rows as Claude Code writes them, and a way to parse a folder of them."""

import json
from itertools import count

from clinic.adapters.claude_code import ADAPTER
from clinic.logs.files import walk
from clinic.logs.reader import LogReader

MAIN = "11111111-1111-4111-8111-111111111111"
FORK = "22222222-2222-4222-8222-222222222222"
START = 1_767_225_600  # 2026-01-01

_serial = count(1)


def row(kind, second=0, **fields):
    return {
        "type": kind,
        "uuid": f"row-{next(_serial)}",
        "sessionId": MAIN,
        "timestamp": f"2026-01-01T00:00:{second:02}.000Z",
        "cwd": "/src/app",
        "version": "2.1.0",
        **fields,
    }


def user(content, second=0, **fields):
    return row("user", second, message={"role": "user", "content": content}, **fields)


def assistant(identity, *blocks, second=0, stop="end_turn", model="opus", usage=None, **fields):
    message = {
        "id": identity,
        "model": model,
        "content": list(blocks) or [text("Done.")],
        "stop_reason": stop,
        "usage": {"input_tokens": 3, "output_tokens": 10, **(usage or {})},
    }
    return row("assistant", second, message=message, **fields)


def text(words):
    return {"type": "text", "text": words}


def use(identity, name, **arguments):
    return {"type": "tool_use", "id": identity, "name": name, "input": arguments}


def result(identity, content, *, error=False, second=0, **fields):
    block = {"type": "tool_result", "tool_use_id": identity, "content": content, "is_error": error}
    return user([block], second, **fields)


def exchange(name, content="", *, error=False, details=None, **arguments):
    identity = f"call-{next(_serial)}"
    return [
        assistant(f"msg-{identity}", use(identity, name, **arguments)),
        result(identity, content, error=error, **(details or {})),
    ]


def attachment(kind, rendered=None, second=0, **fields):
    shown = rendered and [{"content": rendered}]
    return row("attachment", second, attachment={"type": kind, **fields}, rendered=shown)


def attempt(digest):
    return row("api-request", uuid=None, requestDigest=digest)


def mirrored(inner, agent="a1"):
    data = {"type": "agent_progress", "agentId": agent, "message": inner}
    return row("progress", data=data, parentToolUseID="task")


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def read(folder):
    reader = LogReader(b"salt")
    files = list(walk(str(folder), ADAPTER.storage.is_log, reader.problems))
    groups = ([file.path for file in group] for group in ADAPTER.storage.group(files))
    return [
        session for paths in groups for session in ADAPTER.parse(paths, reader)
    ], reader.problems


def sessions_in(folder, files):
    for name, rows in files.items():
        write(folder / name, rows)
    sessions, problems = read(folder)
    assert problems == []
    return sessions
