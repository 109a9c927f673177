"""Plugins' servers and skills, and the setting that deletes old logs."""

import json

import pytest

from clinic import diagnose
from clinic.fixtures import NOW, write_home
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Consult, Read, Use

SERVERS = {"maps": {"command": "maps"}, "tides": {"url": "https://example.org"}}
CLAUDE, CODEX = ".claude/plugins/cache/shop/kit/1.0", ".codex/plugins/cache/shop/kit/1.0"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))


def install(home, folder, *steps, servers=None, enabled=True):
    harness = "codex" if folder == CODEX else "claude-code"
    write_home(home, harness, [session(Read("a.py"), *steps, days_ago=40)])
    for skill in ("chart", "sound"):
        put(home / folder / "skills" / skill / "SKILL.md", f"---\nname: {skill}\n---\n")
    if servers:
        put(home / folder / ".mcp.json", servers)
    put(home / ".codex/config.toml", f'[plugins."kit@shop"]\nenabled = {json.dumps(enabled)}\n')
    put(home / ".claude/settings.json", {"enabledPlugins": {"kit@shop": enabled}})
    record = {"kit@shop": [{"scope": "user", "installPath": f"/where/it/was/{CLAUDE}"}]}
    put(home / ".claude/plugins/installed_plugins.json", {"version": 2, "plugins": record})


def judge(home, indicator):
    report = diagnose(home=home, now=NOW, only=indicator)
    assert not report.problems
    snippets = [snippet for each in report.prescriptions for snippet in each.snippets]
    assert not any("cache" in snippet.path for snippet in snippets)
    subjects = sorted(finding.subject for finding in report.indicators[0].findings)
    return subjects, " ".join(snippet.text for snippet in snippets), report.withdrawn


@pytest.mark.parametrize("file", [SERVERS, {"mcpServers": SERVERS}])
def test_an_idle_server_of_a_claude_code_plugin_is_denied(tmp_path, file):
    install(tmp_path, CLAUDE, Use("plugin_kit_maps", "find"), servers=file)
    subjects, snippet, _withdrawn = judge(tmp_path, "A1")
    assert subjects == ["plugin:kit:tides"]
    assert '"mcp__plugin_kit_tides"' in snippet


def test_a_server_can_be_declared_in_the_manifest(tmp_path):
    install(tmp_path, CLAUDE)
    put(tmp_path / CLAUDE / ".claude-plugin/plugin.json", {"name": "kit", "mcpServers": SERVERS})
    assert judge(tmp_path, "A1")[0] == ["plugin:kit:maps", "plugin:kit:tides"]


@pytest.mark.parametrize("folder", [CLAUDE, CODEX])
def test_a_plugin_that_is_switched_off_is_not_idle(tmp_path, folder):
    install(tmp_path, folder, servers=SERVERS, enabled=False)
    assert judge(tmp_path, "A1")[0] == judge(tmp_path, "A2")[0] == []


def test_a_plugin_of_idle_skills_alone_is_switched_off_whole(tmp_path):
    install(tmp_path, CLAUDE)
    subjects, snippet, _withdrawn = judge(tmp_path, "A2")
    assert subjects == ["kit:chart", "kit:sound"]
    assert json.loads(snippet) == {"enabledPlugins": {"kit@shop": False}}


@pytest.mark.parametrize("name", ["kit:chart", "chart"])
def test_a_plugin_that_is_partly_in_use_stays_on(tmp_path, name):
    install(tmp_path, CLAUDE, Consult(name))
    subjects, snippet, (withdrawn,) = judge(tmp_path, "A2")
    assert (subjects, snippet) == (["kit:sound"], "")
    assert "/plugin" in withdrawn.reason


def test_codex_switches_off_the_parts_of_a_plugin_in_its_own_config(tmp_path):
    install(tmp_path, CODEX, Use("maps", "find"), Consult("chart"), servers=SERVERS)
    subjects, snippet, _withdrawn = judge(tmp_path, "A1")
    assert subjects == ["tides"]
    assert '[plugins."kit@shop".mcp_servers.tides]' in snippet
    subjects, snippet, _withdrawn = judge(tmp_path, "A2")
    assert subjects == ["kit:sound"]
    assert 'name = "kit:sound"' in snippet


@pytest.mark.parametrize(
    ("kept", "age", "since", "cuts_period", "cuts_window"),
    [
        (None, 5, "90d", True, True),
        (None, 5, "7d", False, True),
        (None, 29, None, True, True),
        (None, 5, None, False, True),
        (365, 5, "90d", False, False),
    ],
)
def test_retention_is_named_where_it_cuts(tmp_path, kept, age, since, cuts_period, cuts_window):
    write_home(tmp_path, "claude-code", [session(Read("a.py"), days_ago=age)])
    put(tmp_path / ".claude/settings.json", {"cleanupPeriodDays": kept})
    report = diagnose(home=tmp_path, now=NOW, since=since, only="A1")
    assert any("cleanupPeriodDays" in note for note in report.notes) == cuts_period
    assert ("cleanupPeriodDays" in report.indicators[0].reason) == cuts_window


@pytest.mark.parametrize(("age", "is_named"), [("2w", True), ("12m", False)])
def test_gemini_has_a_retention_setting_too(tmp_path, age, is_named):
    write_home(tmp_path, "gemini-cli", [session(Read("a.py"))])
    put(tmp_path / ".gemini/settings.json", {"general": {"sessionRetention": {"maxAge": age}}})
    notes = diagnose(home=tmp_path, now=NOW, since="90d", only="A1").notes
    assert any("after 14 days" in note and "maxAge" in note for note in notes) == is_named
