import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic.changes import files
from clinic.changes.plan import plan
from clinic.errors import ClinicError
from clinic.settings.documents import Document
from clinic.settings.edits import Append, Set
from clinic.stores import journal

NOW = datetime(2026, 11, 30, tzinfo=UTC)
posix_only = pytest.mark.skipif(os.name != "posix", reason="permissions and links")


def write(rewrites):
    change = journal.Change(
        time=NOW, prescription="p", indicator="E3", harness="", home="", title="t"
    )
    files.apply(rewrites, change)
    return change


@pytest.fixture
def settings(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text('{"a": 1}')
    return path


def set_b(path):
    return plan([Set(str(path), ("b",), 2)])


words = st.text("abcé账🙂 ", min_size=1, max_size=8).map(lambda text: f"w{text}w")


@st.composite
def documents(draw):
    """A file's name and lines, and edits that fit it."""
    a, b, c = draw(words), draw(words), draw(words)
    return draw(
        st.sampled_from(
            [
                (
                    "p.yml",
                    [
                        f"# {a}",
                        f"- id: {b}  # {c}",
                        "  config:",
                        f"    x: !!js env + '{a}'",
                        "",
                        f"# {c}",
                    ],
                    [
                        (Set, (0, "disabled"), True),
                        (Set, (0, "config", "n"), 7),
                        (Append, (), {"id": c + "!"}),
                    ],
                ),
                ("p.yml", [f"# {a}", "[]"], [(Append, (), {"id": b, "config": {"n": 1}})]),
                (
                    "c.toml",
                    [f"# {a}", f'm = "{b}" # {c}', "", f'[s."{a}"]', f"x = ['{c}']"],
                    [
                        (Set, ("n",), 7),
                        (Set, ("s", a, "on"), False),
                        (Append, ("k", "v"), {"p": b}),
                    ],
                ),
                (
                    "s.json",
                    json.dumps({a: b, "l": [c]}, indent=4, ensure_ascii=False).split("\n"),
                    [(Set, ("env", "N"), "7"), (Append, ("l",), {"n": a})],
                ),
                ("S.md", ["---", f"name: {a} # {b}", "---", c], [(Set, ("off",), True)]),
            ]
        )
    )


@given(documents(), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]), st.booleans())
def test_apply_then_undo_is_the_identity(tmp_path, document, end, bom, is_ended):
    name, lines, recipes = document
    path = tmp_path / name
    before = (bom + end.join(lines) + end * is_ended).encode()
    path.write_bytes(before)
    edits = [kind(str(path), keys, value) for kind, keys, value in recipes]

    change = write(plan(edits))

    after = path.read_bytes().decode()
    for edit in edits:
        found = Document(path).get(edit.keys)
        assert edit.value == (found[-1] if isinstance(edit, Append) else found)
    assert after.startswith("\ufeff") == bool(bom)
    assert after.count("\r\n") == (after.count("\n") if end == "\r\n" else 0)
    assert all(line in after for line in lines if "#" in line or "!!js" in line)
    assert plan(edits) == []
    files.undo(change, NOW)
    assert path.read_bytes() == before


def test_undo_removes_a_file_that_apply_created(tmp_path):
    path = tmp_path / "rules" / "settings.json"
    change = write(set_b(path))
    assert json.loads(path.read_text()) == {"b": 2}
    files.undo(change, NOW)
    assert not path.parent.exists()
    assert [entry.undone for entry in journal.load()] == [NOW]


def test_refuses_a_file_that_changed_while_the_user_was_asked(settings):
    rewrites = set_b(settings)
    settings.write_text('{"a": 5}')
    with pytest.raises(ClinicError, match="changed since it was read"):
        write(rewrites)
    assert settings.read_text() == '{"a": 5}'
    assert journal.load() == []


def test_refuses_an_edit_that_was_worked_out_from_other_text(settings):
    with pytest.raises(ClinicError, match="changed since it was read"):
        plan([Set(str(settings), ("b",), 2, based_on="{}")])


