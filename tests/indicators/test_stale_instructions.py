import os

import pytest

import clinic
from clinic.adapters.codex.context import project_instructions
from clinic.indicators.knowledge.near_matches import nearest
from tests.checkouts import add_worktree, clone, write_logs

LINT = "# Kiln\n\nBefore you write code, read `.glazerc.yml`.\n"
TRIP = {"missing": ".glazerc.yml", "found": ".glazerc.yaml"}
NO_PNPM = ("Bash", {"command": "pnpm test"}, "Exit code 127\nbash: pnpm: command not found")


@pytest.fixture
def kiln(tmp_path):
    (clone(tmp_path / "kiln") / ".glazerc.yaml").touch()
    return tmp_path / "kiln"


def judged(kiln):
    (result,) = clinic.diagnose(home=kiln.parent, only="K4").indicators
    return result


def test_a_name_that_sessions_trip_on_in_any_worktree(kiln):
    (kiln / "CLAUDE.md").write_text(LINT)
    tree = add_worktree(kiln, kiln.parent / "blue")
    (tree / "CLAUDE.md").write_text(LINT)
    write_logs(kiln.parent, [kiln, tree, kiln / ".claude/worktrees/gone"], **TRIP)
    (finding,) = judged(kiln).findings
    assert finding.summary == (
        "Line 3 of CLAUDE.md names .glazerc.yml, which does not exist. "
        "It most likely means .glazerc.yaml. At least 3 sessions tripped on it."
    )
    assert (finding.severity, finding.evidence[0].locator) == ("medium", f"{kiln}/CLAUDE.md#L3")


def test_imports_and_parent_folders_are_followed(kiln):
    (kiln / "web/docs").mkdir(parents=True)
    (kiln / "CLAUDE.md").write_text("@AGENTS.md, not `@unread.md`\n")
    (kiln / "AGENTS.md").write_text("@CLAUDE.md @web/docs/more.md\n")
    (kiln / "web/docs/more.md").write_text("See `src/gone.py`.\n")
    (kiln / "unread.md").write_text("See `src/other.py`.\n")
    write_logs(kiln.parent, [kiln / "web"])
    assert [finding.subject for finding in judged(kiln).findings] == ["src/gone.py"]


@pytest.mark.parametrize(
    ("name", "importers", "stale"),
    [("mine.md", 1, ["src/gone.py"]), ("mine.md", 2, []), ("secrets", 1, [])],
)
def test_an_import_from_the_home_is_followed_if_it_is_one_projects(kiln, name, importers, stale):
    (kiln.parent / name).write_text("See `src/gone.py`.\n")
    projects = [kiln, clone(kiln.parent / "mill")][:importers]
    for project in projects:
        (project / "CLAUDE.md").write_text(f"@~/{name}\n")
    write_logs(kiln.parent, projects)
    assert [finding.subject for finding in judged(kiln).findings] == stale


def test_the_latest_copy_in_the_logs_stands_in_for_the_file(kiln):
    write_logs(kiln.parent, ["/elsewhere/kiln"] * 2, loaded=LINT, **TRIP)
    (finding,) = judged(kiln).findings
    assert ".glazerc.yaml" in finding.summary
    assert finding.evidence[0].locator.endswith(".jsonl#L2")
    write_logs(kiln.parent, ["/elsewhere/kiln"], loaded=LINT.replace("yml", "yaml"), day=1)
    assert not judged(kiln).findings


def test_a_file_that_the_agent_read_is_a_copy_too(kiln):
    numbered = "".join(f"{n:6}→{line}\n" for n, line in enumerate(LINT.splitlines(), 1))
    write_logs(kiln.parent, ["/elsewhere/kiln"], found="CLAUDE.md", output=numbered)
    write_logs(kiln.parent, ["/elsewhere/kiln"], day=1, **TRIP)
    assert judged(kiln).findings[0].summary.startswith("Line 3 of CLAUDE.md")


def test_codex_logs_the_projects_file_after_the_users():
    text = "# AGENTS.md instructions for /kiln\n\n<INSTRUCTIONS>\nBe brief.\n\n"
    assert project_instructions(f"{text}--- project-doc ---\n\n{LINT}") == ("/kiln/AGENTS.md", LINT)


