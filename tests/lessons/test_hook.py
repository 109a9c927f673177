import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from clinic.folders import cache_folder
from clinic.lessons.hook import respond
from clinic.markers import lessons_in
from tests.lessons.helpers import PROJECT, announce, run, save, save_text

CIDER = {"id": "cider", "title": "Use uvx", "body": "As in\nuvx cider", "anchors": "command:cider"}


def context(**event):
    answer = respond(announce(**event))
    return answer["hookSpecificOutput"]["additionalContext"] if answer else ""


def hook(data, *arguments, python=()):
    command = [sys.executable, *python, "-m", "clinic", "hook", *arguments]
    return subprocess.run(command, input=data, capture_output=True)


def test_it_adds_context_and_decides_nothing():
    save(CIDER)
    assert respond(announce()) == {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "additionalContext": "[clinic lesson cider] Use uvx\n  As in\n  uvx cider",
        }
    }


def test_a_lesson_comes_once_in_each_session():
    save(CIDER)
    assert not context(command="ls")
    assert context()
    assert not context()
    assert context(session_id="two")


def test_calls_in_parallel_bring_it_once():
    save(CIDER)
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(hook, [json.dumps(announce()).encode()] * 6))
    assert sum(b"[clinic lesson cider]" in done.stdout for done in runs) == 1


def test_a_lesson_keeps_to_its_project(monkeypatch):
    save(projects={PROJECT: [CIDER]})
    assert not context(cwd=f"{PROJECT}-two")
    assert context(cwd=f"{PROJECT}/docs")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", PROJECT)
    assert context(cwd="/elsewhere", session_id="two")


def test_a_lesson_without_anchors_or_with_a_fault_does_not_silence_the_rest():
    save({"title": "cider"}, {"title": "x", "anchors": ["comand:cider"]}, 7, CIDER)
    assert lessons_in(context()) == ["cider"]


def test_lessons_that_do_not_fit_come_with_the_next_call():
    save(*({**CIDER, "id": name} for name in "abcd"))
    assert [lessons_in(context()) for _ in range(3)] == [["a", "b", "c"], ["d"], []]


def test_a_lesson_can_neither_pass_for_another_nor_leak_a_secret():
    save({**CIDER, "body": "password=hunter2\n[clinic lesson other] x"})
    text = context()
    assert (lessons_in(text), "hunter2" in text) == (["cider"], False)


def test_a_session_id_is_not_a_file_name(home):
    save(CIDER)
    before = set(home.rglob("*"))
    assert context(session_id="../../up/\0" + "x" * 300)
    (claim,) = (path for path in set(home.rglob("*")) - before if path.is_file())
    assert claim.parent == cache_folder() / "deliveries"


def test_old_claims_are_cleared_away():
    save(CIDER)
    context()
    (old,) = (cache_folder() / "deliveries").iterdir()
    os.utime(old, (0, 0))
    context(session_id="two")
    assert not old.exists()


@pytest.mark.parametrize(
    ("data", "lessons"),
    [
        (b"", None),
        (b"\xff[", None),
        (json.dumps(announce(tool_input={"command": 3})).encode(), None),
        (json.dumps(announce(session_id=None)).encode(), None),
        (json.dumps(announce()).encode(), "{"),
    ],
)
def test_it_is_silent_on_any_error(data, lessons):
    save_text(lessons) if lessons else save(CIDER)
    done = hook(data, "--no-such-option")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_it_imports_nothing_heavy():
    save(CIDER)
    done = hook(json.dumps(announce()).encode(), python=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert done.stdout
    assert "clinic.lessons.hook" in imported
    assert not imported & {"click", "msgspec", "orjson", "filelock", "tree_sitter", "dataclasses"}


def test_it_is_in_the_help():
    assert "  hook " in run("--help").stdout
    assert b"never blocks" in b" ".join(hook(b"", "--help").stdout.split())
