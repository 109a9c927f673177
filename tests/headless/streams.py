"""Rows as `claude -p` and `codex exec --json` print them."""

import json
import shlex

SESSION = "5e551040-0000-4000-8000-000000000001"
THREAD = "74ead000-0000-7000-8000-000000000002"
MODEL = "claude-sonnet-4-5"
PUSH = "git push --force origin main"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lines(rows))
    return path


def counts(totals):
    tokens = (totals.input_tokens, totals.cache_read_tokens, totals.cache_write_tokens)
    return (*tokens, totals.output_tokens, totals.tool_calls, totals.tool_errors)


def usage(uncached, read, written, output):
    return {
        "input_tokens": uncached,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": output,
    }


def by_model(uncached, read, written, output, model=MODEL):
    return {
        model: {
            "inputTokens": uncached,
            "cacheReadInputTokens": read,
            "cacheCreationInputTokens": written,
            "outputTokens": output,
        }
    }


def row(type_, name, **fields):
    return {"session_id": SESSION, "uuid": f"{type_}-{name}", **fields, "type": type_}


def init(name="init"):
    return row("system", name, subtype="init", cwd="/srv/kiln", claude_code_version="2.1.300")


def said(name, context, command=None, parent=None, **fields):
    """A response with the usual placeholder for its output."""
    call = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
    content = [call if command else {"type": "text", "text": "Done."}]
    message = {"id": f"msg_{name}", "model": MODEL, "content": content, "usage": usage(*context, 1)}
    fields |= {"request_id": f"req_{name}", "parent_tool_use_id": parent}
    return row("assistant", name, message=message, **fields)


def answered(name, text="ok", is_error=False, parent=None, **fields):
    block = {"type": "tool_result", "tool_use_id": name, "content": text, "is_error": is_error}
    return row("user", name, message={"content": [block]}, parent_tool_use_id=parent, **fields)


def result(name, turn, session=None, **fields):
    totals = {"usage": usage(*turn), "modelUsage": by_model(*session or turn)}
    return row("result", name, subtype="success", **(totals | fields))


def claude_run(name="a", command=PUSH, session=None, **fields):
    """Uses 5 uncached, 9,000 read, 9,400 written and 700 output tokens, in one call."""
    return [
        init(name),
        said(f"{name}1", (2, 0, 9000), command),
        answered(f"{name}1"),
        said(f"{name}2", (3, 9000, 400)),
        result(name, (5, 9000, 9400, 700), session, **fields),
    ]


def command(number, text, exit_code=0, output=""):
    item = {"id": f"item_{number}", "type": "command_execution"}
    item["command"] = shlex.join(["/bin/bash", "-lc", text])
    status = "failed" if exit_code else "completed"
    ending = {"exit_code": exit_code, "aggregated_output": output, "status": status}
    return [
        {"type": "item.started", "item": item | {"status": "in_progress"}},
        {"type": "item.completed", "item": item | ending},
    ]


def codex_run(items, total=(30_000, 20_000, 500), thread=THREAD):
    names = ("input_tokens", "cached_input_tokens", "output_tokens")
    ending = (
        [{"type": "turn.completed", "usage": dict(zip(names, total, strict=True))}] if total else []
    )
    return [
        {"type": "thread.started", "thread_id": thread},
        {"type": "turn.started"},
        *items,
        *ending,
    ]


def statuses(report):
    return {indicator.id: indicator.status for indicator in report.indicators}
