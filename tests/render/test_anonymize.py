import json
import re
import subprocess
import sys
from functools import partial

import pytest
from msgspec import Struct

from clinic import diagnose
from clinic.errors import ClinicError
from clinic.fixtures import HARNESSES, NOW, write_home
from clinic.fixtures.script import Ask, Project, Read, Run, Say, Script, Server, Skill
from clinic.i18n import _
from clinic.provenance import named
from clinic.render import render
from clinic.render.anonymize import anonymized
from clinic.render.excerpts import embed_excerpts
from tests.cli.test_report import run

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
def test_names_in_text_from_a_log(text):
    assert not CANARIES.search(aliased(text))


class View(Struct):
    undeclared: str
    id: str = ""
    model: str = ""
    project: str = ""
    branch: str = ""


def aliased(text, **fields):
    return anonymized(lambda: View(text, **fields)).undeclared


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("ls: '/srv/Test Files/a b': No such file", "ls: '/name-1/name-2/name-3': No such file"),
        ("cannot open 'Test Plan.md'", "cannot open 'file-1.md'"),
        (r"C:\Users\Ada Lee\x (2).cs#L3", r"C:\Users\user-1\file-1.cs#L3"),
        ("/bin/bash: line 3: glazer: not found", "/bin/bash: line 3: name-1: not found"),
        ("connection to 10.0.0.7 refused", "connection to name-1 refused"),
        ("ModuleNotFoundError: 'kiln'", "ModuleNotFoundError: 'name-1'"),
        ("mcp__git__status ×3", "mcp__name-1__name-2 ×3"),
    ],
)
def test_the_rest_of_an_error_stays_readable(text, shared):
    assert aliased(text) == shared


@pytest.mark.parametrize("project", ["/src/3", "/src/rm", "/src/Bash", "/src/force", "/src/git"])
def test_a_project_changes_no_count_flag_or_rule(project):
    text = '"Bash(rm -rf:*)", git push --force ×3'
    assert aliased(text, project=project) == text


def test_a_project_or_branch_made_of_common_words_is_known_in_an_error():
    assert aliased("web-server: failed", project="/web-server") == "project-1: failed"
    assert aliased("no ref fix-login", branch="fix-login") == "no ref branch-1"


def test_a_message_keeps_its_words_but_not_a_name_that_is_one_of_them():
    shared = anonymized(lambda: View(_("{name} is in the cache.", name=named("cache"))))
    assert shared.undeclared == "name-1 is in the cache."


@pytest.mark.parametrize("model", ["ft:gpt-4o:quux::a1", "/home/zelda/llama.gguf"])
def test_an_id_or_a_model_that_is_a_name_is_replaced(model):
    assert not CANARIES.search(repr(anonymized(lambda: View("", id="frob-notes", model=model))))


def test_the_path_of_clinic_itself_is_left_out():
    def printed(*flags):
        command = [sys.executable, "-m", "clinic", "report", *flags]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout

    assert " -m clinic demo`" in printed()
    assert "`clinic demo`" in printed("--anonymize")


def test_an_error_holds_no_marks():
    def fail():
        raise ClinicError(_("{count} logs", count=2))

    with pytest.raises(ClinicError, match=r"^2 logs$"):
        anonymized(fail)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_lessons_and_dismissals_with_a_cold_and_a_warm_cache(home, language):
    steps = [Ask(), *[Run("plugh up", "plugh: command not found", 127)] * 3, Say()]
    scripts = [Script(f"s{n}", steps, project="wombat", days_ago=n * 14) for n in range(4)]
    for harness in HARNESSES:
        write_home(home, harness, [*scripts, Server("memory")])
    report = partial(run, "report", "--format=json", "--lang", language, "--now", NOW.isoformat())

    def findings(text):
        return {f["id"]: f for each in json.loads(text)["indicators"] for f in each["findings"]}

    ids = list(findings(report("--no-cache").stdout))
    loop, failure = (next(id_ for id_ in ids if id_.startswith(kind)) for kind in ("E", "K3"))
    for command in (
        ("dismiss", loop, "--reason", "We know about this"),
        (
            "lesson",
            "add",
            "--body",
            "Use the old server, Zelda",
            "--from",
            failure,
            "--force",
        ),
    ):
        result = run(*command, "--now", NOW.isoformat())
        assert result.exit_code == 0, result.stderr
    cold, plain, warm = (
        report(*flags).stdout for flags in (["--anonymize", "--jobs=2"], [], ["--anonymize"])
    )
    assert cold == warm
    assert report().stdout == plain == report("--no-cache").stdout
    assert list(findings(warm)) == ids
    for private in ("We know about", "old.server", "Zelda", "plugh", "wombat", r"\bmemory\b"):
        assert re.search(private, plain)
        assert not re.findall(f".{{0,60}}{private}.{{0,60}}", warm)
    assert "-m clinic hook" in warm
    lessons = [json.loads(text)["prevention"][0]["lessons"] for text in (plain, warm)]
    assert lessons[0] == lessons[1] != []
