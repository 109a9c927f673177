"""Small Codex rows, and a way to parse them."""

import json
from pathlib import Path

from clinic.adapters.codex import ADAPTER
from clinic.logs.reader import LogReader

START = 1_780_000_000


def uuid7(moment):
    return f"{moment:08x}-0000-7000-8000-000000000000"


THREAD = uuid7(50)
PARENT = uuid7(10)


def row(kind, **payload):
    return {"type": kind, "payload": payload}


def event(kind, **fields):
    return row("event_msg", type=kind, **fields)


def said(kind, **fields):
    return row("response_item", type=kind, **fields)


def item(kind, **fields):
    return event("item_completed", turn_id="t", item={"type": kind, **fields})


def header(**fields):
    usual = {"id": THREAD, "timestamp": "2026-05-01T09:00:00Z", "cwd": "/src/atlas"}
    return row("session_meta", **usual | {"source": "cli", "cli_version": "0.150.0"} | fields)


def turn(moment=60):
    return event("task_started", turn_id=uuid7(moment))


def settings(**fields):
    return row("turn_context", **{"model": "gpt-5", "approval_policy": "on-request"} | fields)


def usage(tokens, output=10, cached=0, written=0):
    return {
        "input_tokens": tokens,
        "cached_input_tokens": cached,
        "cache_write_input_tokens": written,
        "output_tokens": output,
        "reasoning_output_tokens": output // 2,
        "total_tokens": tokens + output,
    }


def count(last, total=None):
    info = {"last_token_usage": last, "total_token_usage": total or last}
    return event("token_count", info=info)


def record(response_id, tokens, **fields):
    return row("token_usage_record", response_id=response_id, usage=tokens, **fields)


def message(role, *texts, kinds=None):
    return said(
        "message",
        role=role,
        content=[{"type": "input_text", "text": text} for text in texts],
        internal_chat_message_metadata_passthrough={"content_item_kinds": kinds},
    )


def prompt(text):
    return event("user_message", message=text)


def call(name, call_id="c", namespace=None, **arguments):
    text = json.dumps(arguments)
    return said("function_call", name=name, namespace=namespace, call_id=call_id, arguments=text)


def output(text, call_id="c"):
    return said("function_call_output", call_id=call_id, output=text)


def exit_text(code, body="", chunk="a1"):
    return f"Chunk ID: {chunk}\nWall time: 0.1 s\nProcess exited with code {code}\nOutput:\n{body}"


def running_text(process):
    return f"Chunk ID: b2\nProcess running with session ID {process}\nOutput:\nstarting\n"


def cell(source, call_id="c"):
    return said("custom_tool_call", name="exec", call_id=call_id, input=source)


def cell_header(state):
    return f"Script {state}\nWall time 0.2 seconds\nOutput:\n"


def cell_output(*parts, state="completed", call_id="c"):
    blocks = [{"type": "input_text", "text": text} for text in (cell_header(state), *parts)]
    return said("custom_tool_call_output", call_id=call_id, output=blocks)


def shown(body="", chunk="a1", **ending):
    """A command's result as a cell prints it."""
    return json.dumps({"chunk_id": chunk, "wall_time_seconds": 0.1, **ending, "output": body})


def command_item(script, exit_code, body="", **fields):
    status = "failed" if exit_code else "completed"
    usual = {"id": "exec-1", "cwd": "file:///src/atlas", "status": status}
    return item(
        "CommandExecution",
        command=["/bin/zsh", "-lc", script],
        exit_code=exit_code,
        aggregated_output=body,
        **usual | fields,
    )


def write(rows, name=f"rollout-2026-05-01T09-00-00-{THREAD}.jsonl"):
    """Write to the test's own folder. Line n is stamped n seconds after `START`."""
    lines = []
    for number, entry in enumerate(rows, 1):
        minute, second = divmod(26 * 60 + 40 + number, 60)
        stamp = {"timestamp": f"2026-05-28T20:{minute:02}:{second:02}.000Z"}
        stamped = stamp | entry if "payload" in entry else entry
        lines.append(json.dumps(stamped, separators=(",", ":"), ensure_ascii=False) + "\n")
    path = Path(name).absolute()
    path.write_text("".join(lines), encoding="utf-8")
    return str(path)


def parse_files(*paths):
    reader = LogReader(b"salt")
    (session,) = ADAPTER.parse(paths, reader)
    assert reader.problems == []
    return session


def parse(*rows, **about):
    """The session of a log that begins with a header, a turn and its settings on lines 1 to 3."""
    return parse_files(write([header(**about), turn(), settings(), *rows]))
