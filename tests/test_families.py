from msgspec.structs import replace

from clinic.families import families
from clinic.records import Role
from clinic.report import SessionSummary

BLANK = SessionSummary(
    id="",
    harness="codex",
    log="",
    parent=None,
    role=Role.MAIN,
    project="",
    home="",
    version="",
    models=[],
    started=None,
    ended=None,
)


def grouped(**parents):
    sessions = [replace(BLANK, id=id_, parent=parent) for id_, parent in parents.items()]
    return ["".join(each.id for each in family) for family in families(sessions)]


def test_subagents_at_any_depth_follow_their_session():
    assert grouped(c="b", b="a", a=None, d=None) == ["acb", "d"]


def test_a_subagent_whose_caller_is_missing_stands_alone():
    assert grouped(b="gone", c="b") == ["bc"]


def test_a_circle_of_callers_loses_no_session():
    assert sorted("".join(grouped(a="b", b="a", c="a", d="d"))) == list("abcd")
