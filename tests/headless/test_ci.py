"""Standard input, and the gate on cost."""

import json

import pytest
from click.testing import CliRunner

from clinic.cli import clinic as cli
from clinic.logs import piped
from clinic.pipeline import workers
from tests.headless.streams import PUSH, THREAD, claude_run, codex_run, command, lines, save

PUSHED = lines(codex_run(command(0, PUSH)))


def clinic(*arguments, piped=PUSHED):
    return CliRunner().invoke(cli, arguments, input=piped, catch_exceptions=False)


def test_a_piped_push_fails_the_gate_and_leaves_nothing_on_disk(home):
    done = clinic("report", "-", "--fail-on", "low", "--format", "json", "--excerpts")
    (finding,) = [f for each in json.loads(done.stdout)["indicators"] for f in each["findings"]]
    assert (done.exit_code, finding["evidence"][0]["locator"]) == (1, "<stdin>#L3-L4")
    assert PUSH in finding["evidence"][0]["excerpt"]
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert THREAD.encode() not in stored
    harmless = PUSHED.replace("--force", "--quiet")  # just as long, as a cache would see it
    assert clinic("report", "-", "--fail-on", "low", piped=harmless).exit_code == 0


def test_piped_output_is_read_beside_files_that_workers_would_take(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "IN_PROCESS_BYTES", 0)
    monkeypatch.setattr(workers, "BATCH_BYTES", 1)
    path = str(save(tmp_path / "run", claude_run()))
    done = clinic("report", "-", path, "--jobs", "2", "--format", "json")
    assert len(json.loads(done.stdout)["sessions"]) == 2


def test_what_was_piped_is_not_offered_to_show_which_says_why():
    assert "L3-L4 of standard input" in clinic("report", "-", "--verbose").stdout
    done = clinic("show", "<stdin>#L3")
    assert (done.exit_code, "does not keep" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "not a session log"),
        ("Error: not logged in\n", "not a session log"),
        ('[{"type": "system"', "its JSON breaks off"),
    ],
)
def test_junk_on_standard_input_fails_strict(text, reason):
    done = clinic("report", "-", "--strict", piped=text)
    assert (done.exit_code, f"<stdin>: {reason}" in done.stderr) == (1, True)


def test_endless_input_is_refused(monkeypatch):
    monkeypatch.setattr(piped, "MAX_BYTES", 10)
    assert "is longer than" in clinic("scan", "-").stderr


@pytest.mark.parametrize(
    ("most", "status", "words"),
    [
        ("0.02", 0, "The cost is $0.02, within"),
        ("$5", 0, "within --max-cost 5."),
        ("0.0199", 1, "$0.0200, which fails"),
        ("0", 1, "which fails --max-cost 0."),
    ],
)
def test_max_cost(most, status, words):
    done = clinic("report", "-", "--model", "gpt-5", "--strict", "--max-cost", most)
    assert (done.exit_code, words in done.stderr) == (status, True)


def test_unpriced_requests_warn_and_fail_only_a_strict_gate_on_cost():
    warned = clinic("report", "-", "--max-cost", "1")
    assert (warned.exit_code, "1 of 1 requests is unpriced" in warned.stderr) == (0, True)
    assert clinic("report", "-", "--max-cost", "1", "--strict").exit_code == 1
    assert clinic("report", "-", "--strict").exit_code == 0


def test_a_lower_bound_is_called_one():
    done = clinic("report", "-", "--max-cost", "1", "--strict", piped=lines(claude_run()[:-1]))
    assert (done.exit_code, "at least $0.04" in done.stderr) == (0, True)


@pytest.mark.parametrize("value", ["-1", "nan", "inf", "1,50", "five", "", "1e999"])
def test_a_bad_amount_is_refused(value):
    done = clinic("report", "-", f"--max-cost={value}")
    assert (done.exit_code, "--max-cost takes dollars" in done.stderr) == (2, True)
