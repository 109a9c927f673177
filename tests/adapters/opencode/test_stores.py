import gzip
import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from clinic import diagnose
from clinic.adapters.opencode import parser, tables
from clinic.cli import clinic
from clinic.records import Request, ToolCall
from tests.adapters.opencode.stores import (
    assistant,
    data_folder,
    execute,
    item,
    new,
    read,
    tokens,
    tool,
    user,
    write_export,
    write_files,
    write_tables,
)
from tests.properties.test_damage import places

WORK = [user(1), assistant(2, tool("bash", {"command": "make cider"}, metadata={"exit": 0}))]


def reasons(report):
    return " ".join(problem.reason for problem in report.problems)


def test_upgrades_leave_copies_and_each_message_counts_once(home):
    write_files(home, [assistant(1, tokens=tokens(1)), assistant(3, tokens=tokens(3))])
    write_tables(
        home, [assistant(1, tokens=tokens(1)), assistant(2, summary=True, tokens=tokens(2))]
    )
    copies = [new(1, "assistant", tokens=tokens(99)), new(2, "compaction")]
    write_tables(home, [*copies, new(4, "assistant", tokens=tokens(4))])
    session = read(home)
    assert [request.output for request in session.own(Request)] == [1, 2, 3, 4]
    assert session.log == str(data_folder(home) / "opencode.db" / "ses_a")


def test_sessions_that_were_never_imported_count(home):
    write_files(home, [assistant(5)], id_="ses_old")
    write_tables(home, WORK)
    write_tables(home, [assistant(6)], "opencode-beta.db", id_="ses_beta")
    assert {s.id for s in diagnose(home=home).sessions} == {"ses_old", "ses_a", "ses_beta"}


def test_the_parts_that_an_undo_leaves_are_not_counted(home):
    write_files(home, WORK)
    (data_folder(home) / "storage/message/ses_a/msg_2.json").unlink()
    assert read(home).own(ToolCall) == []


def test_messages_count_without_their_sessions_file(home):
    write_files(home, WORK)
    (data_folder(home) / "storage/session/global/ses_a.json").write_text("{")
    report = diagnose(home=home)
    assert (report.sessions[0].id, report.totals.requests, len(report.problems)) == ("ses_a", 1, 1)


def test_exports_of_one_session_count_once(home):
    write_export(home, WORK, "points/1/full.jsonl")
    write_export(home, [*WORK, assistant(3)], "points/2/full.jsonl")
    report = diagnose(home / "points")
    assert (report.totals.sessions, report.totals.requests, report.problems) == (1, 2, [])


def test_variables_move_the_database(home, monkeypatch):
    write_tables(home, WORK, "work.sqlite")
    monkeypatch.setenv("XDG_DATA_HOME", str(home / ".local/share"))
    assert diagnose().totals.requests == 0
    monkeypatch.setenv("OPENCODE_DB", "work.sqlite")
    assert diagnose().totals.requests == 1


@pytest.mark.parametrize("write", [write_files, write_tables, write_export])
def test_a_calls_locator_opens_on_the_call(home, write):
    path = write(home, WORK)
    (call,) = (read(home, path) if path else read(home)).own(ToolCall)
    shown = CliRunner().invoke(clinic, ["show", call.locator]).output
    assert "make cider" in shown
    assert "Weigh" not in shown


def test_a_row_changed_in_the_wal_has_only_its_session_read_again(home, monkeypatch):
    write_tables(home, [assistant(5)], id_="ses_b")
    path = write_tables(home, WORK)
    assert diagnose(home=home).totals.tool_errors == 0
    parse, read_again = parser.parse, []
    monkeypatch.setattr(parser, "parse", lambda *a: read_again.extend(a[0]) or parse(*a))
    with closing(sqlite3.connect(path, isolation_level=None)) as live:
        live.execute(
            "UPDATE part SET data = json_set(data, '$.state.metadata.exit', 1), "
            "time_updated = time_updated + 1 WHERE id = 'prt_msg_2_1'"
        )
        grown = json.dumps({"type": "text", "text": "x" * 20_000})
        live.execute("INSERT INTO part VALUES ('prt_z', 'msg_2', 'ses_a', 1, 1, ?)", (grown,))
        assert diagnose(home=home).totals.tool_errors == 1
    assert read_again == [str(path / "ses_a")]


def test_only_the_tables_of_sessions_are_read(home):
    write_tables(home, WORK)
    path = write_tables(home, [new(3, "assistant")])
    execute(path, "CREATE TABLE credential (value)")
    touched = set()

    def note(action, table, *_):
        if action == sqlite3.SQLITE_READ and not table.startswith(("sqlite_", "pragma_")):
            touched.add(table)
        return sqlite3.SQLITE_OK

    with closing(sqlite3.connect(path)) as database:
        database.set_authorizer(note)
        list(tables.sessions(database)), list(tables.rows(database, "ses_a"))
    assert touched == {
        "session",
        "message",
        "part",
        "session_v2",
        "session_message",
        "session_part",
    }


