import json

import pytest

from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Ask, Project, Run, Say, Toolbox, Wait
from tests.prescriptions.clinics import HEAVY, diagnose, given, ids, reasons, values

SETTINGS = ".pi/agent/settings.json"
SONNET = {"defaultProvider": "anthropic", "defaultModel": "claude-sonnet-4-6"}
WORDY = SUITES["C1"].scenarios[0].contents


def report(home, contents, settings, files=()):
    return diagnose(home, "pi", contents, {SETTINGS: json.dumps(settings), **dict(files)})


@pytest.mark.parametrize(("compaction", "reserve"), [({}, 16_384), ({"reserveTokens": 5000}, 5000)])
def test_compacting_sooner_lowers_the_default_models_window(home, compaction, reserve):
    prescription = given(
        report(home, [HEAVY], SONNET | {"compaction": compaction}), "C9-pi-compact"
    )
    (snippet,) = prescription.snippets
    overrides = json.loads(snippet.text)["providers"]["anthropic"]["modelOverrides"]
    limit = overrides["claude-sonnet-4-6"]["contextWindow"] - reserve
    assert f"{limit:,} tokens" in prescription.effect
    assert prescription.applicable


@pytest.mark.parametrize("settings", [{}, SONNET | {"defaultModel": "house-coder"}])
def test_no_window_is_set_for_a_model_that_the_logs_do_not_use(home, settings):
    diagnosis = report(home, [HEAVY], settings)
    assert "for each model" in reasons(diagnosis, "C9")
    assert "C9-pi-by-hand" in ids(diagnosis)


@pytest.mark.parametrize(("trust", "current"), [("always", '"max"'), ("ask", '"high"')])
def test_a_projects_setting_decides_only_if_it_is_trusted(home, trust, current):
    own = {"src/orchard/.pi/settings.json": '{"defaultThinkingLevel": "max"}'}
    settings = {"defaultThinkingLevel": "high", "defaultProjectTrust": trust}
    prescription = given(report(home, [*WORDY, Project()], settings, own), "C1-pi-effort")
    assert values(prescription) == [
        ("defaultThinkingLevel", current, "settings.json#L1", '"medium"')
    ]


def test_uncalled_tools_go_but_for_the_one_that_loads_skills(home):
    sessions = [session(Run("ls"), name=name, tools=Toolbox(30_000, spare=3)) for name in "abc"]
    (snippet,) = given(report(home, sessions, {}), "C6-pi-tools").snippets
    assert json.loads(snippet.text) == {"defaultTools": ["-edit", "-find", "-grep", "-write"]}


def test_the_hours_cache_is_a_variable_to_set_by_hand(home):
    breaks = session([Say(), Say(), Wait(20), Ask()] * 4, preamble=90_000)
    prescription = given(report(home, [breaks], {}), "C8-pi-hour")
    assert [snippet.text for snippet in prescription.snippets] == ["export PI_CACHE_RETENTION=long"]
    assert not prescription.applicable
