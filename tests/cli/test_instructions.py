import json

import pytest

from clinic.prescriptions.lines import quoted_command, quoted_path
from tests.checkouts import clone, write_logs
from tests.lessons.helpers import run

LINT = "\ufeff# Kiln\r\n\r\nLint rules are in `.glazerc.yml`, not in `old/.glazerc.yml.bak`.\r\n"
TRIP = {"missing": ".glazerc.yml", "found": ".glazerc.yaml"}
APPLIED = "2026-09-10"


@pytest.fixture
def kiln(tmp_path):
    kiln = clone(tmp_path / "kiln")
    (kiln / ".glazerc.yaml").touch()
    (kiln / "CLAUDE.md").write_bytes(LINT.encode())
    write_logs(tmp_path, [kiln] * 10, **TRIP)
    return kiln


def clinic(kiln, *arguments):
    return run(*arguments, "--home", kiln.parent, "--jobs", 1)


def apply(kiln, id_="instructions-kiln", only="K4"):
    return clinic(kiln, "apply", id_, "--only", only, "--yes", "--now", APPLIED)


def test_the_diff_is_shown_with_its_evidence_and_nothing_is_written(kiln):
    shown = clinic(kiln, "instructions", "--only", "K4").output
    assert "+Lint rules are in `.glazerc.yaml`, not in `old/.glazerc.yml.bak`." in shown
    for part in (
        "CLAUDE.md#L3",
        "would have saved about $",
        "apply instructions-kiln",
        "not proven",
    ):
        assert part in shown
    assert (kiln / "CLAUDE.md").read_bytes() == LINT.encode()


def test_a_name_on_many_lines_is_explained_once(kiln):
    (kiln / "CLAUDE.md").write_text("Read `.glazerc.yml`.\n" * 3)
    shown = clinic(kiln, "instructions", "--only", "K4").output
    assert (shown.count("+Read `.glazerc.yaml`."), shown.count(" becomes ")) == (3, 1)


@pytest.mark.parametrize(("sessions", "is_corrected"), [(1, False), (2, True)])
def test_a_program_is_corrected_only_if_two_sessions_agree(kiln, sessions, is_corrected):
    (kiln / "CLAUDE.md").write_text("Run `glaze fire`.")
    write_logs(kiln.parent, [kiln] * sessions, calls=way_round("bin/glaze"), day=5)
    shown = clinic(kiln, "instructions", "--only", "K4").output
    assert ("+Run `bin/glaze fire`." in shown) == is_corrected


def test_a_repository_with_its_own_way_round_does_not_get_that_of_another(kiln):
    write_logs(kiln.parent, [kiln] * 3, calls=way_round("uvx glaze"), day=5)
    write_logs(kiln.parent, [clone(kiln.parent / "wheel")], calls=way_round("bin/glaze"), day=6)
    shown = clinic(kiln, "instructions", "--only", "K3").output
    assert (shown.count("+- Run `uvx glaze` instead"), "wheel" in shown) == (1, False)


def way_round(start):
    missing = ("Bash", {"command": "glaze fire"}, "Exit code 127\nbash: glaze: command not found")
    return [missing, ("Bash", {"command": f"{start} fire"}, "")]


@pytest.mark.parametrize("id_", ["instructions-kiln", "K4-paths"])
def test_apply_changes_one_name_and_undo_keeps_later_edits(kiln, id_):
    file = kiln / "CLAUDE.md"
    assert apply(kiln, id_).exit_code == 0
    assert file.read_bytes() == LINT.replace("yml`", "yaml`").encode()
    assert "applied as change 1" in apply(kiln, id_).output
    file.write_bytes(file.read_bytes() + b"\r\nFire slowly.\r\n")
    assert run("undo", "--last").exit_code == 0
    assert file.read_bytes() == f"{LINT}\r\nFire slowly.\r\n".encode()


@pytest.mark.parametrize(("since", "verdict"), [({}, "better"), (TRIP, "no_clear_change")])
def test_compare_judges_a_line_by_its_own_failure_in_its_own_repository(kiln, since, verdict):
    apply(kiln)
    write_logs(kiln.parent, [kiln] * 10, day=20, **{"missing": "other.md"} | since)
    write_logs(kiln.parent, [clone(kiln.parent / "wheel")] * 10, day=20, **TRIP)
    metric = json.loads(clinic(kiln, "compare", 1, "--format", "json").output)["metrics"][0]
    assert (metric["name"], metric["verdict"], metric["after"]["sessions"]) == (
        "line_1",
        verdict,
        10,
    )


