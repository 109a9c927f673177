"""Reading the current value through each harness's layers."""

import json

import pytest

from clinic.changes.plan import plan
from clinic.fixtures import NOW, write_home
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Project, Run
from clinic.pipeline.options import Options
from clinic.pipeline.prescribe import judge
from tests.prescriptions.clinics import (
    HEAVY,
    LONG_READS,
    LOUD,
    OLD,
    diagnose,
    given,
    ids,
    reasons,
    values,
)

SHELL = "env.BASH_MAX_OUTPUT_LENGTH"
SPILL = "spill-policy.config.maxInlineTokens"
CLAUDE = ".claude/settings.json"
PATCH = ".dsh/profiles/{}/cordis.patch.yml"
COMPACTION = "- id: compaction-basic\n  config: {{{}}}\n"


def applied(home, id_):
    """The text of each file that the prescription would change."""
    treatment = judge(Options(homes=(str(home),), now=NOW), [id_.partition("-")[0]])[1]
    (advice,) = (each for each in treatment.advice if each.id == id_)
    return {r.path.relative_to(home).as_posix(): r.after.decode() for r in plan(advice.edits)}


def test_the_shipped_default(home):
    prescription = given(diagnose(home, "claude-code", [LOUD]), "E3-claude-code-shell")
    assert values(prescription) == [(SHELL, "30000", "the agent's default", '"5000"')]
    assert prescription.applicable


def test_the_strongest_layer_is_shown_and_changed(home):
    local = "src/orchard/.claude/settings.local.json"
    files = {
        CLAUDE: '{"env": {"BASH_MAX_OUTPUT_LENGTH": "100"}}',
        local: '{\n"env": {"KEY": "hunter2x", "BASH_MAX_OUTPUT_LENGTH": "90000"}}',
    }
    report = diagnose(home, "claude-code", [LOUD, Project()], files)
    prescription = given(report, "E3-claude-code-shell")
    assert values(prescription) == [(SHELL, '"90000"', "settings.local.json#L2", '"5000"')]
    assert "hunter2x" not in repr(report)
    assert list(applied(home, prescription.id)) == [local]


def test_another_spelling_of_the_setting_is_changed_where_it_stands(home):
    diagnose(home, "claude-code", [LOUD], {CLAUDE: '{"bashOutputMaxChars": 50000}'})
    assert applied(home, "E3-claude-code-shell") == {CLAUDE: '{"bashOutputMaxChars": 5000}'}


def test_a_variable_of_the_shell(home, monkeypatch):
    monkeypatch.setenv("BASH_MAX_OUTPUT_LENGTH", "60000")
    report = diagnose(home, "claude-code", [LOUD], homes=())
    assert values(given(report, "E3-claude-code-shell"))[0][1:3] == (
        '"60000"',
        "an environment variable",
    )


def test_a_value_that_is_as_good_withdraws_the_prescription(home):
    report = diagnose(
        home, "codex", [LOUD], {".codex/config.toml": "# mine\ntool_output_token_limit = 900\n"}
    )
    assert not [id_ for id_ in ids(report) if id_.startswith("E3")]
    assert "is already 900" in reasons(report, "E3")
    assert "config.toml#L2" in reasons(report, "E3")


@pytest.mark.parametrize("trust", ["trusted", "untrusted"])
def test_codex_reads_only_a_trusted_project(home, trust):
    own = "src/orchard/.codex/config.toml"
    entry = f'[projects.{json.dumps(str(home / "src" / "orchard"))}]\ntrust_level = "{trust}"\n'
    diagnose(
        home,
        "codex",
        [LOUD, Project()],
        {".codex/config.toml": entry, own: "tool_output_token_limit = 30000\n"},
    )
    assert list(applied(home, "E3-codex-output")) == [
        own if trust == "trusted" else ".codex/config.toml"
    ]


def test_a_file_that_does_not_parse_is_left_alone(home):
    report = diagnose(home, "claude-code", [LOUD], {CLAUDE: "{,}"})
    assert "cannot be read or parsed" in reasons(report, "E3")
    assert not any(prescription.applicable for prescription in report.prescriptions)


