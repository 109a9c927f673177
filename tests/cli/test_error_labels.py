"""What a report and `show` make of the words in an error."""

import json

import pytest
from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import write_home
from clinic.fixtures.scenarios.model import on_days, session
from clinic.fixtures.script import Run
from tests.prescriptions.clinics import diagnose


def recurring(home, scripts):
    report = diagnose(home, "claude-code", scripts)
    (finding,) = next(result for result in report.indicators if result.id == "K3").findings
    return finding


@pytest.mark.parametrize(
    ("command", "error", "subject"),
    [
        ("git commit", "error: 1Password: agent is locked", "git commit: error: 1Password: agent"),
        ("./up", "│ Error: the state is locked │", "up: Error: the state is locked"),
        ("./up", "Error: cannot run /v/2.1.9/app", "up: Error: cannot run /v/2.1.9/app"),
        ("python3.12 a", "sh: 1: python3.12: not found", "python3.12: command not found"),
    ],
)
def test_a_recurring_failure_is_named_in_the_errors_own_words(home, command, error, subject):
    assert recurring(home, on_days(3, Run(command, error, 1))).subject.startswith(subject)


def test_errors_that_differ_in_a_number_are_one_failure_and_each_keeps_its_own(home):
    errors = [f"error: port {port} is taken" for port in (80, 81, 82)]
    finding = recurring(home, [session(Run("./up", error, 1), name=error) for error in errors])
    assert {evidence.note for evidence in finding.evidence} == {f"up: {e}" for e in errors}


def test_a_password_in_an_error_is_neither_reported_nor_stored(home):
    write_home(home, "claude-code", on_days(3, Run("./up", "KeyError: {'pwd': 'hunter'}", 1)))
    output = CliRunner().invoke(clinic, ["report", "--format", "json"]).output
    assert "{'pwd': [secret]" in output
    assert "hunter" not in output
    stores = list(home.rglob("*.sqlite"))
    assert len(stores) > 1
    assert not any(b"hunter" in store.read_bytes() for store in stores)


@pytest.mark.parametrize(("name", "indent"), [("a.jsonl", None), ("a.json", 2)])
@pytest.mark.parametrize(
    "data",
    [
        {"vars": [{"value": "hunter", "name": "DB_PASSWORD"}]},
        {"auths": {"example.org": {"auth": "hunter"}}},
        {"db": {"pass": "hunter"}},
        {"text": "define('DB_PASSWORD', 'hunter');"},
    ],
)
def test_show_masks_the_everyday_secrets(home, name, indent, data):
    (home / name).write_text(json.dumps(data, indent=indent) + "\n")
    output = CliRunner().invoke(clinic, ["show", name]).output
    assert "[secret]" in output
    assert "hunter" not in output