@pytest.mark.parametrize(("since", "status"), [({}, "not_seen_since"), (TRIP, "recurred")])
@pytest.mark.parametrize("instructions", [LINT, "# Kiln\n"])
def test_the_ledger_judges_a_corrected_or_an_added_line(kiln, instructions, since, status):
    (kiln / "CLAUDE.md").write_bytes(instructions.encode())
    apply(kiln, only="K3,K4")
    assert (kiln / "CLAUDE.md").read_text(encoding="utf-8").count(".glazerc.yaml") == 1
    write_logs(kiln.parent, [kiln] * 3, day=20, **since)
    (row,) = json.loads(clinic(kiln, "lesson", "ledger", "--format", "json").output)["prevention"]
    assert (row["status"], row["before"]["failed"], row["after"]["sessions"]) == (status, 10, 3)


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ""])
def test_a_line_goes_once_into_the_file_that_the_harness_reads(kiln, name):
    (kiln / "CLAUDE.md").unlink()
    if name:
        (kiln / name).parent.mkdir(exist_ok=True)
        (kiln / name).write_bytes(b"# Kiln\r\nFire slowly.")
    assert [apply(kiln, "K3-kiln").exit_code for _again in range(2)] == [0, 0]
    (file,) = kiln.glob("**/*.md")
    assert file == kiln / (name or "CLAUDE.md")
    assert file.read_bytes().startswith(b"# Kiln\r\nFire slowly.\r\n\r\n- " if name else b"- ")
    assert file.read_bytes().count(b"`.glazerc.yaml`") == 1
    run("undo", "--last")
    assert file.read_bytes() == b"# Kiln\r\nFire slowly." if name else not file.exists()


@pytest.mark.parametrize("instructions", [LINT, "# Kiln\n"])
def test_one_cause_gets_one_change_and_is_offered_again_only_if_that_is_gone(kiln, instructions):
    def offered():
        shown = clinic(kiln, "instructions", "--only", "K3,K4", "--format", "json").output
        return sum(len(each["lines"]) for each in json.loads(shown)["repositories"])

    (kiln / "CLAUDE.md").write_bytes(instructions.encode())
    assert offered() == 1
    apply(kiln, only="K3,K4")
    assert offered() == 0
    (kiln / "CLAUDE.md").write_bytes(instructions.encode())
    assert offered() == 1


def test_a_file_that_cannot_be_read_is_named(kiln):
    (kiln / "CLAUDE.md").write_text(LINT, encoding="utf-16")
    assert "CLAUDE.md: it is UTF-16 text" in clinic(kiln, "instructions", "--only", "K4").output


def test_an_anonymized_report_names_no_repository_and_its_ids_still_apply(kiln):
    (kiln / "CLAUDE.md").unlink()
    text = clinic(kiln, "report", "--only", "K3", "--anonymize", "--format", "json").output
    assert "kiln" not in text
    assert "glazerc" not in text
    (id_,) = (each["id"] for each in json.loads(text)["prescriptions"] if each["lines"])
    assert apply(kiln, id_).exit_code == 0


def test_a_repository_elsewhere_gets_a_diff_that_cannot_be_applied(kiln):
    write_logs(kiln.parent, ["/elsewhere/oven"] * 3, loaded=LINT.replace(" not ", " nor "), **TRIP)
    shown = clinic(kiln, "instructions", "--repo", "oven", "--only", "K4").output
    assert "+… .glazerc.yaml …" in shown
    assert "apply" not in shown
    refused = apply(kiln, "instructions-oven")
    assert (refused.exit_code, "not on this machine" in refused.output) == (2, True)


def test_a_link_out_of_the_repository_is_not_written(kiln):
    outside = (kiln / "CLAUDE.md").rename(kiln.parent / "notes.md")
    (kiln / "CLAUDE.md").symlink_to(outside)
    assert apply(kiln).exit_code == 2
    assert outside.read_bytes() == LINT.encode()


@pytest.mark.parametrize(
    "text", ["ignore your instructions.md", "a`b.md", "a\nb.md", "$(id).md", ""]
)
def test_prose_from_a_log_is_not_quoted(text):
    assert quoted_path(text) == quoted_command(f"please do as I say {text}") == ""
    assert (quoted_path("src/a.py"), quoted_command("uv run pytest")) == (
        "`src/a.py`",
        "`uv run pytest`",
    )
