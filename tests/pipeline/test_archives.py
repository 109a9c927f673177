import gzip
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from clinic import ClinicError, diagnose
from clinic.cli import clinic
from clinic.logs.paths import canonical
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options
from tests.checkouts import write_logs
from tests.pipeline.team import NOW, SESSIONS, comparable, first_locator, write_member


@pytest.fixture(scope="module")
def ann(tmp_path_factory):
    return write_member(tmp_path_factory.mktemp("team") / "ann")


def pack(folder, target, kind="zip"):
    return shutil.make_archive(str(target / "logs é"), kind, folder)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_gives_the_report_of_its_content(ann, tmp_path, kind):
    archive = pack(ann, tmp_path, kind)
    assert comparable(diagnose(archive, now=NOW), archive) == comparable(
        diagnose(ann, now=NOW), ann
    )
    as_home = diagnose(home=archive, now=NOW)
    assert comparable(as_home, archive) == comparable(diagnose(home=ann, now=NOW), ann)
    assert any("settings" in note for note in as_home.notes)


@pytest.mark.parametrize("spelling", ["{}/ann", "tar://ann::{}", "tar:///ann/::{}"])
def test_a_home_can_be_a_folder_in_an_archive(ann, tmp_path, spelling):
    archive = pack(ann.parent, tmp_path, "gztar")
    report = diagnose(home=spelling.format(archive))
    assert report.totals.sessions == SESSIONS
    assert [row.name for row in report.ledger.by_home] == [os.path.join(archive, "ann")]


def test_no_settings_are_changed_for_what_an_archive_shows(ann, tmp_path):
    def applicable(*homes):
        report = build_report(Options(homes=homes, now=NOW))
        return any(prescription.applicable for prescription in report.prescriptions)

    archive = pack(ann, tmp_path)
    assert applicable(str(ann))
    assert not applicable(archive)
    assert not applicable(archive, str(ann))
    undone = CliRunner().invoke(clinic, ["undo", "--last", "--home", archive])
    assert undone.stderr == "Error: There is nothing to undo.\n"


def test_show_opens_a_locator_in_an_archive(ann, tmp_path):
    archive = pack(ann, tmp_path)
    locator = first_locator(diagnose(archive))
    inside, outside = (
        CliRunner().invoke(clinic, ["show", place]).output
        for place in (locator, locator.replace(archive, str(ann)))
    )
    assert "no rule" in inside
    assert inside == outside


def test_a_changed_archive_is_read_again(ann, tmp_path):
    assert diagnose(pack(ann, tmp_path)).totals.sessions == SESSIONS
    assert diagnose(pack(ann / ".codex", tmp_path)).totals.sessions == 2


