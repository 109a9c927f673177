import gzip
import json
from datetime import UTC, datetime
from hashlib import sha256

import pytest

from clinic import diagnose
from clinic.adapters.gemini_cli import ADAPTER
from clinic.logs.files import walk
from clinic.logs.reader import LogReader
from clinic.records import (
    Compaction,
    Injection,
    Kind,
    LimitReached,
    LogFeature,
    Outcome,
    Plan,
    Prompt,
    Reply,
    Request,
    Role,
    SkillUse,
    ToolCall,
)

START = 1_790_000_000
ID = "0a1b2c3d-0000-4000-8000-000000000001"
HASH = sha256(b"/src/orchard").hexdigest()
SAVED = {"$set": {"lastUpdated": "2026-09-21T14:13:20Z"}}
SUMMARY = "<state_snapshot>Pears next.</state_snapshot>"


def when(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat()


def message(second, kind, content, **fields):
    row = {"id": f"{kind}-{second}", "timestamp": when(second), "type": kind, "content": content}
    return row | fields


def user(second, text, **fields):
    return message(second, "user", [{"text": text}], **fields)


def response(second, *calls, text="", **tokens):
    usage = {"input": 1000, "output": 10} | tokens
    return message(second, "gemini", text, model="gemini-3-pro", tokens=usage, toolCalls=calls)


def call(name, arguments, text="", status="success", id_="c1", **fields):
    said = {"output" if status == "success" else "error": text}
    result = [{"functionResponse": {"id": id_, "response": said}}]
    return {"id": id_, "name": name, "args": arguments, "status": status, "result": result} | fields


def shell(text, status="success", id_="c1", **fields):
    return call("run_shell_command", {"command": "make"}, text, status, id_, **fields)


class Chats:
    def __init__(self, home):
        self.root = home / ".gemini"
        self.reader = LogReader(b"salt")

    def write(self, *rows, folder="orchard", name="session-2026-09-21T14-13-0a1b2c3d.jsonl", **own):
        header = {"sessionId": ID, "projectHash": HASH, "startTime": when(0)} | own
        path = self.root / "tmp" / folder / "chats" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".json":
            path.write_text(json.dumps(header | {"messages": rows}, indent=2))
        else:
            path.write_text("".join(f"{json.dumps(row)}\n" for row in (header, *rows)))
        return path

    def write_json(self, *rows, minute=13, **options):
        return self.write(*rows, name=f"session-2026-09-21T14-{minute}-0a1b2c3d.json", **options)

    def sessions(self):
        files = list(walk(str(self.root), ADAPTER.storage.is_log, []))
        groups = ADAPTER.storage.group(files)
        return [s for group in groups for s in ADAPTER.parse([f.path for f in group], self.reader)]

    def session(self, *rows):
        if rows:
            self.write(*rows)
        (session,) = self.sessions()
        assert not self.reader.problems
        return session


@pytest.fixture
def chats(tmp_path):
    return Chats(tmp_path)


def test_cached_tokens_are_inside_the_input_and_thoughts_outside_the_output(chats):
    (request,) = chats.session(response(1, cached=600, thoughts=30, tool=5)).own(Request)
    assert (request.input, request.cache_read, request.output) == (405, 600, 40)


def test_a_response_that_is_written_again_counts_once_with_its_first_result(chats):
    scheduled = {"id": "c1", "name": "run_shell_command", "status": "scheduled"}
    ended, mixed = shell("Output: ok"), shell("Output: a sibling's\nExit Code: 1")
    session = chats.session(*(response(1, *calls) for calls in ([], [scheduled], [ended], [mixed])))
    (made,) = session.own(ToolCall)
    assert (made.line, made.outcome) == (4, Outcome.OK)
    assert [request.line for request in session.own(Request)] == [2]


def test_a_call_takes_only_its_own_result_from_a_batch(chats):
    own = shell("Output: ok")
    own["result"] += shell("Output: no\nExit Code: 1", id_="c2")["result"]
    (made,) = chats.session(response(1, own)).own(ToolCall)
    assert (made.outcome, made.chars) == (Outcome.OK, len("Output: ok"))


@pytest.mark.parametrize(
    "undoing",
    [{"$rewindTo": "user-1"}, {"$patch": {"removeIds": ["gemini-2"]}}, {"$set": {"messages": []}}],
)
def test_turns_that_were_taken_back_were_still_paid_for(chats, undoing):
    session = chats.session(user(1, "Prune."), SAVED, response(2), undoing)
    assert (len(session.own(Prompt)), len(session.own(Request))) == (1, 1)


def test_the_copies_of_an_upgrade_are_one_session(chats):
    old = [message(1, "user", "Prune."), response(2, shell("Output: ok"))]
    chats.write_json(*old, folder=HASH)
    chats.write_json(*old)
    newest = chats.write(*old, user(9, "Graft."), response(10))
    session = chats.session()
    assert session.log == str(newest)
    assert [len(session.own(kind)) for kind in (Prompt, Request, ToolCall)] == [2, 2, 1]


def test_sessions_whose_names_collide_stay_apart(chats):
    context = user(0, "<session_context>\n</session_context>")
    chats.write(context, response(1))
    chats.write(context, response(1), folder="other", sessionId="0a1b2c3d-else")
    first, second = ({event.key for event in s.events} for s in chats.sessions())
    assert len(first) == len(second) == 2
    assert not first & second


KEPT = [
    user(20, SUMMARY),
    message(20, "gemini", [{"text": "Got it."}]),
    user(20.001, "Prune."),
    message(20.002, "gemini", [{"text": "Done."}]),
    user(20.003, "Water."),
]


@pytest.mark.parametrize(
    "compression", [[*KEPT, {"$patch": {"removeIds": []}}], [{"$set": {"messages": KEPT}}] * 2]
)
def test_a_compression_counts_once_and_its_copies_not_at_all(chats, compression):
    notice = message(21, "info", "Context compressed from 53% to 1%.")
    session = chats.session(
        user(1, "Prune."), response(2), *compression, notice, user(30, "Graft."), response(31)
    )
    assert [len(session.own(kind)) for kind in (Compaction, Prompt, Reply)] == [1, 2, 2]


def test_a_saved_chat_that_is_loaded_was_not_typed_again(chats):
    loaded = [row for copy in KEPT[:4] for row in (copy, SAVED)]
    session = chats.session(*loaded, user(30, "Graft."), SAVED, response(31))
    assert [prompt.length for prompt in session.own(Prompt)] == [len("graft")]
    assert not session.own(Compaction)


def test_a_prompt_that_was_interrupted_was_still_typed(chats):
    made_up = message(9, "gemini", [{"text": "[Interrupted.]"}], tokens=None)
    session = chats.session(user(1, "Prune."), SAVED, made_up, SAVED, user(9.001, "Graft."))
    assert (len(session.own(Prompt)), session.own(Reply)) == (2, [])


def test_json_shows_compressions_only_by_notices_and_so_in_part(chats):
    notice = "A compressed context will be sent (compressed from: 9000 to 400 tokens)."
    chats.write_json(response(1), message(2, "info", notice), response(3), message(4, "info", ""))
    session = chats.session()
    assert [each.freed_tokens for each in session.own(Compaction)] == [8600, None]
    assert LogFeature.COMPACTIONS in session.provides_in_part - session.provides


def test_in_jsonl_an_empty_notice_is_a_compression_that_failed(chats):
    assert not chats.session(response(1), message(2, "info", "")).own(Compaction)


@pytest.mark.parametrize(
    ("text", "shown", "sources"),
    [
        ("Prune @a.py", None, []),
        ("Prune @a.py\n--- Content from referenced files ---\nx = 1", None, ["referenced_files"]),
        ("<hook_context>Mind.</hook_context>\n\nPrune @a.py", None, ["hook"]),
        ("A long template.", "Prune @a.py<hook_context>Mind.</hook_context>", []),
    ],
)
def test_a_prompt_is_what_the_person_typed(chats, text, shown, sources):
    session = chats.session(user(1, text, displayContent=shown))
    assert [prompt.length for prompt in session.own(Prompt)] == [len("Prune @a.py")]
    assert [injection.source for injection in session.own(Injection)] == sources


def test_messages_that_nobody_typed_are_no_prompts(chats):
    session = chats.session(
        user(1, "<session_context>\n</session_context>"),
        user(2, "System: Potential loop detected."),
        message(3, "user", shell(SUMMARY)["result"]),
    )
    assert [type(event) for event in session.events] == [Injection, Injection]


@pytest.mark.parametrize(
    ("status", "text", "outcome", "code"),
    [
        ("success", "Output: no\nExit Code: 2\nProcess Group PGID: 7", "failed", 2),
        ("success", "Output: no\nExit Code: 2\n\n<hook_context>Mind.</hook_context>", "failed", 2),
        ("success", "Output too large. See a\nno\nExit Code: 3\n</untrusted_context>", "failed", 3),
        ("success", "Output: no\nSignal: 9\nBackground PIDs: 8, 9", "failed", None),
        ("success", "Output: a\nExit Code: 1\nb\nProcess Group PGID: 7", "ok", None),
        ("success", "Output: a\nExit Code: 0\nSignal: (none)\nBackground PIDs: (none)", "ok", 0),
        ("success", "Command was automatically cancelled because of a timeout", "failed", None),
        ("success", "Command moved to background (PID: 7).", "unknown", None),
        ("error", "Tool execution denied by policy.", "refused", None),
        ("error", "Tool execution blocked: not here", "refused", None),
        ("cancelled", "[Operation Cancelled] Reason: User denied execution.", "refused", None),
        ("cancelled", "[Operation Cancelled] Reason: Operation cancelled", "cancelled", None),
        ("scheduled", "", "unknown", None),
    ],
)
def test_how_a_command_ended(chats, status, text, outcome, code):
    (made,) = chats.session(response(1, shell(text, status))).own(ToolCall)
    assert (made.outcome, made.exit_code) == (outcome, code)


def test_results_that_differ_only_in_process_ids_are_equal(chats):
    wrapped = "<untrusted_context>\nOutput: {}\nProcess Group PGID: {}\n</untrusted_context>"
    calls = [shell(wrapped.format(text, n), id_=str(n)) for n, text in enumerate("aab")]
    first, second, other = chats.session(response(1, *calls)).own(ToolCall)
    assert first.result_hash == second.result_hash != other.result_hash


def test_an_edit_that_misses_is_the_same_call_whatever_its_instruction(chats):
    edit = {"file_path": "a.py", "old_string": "x"}
    calls = [call("replace", edit | {"instruction": n}, "Failed to edit", "error", n) for n in "ab"]
    first, second = chats.session(response(1, *calls)).own(ToolCall)
    assert (first.outcome, first.arguments_hash) == (Outcome.GUARDED, second.arguments_hash)


@pytest.mark.parametrize("name", ["mcp_route_book_find_way", "find_way"])
def test_an_mcp_call_is_known_by_its_title_and_its_error_quotes_no_argument(chats, name):
    text = (
        'MCP tool \'find_way\' reported tool error for function call: {"args":{"to":"Ann"}} with '
        'response: [{"content":[{"type":"text","text":"no such place"}]}]'
    )
    logged = call(name, {}, text, "error", displayName="find_way (route_book MCP Server)")
    (made,) = chats.session(response(1, logged)).own(ToolCall)
    assert (made.kind, made.server) == (Kind.MCP, "route_book")
    assert (made.name, made.error) == ("mcp__route_book__find_way", "no such place")


def test_a_typed_skill_is_used_but_not_called(chats):
    typed = call("activate_skill", {"name": "pruning"}, id_=f"activate_skill-{START + 60}000-ab")
    session = chats.session(response(1), response(1, typed))
    assert [(use.name, use.time) for use in session.own(SkillUse)] == [("pruning", START + 60)]
    assert (session.own(ToolCall), session.own(Request)[0].time) == ([], START + 1)


def test_plans_titles_ranges_and_quotas(chats):
    todos = [{"status": status} for status in ("completed", "cancelled", "pending")]
    reads = [
        call("read_file", {"file_path": "a.py"}, id_="whole"),
        call("read_file", {"file_path": "a.py", "start_line": 4}, id_="part"),
    ]
    session = chats.session(
        response(1, *reads, call("write_todos", {"todos": todos})),
        message(2, "error", "[API Error: You have exhausted your daily quota on this model.]"),
        {"$set": {"summary": "Pruning"}},
    )
    assert [(plan.items, plan.done) for plan in session.own(Plan)] == [(2, 1)]
    assert [made.whole_file for made in session.own(ToolCall)] == [True, False, False]
    assert (session.title, len(session.own(LimitReached))) == ("Pruning", 1)


def test_a_subagents_folder_names_its_caller(chats):
    chats.write(user(1, "Look."), name=f"{ID}/child.jsonl", sessionId="child", kind="subagent")
    session = chats.session()
    assert (session.role, session.parent, session.events) == (Role.SUBAGENT, ID, [])


@pytest.mark.parametrize("in_a_second_file", [False, True])
def test_in_json_a_subagent_is_taken_out_of_its_callers_chat(chats, in_a_second_file):
    report, id_ = "Subagent 'scout' finished.", f"scout-{START + 2}000-ab"
    delegation = call("scout", {"query": "Look."}, report, id_=id_, timestamp=when(8))
    inline = [message(3, "user", "Look."), response(4, text="Looking.", input=50)]
    if in_a_second_file:
        chats.write_json(*inline, minute=14)
    rest = [response(8, delegation), response(9, text="Done.")]
    chats.write_json(message(1, "user", "Look."), *([] if in_a_second_file else inline), *rest)
    main, child = chats.sessions()
    assert [request.time - START for request in main.own(Request)] == [2, 9]
    assert (len(main.own(Prompt)), main.own(ToolCall)[0].kind) == (1, Kind.DELEGATE)
    assert (child.parent, [request.input for request in child.own(Request)]) == (ID, [50])


def test_in_json_each_call_has_its_own_line(chats):
    path = chats.write_json(response(1, shell("", id_="first"), shell("", id_="second")))
    lines = path.read_text().split("\n")
    opened = [lines[made.line].strip() for made in chats.session().own(ToolCall)]
    assert opened == ['"id": "first",', '"id": "second",']


@pytest.mark.parametrize("name", ["jsonl", "json"])
def test_a_malformed_message_is_named_and_the_rest_is_read(chats, name):
    (chats.write if name == "jsonl" else chats.write_json)(response(1, input=-1), response(2))
    (session,) = chats.sessions()
    assert len(session.own(Request)) == 1
    assert ["malformed" in problem.reason for problem in chats.reader.problems] == [True]


@pytest.mark.parametrize(
    ("name", "text", "project"),
    [
        (f"tmp/{HASH}/.project_root", "/src/orchard\n", "/src/orchard"),
        ("projects.json", '{"projects": {"/src": "src", "/src/orchard": "o"}}', "/src/orchard"),
        ("trustedFolders.json", '{"/src/orchard": "TRUST_FOLDER"}', "/src/orchard"),
        ("projects.json", "[", f"unknown-{HASH[:8]}"),
    ],
)
def test_the_project_of_a_hashed_folder(chats, name, text, project):
    chats.write_json(response(1), folder=HASH)
    (chats.root / name).write_text(text)
    assert chats.session().project == project


def test_two_compressions_in_a_row_both_count(chats):
    session = chats.session(response(1), user(2, SUMMARY), SAVED, user(3, SUMMARY))
    assert len(session.own(Compaction)) == 2


def test_a_gzipped_document_is_read(chats, tmp_path):
    path = chats.write_json(user(1, "Weigh the crates."), response(2))
    path.with_suffix(".json.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    report = diagnose(home=tmp_path)
    assert (report.totals.requests, report.problems) == (1, [])


def test_a_poll_names_the_command_that_it_waits_for(chats):
    moved = "<untrusted_context>\nCommand moved to background (PID: 38).\n</untrusted_context>"
    polls = (call("read_background_output", {"pid": pid}, id_=f"p{pid}") for pid in (38, 39))
    started, *made = chats.session(response(1, shell(moved)), response(2, *polls)).own(ToolCall)
    assert [poll.awaited for poll in made] == [started, None]
