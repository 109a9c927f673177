"""Who speaks in a log: a person, a script, a teammate, or a copy of another harness's session."""

import json

import pytest

from clinic import diagnose
from clinic.fixtures import NOW, write_home
from clinic.fixtures.script import Ask, Say, Script
from clinic.records import Role, Window
from tests.adapters.claude_code.samples import assistant, exchange, result, text, use, user

PROMPT = "Check that every crate on the list has a label."
THREAD = "019a0000-0000-7000-8000-000000000001"


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def claude(home, only="K1", **logs):
    for name, rows in logs.items():
        save(home / f".claude/projects/app/{name}.jsonl", [r | {"sessionId": name} for r in rows])
    return diagnose(home=home, only=only)


def codex(home, *rows, **header):
    rows = [("session_meta", {"id": THREAD, "source": "cli", **header}), *rows]
    save(
        home / f".codex/sessions/rollout-2026-01-01T00-00-00-{THREAD}.jsonl",
        [
            {"timestamp": f"2026-01-01T00:00:{n:02}Z", "type": kind, "payload": payload}
            for n, (kind, payload) in enumerate(rows)
        ],
    )
    return diagnose(home=home, only="K1")


def event(kind, **fields):
    return "event_msg", {"type": kind, **fields}


def record(tokens, id_="resp"):
    return "token_usage_record", {"response_id": id_, "usage": {"input_tokens": tokens}}


def tagged(rows, **fields):
    return [row | fields for row in rows]


def work(name, second=0):
    return [user("Go", second), assistant(name, second=second + 5)]


@pytest.mark.parametrize(
    ("marks", "scripted"),
    [
        ({"entrypoint": "sdk-cli", "promptSource": "sdk"}, True),
        ({"entrypoint": "sdk-py"}, True),
        ({"promptSource": "sdk"}, True),
        ({"entrypoint": "cli", "promptSource": "sdk"}, True),
        ({"entrypoint": "claude-desktop", "promptSource": "sdk"}, False),
        ({"entrypoint": "sdk-ts", "origin": {"kind": "human"}}, False),
        ({}, False),
    ],
)
def test_a_scripts_prompts_are_not_typed(tmp_path, marks, scripted):
    report = claude(tmp_path, **{n: [user(PROMPT, **marks), assistant(n)] for n in "abc"})
    assert {(s.scripted, bool(s.job)) for s in report.sessions} == {(scripted, scripted)}
    assert bool(report.indicators[0].findings) != scripted


def test_a_session_that_a_person_takes_over_is_theirs_but_not_its_first_prompt(tmp_path):
    logs = {
        n: [user(PROMPT, entrypoint="sdk-cli"), assistant(n), user(n, entrypoint="cli")]
        for n in "abc"
    }
    report = claude(tmp_path, **logs)
    assert not any(session.scripted for session in report.sessions)
    assert not report.indicators[0].findings


@pytest.mark.parametrize(("others", "runs", "is_typed"), [(10, 3, 1), (9, 3, 0), (10, 5, 0)])
def test_a_person_who_works_in_print_mode_still_repeats_prompts(tmp_path, others, runs, is_typed):
    prompts = [PROMPT] * runs + [f"Task {letter}" for letter in "ghijklmnop"[:others]]
    scripts = [Script(f"{n}", [Ask(p), Say()], scripted=True) for n, p in enumerate(prompts)]
    write_home(tmp_path, "codex", scripts)
    assert len(diagnose(home=tmp_path, now=NOW, only="K1").indicators[0].findings) == is_typed


def test_each_teammate_belongs_to_the_lead_that_was_at_work(tmp_path):
    spawn = "Spawned successfully.\nagent_id: cy@session-1\nname: cy"
    report = claude(
        tmp_path,
        early=tagged(work("a"), teamName="crew"),
        late=tagged(work("b", 30), teamName="crew", agentName="team-lead"),
        untagged=[user("Go"), *exchange("Agent", spawn, prompt="Sort")],
        ann=tagged(work("c", 2), teamName="crew", agentName="ann"),
        bo=tagged(work("d", 32), teamName="crew", agentName="bo"),
        cy=tagged(work("e"), teamName="session-1", agentName="cy"),
        stray=tagged(work("f"), teamName="gone", agentName="di"),
    )
    parents = {s.id: s.parent for s in report.sessions if s.role is Role.SUBAGENT}
    assert parents == {"ann": "early", "bo": "late", "cy": "untagged", "stray": None}
    assert (report.totals.sessions, report.totals.prompts) == (3, 3)


