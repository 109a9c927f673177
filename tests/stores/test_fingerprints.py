import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from clinic import diagnose
from clinic.adapters.common import typed_prompt
from clinic.cli import clinic
from clinic.fixtures import write_home
from clinic.fixtures.script import Ask, Say, Script
from clinic.records import PromptMark
from clinic.stores import fingerprints
from clinic.stores.atomic import write_atomically

# As the first release wrote it. Never edit this: every later release must read it.
VERSION_1 = """
CREATE TABLE salt (id INTEGER PRIMARY KEY CHECK (id = 1), value BLOB NOT NULL);
CREATE TABLE prompts (
    home TEXT, fingerprint TEXT, origin TEXT, time REAL, session TEXT, harness TEXT,
    project TEXT, locator TEXT, length INTEGER, words INTEGER, answered INTEGER,
    setbacks INTEGER, PRIMARY KEY (home, fingerprint, origin)
) WITHOUT ROWID;
INSERT INTO salt VALUES (1, x'0102');
INSERT INTO prompts VALUES (
    '/h', '47fc1b4292adff185b72d7c5', 'o', 5.0, 's', 'dsh', '/p', 'log#L2', 30, NULL, 1, 2
);
PRAGMA user_version = 1;
"""


def asking(home, *names):
    scripts = [Script(name, [Ask("How do I start the staging server?"), Say()]) for name in names]
    truth = write_home(home, "dsh", scripts)
    return [Path(truth.session(name).log) for name in names]


def amnesia(home):
    return diagnose(home=home, only=["K1"]).indicators[0]


def create(script):
    fingerprints.location().parent.mkdir(parents=True)
    with closing(sqlite3.connect(fingerprints.location())) as database:
        database.executescript(script)


def test_fingerprints_outlive_the_logs_but_stay_within_their_home(tmp_path):
    old = asking(tmp_path / "mine", "a", "b")
    assert amnesia(tmp_path / "mine").status == "insufficient"
    for log in old:
        log.unlink()
    (new,) = asking(tmp_path / "mine", "c")
    (finding,) = amnesia(tmp_path / "mine").findings
    assert len(finding.sessions) == 3
    assert [evidence.locator.partition("#")[0] for evidence in finding.evidence] == [str(new)]
    asking(tmp_path / "theirs", "d")
    assert amnesia(tmp_path / "theirs").status == "insufficient"


def test_the_off_switch(tmp_path, monkeypatch):
    monkeypatch.setenv(fingerprints.OFF_SWITCH, "1")
    asking(tmp_path, "a", "b", "c")
    assert "switched off" in amnesia(tmp_path).reason
    assert not fingerprints.location().exists()


def test_inspecting_and_clearing(tmp_path):
    asking(tmp_path, "a", "b")
    amnesia(tmp_path)
    salt = fingerprints.load_salt()
    assert "fingerprints 1, sessions 2" in CliRunner().invoke(clinic, "fingerprints").output
    CliRunner().invoke(clinic, "fingerprints --clear")
    assert fingerprints.census() == []
    assert fingerprints.load_salt() != salt


def test_version_1_opens():
    create(VERSION_1)
    prompt = typed_prompt("Start  the Server!", fingerprints.load_salt(), path="", line=1, time=0)
    assert fingerprints.load("/h") == [
        PromptMark(
            fingerprint=prompt.fingerprint,
            origin="o",
            time=5,
            id="s",
            harness="dsh",
            project="/p",
            locator="log#L2",
            length=30,
            words=None,
            answered=True,
            setbacks=2,
        )
    ]


@pytest.mark.parametrize("fault", ["damaged", "newer"])
def test_a_store_that_cannot_be_understood_is_named_and_left_alone(tmp_path, fault):
    create("PRAGMA user_version = 99")
    if fault == "damaged":
        fingerprints.location().write_bytes(b"not a database" * 99)
    before = fingerprints.location().read_bytes()
    asking(tmp_path, "a", "b", "c")
    report = diagnose(home=tmp_path, only=["K1"])
    assert report.indicators[0].status == "insufficient"
    assert [problem.path for problem in report.problems] == [str(fingerprints.location())]
    assert fingerprints.location().read_bytes() == before


def test_a_folder_that_cannot_be_written_still_gives_a_verdict(tmp_path):
    folder = fingerprints.location().parent
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.touch()  # a file in the way stops even root
    asking(tmp_path, "a", "b", "c")
    assert amnesia(tmp_path).status == "finding"


def test_runs_at_once_lose_nothing(tmp_path):
    homes = [tmp_path / name for name in "abc"]
    for home in homes:
        asking(home, "a", "b")
    command = [sys.executable, "-m", "clinic", "scan", "--home"]
    runs = [subprocess.Popen([*command, home], stdout=subprocess.DEVNULL) for home in homes]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert fingerprints.census() == [(str(home), 1, 2) for home in homes]
    assert len({mark.fingerprint for home in homes for mark in fingerprints.load(str(home))}) == 1


def test_a_kill_in_mid_write_loses_nothing():
    create(VERSION_1)
    dying = """
import os
from clinic.stores import fingerprints
with fingerprints._open() as database:
    database.execute("PRAGMA cache_size = 1")
    database.execute("UPDATE prompts SET locator = zeroblob(1000000)")
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", dying], check=False).returncode == 9
    assert [mark.locator for mark in fingerprints.load("/h")] == ["log#L2"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_stored_files_are_private(home):
    asking(home, "a")
    diagnose()
    stored = [path for path in home.rglob("*") if "agent-clinic" in path.parts]
    assert len(stored) >= 4
    assert [path for path in stored if path.stat().st_mode & 0o077] == []


def test_a_failed_atomic_write_leaves_the_old_file_alone(tmp_path, monkeypatch):
    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", lambda _descriptor: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_atomically(tmp_path / "file", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("file", b"old")]