def test_logs_that_were_named_by_path_have_no_settings(home):
    write_home(home, "claude-code", [LOUD])
    report = diagnose(home, paths=(str(home / ".claude" / "projects"),))
    prescription = given(report, "E3-claude-code-shell")
    assert values(prescription) == [(SHELL, "", "the current value was not read", '"5000"')]
    assert not prescription.applicable


def test_dsh_keeps_the_other_keys_of_a_row(home):
    mine = "- id: tool-fs\n  config:\n    readLimit: 500\n"
    diagnose(
        home, "dsh", [LONG_READS], {PATCH.format("acp"): mine, PATCH.format("headless"): "[]\n"}
    )
    assert applied(home, "E3-dsh-read") == {
        PATCH.format("acp"): mine + "    readMaxBytes: 5800\n",
        PATCH.format("headless"): "- id: tool-fs\n  config:\n    readMaxBytes: 5800\n",
    }


def test_the_home_patch_of_dsh_wins_over_a_profile(home):
    row = "- id: spill-policy\n  config:\n    maxInlineTokens: {}\n"
    files = {PATCH.format("acp"): row.format(10), ".dsh/cordis.patch.yml": row.format(9000)}
    diagnose(home, "dsh", [LOUD], files)
    assert applied(home, "E3-dsh-output") == {".dsh/cordis.patch.yml": row.format(1200)}


def test_the_other_releases_spill_key_is_no_limit(home):
    files = {".dsh/cordis.patch.yml": "- id: spill-policy\n  config:\n    maxInlineBytes: 100\n"}
    prescription = given(diagnose(home, "dsh", [LOUD], files), "E3-dsh-output")
    assert values(prescription) == [(SPILL, "unset", "cordis.patch.yml#L1", "1200")]


def test_dsh_0_1_gets_its_own_spill_key(home):
    log = home / ".dsh/sessions/p/s/session.v3.jsonl"
    rows = [{"type": "session", "version": 3, "id": "s", "createdAt": 1, "cwd": "/p"}]
    for n in range(6):
        result = {"toolCallId": f"c{n}", "content": [{"type": "text", "text": f"{n}" * 20_000}]}
        rows += [
            {
                "type": "tool/call",
                "time": 2,
                "data": {"callId": f"c{n}", "name": "bash", "arguments": "{}"},
            },
            {
                "type": "tool/result",
                "time": 3,
                "data": {"message": {"source": {"callId": f"c{n}"}, "content": [result]}},
            },
        ]
    report = diagnose(home, files={log: "".join(json.dumps(row) + "\n" for row in rows)})
    (snippet,) = given(report, "E3-dsh-output").snippets
    assert snippet.text == "- id: spill-policy\n  config:\n    maxInlineBytes: 4000"


def test_the_web_profile_ignores_a_patch_to_the_file_tool(home):
    report = diagnose(home, "dsh", [LONG_READS], {PATCH.format("web"): "[]"})
    assert "web profile ignores patches to tool-fs" in reasons(report, "E3")
    assert "E3-dsh-ranges" in ids(report)


def test_the_config_of_a_disabled_row_is_not_changed(home):
    files = {".dsh/cordis.patch.yml": "- id: spill-policy\n  disabled: true\n"}
    assert "disables spill-policy" in reasons(diagnose(home, "dsh", [LOUD], files), "E3")


def test_a_computed_value_is_not_replaced(home):
    files = {".dsh/cordis.patch.yml": "- id: tool-fs\n  config: !!js load()\n"}
    assert "with an expression" in reasons(diagnose(home, "dsh", [LONG_READS], files), "E3")