def test_a_newer_set_of_tables_is_named_and_the_known_ones_are_read(home):
    execute(write_tables(home, WORK), "CREATE TABLE session_v3 (id)")
    report = diagnose(home=home)
    assert ("session_v3" in reasons(report), report.totals.requests) == (True, 1)


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE session_message RENAME TO entries",
        "ALTER TABLE session_message RENAME data TO body",
        "ALTER TABLE session_v2 RENAME directory TO place",
    ],
)
def test_a_changed_layout_is_named_once(home, change):
    write_tables(home, [new(1, "assistant", tokens=tokens())], id_="ses_b")
    execute(write_tables(home, [new(2, "assistant", tokens=tokens())]), change)
    (problem,) = diagnose(home=home).problems
    assert "upgrade clinic" in problem.reason


@pytest.mark.parametrize("write", [write_files, write_export])
def test_gzipped_documents_are_read(home, write):
    write(home, WORK)
    for path in list(home.rglob("*.json")):
        path.with_suffix(".json.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert [call.command for call in read(home, home).own(ToolCall)] == ["make cider"]


@pytest.mark.parametrize("name", ["mcp-auth.json", "mcp-oauth-tokens.json", "auth.json.gz"])
def test_the_credentials_beside_the_database_are_not_shown(home, name):
    (data_folder(home) / name).write_text('{"wiki": "open sesame"}')
    result = CliRunner().invoke(clinic, ["show", f"{data_folder(home) / name}#L1"])
    assert ("credentials" in result.output.replace(str(home), ""), "sesame" in result.output) == (
        True,
        False,
    )


def test_the_story_of_a_session_in_many_files_cites_each_turns_own(home):
    failed = tool("bash", {"command": "cat pears"}, output="no such file", metadata={"exit": 1})
    loop = [assistant(second, failed) for second in range(4, 9)]
    write_files(home, [*WORK, user(3, "Find the pears."), *loop])
    result = CliRunner().invoke(clinic, ["session", "last", "--home", str(home), "--format=json"])
    first, second = json.loads(result.stdout)["turns"]
    assert ("msg_1" in first["locator"], "msg_3" in second["locator"]) == (True, True)
    assert (bool(first["findings"]), bool(second["findings"])) == (False, True)


def _sent(second, context):
    return assistant(second, tokens=tokens(read=context))


ATTACHED = ({"type": "text", "text": "x" * 80_000, "synthetic": True}, {"type": "file"})


@pytest.mark.parametrize("write", [write_files, write_tables])
@pytest.mark.parametrize(("parts", "status"), [(ATTACHED, "clear"), ((), "finding")])
def test_a_file_in_the_first_prompt_is_no_start_up_load(home, write, parts, status):
    for n in range(0, 40, 10):
        first = [user(n + 1, "Go.", *parts), _sent(n + 2, 25_000)]
        if n < 20:
            first = [user(n + 1), _sent(n + 2, 5000)]
        later = [user(n + 3, "And this.", *ATTACHED), _sent(n + 4, 45_000)]
        write(home, [*first, *(later if n >= 20 else ())], id_=f"ses_{n}")
    (result,) = (each for each in diagnose(home=home).indicators if each.id == "C12")
    assert result.status == status


def test_a_damaged_message_is_named_and_takes_only_its_own_parts(home):
    path = write_tables(home, [assistant(1), *WORK[1:], assistant(3, tool("read"))])
    execute(path, "UPDATE message SET data = '{\"tokens\": 1' WHERE id = 'msg_2'")
    report = diagnose(home=home)
    assert (report.totals.requests, report.totals.tool_calls) == (2, 1)
    assert "malformed: line 4" in reasons(report)


def test_half_a_surrogate_pair_loses_nothing(home):
    write_tables(home, [assistant(1, tool("read", output="cut \ud83d"))])
    assert len(read(home).own(ToolCall)) == 1


def test_a_mutated_field_invents_no_usage_and_crashes_nothing(home):
    cell = item("execute", metadata={"toolCalls": [{"tool": "a.b", "status": "error"}]})
    path = write_export(home, [*WORK, new(3, "assistant", cell, tokens=tokens())])
    original = path.read_text()
    junk = [None, True, -1, 1e300, "", "junk", [], [None], {}, {"type": 0}]

    @settings(max_examples=80)
    @given(st.sampled_from(list(places(json.loads(original)))), st.sampled_from(junk))
    def check(place, value):
        holder = document = json.loads(original)
        for key in place[:-1]:
            holder = holder[key]
        holder[place[-1]] = value
        path.write_text(json.dumps(document))
        report = diagnose(path, cache=False, only=["E1"])
        assert report.totals.tokens <= 230
        assert "could not be examined" not in reasons(report)

    check()
