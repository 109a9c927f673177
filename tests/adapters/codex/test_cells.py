import pytest

from clinic.records import Outcome, Request, ToolCall
from tests.adapters.codex import rollouts as r

OK, FAILED, UNKNOWN = Outcome.OK, Outcome.FAILED, Outcome.UNKNOWN
TWO = 'text(await tools.exec_command({cmd: "a"})); text(await tools.exec_command({cmd: "b"}))'
QUIET = 'const r = await tools.exec_command({cmd: "a"}); text(r.output)'
LOOP = "for (const cmd of load('jobs')) text(await tools.exec_command({cmd}))"
NO_MATCH = "apply_patch verification failed: Failed to find expected lines in map.py"


def calls(*rows):
    return r.parse(*rows).own(ToolCall)


def endings(*rows):
    return [(call.command or call.name, call.outcome) for call in calls(*rows)]


def test_operations_count_and_share_the_output():
    parts = r.shown("x" * 900, exit_code=0), r.shown("error: no", exit_code=1)
    first, second = calls(r.cell(TWO), r.cell_output(*parts))
    assert [(c.outcome, c.nested, c.line, c.result_line) for c in (first, second)] == [
        (OK, True, 4, 5),
        (FAILED, True, 4, 5),
    ]
    assert first.chars + second.chars == len(r.cell_header("completed") + "".join(parts))
    assert first.chars > 900
    assert second.error == "error: no"


def test_a_cell_without_operations_is_no_call():
    assert calls(r.cell("text(ALL_TOOLS.length)"), r.cell_output("9")) == []


def test_the_length_is_what_the_model_was_sent():
    output = r.cell_output("x" * 5000) | {"metadata": {"fallback_token_limit_override": 100}}
    assert calls(r.cell(QUIET), output)[0].chars == 400


def test_an_exit_code_that_was_not_printed_is_unknown_unless_an_item_has_it():
    output = r.cell_output('{"exit_code":2}')
    assert endings(r.cell(QUIET), output) == [("a", UNKNOWN)]
    assert endings(r.cell(QUIET), r.command_item("a", 0), output) == [("a", OK)]


def test_results_are_found_when_wrapped_picked_or_cut():
    both = f"[{r.shown(exit_code=1)}, {r.shown('long', exit_code=0)}"[:-4]
    assert endings(r.cell(TWO), r.cell_output(both)) == [("a", FAILED), ("b", OK)]
    picks = r.cell(QUIET.replace("r.output", "{exit_code: r.exit_code}"))
    assert endings(picks, r.cell_output('{"exit_code":2}')) == [("a", FAILED)]


def test_equal_results_hash_alike_whatever_their_chunk():
    rows = r.cell(TWO), r.cell_output(*(r.shown("same", chunk, exit_code=0) for chunk in "12"))
    assert len({call.result_hash for call in calls(*rows)}) == 1


def test_items_that_end_out_of_order_find_their_commands():
    items = r.command_item("b", 1), r.command_item("a", 0)
    assert endings(r.cell(TWO), *items, r.cell_output()) == [("a", OK), ("b", FAILED)]


def test_a_loop_is_counted_by_its_items_or_by_what_it_printed():
    items = r.command_item("a", 0), r.command_item("b", 1), r.command_item("a", 0)
    first, second, third = calls(r.cell(LOOP), *items, r.cell_output())
    assert (second.command, second.cwd, second.outcome) == ("b", "/src/atlas", FAILED)
    assert first.arguments_hash == third.arguments_hash != second.arguments_hash
    printed = calls(r.cell(LOOP), r.cell_output(r.shown(exit_code=0), r.shown(exit_code=1)))
    assert [(call.outcome, call.arguments_hash) for call in printed] == [(OK, 0), (FAILED, 0)]


@pytest.mark.parametrize(
    ("rest", "error"),
    [
        ('if (r.exit_code) await tools.exec_command({cmd: "b"})', ""),
        ("if (r.exit_code) await tools.apply_patch(p)", ""),
        ('if (!r.exit_code) exit(); await tools.exec_command({cmd: "b"})', ""),
        ('if (!r.exit_code) throw Error("x"); tools.exec_command({cmd: "b"})', "Error: x"),
        ('JSON.parse(r.output); await tools.exec_command({cmd: "b"})', "SyntaxError: bad JSON"),
    ],
)
def test_code_that_was_not_reached_is_no_call(rest, error):
    output = r.cell_output(f"Script error:\n{error}", state="failed") if error else r.cell_output()
    assert endings(r.cell(f"{QUIET}; {rest}"), r.command_item("a", 0), output) == [("a", OK)]