def test_dsh_is_not_given_two_ways_to_retain(home):
    files = {".dsh/cordis.patch.yml": "- id: compaction-basic\n  config:\n    retainRatio: 0.3\n"}
    prescription = given(diagnose(home, "dsh", [HEAVY], files), "C9-dsh-compact")
    (snippet,) = prescription.snippets
    assert "retainRatio: 0.02" in snippet.text
    assert "retainTokens" not in snippet.text
    assert not prescription.applicable


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("readLimit: 500", "- id: tool-fs\n  config:\n    readLimit: 500\n    readMaxBytes: 5800"),
        (
            "root: !!js secret()",
            "# In the entry on line 1, set this and keep the rest:\n"
            "# config:\n#   readMaxBytes: 5800",
        ),
    ],
)
def test_a_pasted_patch_loses_none_of_the_users_keys(home, other, expected):
    files = {".dsh/cordis.patch.yml": f"- id: tool-fs\n  config:\n    {other}\n"}
    (snippet,) = given(diagnose(home, "dsh", [LONG_READS], files), "E3-dsh-read").snippets
    assert snippet.text == expected


def test_a_row_without_an_id_cannot_be_patched_from_outside(home):
    row = "- insert:\n  - name: '@deepseek-ai/dsh-mcp-client'\n    config: {serverName: atlas}\n"
    report = diagnose(home, "dsh", [OLD], {".dsh/cordis.patch.yml": row})
    (snippet,) = given(report, "A1-dsh-servers").snippets
    assert snippet.text == "# In the entry on line 2, set this and keep the rest:\n# disabled: true"
    assert applied(home, "A1-dsh-servers") == {
        ".dsh/cordis.patch.yml": row + "    disabled: true\n"
    }


def test_claude_code_is_given_only_server_names_that_it_accepts(home):
    servers = {name: {"command": "x"} for name in ("plain-1", "docs.example com", "数据")}
    files = {".claude.json": json.dumps({"mcpServers": servers})}
    prescription = given(diagnose(home, "claude-code", [OLD], files), "A1-claude-code-servers")
    assert json.loads(applied(home, prescription.id)[CLAUDE]) == {
        "deniedMcpServers": [{"serverName": "plain-1"}],
        "permissions": {"deny": ["mcp__docs_example_com"]},
    }
    assert "No setting can name 数据" in prescription.steps[-1]


@pytest.mark.parametrize(
    ("harness", "path", "text", "reason"),
    [
        (
            "claude-code",
            CLAUDE,
            '{"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "40"}}',
            "also decides",
        ),
        ("dsh", PATCH.format("acp"), COMPACTION.format("auto: false"), "auto also decides"),
        (
            "dsh",
            PATCH.format("acp"),
            COMPACTION.format("thresholdRatio: 0.05, retainRatio: 0.03"),
            "Nothing to change",
        ),
    ],
)
def test_the_users_own_way_of_compacting_is_left_alone(home, harness, path, text, reason):
    report = diagnose(home, harness, [HEAVY], {path: text})
    assert reason in reasons(report, "C9")
    assert f"C9-{harness}-compact" not in ids(report)


def test_a_saving_is_a_bound_if_one_profile_ignores_the_change(home):
    files = {PATCH.format("web"): "[]", PATCH.format("acp"): "[]"}
    assert given(diagnose(home, "dsh", [HEAVY], files), "C9-dsh-compact").saving.basis == "bound"


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        (
            'prefix_rule(\n pattern = ["git", ["reset", "x"]], decision = "forbidden")',
            "Nothing to change",
        ),
        ('prefix_rule(pattern=["git", "reset", "--hard", "HEAD"], decision="prompt")', ""),
        ('prefix_rule(pattern=["git"], decision="allow")', ""),
        ('# prefix_rule(pattern=["git"], decision="prompt")', ""),
        ('prefix_rule(pattern=["git"', "cannot be read or parsed"),
    ],
)
def test_the_rules_that_codex_has_count(home, rules, reason):
    files = {".codex/rules/default.rules": rules}
    report = diagnose(home, "codex", [session(Run("git reset --hard"))], files)
    assert reason in reasons(report, "N2")
    assert ("N2-codex-ask" in ids(report)) == (not reason)
