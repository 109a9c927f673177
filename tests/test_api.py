import shutil
from datetime import timedelta
from pathlib import Path

import pytest

import clinic
from clinic.fixtures import HARNESSES, NOW, write_home
from clinic.fixtures.script import Ask, Run, Say, Script, Server, Wait

STUCK = Script("stuck", [Ask(), *[Run("cider", "bash: cider: command not found", 127)] * 3, Say()])


def statuses(report):
    return {indicator.id: indicator.status for indicator in report.indicators}


def test_the_public_names():
    assert {name: getattr(clinic, name).__name__ for name in clinic.__all__} == {
        name: name for name in ("ClinicError", "Report", "diagnose")
    }


def test_with_no_logs_nothing_is_clear():
    report = clinic.diagnose()
    assert set(statuses(report).values()) == {"insufficient"}
    assert {place.harness for place in report.searched} == set(HARNESSES)


@pytest.fixture
def three(tmp_path):
    home = tmp_path / "家 home"
    return home, {
        harness: write_home(home, harness, [STUCK, Server("atlas")]) for harness in HARNESSES
    }


def test_three_harnesses_give_one_report(three):
    home, truths = three
    report = clinic.diagnose(home=home, now=NOW)
    results = {indicator.id: indicator for indicator in report.indicators}
    assert report.totals.requests == sum(truth.totals["requests"] for truth in truths.values())
    assert {finding.harness for finding in results["E1"].findings} == set(HARNESSES)
    assert any("Codex does not log retries" in coverage.note for coverage in results["N4"].coverage)


def test_finding_ids_are_stable_between_runs_and_languages(three):
    def ids(**options):
        report = clinic.diagnose(home=three[0], **options)
        return [finding.id for indicator in report.indicators for finding in indicator.findings]

    assert ids() == ids(language="zh", cache=False)
    assert len(set(ids())) == len(ids()) > 3


def test_logs_are_recognised_by_content_and_copies_count_once(three, tmp_path):
    home, truths = three
    (tmp_path / "loose").mkdir()
    (tmp_path / "loose/notes.jsonl").write_text('{"note": 1}\n')
    for harness, truth in truths.items():
        for copy in "ab":
            shutil.copy(truth.session("stuck").log, tmp_path / f"loose/{harness}-{copy}.jsonl")
    report = clinic.diagnose(tmp_path / "loose")
    assert report.totals == clinic.diagnose(home=home).totals
    assert [Path(problem.path).name for problem in report.problems] == ["notes.jsonl"]
    assert statuses(report)["A1"] == "insufficient"


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_period_cuts_within_a_session(tmp_path, harness):
    write_home(
        tmp_path,
        harness,
        [Script("long", [Ask(), Say(), Wait(2880), Ask(), Say(), Ask(), Say()], days_ago=5)],
    )
    middle = NOW - timedelta(days=4)
    whole, before, after = (
        clinic.diagnose(home=tmp_path, now=NOW, **period).totals
        for period in ({}, {"until": middle}, {"since": "4d"})
    )
    assert (before.requests, after.requests) == (1, 2)
    assert before.cost_usd + after.cost_usd == pytest.approx(whole.cost_usd)
    assert clinic.diagnose(home=tmp_path, now=NOW, since="1d").sessions == []


def test_filters(three):
    def count(**options):
        return clinic.diagnose(home=three[0], **options).totals.sessions

    assert (count(harnesses=["dsh"]), count(project="Orchard"), count(project="orch")) == (
        1,
        len(HARNESSES),
        0,
    )
    assert list(statuses(clinic.diagnose(home=three[0], only=["e1"]))) == ["E1"]


def test_a_named_home_ignores_the_harnesses_variables(three, tmp_path, monkeypatch):
    for variable, folder in {
        "DSH_HOME": ".dsh",
        "CLAUDE_CONFIG_DIR": ".claude",
        "CODEX_HOME": ".codex",
    }.items():
        monkeypatch.setenv(variable, str(three[0] / folder))
    assert (clinic.diagnose().totals.sessions, clinic.diagnose(home=tmp_path).totals.sessions) == (
        3,
        0,
    )


def test_arguments_as_people_give_them(three):
    report = clinic.diagnose(
        home=[three[0]],
        harnesses="Codex",
        only="e1,N1",
        project=Path("orchard"),
        until=NOW.date(),
        language="ZH",
    )
    assert (statuses(report), report.totals.sessions) == ({"E1": "finding", "N1": "finding"}, 1)
    assert (report.language, report.scope.until.hour) == ("zh", 23)


@pytest.mark.parametrize(
    "mistake",
    [{"home": "gone"}, {"only": ["C4"]}, {"harnesses": ["x"]}, {"language": "fr"}, {"since": "x"}],
)
def test_a_call_that_cannot_be_carried_out(mistake):
    with pytest.raises(clinic.ClinicError):
        clinic.diagnose(**mistake)
