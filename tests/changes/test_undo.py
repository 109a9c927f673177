"""Undo after other edits, and after a kill."""

import json
import subprocess
import sys
from itertools import count

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from clinic.changes import files
from clinic.changes.plan import Rewrite, plan
from clinic.cli import clinic
from clinic.errors import ClinicError
from clinic.settings.edits import Append, Set
from clinic.stores import journal
from tests.changes.test_files import NOW, write

LIMIT = (Set, ("env", "LIMIT"), "4")
DENY = (Append, ("deny",), {"name": "atlas"})
ROW = (Append, (), {"id": "atlas", "disabled": True})

# The file, its edits, what it has been rewritten to since, and what undo must leave.
REWRITTEN = [
    ("s.json", "{}", [LIMIT], '{"z": 1, "env": {"LIMIT": "4"}}', '{"z": 1}'),
    ("s.json", None, [LIMIT], '{"env": {"LIMIT": "4", "é": "1"}}', '{"env": {"é": "1"}}'),
    ("s.json", None, [LIMIT, DENY], '{"deny":[{"name":"atlas"}],"env":{"LIMIT":"4"}}', None),
    (
        "s.json",
        '{"env": {"LIMIT": "9"}}',
        [LIMIT],
        '\ufeff{\r\n"env": {"LIMIT": "4"},\r\n"z": 1}',
        '\ufeff{\r\n"env": {"LIMIT": "9"},\r\n"z": 1}',
    ),
    (
        "s.json",
        '{"deny": ["a"]}',
        [DENY, (Append, ("deny",), "b")],
        '{"deny": ["z", {"name": "atlas"}, "a", "b", "y"]}',
        '{"deny": ["z", "a", "y"]}',
    ),
    (
        "c.toml",
        "a = 1\n",
        [(Set, ("limit",), 4)],
        "# mine\nlimit=4\na = 2\n\n[p]\nz = 1\n",
        "# mine\na = 2\n\n[p]\nz = 1\n",
    ),
    (
        "c.toml",
        "a = 1\n",
        [(Append, ("skills", "config"), {"path": "x", "enabled": False})],
        'a = 1\n\n[[skills.config]]\npath = "x"\nenabled = false\n\n# mine\n[p]\nz = 1\n',
        "a = 1\n\n# mine\n[p]\nz = 1\n",
    ),
    (
        "c.toml",
        "[s.a]\nx = 1\n",
        [(Set, ("s", "a", "on"), False)],
        "[s]\na = {x = 1, on = false}\n",
        "[s]\na = {x = 1 }\n",
    ),
    (
        "p.yml",
        "[]\n",
        [ROW],
        "- id: z\n- disabled: yes_\n- {id: atlas, disabled: true}\n# mine\n- id: y\n",
        "- id: z\n- disabled: yes_\n# mine\n- id: y\n",
    ),
    ("p.yml", "[]\n", [ROW], "# mine\n- id: atlas\n  disabled: true\n", "# mine\n[]\n"),
    (
        "p.yml",
        "- id: a\n",
        [(Set, (0, "disabled"), True)],
        "- id: z\n- id: a  # mine\n  disabled: true\n  more: 1\n",
        "- id: z\n- id: a  # mine\n  more: 1\n",
    ),
    (
        "p.yml",
        "- insert:\n  - {id: a, off: false}\n",
        [(Set, (0, "insert", 0, "off"), True)],
        "- insert:\n  - {id: z, off: true}\n  - {id: a, off: true}\n- insert: [{id: y}]\n",
        "- insert:\n  - {id: z, off: true}\n  - {id: a, off: false}\n- insert: [{id: y}]\n",
    ),
    (
        "S.md",
        "---\nname: a\n---\nOld.\n",
        [(Set, ("off",), True)],
        "---\nname: b\noff: true\n---\nNew.\n",
        "---\nname: b\n---\nNew.\n",
    ),
    ("d.rules", None, [(Append, (), "rule(1)")], "rule(1)\nrule(2)\n", "rule(2)\n"),
]


def changed(path, before, recipes):
    if before is not None:
        path.write_bytes(before.encode())
    return write(plan([kind(str(path), keys, value) for kind, keys, value in recipes]))


def text_of(path):
    return path.read_bytes().decode() if path.exists() else None


@pytest.mark.parametrize(("name", "before", "recipes", "since", "left"), REWRITTEN)
def test_undo_keeps_other_edits(tmp_path, name, before, recipes, since, left):
    path = tmp_path / name
    change = changed(path, before, recipes)
    path.write_bytes(since.encode())
    assert files.undo(change, NOW)
    assert text_of(path) == left


def test_an_entry_without_a_copy_of_its_result_is_undone_by_key_too(tmp_path):
    path = tmp_path / "s.json"
    change = changed(path, '{"a": 1}', [LIMIT, DENY])
    change.files = [replace(file, result="") for file in change.files]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"a": 2, "z": [1]}, indent=2))
    files.undo(change, NOW)
    assert json.loads(path.read_text()) == {"a": 2, "z": [1]}


