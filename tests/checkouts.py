"""Checkouts as git leaves them on disk, and small Claude Code logs of work in them."""

import json
from datetime import UTC, datetime, timedelta
from uuid import uuid4

FIRST_DAY = datetime(2026, 9, 1, tzinfo=UTC)


def clone(folder, url=""):
    (folder / ".git").mkdir(parents=True)
    remote = f'[remote "origin"]\r\n\turl = {url}\r\n' if url else ""
    (folder / ".git/config").write_text(f"[core]\n\tbare = false\n{remote}")
    return folder


def add_worktree(main, folder):
    own = main / ".git/worktrees" / folder.name
    own.mkdir(parents=True)
    (own / "commondir").write_text("../..\n")
    folder.mkdir(parents=True)
    (folder / ".git").write_text(f"gitdir: {own}\n")
    return folder


def write_logs(home, folders, *, missing="", found="", calls=(), loaded="", output="ok", day=0):
    """One session in each folder, which reads `missing` in vain and then `found`.

    `calls` are more, each a tool, its input and its error. `loaded` is the logged `CLAUDE.md`.
    """
    for number, folder in enumerate(folders):
        reads = [(missing, "File does not exist."), (found or "README.md", "")]
        made = [("Read", {"file_path": f"{folder}/{f}"}, error) for f, error in reads if f]
        rows = [{"type": "user", "message": {"content": f"Task {uuid4()}"}}]
        if loaded:
            files = [{"path": f"{folder}/CLAUDE.md", "type": "Project", "content": loaded}]
            rows += [{"type": "attachment", "attachment": {"type": "instructions", "files": files}}]
        for tool, arguments, error in (*made, *calls):
            rows += _call(tool, arguments, error, output)
        _write(home, folder, rows, FIRST_DAY + timedelta(days=day, hours=number))


def _call(tool, arguments, error, output):
    id_ = str(uuid4())
    use = {"type": "tool_use", "id": id_, "name": tool, "input": arguments}
    usage = {"input_tokens": 20_000, "output_tokens": 100}
    reply = {"id": id_, "model": "claude-sonnet-4-6", "stop_reason": "tool_use", "usage": usage}
    result = {"type": "tool_result", "tool_use_id": id_, "content": error or output}
    return [
        {"type": "assistant", "message": reply | {"content": [use]}},
        {"type": "user", "message": {"content": [result | {"is_error": bool(error)}]}},
    ]


def _write(home, folder, rows, start):
    id_ = str(uuid4())
    log = home / ".claude/projects/work" / f"{id_}.jsonl"
    log.parent.mkdir(parents=True, exist_ok=True)
    shared = {"sessionId": id_, "cwd": str(folder), "gitBranch": "main", "version": "2.1.358"}
    with log.open("w") as file:
        for second, row in enumerate(rows):
            time = (start + timedelta(seconds=second)).isoformat()
            print(json.dumps(row | shared | {"uuid": str(uuid4()), "timestamp": time}), file=file)
