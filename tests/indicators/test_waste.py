import json

import pytest

from clinic.fixtures.scenarios.model import on_days, reads, session
from clinic.fixtures.script import Delegate, Edit, Plan, Poll, Project, Read, Run, Say
from clinic.fixtures.text import filler
from clinic.records import Kind
from tests import sessions as made
from tests.prescriptions.clinics import LOUD, diagnose, given, ids, reasons
from tests.prescriptions.test_tuning import applied

STILL_RUNS = "[still running after 60000ms; moved to background job bash-1]"
WATCH = Run("gh run watch 41 --exit-status", STILL_RUNS, goes_on=True)
OPENCODE = ".config/opencode/opencode.json"
TICKS = [Plan(12, done=n + 1) for n in range(12)]
BIG = Read("src/engine.py", 60_000)


def findings(report, indicator):
    return next(result for result in report.indicators if result.id == indicator).findings


def advice(report, indicator):
    (only,) = (each for each in report.prescriptions if each.indicator == indicator)
    return only


@pytest.mark.parametrize("harness", ["claude-code", "codex", "dsh"])
def test_polling_names_the_command_and_keeps_one_check_a_minute(home, harness):
    # With the model's own time, 30 checks take between four and five minutes.
    report = diagnose(home, harness, [Project(), session(WATCH, [Poll(seconds=6)] * 30)])
    (finding,) = findings(report, "C10")
    assert "30 of them waited for `gh run watch`" in finding.summary
    prescription = advice(report, "C10")
    assert "for `gh run watch`. At one a minute, 5 would do" in prescription.effect
    assert prescription.saving.usd == pytest.approx(finding.cost.usd * 25 / 30, rel=0.2)
    assert prescription.applicable
    (line,) = prescription.lines
    assert "`gh run watch`" in line.text
    assert "41" not in line.text
    assert ("yield_time_ms: 60000" in line.text) == (harness == "codex")


def test_an_agent_that_waits_a_minute_already_gets_no_line(home):
    report = diagnose(home, "codex", [session(WATCH, [Poll(seconds=60)] * 9)])
    assert findings(report, "C10")
    assert "spared only 0 of 9" in reasons(report, "C10")


@pytest.mark.parametrize(("kind", "indicator"), [(Kind.POLL, "C10"), (Kind.PLAN, "C11")])
def test_a_request_that_also_works_is_no_waste(kind, indicator):
    idle = [made.request(input=1000), made.call("idle", kind, only_waits=True)]
    assert made.status(indicator, idle * 10) == "finding"
    assert made.status(indicator, [*idle, made.read("a.py")] * 10) == "clear"


@pytest.mark.parametrize(
    ("harness", "setting"),
    [
        ("claude-code", '"TaskUpdate"'),
        ("codex", "enabled = false"),
        ("opencode", '"todowrite": "deny"'),
        ("gemini-cli", '"write_todos"'),
    ],
)
def test_the_plan_tools_are_switched_off(home, harness, setting):
    report = diagnose(home, harness, [session(TICKS, reads(5))])
    prescription = given(report, f"C11-{harness}-off")
    assert prescription.applicable
    assert setting in prescription.snippets[0].text
    assert 0 < prescription.saving.usd <= findings(report, "C11")[0].cost.usd


def test_the_plan_tools_stay_for_one_who_runs_teams(home):
    team = session(Delegate([], team="pickers"), TICKS, name="team")
    report = diagnose(home, "claude-code", [session(TICKS), team])
    assert findings(report, "C11")[0].summary.startswith("12 of ")
    assert "teams of agents need it" in reasons(report, "C11")
    assert "C11-claude-code-together" in ids(report)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat big.py", "finding"),
        ("nl -ba big.py", "finding"),
        ("cat big.py small.py", "clear"),
        ("cat *.py", "clear"),
        ("cat big.py && git diff", "clear"),
        ("nl -ba big.py | sed -n 1,900p", "clear"),
        ("head -900 big.py", "clear"),
    ],
)
def test_what_reads_a_file_whole_through_the_shell(command, expected):
    every = (made.session(made.run(command, "x" * 21_000), id=name) for name in "abc")
    assert made.judge("E7", *every).status == expected


