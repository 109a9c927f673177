import json

import pytest

from clinic.fixtures import HARNESSES, write_home
from clinic.fixtures.script import Ask, Invoke, Read, Say, Script
from clinic.logs.reader import LogReader
from clinic.pipeline.options import Options
from clinic.pipeline.stories import Catalogue

SCRIPT = Script("kiln", [Ask(), Read("a.py"), Say()] * 3)


def titles(home):
    """The title in the list, which reads the start of the log, and in the story."""
    catalogue = Catalogue(Options(homes=(str(home),), jobs=1))
    (row,) = catalogue.listing("date", 0).sessions
    return row.title, catalogue.story("last").title


@pytest.mark.parametrize("harness", HARNESSES)
def test_the_list_has_the_title_that_the_whole_log_gives(harness, tmp_path):
    write_home(tmp_path, harness, [SCRIPT])
    listed, told = titles(tmp_path)
    assert listed == told != ""


@pytest.mark.parametrize("names", [["Glaze"], ["Glaze", "Fire"], ["Glaze", "Fire", "Glaze"]])
def test_a_renamed_session_is_listed_by_its_latest_title(names, tmp_path):
    write_home(tmp_path, "claude-code", [SCRIPT])
    (log,) = tmp_path.glob(".claude/projects/*/*.jsonl")
    with log.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps({"type": "ai-title", "aiTitle": n}) + "\n" for n in names)
    assert titles(tmp_path) == (names[-1], names[-1])


def test_the_name_that_a_person_gave_outranks_later_titles(tmp_path):
    log = write_home(tmp_path, "claude-code", [SCRIPT]).session("kiln").log
    rows = {"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "Fire"}
    with log.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    assert titles(tmp_path) == ("Mine", "Mine")


@pytest.mark.parametrize(
    ("start", "title"),
    [
        (Ask("Implement the following plan:\n\n# Reline the kiln\n\n## Why"), "Reline the kiln"),
        (Invoke("glaze"), "/glaze"),
        (Invoke("clear"), "commit"),
    ],
)
def test_a_session_that_no_prompt_began_is_named_by_what_did(start, title, tmp_path):
    write_home(tmp_path, "claude-code", [Script("kiln", [start, Say(), Ask("commit"), Say()])])
    assert titles(tmp_path) == (title, title)


def test_a_reader_stops_at_its_last_line(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_bytes(b"{}\n\n{}\n{}\n")
    assert [number for number, _line in LogReader(last_line=3).lines(str(log))] == [1, 3]
