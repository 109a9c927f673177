import json

import pytest

from clinic.fixtures import HARNESSES, write_home
from clinic.fixtures.script import Ask, Say, Script
from tests.lessons.helpers import run

SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def logs(tmp_path):
    def logs(harness):
        script = Script("s", [Ask(f"Prune the quince with {SECRET}"), Say()])
        write_home(tmp_path / "logs", harness, [script])
        return "--home", tmp_path / "logs"

    return logs


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_report_gives_the_title_that_the_list_of_sessions_does(logs, harness):
    scope = (*logs(harness), "--format", "json")
    listed, reported = (
        json.loads(run(*command, *scope).stdout)["sessions"][0]["title"]
        for command in (["sessions"], ["report", "--excerpts"])
    )
    assert listed == reported != ""


def test_the_page_has_titles_only_with_excerpts_and_never_when_anonymized(logs):
    report = ("report", *logs("codex"), "--format", "html")
    page = run(*report, "--excerpts").stdout
    assert ("quince" in page, SECRET in page) == (True, False)
    assert "quince" not in run(*report).stdout
    assert "quince" not in run(*report, "--excerpts", "--anonymize").stdout