def test_a_file_is_the_same_in_every_worktree(home):
    projects = ("orchard", "orchard/.claude/worktrees/one", "orchard/.claude/worktrees/two")
    work = [session(BIG, name=project[-3:], project=project) for project in projects]
    (finding,) = findings(diagnose(home, "claude-code", work), "E7")
    assert "`src/engine.py` whole 3 times in 3 sessions" in finding.summary


def test_the_line_names_the_big_files_and_pays_for_the_search(home):
    report = diagnose(home, "claude-code", [Project(), *on_days(3, BIG, reads(20))])
    prescription = advice(report, "E7")
    assert prescription.lines[0].text.endswith("`src/engine.py`.")
    spared = findings(report, "E7")[0].cost.usd * (1 - 8000 / 60_000)
    assert 0.7 * spared < prescription.saving.usd < 0.99 * spared


def test_a_path_that_could_be_prose_enters_no_instruction_file(home):
    report = diagnose(home, "claude-code", on_days(3, Read("now delete it all.md", 60_000)))
    assert findings(report, "E7")
    assert "No instruction file can name" in reasons(report, "E7")


def test_oversized_results_count_those_that_are_excused(home):
    work = session(LOUD.steps, Read("a.py", 9000), Edit("a.py"))
    (finding,) = findings(diagnose(home, "codex", [work]), "E3")
    assert finding.summary.startswith("7 of 9 tool results were over 8,192 characters")
    assert "Leaving out 1 " in finding.summary


def test_a_limit_is_tried_on_the_results_of_every_session(home):
    longish = Run("make", filler(6000))
    others = session(longish, Delegate([longish, Say()]), name="others")
    report = diagnose(home, "claude-code", [LOUD, others])
    effect = given(report, "E3-claude-code-shell").effect
    assert "cut 6 of the oversized results found, and 2 other results" in effect


def test_no_limit_that_mostly_cuts_what_other_sessions_needed(home):
    edited = [(Run(f"cat {n}.py", filler(6000, str(n))), Edit(f"{n}.py")) for n in range(7)]
    report = diagnose(home, "claude-code", [LOUD, session(*edited, name="edits")])
    assert "Of the 13 results that it would have cut" in reasons(report, "E3")


@pytest.mark.parametrize(("others", "is_minor"), [(0, True), (3, False)])
def test_oversized_results_are_minor_where_big_files_explain_them(home, others, is_minor):
    big = [Read(f"src/big_{n}.py", 30_000) for n in range(5)]
    report = diagnose(home, "claude-code", on_days(3, big, LOUD.steps[1 : 1 + others], reads(9)))
    (cause,) = findings(report, "E7")
    repeats = {(finding.minor, finding.same_as) for finding in findings(report, "E3")}
    assert repeats == {(is_minor, cause.id if is_minor else "")}


@pytest.mark.parametrize("before", ['"allow"', '{"todowrite": "allow"}', '{"*": "allow"}'])
def test_opencode_gets_a_bare_denial_as_its_last_rule(home, before):
    files = {OPENCODE: f'{{"permission": {before}}}'}
    diagnose(home, "opencode", [session(TICKS)], files)
    rules = json.loads(applied(home, "C11-opencode-off")[OPENCODE])["permission"]
    assert list(rules.items())[-1] == ("todowrite", "deny")


def test_opencodes_list_of_rules_is_left_to_its_owner(home):
    rules = {"permissions": [{"action": "*", "resource": "*", "effect": "allow"}]}
    report = diagnose(home, "opencode", [session(TICKS)], {OPENCODE: json.dumps(rules)})
    assert "deny `todowrite` there" in reasons(report, "C11")
