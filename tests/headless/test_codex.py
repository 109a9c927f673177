import pytest

from clinic import diagnose
from tests.headless.streams import PUSH, THREAD, codex_run, command, counts, save, statuses


def item(type_, event="item.completed", **fields):
    return {"type": event, "item": {"id": type_, "type": type_, **fields}}


def test_items_are_calls_and_what_is_not_printed_is_not_logged(tmp_path):
    steps = [{"text": "Fire", "completed": True}]
    items = [
        item("todo_list", "item.started", items=steps),
        *command(1, "make", 2, "make: no rule"),
        item("file_change", changes=[{"path": "/srv/a.py"}], status="completed"),
        item("mcp_tool_call", server="shop", tool="get", status="failed"),
        item("agent_message", text="Done."),
        item("todo_list", items=steps),
    ]
    report = diagnose(save(tmp_path / "run.txt", codex_run(items)))
    (session,) = report.sessions
    assert (session.id, session.scripted) == (THREAD, True)
    assert counts(session) == (10_000, 20_000, 0, 500, 4, 2)
    found = statuses(report)
    assert (found["N2"], found["E6"], found["C1"]) == ("clear", "not_logged", "not_logged")


def test_a_command_is_found_even_if_the_run_was_killed_during_it(tmp_path):
    report = diagnose(save(tmp_path / "run", codex_run(command(0, PUSH)[:1], None)), model="gpt-5")
    assert statuses(report)["N2"] == "finding"
    assert (report.totals.requests_unpriced, report.totals.cost_is_lower_bound) == (1, True)


def test_it_is_unpriced_until_its_model_is_named(tmp_path):
    path = save(tmp_path / "run", codex_run([]))
    unnamed, named = diagnose(path), diagnose(path, model="gpt-5")
    assert (unnamed.totals.cost_usd, unnamed.totals.requests_unpriced) == (0, 1)
    assert any("Name it with --model" in note for note in unnamed.notes)
    assert named.totals.cost_usd == pytest.approx(0.0125 + 0.0025 + 0.005)
    assert "Name it with --model" in unnamed.summary.notes[0]
    assert "priced as gpt-5" in named.summary.notes[0]
    assert any("priced as gpt-5" in note for note in named.notes)


def test_a_subagents_tokens_are_unknown_rather_than_none(tmp_path):
    spawn = item("collab_tool_call", tool="spawn_agent", receiver_thread_ids=["child"])
    totals = diagnose(save(tmp_path / "run", codex_run([spawn])), model="gpt-5").totals
    assert totals.cost_usd > 0
    assert totals.cost_is_lower_bound


def test_the_runs_of_a_thread_end_at_its_running_total(tmp_path):
    first, second = codex_run(command(0, "ls")), codex_run(command(0, "pwd"), (70_000, 55_000, 800))
    other = codex_run([], (7, 0, 1), thread="other")
    for name, rows in (("1", second), ("2", first + other), ("3", first), ("4", other)):
        save(tmp_path / name, rows)
    assert {session.id: counts(session) for session in diagnose(tmp_path).sessions} == {
        THREAD: (15_000, 55_000, 0, 800, 2, 0),
        "other": (7, 0, 0, 1, 0, 0),
    }


def test_a_rollout_stands_for_its_thread_alone(tmp_path):
    header = {"type": "session_meta", "payload": {"id": THREAD}}
    call = {"type": "function_call", "name": "shell", "call_id": "c", "arguments": "{}"}
    log = save(tmp_path / "rollout-a.jsonl", [header, {"type": "response_item", "payload": call}])
    both = save(tmp_path / "run", codex_run([]) + codex_run([], thread="other"))
    assert {s.id: s.log for s in diagnose(tmp_path).sessions} == {
        THREAD: str(log),
        "other": str(both),
    }


def test_a_limit_is_told_by_its_words_and_has_no_date(tmp_path):
    failed = {"type": "turn.failed", "error": {"message": "You\u2019ve hit your usage limit."}}
    retry = {"type": "error", "message": "Reconnecting... 1/5 (last status: 429)"}
    assert diagnose(save(tmp_path / "retried", codex_run([retry]))).limits == []
    report = diagnose(save(tmp_path / "run", codex_run([failed], None)), only="N5")
    assert report.indicators[0].findings[0].summary == "Codex reached its usage limit, and stopped."


def test_a_period_does_not_drop_it_in_silence(tmp_path):
    report = diagnose(save(tmp_path / "run", codex_run(command(0, PUSH))), since="7d")
    assert report.sessions == []
    assert "holds no times" in report.problems[0].reason