def test_a_refusal_falls_on_the_command_that_it_quotes():
    error = "Script error:\nexec_command failed: Rejected(\"`/bin/sh -lc 'b'` rejected: no\")"
    output = r.cell_output(error, state="failed")
    assert endings(r.cell(TWO), output) == [("a", UNKNOWN), ("b", Outcome.REFUSED)]


def test_a_tool_that_throws_ends_the_cell():
    source = f"{QUIET}; await tools.apply_patch(p); await tools.exec_command({{cmd: 'b'}})"
    output = r.cell_output("files", f"Script error:\n{NO_MATCH}", state="failed")
    assert endings(r.cell(source), output) == [("a", UNKNOWN), ("apply_patch", Outcome.GUARDED)]


def test_a_refusal_falls_on_the_command_that_printed_nothing():
    error = 'Script error:\nexec_command failed: Rejected(\\"rejected by user\\")'
    output = r.cell_output("files", error, state="failed")
    assert endings(r.cell(TWO), output) == [("a", UNKNOWN), ("b", Outcome.REFUSED)]


def test_a_fault_in_the_code_is_no_tools_failure():
    def thrown(error):
        return r.cell_output(f"Script error:\n{error}", state="failed")

    assert endings(r.cell(QUIET), thrown("TypeError: r.x is undefined")) == [("a", UNKNOWN)]
    assert endings(r.cell(QUIET), thrown("SyntaxError: Unexpected token")) == []


def test_a_patch_is_ok_only_if_a_failure_would_have_shown():
    plain, caught = "await tools.apply_patch(p)", "try { await tools.apply_patch(p) } catch {}"
    assert endings(r.cell(plain), r.cell_output("{}")) == [("apply_patch", OK)]
    assert endings(r.cell(caught), r.cell_output()) == [("apply_patch", UNKNOWN)]
    assert endings(r.cell(caught), r.cell_output(NO_MATCH)) == [("apply_patch", Outcome.GUARDED)]


def test_items_name_the_server_and_the_files():
    found, edit = calls(
        r.cell("await tools.mcp__geo_db__find({town}); await tools.apply_patch(build())"),
        r.item("McpToolCall", server="geo-db", tool="find", result={"isError": True}),
        r.event("patch_apply_end", call_id="exec-2", success=True, changes={"/src/a.py": {}}),
        r.cell_output(),
    )
    assert (found.name, found.server, found.outcome) == ("mcp__geo_db__find", "geo-db", FAILED)
    assert (edit.targets, edit.outcome) == (("/src/a.py",), OK)


def test_an_item_that_comes_during_a_later_poll_is_the_first_cells():
    assert endings(
        r.cell(QUIET),
        r.cell_output("starting"),
        r.cell("text(await tools.write_stdin({session_id: 7}))"),
        r.command_item("a", 1, process_id="7"),
        r.cell_output(r.shown(exit_code=1)),
    ) == [("a", FAILED), ("write_stdin", OK)]


def test_a_cell_that_yields_is_ended_by_a_wait():
    session = r.parse(
        r.cell(TWO),
        r.cell_output(state="running with cell ID 3"),
        r.call("wait", "w", cell_id="3"),
        r.output(r.cell_header("failed") + "Script error:\nexec_command failed: no", "w"),
        r.count(r.usage(100)),
    )
    command, request, wait = session.events
    assert (command.command, command.outcome, wait.outcome) == ("a", FAILED, OK)
    assert isinstance(request, Request)


def test_an_interrupted_cell_is_cancelled():
    rows = r.cell(QUIET), r.command_item("a", -1), r.output("aborted by user after 2.0s")
    assert endings(*rows) == [("a", Outcome.CANCELLED)]


def test_a_wait_gets_no_more_than_the_history_keeps_of_a_result():
    wait = r.call("wait", cell_id="7", max_tokens=30_000)
    assert calls(wait, r.output("x" * 120_000))[0].chars == 48_000