def test_changes_to_one_file_are_undone_in_any_order(tmp_path):
    path = tmp_path / "s.json"
    first, second = changed(path, '{"a": 1}', [LIMIT]), changed(path, None, [DENY])
    files.undo(first, NOW)
    assert json.loads(path.read_text()) == {"a": 1, "deny": [{"name": "atlas"}]}
    files.undo(second, NOW)
    assert path.read_text() == '{"a": 1}'


@pytest.mark.parametrize(
    ("before", "after", "since", "left"),
    [
        ("# A\n", "# A\n\n- Use uv.\n", "Hi\n# A\n\n- Use uv.\n- Mine.\n", "Hi\n# A\n- Mine.\n"),
        ("a\nb\nc", "a\nb\nc\nUse uv.\n", "Use uv.\r\na\r\nb\r\nc\r\n", "a\r\nb\r\nc\r\n"),
        ("See a.yml\nb\n", "See a.yaml\nb\n", "z\nSee a.yaml\ny\n", "z\nSee a.yml\ny\n"),
        ("a\nStale.\nb\n", "a\nb\n", "z\na\nb\n", "z\na\nStale.\nb\n"),
        ("a\n", "a\n\nUse uv.\n", "a\n\nSomething else.\n", "a\n\nSomething else.\n"),
        (None, "Use uv.\n", "Use uv.\r\n", None),
    ],
)
def test_plain_text_is_undone_line_by_line(tmp_path, before, after, since, left):
    path = tmp_path / "AGENTS.md"
    if before:
        path.write_bytes(before.encode())
    change = write([Rewrite(path, before and before.encode(), after.encode(), "")])
    path.write_bytes(since.encode())
    files.undo(change, NOW)
    assert text_of(path) == left


def test_a_line_that_was_reworded_is_not_taken_out(tmp_path):
    path = tmp_path / "SKILL.md"
    change = write([Rewrite(path, None, b"# Tests\nRun them with uv.\n", "")])
    path.write_text("# Tests\nRun them with uv, always.\n")
    with pytest.raises(ClinicError, match="reworded"):
        files.undo(change, NOW)
    assert path.read_text() == "# Tests\nRun them with uv, always.\n"


@pytest.mark.parametrize("since", ['{"z": 1}', "", None])
def test_a_change_that_was_removed_by_hand_is_closed(tmp_path, since):
    path = tmp_path / "s.json"
    changed(path, '{"a": 1}', [LIMIT])
    path.unlink() if since is None else path.write_text(since)
    assert "no longer in its files" in CliRunner().invoke(clinic, ["undo", "1"]).output
    assert text_of(path) == since
    assert journal.load()[0].undone


@pytest.mark.parametrize("since", ['{"env": {"LIMIT": "5"}}', '{"hunter2'])
def test_a_change_that_cannot_be_undone_can_be_closed(tmp_path, since):
    path = tmp_path / "s.json"
    changed(path, "{}", [LIMIT])
    path.write_text(since)
    refusal = CliRunner().invoke(clinic, ["undo", "1"])
    assert refusal.exit_code == 2
    assert "hunter2" not in refusal.output
    CliRunner().invoke(clinic, refusal.output.rpartition("clinic ")[2].split())
    assert path.read_text() == since
    assert journal.load()[0].undone


KILLED_APPLY = """
import os, sys
from datetime import UTC, datetime
from clinic.changes import files, plan
from clinic.settings import edits
from clinic.stores.journal import Change

left, rename = int(sys.argv[1]), os.replace

def step():
    global left
    if (left := left - 1) < 0:
        os._exit(9)

os.replace = lambda *paths: (step(), rename(*paths), step())
rewrites = plan.plan([edits.Set(path, ("b",), 2) for path in sys.argv[2:]])
blank = dict.fromkeys(["prescription", "indicator", "harness", "home", "title"], "")
files.apply(rewrites, Change(time=datetime.now(UTC), **blank))
"""


def test_undo_works_wherever_apply_is_killed(tmp_path):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    old.write_text('{"a": 1}')
    touched = 0
    for steps in count():
        done = subprocess.run([sys.executable, "-c", KILLED_APPLY, str(steps), old, new])
        assert done.returncode in (0, 9)
        touched += "b" in old.read_text()
        CliRunner().invoke(clinic, ["undo", "--last"])
        assert (old.read_text(), new.exists()) == ('{"a": 1}', False)
        if done.returncode == 0:
            break
    assert touched == 4
    assert [change.unfinished for change in journal.load()] == [True] * 4 + [False]


def test_a_backup_without_an_entry_is_not_overwritten(tmp_path):
    orphan = journal.location().parent / "backups/1/1-s.json"
    orphan.parent.mkdir(parents=True)
    orphan.write_text("precious")
    assert changed(tmp_path / "s.json", "{}", [LIMIT]).id == 2
    assert orphan.read_text() == "precious"
