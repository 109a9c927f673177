import io
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
import zstandard

from clinic import ClinicError, diagnose
from clinic.fixtures import write_home
from clinic.fixtures.script import Ask, Run, Say, Script
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options
from tests.pipeline.team import NOW, SESSIONS, write_member


@pytest.fixture
def ann(tmp_path):
    return write_member(tmp_path / "ann")


def report(*homes, **options):
    return build_report(Options(homes=tuple(map(str, homes)), now=NOW, **options))


@pytest.mark.parametrize("days", [None, 1.5, 1.9999])
def test_a_copy_of_a_home_adds_nothing(ann, tmp_path, days):
    since = days and NOW - timedelta(days=days)
    copy = shutil.copytree(ann, tmp_path / "copy")
    assert report(ann, copy, since=since).totals == report(ann, since=since).totals


@pytest.mark.parametrize(("harness", "ending"), [("dsh", ".zstd"), ("codex", ".zst")])
def test_an_older_plain_copy_does_not_hide_a_compressed_log(tmp_path, harness, ending):
    script = Script("long", [Ask(), *[Run("make", "ok")] * 20, Say()])
    truth = write_home(tmp_path / "new", harness, [script])
    log = truth.session("long").log
    data = log.read_bytes()
    if log.suffix == ending:
        data = zstandard.open(io.BytesIO(data)).read()
    log.unlink()
    plain = Path(str(log).removesuffix(ending))
    Path(f"{plain}{ending}").write_bytes(zstandard.compress(data))
    older = tmp_path / "old" / plain.relative_to(truth.home)
    older.parent.mkdir(parents=True)
    lines = data.splitlines(keepends=True)
    older.write_bytes(b"".join(lines[: len(lines) // 2]))
    assert report(tmp_path / "old", truth.home).totals.requests == truth.totals["requests"]


def test_a_session_with_no_work_is_counted_once_too(tmp_path):
    log = write_home(tmp_path / "ann", "codex", [Script("idle", [Ask()])]).session("idle").log
    log.write_bytes(log.read_bytes().splitlines(keepends=True)[0])
    copy = shutil.copytree(tmp_path / "ann", tmp_path / "copy")
    assert report(tmp_path / "ann", copy).totals.sessions == 1


def test_a_home_without_logs_is_not_lost_among_the_others(ann, tmp_path):
    archive = shutil.make_archive(str(tmp_path / "packed"), "zip", tmp_path, "ann")
    assert [problem.path for problem in report(ann, archive).problems] == [archive]


@pytest.mark.parametrize(
    ("private", "sessions"), [(".claude", SESSIONS - 2), (".config", SESSIONS), (".", 0)]
)
def test_a_private_folder_is_a_problem_and_the_rest_is_read(ann, monkeypatch, private, sessions):
    closed = f"{ann / private}{os.sep}"

    def refusing(call):  # permissions would not stop root
        def guarded(path, *arguments, **keywords):
            if str(path).startswith(closed):
                raise PermissionError(13, "Permission denied", str(path))
            return call(path, *arguments, **keywords)

        return guarded

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", refusing(os.stat))
        patch.setattr(os, "lstat", refusing(os.lstat))
        found = report(ann)
    assert found.totals.sessions == sessions
    assert {problem.reason for problem in found.problems} == {"cannot be read: Permission denied"}


@pytest.mark.skipif(os.name == "nt", reason="Windows does not delete a folder that is in use")
def test_a_deleted_current_folder_stops_only_a_relative_path(ann, tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert diagnose(home=ann).totals.sessions == SESSIONS
    with pytest.raises(ClinicError, match="has been deleted"):
        diagnose("logs")


@pytest.mark.parametrize("arguments", [{"home": ""}, {"since": "1d", "until": "7d"}])
def test_a_scope_that_is_a_mistake_is_not_a_clean_report(arguments):
    with pytest.raises(ClinicError, match="is empty"):
        diagnose(**arguments)
