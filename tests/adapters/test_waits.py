"""Waits for approval that are worked out from the times of a call."""

import json
from datetime import UTC, datetime

import pytest

import clinic


def at(second):
    return datetime.fromtimestamp(1_780_000_000 + second, UTC).isoformat()


def times(tmp_path, name, rows):
    """The seconds booked as waiting, the row's label, and the slowest commands."""
    (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    ledger = clinic.diagnose(tmp_path / name).ledger
    waiting = next(row for row in ledger.time if row.name == "approvals")
    assert ("estimated" in waiting.label) == bool(waiting.seconds)
    return waiting.seconds, {row.name: row.seconds for row in ledger.slowest_commands}


def claude(tools, seconds, mode="default", began=None, **result):
    def row(kind, second, **fields):
        uuid = f"{kind}{second}{len(str(fields))}"
        return {"type": kind, "uuid": uuid, "sessionId": "s", "timestamp": at(second), **fields}

    calls = [
        {"type": "tool_use", "id": f"t{n}", "name": tool, "input": {"command": "make"}}
        for n, tool in enumerate(tools)
    ]
    usage = {"input_tokens": 9, "output_tokens": 9}
    yield row("user", 0, message={"content": "Build it."}, permissionMode=mode)
    yield row("assistant", 1, message={"id": "m", "model": "m", "content": calls, "usage": usage})
    if began is not None:
        data = {"type": "bash_progress", "elapsedTimeSeconds": 2}
        yield row("progress", 3 + began, data=data, parentToolUseID="t0")
    for n, call in enumerate(calls):
        content = [{"type": "tool_result", "tool_use_id": call["id"], "content": "ok"}]
        yield row("user", 1 + seconds + n, message={"content": content}, **result)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (claude(["Edit"], 120), (120, {})),
        (claude(["Edit"], 10), (0, {})),
        (claude(["Edit"], 7200), (900, {})),
        (claude(["Edit"], 120, "acceptEdits"), (0, {})),
        (claude(["Edit", "Edit"], 120), (0, {})),
        (claude(["Edit"], 120, permissionDecision={"source": "config"}), (0, {})),
        (claude(["Edit"], 120, permissionDecision={"source": "user_temporary"}), (120, {})),
        (claude(["Bash"], 120, began=100), (100, {"make": 20})),
        (claude(["Bash"], 120, "acceptEdits", began=100), (100, {"make": 20})),
        (claude(["Bash"], 120, "bypassPermissions", began=100), (0, {"make": 120})),
        (claude(["Bash"], 120, "auto", began=100), (0, {"make": 120})),
        (claude(["Bash"], 120, began=0), (0, {"make": 120})),
        (claude(["Bash"], 120), (0, {"make": 120})),  # this client may log no progress at all
    ],
)
def test_claude_code(tmp_path, rows, expected):
    assert times(tmp_path, "s.jsonl", rows) == expected


@pytest.mark.parametrize(
    ("context", "permissions", "expected"),
    [
        ({}, "require_escalated", (100, {"make": 20})),
        ({}, "use_default", (0, {"make": 120})),
        ({"approval_policy": "never"}, "require_escalated", (0, {"make": 120})),
        ({"approvals_reviewer": "auto_review"}, "require_escalated", (0, {"make": 120})),
    ],
)
def test_codex(tmp_path, context, permissions, expected):
    arguments = json.dumps({"cmd": "make", "sandbox_permissions": permissions})
    call = {"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": arguments}
    output = "Wall time: 20.0 seconds\nProcess exited with code 0\nOutput:\nWall time: 1 s"
    rows = [
        (0, "session_meta", {"id": "s", "cwd": "/kiln"}),
        (0, "turn_context", {"approval_policy": "on-request", **context}),
        (1, "response_item", call),
        (121, "response_item", {"type": "function_call_output", "call_id": "c", "output": output}),
    ]
    rows = [{"timestamp": at(second), "type": kind, "payload": p} for second, kind, p in rows]
    assert times(tmp_path, "rollout-s.jsonl", rows) == expected
