import re

import pytest

from clinic import diagnose
from clinic.fixtures import HARNESSES, NOW, write_home
from clinic.fixtures.script import Ask, Project, Read, Run, Say, Script, Server, Skill
from clinic.render import render
from clinic.render.anonymize import anonymized
from clinic.render.excerpts import embed_excerpts

CANARIES = re.compile("zelda|quux|wombat|xyzzy|plugh|frob|秘密|机要", re.IGNORECASE)


@pytest.fixture(params=["home/Zelda Quux", "home/Zelda/客户（机要）,quux's"])
def private(tmp_path, request):
    home = tmp_path / request.param
    steps = [
        Ask("Have a look at the Wombat billing code, as Zelda asked this morning."),
        *[Run("./xyzzy/plugh.sh", "plugh.sh: cannot open /srv/frob/秘密.db for zelda", 1)] * 3,
        *(Read(f"xyzzy/My Frob (old)/plugh_{n}.py", 30_000) for n in range(6)),
        Say(),
    ]
    for harness in HARNESSES:
        scripts = [Script(f"s{n}", steps, project="wombat-api", days_ago=n * 14) for n in range(4)]
        project = Project("wombat-api", instructions="Read `xyzzy/frob.md` first.")
        write_home(home, harness, [*scripts, project, Server("wombat_db"), Skill("wombat-tips")])
    (home / ".claude" / "projects" / "-home-zelda-frob.jsonl").write_text("{]\n{]\n")

    def build():
        report = diagnose(home=home, now=NOW)
        embed_excerpts(report)
        return report

    return build


def test_no_name_is_left_in_any_format(private):
    assert len({name.lower() for name in CANARIES.findall(render(private(), "json"))}) >= 7
    shared = anonymized(private)
    for format_ in ("json", "html", "md", "text"):
        assert (
            re.findall(f".{{0,40}}(?i:{CANARIES.pattern}).{{0,40}}", render(shared, format_)) == []
        )


def test_a_name_has_one_alias_everywhere(month):
    shared = anonymized(lambda: month)
    projects = {
        (a.project, b.project) for a, b in zip(month.sessions, shared.sessions, strict=True)
    }
    assert len(projects) == len(dict(projects)) == len({alias for _name, alias in projects}) == 3
    assert {row.name for row in shared.ledger.by_project} == {alias for _name, alias in projects}
    logs = {session.log for session in shared.sessions}
    marks = [mark for timeline in shared.timelines for mark in timeline.marks]
    assert marks
    assert all(mark.locator.partition("#L")[0] in logs for mark in marks)


@pytest.mark.parametrize(
    "text",
    [
        r"C:\Users\zelda\frob\a.cs(12,3): error",
        "open docs/Big Frob Plan/x.md failed",
        "app/(frob)/[xyzzy]/page.tsx",
        "cannot read .frobrc or plugh.tar.gz.",
        "/home/zelda/x is owned by Zelda; see ZeldaClient and zelda@quux.example",
        "lib/frob.py: No module named 'frob'",
        "a/frob_state.go is used by TestFrobState, and by mcp__frob__get",
        "读取 资料/秘密.md：失败",
        "https://git.quux.example/frob/xyzzy",
    ],
)
def test_names_in_free_text(month, text):
    month.notes = [text]
    assert not CANARIES.search(anonymized(lambda: month).notes[0])