def test_without_any_copy_it_says_what_to_search_for(kiln):
    write_logs(kiln.parent, ["/elsewhere/kiln"] * 3, **TRIP)
    result = judged(kiln)
    assert result.status == "insufficient"
    assert result.notes[0].startswith("3 sessions tried .glazerc.yml and then used .glazerc.yaml.")


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        ("Run `pnpm test` before you commit.", True),
        ("```sh\ncd web && pnpm install\n```", True),
        ("We use pnpm here, so `pnpm` is what you want.", False),
        ("Never run `pnpm test`.", False),
    ],
)
def test_a_missing_program_counts_where_a_line_prescribes_it(kiln, text, is_found):
    (kiln / "CLAUDE.md").write_text(text)
    write_logs(kiln.parent, [kiln] * 3, calls=[NO_PNPM])
    assert [finding.subject for finding in judged(kiln).findings] == ["pnpm"] * is_found


def test_a_missing_program_counts_where_a_pipe_hides_the_exit_code(kiln):
    (kiln / "CLAUDE.md").write_text("Run `pnpm test`.")
    piped = ("Bash", {"command": "pnpm test 2>&1 | tail"}, "")
    write_logs(kiln.parent, [kiln] * 3, calls=[piped], output="bash: pnpm: command not found")
    (finding,) = judged(kiln).findings
    assert (finding.subject, len(finding.sessions)) == ("pnpm", 3)


def test_a_program_that_has_been_installed_since_is_not_missing(kiln):
    (kiln / "CLAUDE.md").write_text("Run `pnpm test`.")
    write_logs(kiln.parent, [kiln] * 3, calls=[NO_PNPM])
    write_logs(kiln.parent, [kiln], calls=[(*NO_PNPM[:2], "")], day=1)
    assert judged(kiln).status == "clear"


@pytest.mark.parametrize(
    "text", ["There is no `.glazerc.yml`.", "请使用路径 `.glazerc.yaml`，而不是 `.glazerc.yml`。"]
)
def test_a_warning_against_the_wrong_name_is_not_corrected(kiln, text):
    (kiln / "CLAUDE.md").write_text(text, encoding="utf-8")
    write_logs(kiln.parent, [kiln] * 3, **TRIP)
    assert judged(kiln).status == "clear"


def test_a_file_that_may_be_absent_is_no_fault(kiln):
    (kiln / "CLAUDE.md").write_text("Read `notes/today.md` if there is one.")
    write_logs(kiln.parent, [kiln] * 3, missing="notes/today.md")
    assert not judged(kiln).findings


def test_checking_a_few_of_many_is_not_clear(kiln):
    names = " ".join(f"`part{n}.py`" for n in range(9))
    (kiln / "CLAUDE.md").write_text(f"See `.glazerc.yaml` and {names}.")
    write_logs(kiln.parent, [kiln])
    result = judged(kiln)
    assert (result.status, "1 of the 10 paths" in result.reason) == ("insufficient", True)


def test_a_repository_is_walked_once(kiln, monkeypatch):
    (kiln / "web").mkdir()
    for folder in (kiln, kiln / "web"):
        (folder / "CLAUDE.md").write_text("See `src/one.py` and `src/two.py`.")
    write_logs(kiln.parent, [kiln / "web"])
    walked, walk = [], os.walk
    monkeypatch.setattr(os, "walk", lambda top, **more: walked.append(top) or walk(top, **more))
    assert len(judged(kiln).findings) == 4
    assert walked.count(str(kiln)) == 1


@pytest.mark.parametrize(
    ("missing", "files", "meant"),
    [
        ("/k/oven.js", ["/k/oven.ts", "/k/oven.md"], "/k/oven.ts"),
        ("/k/Fire-Log.md", ["/k/fire_log.md"], "/k/fire_log.md"),
        ("/k/src/glaze.py", ["/k/lib/glaze.py"], "/k/lib/glaze.py"),
        ("/k/src/glaze.py", ["/k/lib/glaze.py", "/k/old/glaze.py"], ""),
        ("/k/src/index.ts", ["/k/lib/index.ts"], ""),
        ("/k/migration_0001.sql", ["/k/migration_0002.sql"], ""),
        ("/k/test_a.py", ["/k/test_b.py"], ""),
    ],
)
def test_a_near_match_is_offered_only_if_there_is_no_doubt(missing, files, meant):
    assert nearest(missing, files) == meant
