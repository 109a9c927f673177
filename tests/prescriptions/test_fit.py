"""Advice fits what the evidence shows, and does no harm to the rest."""

import pytest

from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Run
from tests.prescriptions.clinics import LOUD, diagnose, given, ids


@pytest.mark.parametrize(("chars", "is_given"), [(8000, True), (19_000, False)])
def test_a_limit_that_loses_text_spares_the_reads_of_every_session(home, chars, is_given):
    reader = session(Run("sed -n 1,400p app.py", "x" * chars), name="reader")
    report = diagnose(home, "codex", [LOUD, reader])
    assert ("E3-codex-output" in ids(report)) == is_given
    if is_given:
        advice = given(report, "E3-codex-output")
        tokens = int(advice.settings[0].suggested)
        assert tokens * 4 >= chars
        assert f"{tokens:,} tokens are about" in advice.effect


@pytest.mark.parametrize(("command", "helps"), [("cargo build", True), ("git push", False)])
def test_a_writable_folder_is_advised_only_where_it_can_help(home, command, helps):
    asked = [Run(f"{command} {n}", fate="allowed") for n in range(5)]
    report = diagnose(home, "codex", [session(asked)])
    assert ("writable_roots" in " ".join(given(report, "N3-codex-workspace").steps)) == helps


def test_the_advice_gives_the_same_wait_as_the_finding(home):
    asked = [Run(f"make {n}", fate="allowed", seconds=1200) for n in range(5)]
    report = diagnose(home, "dsh", [session(asked)])
    assert "waited about 1 h 40 min" in given(report, "N3-dsh-workspace").effect
