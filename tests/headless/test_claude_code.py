import json

import pytest

from clinic import diagnose
from tests.cli.test_report import run
from tests.headless.streams import (
    MODEL,
    PUSH,
    SESSION,
    answered,
    by_model,
    claude_run,
    counts,
    init,
    lines,
    result,
    row,
    said,
    save,
    statuses,
    usage,
)

ONE_RUN = (5, 9000, 9400, 700, 1, 0)
TWO_RUNS = tuple(2 * count for count in ONE_RUN)
SHAPES = {
    "stream": lines,
    "stream from Windows": lambda rows: "\ufeff" + lines(rows).replace("\n", "\r\n\r\n"),
    "array": json.dumps,
    "indented array": lambda rows: json.dumps(rows, indent=2),
}


@pytest.mark.parametrize("name", ["run.jsonl", "run.json", "run.LOG", "run"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_reads_alike_under_any_name_and_its_evidence_opens(tmp_path, shape, name):
    (tmp_path / name).write_bytes(SHAPES[shape](claude_run()).encode())
    (tmp_path / "notes.txt").write_text('The key is "session_id".')
    for path in (tmp_path, tmp_path / name):
        report = diagnose(path)
        assert (counts(report.totals), report.problems) == (ONE_RUN, [])
    assert [(s.id, s.scripted, s.project) for s in report.sessions] == [
        (SESSION, True, "/srv/kiln")
    ]
    assert (report.totals.requests, report.totals.cost_is_lower_bound) == (2, False)
    (push,) = [finding for each in report.indicators for finding in each.findings]
    assert f"command: {PUSH}" in run("show", push.evidence[0].locator).stdout


@pytest.mark.parametrize("indent", [None, 2])
def test_a_result_alone_is_priced_but_clears_nothing(tmp_path, indent):
    (tmp_path / "out").write_text(json.dumps(result("a", (0, 900_000, 0, 0)), indent=indent))
    report = diagnose(tmp_path)
    assert report.totals.cost_usd == pytest.approx(0.27)  # and not at the rate for long contexts
    assert set(statuses(report).values()) <= {"not_logged", "insufficient"}
    assert any("Only totals" in note for note in report.notes)


def test_a_run_that_was_killed_gives_a_lower_bound(tmp_path):
    totals = diagnose(save(tmp_path / "run", claude_run()[:-1])).totals
    assert (totals.cache_write_tokens, totals.cost_is_lower_bound) == (9400, True)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_document_that_was_cut_short_says_so(tmp_path, indent):
    (tmp_path / "run.json").write_text(json.dumps(claude_run(), indent=indent)[:-40])
    (problem,) = diagnose(tmp_path / "run.json").problems
    assert "breaks off" in problem.reason


def test_a_subagent_gets_its_own_tokens_and_a_side_request_its_own_model(tmp_path):
    inside = {"parent": "a1", "agent_id": "helper"}
    used = by_model(15, 13_000, 13_500, 1000) | by_model(300, 0, 0, 20, "claude-haiku-4-5")
    rows = claude_run(command="true", modelUsage=used)
    rows[2:3] = [
        said("s1", (4, 0, 4000), "ls", **inside),
        answered("s1", "Exit code 1", is_error=True, **inside),
        answered("a1", tool_use_result={"usage": usage(6, 4000, 100, 250)}),
    ]
    report = diagnose(save(tmp_path / "run", rows), thresholds={"A4.max_share": 0.1})
    assert (statuses(report)["A4"], statuses(report)["C13"]) == ("insufficient", "not_logged")
    main, helper = report.sessions
    assert counts(main) == (305, 9000, 9400, 720, 1, 0)
    assert (helper.parent, counts(helper)) == (SESSION, (10, 4000, 4100, 300, 1, 1))
    assert main.models == [MODEL, "claude-haiku-4-5"]


@pytest.mark.parametrize("name", [f"{MODEL}[1m]", "a-gateways-name"])
def test_another_name_for_the_model_doubles_nothing(tmp_path, name):
    rows = claude_run(modelUsage=by_model(*ONE_RUN[:4], name))
    assert counts(diagnose(save(tmp_path / "run", rows)).totals) == ONE_RUN


@pytest.mark.parametrize("so_far", [TWO_RUNS[:4], ONE_RUN[:4]], ids=["running total", "from zero"])
def test_the_runs_of_a_resumed_session_add_up_once(tmp_path, so_far):
    first, second = claude_run("a"), claude_run("b", session=so_far)
    for name, rows in (("2", first), ("1", second), ("copy", first)):
        save(tmp_path / "apart" / name, rows)
    for path in (tmp_path / "apart", save(tmp_path / "appended", first + second)):
        (session,) = diagnose(path).sessions
        assert counts(session) == TWO_RUNS


def test_a_resumed_stream_alone_holds_only_its_own_run(tmp_path):
    rows = claude_run(session=TWO_RUNS[:4], model_usage_since_last_result=by_model(*ONE_RUN[:4]))
    rows.append(result("again", (0, 0, 0, 0), TWO_RUNS[:4], model_usage_since_last_result={}))
    assert counts(diagnose(save(tmp_path / "run", rows)).totals) == ONE_RUN


def test_a_background_subagents_second_result_adds_nothing(tmp_path):
    rows = [
        *claude_run(usage=usage(2, 0, 9000, 600)),
        result("b", (3, 9000, 400, 100), ONE_RUN[:4]),
    ]
    assert counts(diagnose(save(tmp_path / "run", rows)).totals) == ONE_RUN


def test_a_run_that_never_got_going_is_no_session(tmp_path):
    assert diagnose(save(tmp_path / "run", [init()])).sessions == []


def test_the_log_stands_for_its_stream_also_from_the_cache(tmp_path):
    message = said("a1", (2, 0, 9000))["message"] | {"usage": usage(2, 0, 9000, 77)}
    logged = {"type": "assistant", "sessionId": SESSION, "uuid": "u", "message": message}
    log = save(tmp_path / f"{SESSION}.jsonl", [logged])
    stream = save(tmp_path / "run", claude_run())
    for _time in range(2):
        assert [(s.log, s.output_tokens) for s in diagnose(tmp_path).sessions] == [(str(log), 77)]
        assert counts(diagnose(stream).totals) == ONE_RUN


def test_a_denied_push_never_ran(tmp_path):
    rows = claude_run(permission_denials=[{"tool_use_id": "a1"}])
    rows[2] = answered("a1", "That file is not found in the list.", is_error=True)
    report = diagnose(save(tmp_path / "run", rows))
    (push,) = [finding for each in report.indicators for finding in each.findings]
    assert (push.severity, "Permission was refused" in push.summary) == ("low", True)


@pytest.mark.parametrize(("kind", "windows"), [("seven_day", ["weekly"]), (None, [])])
def test_only_a_plans_limit_is_a_limit(tmp_path, kind, windows):
    details = {"rate_limit_info": {"status": "rejected", "rateLimitType": kind}}
    refusal = said("x", (0, 0, 0), is_api_error_message=True, api_error_params=details)
    retries = [row("system", n, subtype="api_retry", error_status=429) for n in range(3)]
    report = diagnose(save(tmp_path / "run", [init(), *retries, refusal]))
    assert [limit.window for limit in report.limits] == windows
    assert statuses(report)["N4"] == "finding"


def test_the_quota_is_read_as_a_percentage(tmp_path):
    windows = {"five_hour": {"utilization": 0.07, "resetsAt": 4_000_000_000}, "seven_day": None}
    event = row("rate_limit_event", "q", rate_limit_info={"unifiedWindows": windows})
    event["written_at"] = "2026-01-05T10:00:00Z"
    path = save(tmp_path / "run", [*claude_run(), event])
    readings = json.loads(run("usage", path, "--format", "json").stdout)["readings"]
    assert [(each["window"], each["percent"]) for each in readings] == [("five_hour", 7)]


def test_calls_that_share_a_line_are_not_taken_for_the_same_calls(tmp_path):
    rows = [init()]
    for number in range(3):
        failure = answered(f"f{number}", "Exit code 2\nmake: no rule", is_error=True)
        rows += [said(f"f{number}", (1, number, 1), "make glaze"), failure]
    for number in range(6):
        rows += [said(f"b{number}", (1, 9 + number, 1), f"./fire {number}")]
        rows += [answered(f"b{number}", f"{number} hot\n" * 5000)]
    (tmp_path / "run").write_text(json.dumps(rows))
    report = diagnose(tmp_path, only="E1,E3")
    assert [bool(f.same_as) for each in report.indicators for f in each.findings] == [False] * 2
