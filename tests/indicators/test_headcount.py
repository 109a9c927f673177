import re

import pytest

from clinic import diagnose
from clinic.fixtures import NOW, write_home
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Delegate, Read, Run
from clinic.i18n import Headcount, _, speaking
from clinic.render import render


@pytest.mark.parametrize(
    ("count", "words"),
    [
        (Headcount(2), "2 sessions"),
        (Headcount(1, 3), "1 session and 3 subagents"),
        (Headcount(0, 1), "1 subagent"),
    ],
)
def test_subagents_are_called_subagents(count, words):
    assert _("{count:session|sessions}", count=count) == words


def test_a_translation_keeps_its_own_word_for_sessions():
    with speaking("zh"):
        assert _("{count:session|sessions}", count=Headcount(2, 3)) == "3 个子智能体和 2 个会话"


def test_no_count_of_sessions_in_a_report_includes_subagents(tmp_path):
    work = [Read("a.py"), Run("ls")]
    write_home(
        tmp_path, "claude-code", [session(work, [Delegate(work, f"Part {n}") for n in "abc"])]
    )
    page = render(diagnose(home=tmp_path, now=NOW), "md")
    assert "1 session and 3 subagents" in page
    assert not re.findall(r"\b4 sessions|/4\b", page)
