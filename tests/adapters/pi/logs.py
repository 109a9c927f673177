"""Small Pi logs. A row follows from the one above, a second later, unless it says otherwise."""

from datetime import UTC, datetime

import orjson

from clinic.adapters.pi.parser import parse
from clinic.logs.reader import LogReader

START = 1_790_000_000
NAME = "2026-09-21T14-13-20-000Z_one.jsonl"


def at(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat()


def header(**fields):
    row = {"type": "session", "version": 3, "id": "one", "timestamp": at(0), "cwd": "/src/mill"}
    return row | fields


def usage(context=100, output=10, **fields):
    return {"input": context, "output": output, "cacheRead": 0, "cacheWrite": 0, **fields}


def message(role, **fields):
    return {"type": "message", "message": {"role": role, **fields}}


def user(text="Grind the flour."):
    return message("user", content=[{"type": "text", "text": text}])


def reply(*content, **fields):
    usual = {"model": "stone", "usage": usage(), "stopReason": "stop", "durationMs": 5}
    return message("assistant", content=list(content), **usual | fields)


def failure(error="529 Overloaded", **fields):
    return reply(**{"stopReason": "error", "errorMessage": error, "usage": usage(0, 0)} | fields)


def call(name="bash", id="c", **arguments):
    return {"type": "toolCall", "id": id, "name": name, "arguments": arguments}


def result(text="", id="c", error=False, **fields):
    content = [{"type": "text", "text": text}]
    usual = {"toolCallId": id, "content": content, "isError": error, "durationMs": 5}
    return message("toolResult", **usual | fields)


def write(path, *rows):
    """The row on line n has the id "n"."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [
        {"id": str(n), "parentId": str(n - 1) if n > 2 else None, "timestamp": at(n), **row}
        for n, row in enumerate(rows, 1)
    ]
    path.write_bytes(b"".join(orjson.dumps(line) + b"\n" for line in lines))
    return path


def read(path, *rows):
    reader = LogReader(b"salt")
    (session,) = parse([str(write(path, *rows))], reader)
    assert reader.problems == []
    return session