def test_refuses_text_that_is_not_utf_8(settings):
    settings.write_text("{}", encoding="utf-16")
    with pytest.raises(ClinicError, match="not UTF-8"):
        set_b(settings)


def test_refuses_a_name_that_is_not_utf_8(settings):
    with pytest.raises(ClinicError, match="name that is not UTF-8"):
        plan([Set(str(settings), ("skill",), "caf\udce9")])


def test_undo_spares_a_later_edit_and_names_the_backup(settings):
    change = write(set_b(settings))
    settings.write_text('{"b": 7}')
    with pytest.raises(ClinicError, match="b has another value now") as error:
        files.undo(change, NOW)
    assert change.files[0].backup in str(error.value)
    assert settings.read_text() == '{"b": 7}'
    assert not journal.load()[0].undone


def test_undo_does_not_restore_from_a_damaged_backup(settings):
    change = write(set_b(settings))
    Path(change.files[0].backup).write_text("junk")
    with pytest.raises(ClinicError, match="damaged"):
        files.undo(change, NOW)
    assert "junk" not in settings.read_text()


def test_undo_names_the_later_change_that_is_in_its_way(settings):
    first = write(set_b(settings))
    write(plan([Set(str(settings), ("b",), 3)]))
    with pytest.raises(ClinicError, match="clinic undo 2"):
        files.undo(first, NOW)


def test_a_write_that_fails_half_way_is_taken_back_with_the_others(settings, tmp_path):
    monkeypatch = pytest.MonkeyPatch()

    def fill_the_disk(path, data):
        monkeypatch.undo()
        path.write_bytes(data[:3])
        raise OSError("No space left on device")

    new = tmp_path / "rules" / "new.json"
    os.link(settings, tmp_path / "twin.json")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(ClinicError, match="No space"):
        write(set_b(new) + set_b(settings))
    assert settings.read_text() == '{"a": 1}'
    assert not new.parent.exists()


def test_one_read_only_file_keeps_all_from_changing(settings, tmp_path):
    locked = tmp_path / "locked.json"
    locked.write_text("{}")
    locked.chmod(0o444)
    with pytest.raises(ClinicError, match="read-only"):
        write(set_b(settings) + set_b(locked))
    assert settings.read_text() == '{"a": 1}'
    assert journal.load() == []


def test_nothing_is_written_without_a_journal(settings):
    journal.location().parent.mkdir(parents=True)
    journal.location().write_text("not a database, but long enough to be taken for one")
    with pytest.raises(ClinicError, match="cannot be used"):
        write(set_b(settings))
    assert settings.read_text() == '{"a": 1}'


@posix_only
@pytest.mark.parametrize("make_link", [Path.symlink_to, Path.hardlink_to])
def test_links_and_permissions_stay_and_the_backup_is_private(settings, tmp_path, make_link):
    settings.chmod(0o644)
    link = tmp_path / "link.json"
    make_link(link, settings)
    change = write(set_b(link))
    assert link.samefile(settings)
    assert json.loads(settings.read_text()) == {"a": 1, "b": 2}
    assert settings.stat().st_mode & 0o777 == 0o644
    assert Path(change.files[0].backup).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("indent", [None, 2])
def test_the_diff_masks_secrets_whatever_they_are_called(settings, indent):
    secrets = {"ACCESS": "plainwords", "OTHER": 'quo"ted-välue'}
    settings.write_text(json.dumps({"env": secrets}, indent=indent))
    (rewrite,) = plan([Set(str(settings), ("env", "MAX_MCP_OUTPUT_TOKENS"), "1000")])
    assert '"MAX_MCP_OUTPUT_TOKENS": "1000"' in rewrite.diff
    assert "ACCESS" in rewrite.diff
    assert "plainwords" not in rewrite.diff
    assert "ted-v" not in rewrite.diff
    assert b"plainwords" in rewrite.after
