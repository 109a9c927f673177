"""Logs and settings as people really keep them: in other folders, gzipped, re-saved, in a tar."""

import errno
import gzip
import json
import shutil
import tarfile
import tempfile

import pytest
from click.testing import CliRunner

from clinic import ClinicError, diagnose
from clinic.cli import clinic
from clinic.fixtures import HARNESSES, write_home
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Delegate, Read
from clinic.logs.archives import Tar
from clinic.settings.documents import Document

STORE = "AppData/Local/Packages/Claude_pzs8/LocalCache"
AGENT = "local-agent-mode-sessions/org/user/local_1/.claude"
XCODE = "Library/Developer/Xcode/CodingAssistant"


def one_log(home, harness="claude-code"):
    return write_home(home, harness, [session(Read("a.py"))]).sessions[0].log


@pytest.mark.parametrize(
    ("harness", "folder"),
    [
        ("claude-code", f"{STORE}/Roaming/Claude/{AGENT}"),
        ("claude-code", f"{STORE}/Local/Claude-3p/{AGENT}"),
        ("claude-code", f"AppData/Local/Claude-3p/{AGENT}"),
        ("claude-code", f"Library/Application Support/Claude-3p/{AGENT}"),
        ("claude-code", f"{XCODE}/ClaudeAgentConfig"),
        ("codex", f"{XCODE}/codex"),
    ],
)
def test_logs_are_found_where_other_apps_keep_them(tmp_path, harness, folder):
    own = tmp_path / one_log(tmp_path, harness).relative_to(tmp_path).parts[0]
    (tmp_path / folder).parent.mkdir(parents=True)
    own.rename(tmp_path / folder)
    assert diagnose(home=tmp_path).totals.requests == 2


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("harness", HARNESSES)
def test_gzipped_logs_give_the_same_sessions(tmp_path, harness, keep):
    def sessions():
        report = diagnose(home=tmp_path)
        return report.problems, sorted((s.id, s.parent or "", s.tokens) for s in report.sessions)

    write_home(tmp_path, harness, [session(Delegate([Read("a.py")]))])
    before = sessions()
    for log in list(tmp_path.rglob("*.jsonl")):
        log.with_name(f"{log.name}.gz").write_bytes(gzip.compress(log.read_bytes()))
        if not keep:
            log.unlink()
    assert sessions() == before


def test_a_gzipped_log_can_be_named_and_shown(tmp_path):
    packed = tmp_path / "old.jsonl.gz"
    packed.write_bytes(gzip.compress(one_log(tmp_path).read_bytes()))
    assert diagnose(packed).totals.requests == 2
    assert "Carry on." in CliRunner().invoke(clinic, ["show", f"{packed}#L3"]).stdout


def indented(data):
    return "\n".join(json.dumps(json.loads(row), indent=2) for row in data.splitlines()).encode()


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda data: data.decode().encode("utf-16"), "UTF-16"),
        (lambda data: data.decode().encode("utf-16-le"), "UTF-16"),
        (lambda data: data.decode().encode("utf-16-be"), "UTF-16"),
        (indented, "pretty-printed"),
        (lambda data: gzip.compress(data)[:-40], "gzip"),
    ],
)
def test_a_log_that_was_saved_wrongly_gets_one_message_with_the_cause(tmp_path, save, cause):
    log = one_log(tmp_path)
    log.write_bytes(save(log.read_bytes()))
    for report in (diagnose(home=tmp_path), diagnose(log)):
        (problem,) = report.problems
        assert cause in problem.reason


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{\n"a": 1,\n}', "no comma before"),
        ("a.json", b'{\n// hunter2\n"a": 1}', "line 2: JSON allows no comments"),
        ("a.json", b'{"a": "C:\\hunter2"}', "backslash"),
        ("a.json", b'{"a": {"b": 1}', "closing bracket"),
        ("a.json", "{}".encode("utf-16"), "UTF-16"),
        ("a.toml", b"[hunter2]\n[hunter2]\n", "twice"),
        ("a.toml", b"model = hunter2\n", "quotes"),
    ],
)
def test_settings_that_do_not_parse_name_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    (problem,) = Document(tmp_path / name).problems
    assert cause in problem.reason
    assert "hunter2" not in problem.reason


@pytest.fixture
def backup(tmp_path):
    home = tmp_path / "home"
    one_log(home)
    for name in (".claude/.credentials.json", ".claude.json", ".ssh/id_ed25519", "a/b/c/d.json"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("{}" if name.endswith("d.json") else "hunter2")
    with tarfile.open(tmp_path / "home.tgz", "w:gz") as tar:
        tar.add(home, ".")
    return tmp_path / "home.tgz"


def test_only_logs_are_copied_out_of_a_tar(backup, tmp_path, monkeypatch):
    def keep():
        copies.append(tmp_path / f"copy-{len(copies)}")
        return copies[-1].open("w+b")

    copies = []
    monkeypatch.setattr(tempfile, "TemporaryFile", keep)
    assert diagnose(home=backup).totals.requests == diagnose(backup).totals.requests == 2
    assert Tar(lambda: backup.open("rb"), "").open("a/b/c/d.json").read() == b"{}"
    assert b"Carry on." in copies[0].read_bytes()
    assert not any(b"hunter2" in copy.read_bytes() for copy in copies)


def test_a_full_temporary_folder_is_named(backup, monkeypatch):
    def fill(*_files):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", fill)
    with pytest.raises(ClinicError, match="TMPDIR"):
        diagnose(home=backup)