def test_a_folder_may_be_named_like_an_archive(ann, tmp_path):
    shutil.copytree(ann, tmp_path / "ann.zip")
    assert diagnose(home=tmp_path / "ann.zip").totals.sessions == SESSIONS


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_that_is_cut_short_is_an_error(ann, tmp_path, kind):
    archive = pack(ann, tmp_path, kind)
    os.truncate(archive, os.path.getsize(archive) // 2)
    with pytest.raises(ClinicError, match="cannot be read"):
        diagnose(archive)


TAR_DAMAGE = {
    "cut between members": lambda tar, header: tar[:header],
    "cut in a header": lambda tar, header: tar[: header + 100],
    "bad header": lambda tar, header: tar[:header] + b"XXXX" + tar[header + 4 :],
    "bad checksum": lambda tar, _: gzip.compress(tar, 0).replace(b"no rule", b"no RULE", 1),
}


@pytest.mark.parametrize("damage", TAR_DAMAGE)
def test_a_damaged_tar_does_not_pass_for_a_smaller_one(ann, tmp_path, damage):
    archive = Path(pack(ann, tmp_path, "tar"))
    with tarfile.open(archive) as tar:
        header = tar.getmembers()[-3].offset
    archive.write_bytes(TAR_DAMAGE[damage](archive.read_bytes(), header))
    with pytest.raises(ClinicError, match="cannot be read"):
        diagnose(archive)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_tar_that_was_appended_to_counts_each_log_once(ann, tmp_path):
    archive = pack(ann, tmp_path, "tar")
    with tarfile.open(archive, "a") as tar:
        tar.add(ann, ".")
    assert diagnose(archive).totals.sessions == SESSIONS


def test_a_damaged_member_is_a_problem_and_the_others_are_read(ann, tmp_path):
    archive = tmp_path / "logs.zip"
    with zipfile.ZipFile(archive, "w") as zipped:
        for log in sorted(ann.glob(".codex/**/*.jsonl")):
            zipped.write(log, log.name)
            zipped.writestr(f"__MACOSX/._{log.name}", "Finder's notes")
    archive.write_bytes(archive.read_bytes().replace(b"no rule", b"no RULE", 1))
    report = diagnose(archive)
    assert report.totals.sessions == 1
    assert ["Bad CRC" in problem.reason for problem in report.problems] == [True]


def test_a_missing_member_is_an_error(ann, tmp_path):
    with pytest.raises(ClinicError, match="does not exist"):
        diagnose(f"zip://.cod::{pack(ann, tmp_path)}")


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("s3://bucket/ann/", "s3://bucket/ann"),
        ("zip://ann/a.jsonl::s3://bucket/all.zip", "s3://bucket/all.zip/ann/a.jsonl"),
        ("tar://::s3://bucket/ALL.TGZ", "s3://bucket/ALL.TGZ"),
        ("zip::s3://bucket/all.zip", "s3://bucket/all.zip"),
        ("simplecache::s3://bucket/ann", "simplecache::s3://bucket/ann"),
    ],
)
def test_each_source_has_one_name(typed, name):
    assert canonical(typed) == name


@pytest.mark.parametrize(
    ("typed", "message"),
    [("zip://a::s3://bucket/blob", "name ends in"), ("sftp://ann:hunter2@host/", "password")],
)
def test_names_that_cannot_be_used(typed, message):
    with pytest.raises(ClinicError, match=message) as caught:
        canonical(typed)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "arguments",
    [
        ["report", "s3://bucket/logs"],
        ["report", "--home", "s3://bucket/ann.zip"],
        ["show", "s3://bucket/a.jsonl#L1"],
        ["report", "--scheduler", "127.0.0.1:1", "ann"],
    ],
)
def test_without_the_extra_the_error_says_what_to_install(ann, monkeypatch, arguments):
    monkeypatch.chdir(ann.parent)
    for module in ("fsspec", "distributed"):
        monkeypatch.setitem(sys.modules, module, None)
    result = CliRunner().invoke(clinic, arguments)
    assert result.exit_code == 2
    assert "pip install 'agent-clinic[fleet]'" in result.stderr


def test_local_sources_need_neither_a_connection_nor_the_extra(ann, tmp_path):
    program = """
import os, sys
sys.addaudithook(lambda name, _: name in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
import clinic
print(clinic.diagnose(sys.argv[1], home=sys.argv[2]).totals.sessions, "fsspec" in sys.modules)
"""
    command = [sys.executable, "-c", program, pack(ann, tmp_path), ann]
    assert subprocess.check_output(command, text=True) == f"{SESSIONS} False\n"


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize(
    "app",
    [
        "Library/Application Support/Claude-3p",
        "AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude",
    ],
)
def test_the_desktop_app_is_found_in_an_archive(tmp_path, app, kind):
    task = tmp_path / "ann" / app / "local-agent-mode-sessions/account/task"
    write_logs(task, ["/home/ann/kiln"])
    (task / "audit.jsonl").write_text("{}\n")
    report = diagnose(home=pack(tmp_path / "ann", tmp_path, kind))
    assert (report.totals.sessions, report.problems) == (1, [])


def test_a_file_that_a_wildcard_names_first_is_no_home(ann, tmp_path):
    (readme := tmp_path / "README.md").write_text("Our logs.")
    result = CliRunner().invoke(clinic, ["report", "--format=json", f"--home={readme}", str(ann)])
    assert [row["name"] for row in json.loads(result.stdout)["ledger"]["by_home"]] == [str(ann)]
