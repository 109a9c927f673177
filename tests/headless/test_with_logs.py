import json
import time
from pathlib import Path

import pytest

from clinic import diagnose
from tests.cli.test_report import run
from tests.headless.streams import PUSH, claude_run, codex_run, save

ID = "0199aaaa-0000-7000-8000-00000000000{}".format


def rollout(root, day, number, parent=None, mentions=()):
    header = {"id": ID(number), "cwd": "/srv/kiln", "cli_version": "0.150.0"}
    if parent:
        header["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": ID(parent)}}}
    said = {"type": "output_text", "text": " ".join(["Done.", *map(ID, mentions)])}
    reply = {"type": "message", "role": "assistant", "content": [said]}
    rows = [("session_meta", header), ("response_item", reply)]
    folder = root / "2026" / "03" / day
    folder.mkdir(parents=True, exist_ok=True)
    stamp = f"2026-03-{day}T10:00:0{number}Z"
    return save(
        folder / f"rollout-2026-03-{day}T10-00-00-{ID(number)}.jsonl",
        [{"timestamp": stamp, "type": kind, "payload": payload} for kind, payload in rows],
    )


def test_a_rollout_brings_its_subagents_and_no_thread_that_it_merely_mentions(tmp_path):
    main = rollout(tmp_path, "01", 1, mentions=[2, 4])
    child = rollout(tmp_path, "02", 2, parent=1, mentions=[1, 3])
    rollout(tmp_path, "02", 3, parent=2)
    rollout(tmp_path, "01", 4)
    rollout(tmp_path, "01", 5, parent=4)
    assert sorted(s.id for s in diagnose(main).sessions) == [ID(1), ID(2), ID(3)]
    assert sorted(s.id for s in diagnose(child).sessions) == [ID(2), ID(3)]


def transcript(path, name, tokens, **more):
    path.parent.mkdir(parents=True, exist_ok=True)
    usage = {"input_tokens": tokens, "output_tokens": 1}
    message = {"id": name, "model": "claude-sonnet-4-6", "content": [], "usage": usage}
    row = {"type": "assistant", "sessionId": "s", "uuid": name, "message": message}
    return save(path, [row | {"timestamp": "2026-03-01T10:00:00Z"} | more])


@pytest.mark.parametrize("folder", ["s/subagents", "."], ids=["today", "older clients"])
def test_a_transcript_brings_its_subagents_once(tmp_path, folder):
    main = transcript(tmp_path / "s.jsonl", "a", 1)
    inside = {"isSidechain": True, "agentId": "x"}
    agent = transcript(tmp_path / folder / "agent-x.jsonl", "b", 10, **inside)
    transcript(tmp_path / "t" / "subagents" / "agent-y.jsonl", "c", 100, **inside)
    transcript(tmp_path / "agent-z.jsonl", "d", 1000, **inside, sessionId="t")
    assert diagnose(main).totals.input_tokens == diagnose(main, agent).totals.input_tokens == 11
    assert diagnose(agent).totals.input_tokens == 10


def test_an_array_on_one_line_is_shown_row_by_row(tmp_path):
    (tmp_path / "run").write_text(json.dumps(claude_run()))
    assert run("show", f"{tmp_path / 'run'}#L1").stdout.startswith(
        f"── L1 [2] ──\n  command: {PUSH}"
    )


@pytest.mark.parametrize("meanwhile", [Path.unlink, lambda path: path.write_text("")])
def test_following_a_path_outlives_its_being_replaced(tmp_path, monkeypatch, meanwhile):
    path = tmp_path / "run.jsonl"
    save(path, claude_run(command="true"))
    steps = [lambda: meanwhile(path), lambda: save(path, claude_run())]

    def take_a_step(_seconds):
        if not steps:
            raise KeyboardInterrupt
        steps.pop(0)()

    monkeypatch.setattr(time, "sleep", take_a_step)
    assert "git push --force" in run("session", "last", path, "--follow").stdout


@pytest.mark.parametrize("command", [["sessions"], ["session", "last"]])
def test_an_unknown_price_or_duration_is_not_shown_as_zero(tmp_path, command):
    shown = run(*command, save(tmp_path / "run", codex_run([]))).stdout
    body = shown.partition("\n")[2]
    assert "Unpriced" in body
    assert "$0.00" not in body
    assert "0.0 s" not in body
