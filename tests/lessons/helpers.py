import json
from datetime import timedelta

from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import NOW
from clinic.fixtures.script import Ask, Read, Run, Say, Script
from clinic.lessons import document
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options

PROJECT = "/synthetic/src/orchard"
MISSING = Run("cider --press --owner=mallory", "bash: cider: command not found", 127)
FIX = Run("uvx cider --press --owner=mallory")


def run(*arguments):
    return CliRunner().invoke(clinic, list(map(str, arguments)), catch_exceptions=False)


def report(home, **options):
    return build_report(Options(homes=(str(home),), now=NOW, **options))


def save(*entries, **scopes):
    return save_text(json.dumps({"version": 1, "global": entries, **scopes}, indent=2))


def save_text(text):
    path = document.location()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def stored():
    return json.loads(document.location().read_bytes())


def days_ago(days):
    return (NOW - timedelta(days=days)).isoformat()


def session(day, *steps, reads=1, **options):
    work = [Read(f"src/part{n}.py", 40) for n in range(reads)]
    return Script(f"day {day}", [Ask(), *work, *steps, Say()], days_ago=day, **options)


def announce(command="cider --press", **event):
    return {
        "session_id": "one",
        "cwd": PROJECT,
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": command},
        **event,
    }


def log_context(written, text, *, call):
    """Log a hook's text as the harness does: right after the call that holds the words `call`."""
    rows = [json.loads(line) for line in written.log.read_bytes().splitlines()]
    at = next(index for index, row in enumerate(rows) if call in json.dumps(row))
    if written.harness == "codex":
        message = {
            "type": "message",
            "role": "developer",
            "content": [{"type": "input_text", "text": text}],
            "internal_chat_message_metadata_passthrough": {
                "content_item_kinds": ["hooks.additional_context"]
            },
        }
        row = {"type": "response_item", "payload": message}
    else:
        attachment = {"type": "hook_additional_context", "content": [text]}
        row = {"type": "attachment", "uuid": f"hook {written.id} {at}", "attachment": attachment}
    rows.insert(at + 1, {**row, "timestamp": rows[at]["timestamp"]})
    written.log.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
