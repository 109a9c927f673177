import json
import shlex

import pytest
import zstandard
from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import NOW, write_home
from clinic.fixtures.script import Ask, Say, Script, Server


def run(*arguments):
    return CliRunner().invoke(clinic, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "日志#1.jsonl.zstd"
    path.write_bytes(b"".join(zstandard.compress(b'{"n": %d}\n' % n) for n in range(1, 301)))
    return path


def test_show_opens_a_line_or_a_range(log):
    assert run("show", f"{log}#L7").stdout == "── L7 ──\nn: 7\n"
    assert run("show", f"{log}#L7-L8", "--raw").stdout == '{"n": 7}\n{"n": 8}\n'


def test_show_pages(log):
    first = run("show", log, "--raw")
    assert (first.stdout.count("\n"), "--offset 200" in first.stderr) == (200, True)
    assert (
        run("show", f"{log}#L11-L99", "--raw", "--offset", 5, "--limit", 1).stdout == '{"n": 16}\n'
    )
    assert run("show", log, "--limit", 5001).exit_code == 2


@pytest.mark.parametrize("flags", [[], ["--raw"]])
def test_show_masks_secrets_and_disarms_escape_codes(tmp_path, flags):
    row = {
        "arguments": json.dumps({"command": "deploy --token hunter2", "password": "hunter2"}),
        "env": {"ANYTHING": "hunter2"},
        "args": ["--api-key", "hunter2"],
        "text": "\x1b[2J\x9b",
    }
    (tmp_path / "log").write_text(f"{json.dumps(row)}\napi_key = 'hunter2' \x1b[2J")
    shown = run("show", tmp_path / "log", *flags).stdout
    assert shown.count("[secret]") == 5
    assert [bad for bad in ("hunter2", "\x1b", "\x9b") if bad in shown] == []


SETTINGS = {
    "a.json": json.dumps(
        {
            "atlas-server": {
                "args": ["atlas-server", "--login", "hushlisted"],
                "env": {"ACCESS": 'hushé "two" hush', "PIN": 4711},
                "headers": {"X-Team": "hush"},
                "timeout": 30,
            }
        },
        indent=2,
    ),
    "a.toml": """[atlas-server]
http_headers = { X-Team = "hush", PIN = 4711 }
env.DOTTED = 'hush'
timeout = 30
[other.env]
ACCESS = '''
hush, on a line
'''
""",
    "a.YAML": """- name: atlas-server
  headers: {X-Team: hush, PIN: 4711}
  env:
    ACCESS: hush, and hush
    QUOTED: 'it''s hush'
    FOLDED: >
      hushfolded
  timeout: 30
""",
}


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_show_masks_what_settings_hand_to_a_server(tmp_path, name, newline):
    (tmp_path / name).write_text(SETTINGS[name], encoding="utf-8-sig", newline=newline)
    lines = range(1, len(SETTINGS[name].splitlines()) + 1)
    shown = "".join(run("show", f"{tmp_path / name}#L{n}", "--raw").stdout for n in lines)
    assert [secret for secret in ("hush", "4711") if secret in shown] == []
    assert all(kept in shown for kept in ("atlas-server", "X-Team", "ACCESS", " 30"))


def test_show_refuses_settings_that_it_cannot_mask(tmp_path):
    (tmp_path / "a.toml").write_text("[env\nACCESS = 'hush'")
    result = run("show", tmp_path / "a.toml")
    assert (result.exit_code, result.stdout, "cannot be parsed" in result.stderr) == (2, "", True)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("#L301", "ends at line 300"),
        ("#L0", "not a locator"),
        ("#L9-L2", "not a locator"),
        ("x#L1", "cannot be read"),
    ],
)
def test_show_explains_a_bad_locator(log, ending, message):
    result = run("show", f"{log}{ending}")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_show_does_not_open_credentials(tmp_path):
    (tmp_path / "auth.json").write_text("{}")
    assert "holds credentials" in run("show", tmp_path / "auth.json").stderr


def test_scan_says_where_it_looked(home):
    result = run("scan")
    assert result.exit_code == 0
    assert f"{home / '.dsh' / 'sessions'}: not there" in result.stdout
    assert "clinic demo" in result.stdout


def test_scan_names_what_it_could_not_read(home):
    write_home(home, "dsh", [Script("sound", [Ask(), Say()])])
    (home / ".dsh/sessions/session.jsonl").write_text("nonsense\n")
    shown = run("scan").stdout
    assert "Requests: 1\n" in shown
    assert "session.jsonl: 1 line left out as malformed" in shown


def test_scan_never_gives_an_unknown_price_as_nothing(home):
    write_home(home, "dsh", [Script("odd", [Ask(), Say()], model="home-made")])
    shown = run("scan").stdout
    assert (shown.count("Unpriced"), "$0" in shown) == (2, False)


def test_explain_gives_the_thresholds_in_force(home):
    (home / ".clinic.toml").write_text("E3.min_count = 8")
    shown = run("explain", "e3").stdout
    assert all(part in shown for part in ("Rule:", "False alarms:", "Remedy:", "8 (default 5)"))
    assert "E3.min_count=8" in run("explain").stdout


@pytest.mark.parametrize(
    "arguments", [["explain", "C4"], ["scan", "gone"], ["scan", "--set", "E3"]]
)
def test_a_call_that_cannot_be_carried_out_exits_with_2(arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout, "Error:" in result.stderr) == (2, "", True)


def test_commands_in_a_report_name_the_home_that_it_is_about(tmp_path):
    write_home(
        tmp_path / "a b", "dsh", [Script("old", [Ask(), Say()], days_ago=40), Server("idle")]
    )
    shown = run(
        "report", "--home", tmp_path / "a b", "--only", "A1", "--now", NOW.isoformat()
    ).stdout
    command = next(line for line in shown.splitlines() if line.strip().startswith("clinic apply"))
    assert run(*shlex.split(command)[1:], "--now", NOW.isoformat(), "--yes").exit_code == 0
