"""Logs and settings that an editor has saved again give the same report."""

import os
import re
from codecs import BOM_UTF8

import msgspec
import pytest
import zstandard

from clinic.fixtures import write_home
from clinic.fixtures.script import Project, Script, Server, Skill
from clinic.fixtures.writers.log import content
from clinic.verify.trials import diagnose_synthetic
from tests.properties.scripts import EVERYTHING

CONTENTS = [
    EVERYTHING,
    Script("fork", EVERYTHING.steps[:5], fork_of="main"),
    Script("long ago", EVERYTHING.steps[:2], days_ago=40),
    Server("idle"),
    Server("off", enabled=False),
    Skill("grafting"),
    Project(instructions="Read `docs/gone.md` first.", files=["docs/index.md"]),
]


def as_json(report):
    return msgspec.json.format(msgspec.json.encode(report)).decode()


def as_before_blank_lines(text):
    """With a blank line before each, line n has become line 2n. Line 1 may stand for a file."""

    def halved(match):
        return match[0] if match[1] else str((int(match[0]) + 1) // 2)

    return re.sub(r"(\.db[/\\]+\w+#L\d+)|(?:(?<=[#-]L)|(?<=[Ll]ine ))\d+", halved, text)


@pytest.mark.parametrize(
    ("resave", "renumber"),
    [
        pytest.param(lambda data: BOM_UTF8 + data, str, id="BOM"),
        pytest.param(lambda data: data.replace(b"\n", b"\r\n"), str, id="CRLF"),
        pytest.param(lambda data: data.rstrip(b"\n"), str, id="no last newline"),
        pytest.param(
            lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
            as_before_blank_lines,
            id="blank lines",
        ),
        pytest.param(
            lambda data: BOM_UTF8 + b"\r\n" + data.replace(b"\n", b"\r\n\r\n"),
            as_before_blank_lines,
            id="all at once",
        ),
    ],
)
def test_the_report_is_the_same(tmp_path, harness, resave, renumber):
    home = write_home(tmp_path / "果园 é", harness, CONTENTS).home
    clean = diagnose_synthetic(home)
    assert {"A1", "A2", "K4", "N2"} <= {result.id for result in clean.indicators if result.findings}

    for path in filter(os.path.isfile, list(home.rglob("*"))):
        if path.suffix == ".db":  # no editor saves one
            continue
        status, data = path.stat(), resave(content(path))
        path.write_bytes(zstandard.compress(data) if path.suffix == ".zstd" else data)
        os.utime(path, (status.st_atime, status.st_mtime))

    assert renumber(as_json(diagnose_synthetic(home))) == as_json(clean)
