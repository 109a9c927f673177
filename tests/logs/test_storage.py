import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner

from clinic.adapters import ADAPTERS
from clinic.cli import clinic
from clinic.logs import database, documents
from clinic.logs.reader import LogReader
from clinic.pipeline import workers
from tests.logs.harnesses import PAGES, SCHEMA, TABLES

WRITER = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
for statement in sys.stdin:
    database.execute(statement).fetchall()
    print(flush=True)
"""


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for adapter in (TABLES, PAGES):
        monkeypatch.setitem(ADAPTERS, adapter.name, adapter)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "家 #1?%" / ".tables" / "tables.db"
    path.parent.mkdir(parents=True)
    return path


@pytest.fixture
def write(file):
    """Runs statements as a live harness does: in another process, which keeps the file open."""
    command = [sys.executable, "-S", "-c", WRITER, file]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as live:

        def write(*statements):
            for statement in statements:
                print(statement, file=live.stdin, flush=True)
                assert live.stdout.readline()

        write("PRAGMA synchronous = OFF", "PRAGMA journal_mode = WAL", SCHEMA)
        write(*[step("stuck/1", "make --token hunter2")] * 5, step("calm", "ls"))
        yield write


def step(session, command):
    return f"INSERT INTO steps VALUES ('{session}', '{json.dumps({'command': command})}')"


def run(*arguments):
    return CliRunner().invoke(clinic, list(map(str, arguments)), catch_exceptions=False)


def report(*arguments):
    return json.loads(run("report", "--format", "json", "--jobs", 1, *arguments).stdout)


def calls(found):
    return {session["id"]: session["tool_calls"] for session in found["sessions"]}


def evidence(found):
    return [e for i in found["indicators"] for f in i["findings"] for e in f["evidence"]]


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def with_speaker(excerpt):
    return excerpt.replace(" ──\n", " ── Call to shell\n") + "\n"


def test_evidence_in_a_database_opens(file, write):
    first = evidence(report("--home", file.parents[1], "--excerpts"))[0]
    assert first["locator"] == f"{file / 'stuck%2F1'}#L1"
    assert first["excerpt"].startswith("── L1 ──\ncommand: make --token")
    assert run("show", first["locator"]).stdout == with_speaker(first["excerpt"])
    assert "hunter2" not in first["excerpt"]
    assert "has no line 6" in run("show", f"{file / 'stuck%2F1'}#L6").stderr
    assert "is a database" in run("show", file).stderr


def test_a_write_to_the_wal_has_only_its_session_read_again(file, write, monkeypatch):
    assert calls(report(file.parent)) == {"stuck/1": 5, "calm": 1}
    read, analyse = [], workers.analyse_source
    monkeypatch.setattr(
        workers, "analyse_source", lambda *task: read.extend(task[0].files) or analyse(*task)
    )
    write(step("calm", "pwd"))
    assert calls(report(file.parent)) == {"stuck/1": 5, "calm": 2}
    assert [unit.path for unit in read] == [str(file / "calm")]


@pytest.mark.parametrize("state", ["live", "crashed", "without shm", "closed", "renamed"])
def test_a_database_is_read_whole_and_left_untouched(file, write, tmp_path, state):
    folder = file.parent if state == "live" else shutil.copytree(file.parent, tmp_path / "copy")
    if state == "without shm":
        (folder / "tables.db-shm").unlink()
    if state in ("closed", "renamed"):
        with closing(sqlite3.connect(folder / file.name)) as last:
            last.execute("PRAGMA wal_checkpoint")
    if state == "renamed":
        (folder / file.name).rename(folder / "backup.sqlite")
    before = contents(folder)
    found = report(folder)
    assert (calls(found), found["problems"]) == ({"stuck/1": 5, "calm": 1}, [])
    assert contents(folder) == before


def test_a_database_in_an_archive(file, write, tmp_path):
    archive = shutil.make_archive(tmp_path / "home", "zip", file.parents[1])
    found = report("--home", archive)
    assert calls(found) == {"stuck/1": 5, "calm": 1}
    assert "command: make" in run("show", evidence(found)[0]["locator"]).stdout


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        (["PRAGMA journal_mode = DELETE", "BEGIN EXCLUSIVE"], "database is locked"),
        (["ALTER TABLE steps RENAME TO steps_v2"], "upgrade clinic"),
        (["ALTER TABLE steps RENAME data TO body"], "no such column: data"),
        (["PRAGMA writable_schema = ON", "UPDATE sqlite_master SET sql = 'CREATE ?'"], "malformed"),
    ],
)
def test_an_unusable_database_is_named_and_the_rest_is_read(
    file, write, monkeypatch, statements, reason
):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0)
    write(*statements)
    (file.parent / "page.json").write_text('{"steps": [{"command": "ls"}]}')
    found = report(file.parent)
    assert calls(found) == {"page.json": 1}
    assert [(p["path"], reason in p["reason"]) for p in found["problems"]] == [(str(file), True)]


def test_a_change_during_a_read_without_locks_is_noticed(file):
    with closing(sqlite3.connect(file)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
    with (
        pytest.raises(OSError, match="changed"),
        database.connect(str(file)),
        closing(sqlite3.connect(file)) as writer,
    ):
        writer.execute(SCHEMA)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_documents_are_found_in_a_folder_and_cited_by_line(tmp_path, encoding, newline):
    text = json.dumps({"steps": [{"command": 'make "{" \ud83d'}] * 5}, indent=2)
    for name in ("chat.json", "auth.json"):
        (tmp_path / name).write_text(text, encoding, newline=newline)
    (tmp_path / "settings.json").write_text('{"type": "any", "sessionId": "1"}')
    found = report(tmp_path, "--excerpts")
    assert (calls(found), found["problems"]) == ({"chat.json": 5}, [])
    first, second, *_rest = evidence(found)
    assert [first["locator"], second["locator"]] == [
        f"{tmp_path / 'chat.json'}#L{n}" for n in (3, 6)
    ]
    assert second["excerpt"] == '── L6 ──\ncommand: make "{" \ufffd'
    shown = run("show", f"{tmp_path / 'chat.json'}#L3-L8").stdout
    assert shown == with_speaker(first["excerpt"]) + with_speaker(second["excerpt"])


def test_any_line_of_a_document_is_shown_without_secrets(tmp_path):
    path = tmp_path / "chat.json"
    path.write_text(json.dumps({"steps": [{"env": {"ANY": "hunter2"}}, {"a": 1}]}, indent=2))
    assert "hunter2" not in "".join(run("show", f"{path}#L{n}").stdout for n in range(1, 13))
    assert "--offset 5." in run("show", f"{path}#L3-L10", "--limit", 1).stderr
    assert run("show", f"{path}#L3-L10", "--offset", 5).stdout == "── L8 ──\na: 1\n"


def test_parts_of_parts_know_their_lines():
    outer = documents.Record(10, b"[\n[1],\n[\n1,\n1]]")
    _first, inner = outer.parts(msgspec.json.decode(outer.data, type=list[msgspec.Raw]))
    parts = inner.parts(msgspec.json.decode(inner.data, type=list[msgspec.Raw]))
    assert list(parts) == [(13, b"1"), (14, b"1")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [('{"steps": [', "truncated"), ("[" * 100_000, "too deeply"), (" " * (2 << 20), "than 1 MiB")],
    ids=["cut", "deep", "large"],
)
def test_an_unusable_document_is_named(tmp_path, monkeypatch, text, reason):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 1 << 20)
    (tmp_path / "a.json").write_text(text)
    reader = LogReader()
    assert documents.read_document(str(tmp_path / "a.json"), reader) is None
    assert [reason in problem.reason for problem in reader.problems] == [True]


def test_the_own_home_is_read_beside_a_harness_that_has_none(file, write):
    shutil.copytree(file.parent, Path.home() / ".tables")
    assert calls(report()) == {"stuck/1": 5, "calm": 1}
    shutil.rmtree(Path.home() / ".tables")
    assert run("history").exit_code == 0
