import json
import os

import pytest

from clinic.adapters.live import read_status
from clinic.statusline.command import line

WARNING = "the same Bash call has failed 3 times in a row"


def call(tool="Bash", error=None, response=None, **arguments):
    def rows(number):
        use = {"type": "tool_use", "id": f"c{number}", "name": tool, "input": arguments}
        if tool == "Bash":
            use["input"] = arguments | {"description": f"Try {number}"}
        result = {"type": "tool_result", "tool_use_id": f"c{number}", "is_error": bool(error)}
        return [
            {"type": "assistant", "message": {"id": response or f"r{number}", "content": [use]}},
            {"type": "attachment"},
            {"type": "user", "message": {"content": [result | {"content": error or "fine"}]}},
        ]

    return rows


def row(type_, **fields):
    return lambda _number: [{"type": type_, "message": {"content": "words"}} | fields]


FAIL = call(command="make", error="Exit code 2")
READ = call("Read", file_path="Makefile")
UNREAD = call("Read", error="No such file", file_path="Makefile")


def drawn(path):
    given = {"transcript_path": str(path), "cost": {"total_cost_usd": 1}}
    return line(read_status(json.dumps(given).encode()), 0)


def written(tmp_path, steps, before=b"", after=b""):
    rows = (json.dumps(each) for number, step in enumerate(steps) for each in step(number))
    path = tmp_path / "会话.jsonl"
    path.write_bytes(before + "\r\n".join([*rows, ""]).encode() + after)
    return path


@pytest.mark.parametrize(
    "steps",
    [
        [FAIL] * 3,
        [FAIL, READ, FAIL, READ, FAIL],
        [FAIL, call("Edit"), FAIL, FAIL, FAIL],
        [FAIL, FAIL, row("user", isMeta=True), row("user", isSidechain=True), FAIL],
    ],
)
def test_a_call_that_keeps_failing(tmp_path, steps):
    assert WARNING in drawn(written(tmp_path, steps))


@pytest.mark.parametrize(
    "steps",
    [
        [FAIL] * 2,
        [FAIL, FAIL, FAIL, READ],
        [FAIL, call("Edit"), FAIL, call("Edit"), FAIL],
        [FAIL, call(command="apt install make"), FAIL, FAIL],
        [FAIL, FAIL, call(command="make all", error="Exit code 2")],
        [FAIL, FAIL, FAIL, call(command="make")],
        [UNREAD, UNREAD, READ, UNREAD],
        [FAIL, FAIL, row("user"), FAIL],
        [FAIL, FAIL, FAIL, row("assistant", message={"stop_reason": "end_turn"})],
        [FAIL, FAIL, call(command="make", error="The user doesn't want to proceed")],
        [call(command="make", error="Exit code 2", response="one")] * 3,
        [call(command="sleep 9; curl localhost", error="Exit code 7")] * 3,
    ],
)
def test_failures_that_need_no_warning(tmp_path, steps):
    assert drawn(written(tmp_path, steps)) == "$1.00"


def test_torn_and_foreign_lines_are_passed_over(tmp_path):
    path = written(
        tmp_path, [FAIL] * 3, before=b"\xff" * 400_000 + b"\n[1]\n", after=b'{"type": "u'
    )
    assert WARNING in drawn(path)


def test_a_name_from_the_log_stays_text(tmp_path):
    shown = drawn(written(tmp_path, [call("a\x1b[2J\nb", error="No such tool")] * 3))
    assert "the same a[2Jb call" in shown


def test_what_is_no_transcript_is_not_read(tmp_path):
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
    assert {drawn(path) for path in (tmp_path, tmp_path / "pipe", "a\0b", "")} == {"$1.00"}