@pytest.mark.parametrize(
    ("updates", "fields", "findings"),
    [
        ([], {}, 1),
        ([], {"teamName": "crew"}, 0),
        ([("1", "completed")], {}, 0),
        ([("1", "completed"), ("1", "deleted")], {}, 0),
    ],
)
def test_a_plan_with_finished_or_shared_tasks_is_not_abandoned(tmp_path, updates, fields, findings):
    rows = exchange("TaskCreate", "Task #1 created")
    for task, status in updates:
        rows += exchange("TaskUpdate", taskId=task, status=status)
    rows += exchange("TaskCreate", "Task #2 created")
    rows += [row for n in range(5) for row in exchange("Read", file_path=f"{n}.py")]
    assert len(claude(tmp_path, "E4", a=tagged(rows, **fields)).indicators[0].findings) == findings


@pytest.mark.parametrize("id_", ["relay", "msg_01Xa7KqP3zR9wLd2"])
def test_responses_with_one_id_are_told_apart_and_their_copies_are_not(tmp_path, id_):
    def turn(size, second):
        def part(block, more=0):
            usage = {"input_tokens": size + more}
            return assistant(id_, block, usage=usage, second=second + bool(more))

        return [
            user("Go", second),
            part(use("call_0", "Read", file_path="a")),
            result("call_0", "a"),
            part(use("call_1", "Read", file_path="b")),
            result("call_1", "b"),
            part(use("call_0", "Read", file_path="c"), 10),
            result("call_0", "c"),
        ]

    first = turn(100, 0)
    totals = claude(tmp_path, a=first, b=turn(200, 10), fork=[*first, *turn(300, 20)]).totals
    assert (totals.requests, totals.input_tokens, totals.tool_calls) == (6, 1230, 9)


def test_codex_responses_with_one_id_all_count(tmp_path):
    assert codex(tmp_path, record(100), record(100), record(200)).totals.input_tokens == 300


def test_what_codex_imported_is_a_copy_until_the_work_goes_on(tmp_path):
    imported = [
        event("task_started", turn_id="external-import-turn-1"),
        event("user_message", message=PROMPT),
        record(100),
    ]
    assert not codex(tmp_path, *imported).sessions
    own = [event("task_started", turn_id="7"), event("user_message", message="On."), record(200)]
    totals = codex(tmp_path, *imported, *own).totals
    assert (totals.sessions, totals.prompts, totals.input_tokens) == (1, 1, 200)


@pytest.mark.parametrize(
    ("words", "windows"),
    [
        ("Claude AI usage limit reached|1767240000", [Window.OTHER]),
        ("You've hit your limit · resets 8pm (Europe/Oslo)", [Window.OTHER]),
        ("5-hour limit reached ∙ resets 2am", [Window.FIVE_HOUR]),
        ("You've hit your weekly limit · resets Jan 4", [Window.WEEKLY]),
        ("API Error: Rate limit reached", []),
        ("Context limit reached", []),
    ],
)
def test_older_clients_tell_of_a_limit_in_words(tmp_path, words, windows):
    refusals = [assistant(n, text(words), model="<synthetic>") for n in "ab"]
    assert [each.window for each in claude(tmp_path, a=[user("Go"), *refusals]).limits] == windows


def test_a_quota_reading_of_an_unknown_shape_costs_no_request(tmp_path):
    info = {"last_token_usage": {"input_tokens": 100}}
    report = codex(tmp_path, event("token_count", info=info, rate_limits={"primary": "full"}))
    assert (report.totals.requests, report.problems) == (1, [])
