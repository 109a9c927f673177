from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic.money.bill import price
from clinic.money.ledger import add_up
from clinic.records import (
    Approval,
    Compaction,
    Injection,
    Kind,
    Prompt,
    Purpose,
    Retry,
    Role,
    SkillUse,
    ToolCall,
)
from tests.sessions import (
    PRICE,
    START,
    analyse,
    call,
    event,
    prompt,
    read,
    reply,
    request,
    run,
    session,
)

MICRO = 1e-6


def ledger(*sessions):
    analyses = list(map(analyse, sessions))
    return add_up([d.summary for d in analyses], [d.account for d in analyses])


def micro_dollars(rows):
    return {row.name: round(row.usd / MICRO) for row in rows if round(row.usd / MICRO)}


def test_a_result_pays_for_each_request_that_carries_it():
    made = session(
        request(cache_write=1000),
        read("big.py", "x" * 8000),
        request(cache_read=1000, cache_write=2000),
        request(cache_read=3000),
        request(cache_read=3000, output=10),
    )
    booked = ledger(made)
    carried = 2000 * (12.5 + 1 + 1)
    assert micro_dollars(booked.cost) == {
        "startup_context": 15_500,
        "tool_results": carried,
        "output": 500,
    }
    assert micro_dollars(booked.dearest_files) == {"big.py": carried}


def test_reasoning_that_is_not_logged_is_conversation_and_no_part_of_a_result():
    made = session(
        request(cache_write=1000, output=600),
        reply(400),
        read("big.py", "x" * 2300),
        request(cache_read=1000, cache_write=1950),
        request(cache_read=2950),
    )
    # The reply's text explains 100 of its 600 tokens, so 500 are reasoning. The other 1,450 new
    # tokens are split 500 to 2,400: each piece's length, plus 100 characters of framing.
    assert micro_dollars(ledger(made).cost) == {
        "startup_context": 1000 * (12.5 + 1 + 1),
        "conversation": (500 + 250) * (12.5 + 1),
        "tool_results": 1200 * (12.5 + 1),
        "output": 600 * 50,
    }


def test_what_is_injected_is_start_up_context_only_before_the_first_request():
    made = session(
        event(Injection, source="instructions", chars=1900),  # 500 tokens
        event(Prompt, chars=300),  # 100 tokens
        request(cache_write=1000),
        event(Injection, source="reminder", chars=700),
        request(cache_read=1000, cache_write=200),
    )
    assert micro_dollars(ledger(made).cost) == {
        "startup_context": 900 * (12.5 + 1),
        "conversation": 100 * (12.5 + 1) + 200 * 12.5,
    }


def test_when_the_history_is_trimmed_all_its_pieces_shrink_alike():
    made = session(
        request(cache_write=1000),
        read("a.py", "x" * 5900),  # 1,500 tokens
        read("b.py", "x" * 1900),  # 500 tokens
        request(cache_read=1000, cache_write=2000),
        request(cache_read=2000),
    )
    assert micro_dollars(ledger(made).dearest_files) == {
        "a.py": 1500 * 12.5 + 750,
        "b.py": 500 * 12.5 + 250,
    }


def test_a_fork_pays_only_for_carrying_what_it_inherited():
    made = session(
        request(cache_write=1000, inherited=True),
        read("big.py", "x" * 8000, inherited=True),
        request(cache_read=1000, cache_write=2000, inherited=True),
        request(cache_read=3000),
    )
    assert micro_dollars(ledger(made).cost) == {"startup_context": 1000, "conversation": 2000}


@pytest.mark.parametrize(
    ("role", "row"), [(Role.SUBAGENT, "subagents"), (Role.AUXILIARY, "auxiliary")]
)
def test_all_that_a_subagent_or_warm_up_spends_is_one_row(role, row):
    made = session(request(input=1000, output=10), read(), request(input=1050), role=role)
    assert micro_dollars(ledger(made).cost) == {row: 2050 * 10 + 10 * 50}


def test_a_compaction_ends_the_carrying_and_its_summary_is_no_rebuild():
    made = session(
        request(cache_write=1000),
        read("big.py", "x" * 8000),
        request(cache_read=1000, cache_write=2000),
        request(input=100, purpose=Purpose.COMPACTION),
        event(Compaction),
        request(cache_read=1000, cache_write=400),
    )
    assert micro_dollars(ledger(made).cost) == {
        "startup_context": 14_500,
        "tool_results": 25_000,
        "conversation": 5000,
        "auxiliary": 1000,
    }


def test_a_rebuild_is_booked_once_as_a_premium():
    made = session(request(cache_write=1000), request(cache_write=1000))
    assert micro_dollars(ledger(made).cost) == {"startup_context": 13_500, "cache_rebuilds": 11_500}


def test_growth_that_nothing_explains_is_unattributed():
    made = session(request(input=1000), request(input=6000))
    assert micro_dollars(ledger(made).cost)["unattributed"] == 50_000


def test_an_unpriced_model_is_listed_with_its_tokens():
    (row,) = ledger(session(request("our-own-model", input=70, output=7))).unpriced
    assert (row.model, row.requests, row.tokens) == ("our-own-model", 1, 77)


TOKENS = st.sampled_from([0, 1, 900, 40_000])
EVENTS = st.one_of(
    st.builds(
        request,
        input=TOKENS,
        output=TOKENS,
        cache_read=TOKENS,
        cache_write=TOKENS,
        inherited=st.booleans(),
    ),
    st.builds(
        request,
        input=TOKENS,
        cache_write=TOKENS,
        cache_write_1h=TOKENS,
        purpose=st.sampled_from(Purpose),
    ),
    st.builds(reply, TOKENS),
    st.sampled_from([prompt(), read(result="x" * 5000), event(Compaction)]),
)


@given(st.lists(EVENTS, min_size=4, max_size=40), st.sampled_from(Role))
def test_the_ledger_adds_up_and_no_row_is_negative(events, role):
    made = session(events, role=role)
    booked = ledger(made)
    assert sum(row.usd for row in booked.cost) == pytest.approx(
        sum(row.usd for row in booked.by_model)
    )
    assert min(row.usd for row in booked.cost) > -1e-9
    bill = price(made, {"priced": PRICE}).bill
    assert all(bill.carried_usd(result) > -1e-9 for result in made.own(ToolCall))


@given(st.lists(EVENTS, max_size=20))
def test_pricing_leaves_the_records_alone_and_gives_the_same_bill_again(events):
    made = session(events)
    before = deepcopy(made.events)
    assert price(made, {"priced": PRICE}).bill == price(made, {"priced": PRICE}).bill
    assert made.events == before


@pytest.mark.parametrize("kind", [Kind.READ, Kind.EDIT, Kind.PLAN, Kind.SKILL])
@pytest.mark.parametrize(("seconds", "booked"), [(10, 10), (11, 0)])
def test_an_instant_tool_that_takes_over_ten_seconds_was_waiting(kind, seconds, booked):
    made = session(call(kind=kind, time=START, ended=START + seconds))
    assert {row.name: row.seconds for row in ledger(made).time}["tools"] == booked


def test_overlaps_count_once_and_absence_not_at_all():
    def typed(at):
        made = prompt()
        made.time = START + at
        return made

    made = session(
        typed(0),
        event(Retry, code="429", delay=2, time=START + 1),
        request(time=START + 10),
        run("make", time=START + 10, ended=START + 40),
        run("make test", time=START + 20, ended=START + 50),
        event(Approval, tool="bash", time=START + 10, wait=4),
        request(time=START + 55),
        call("ask", Kind.ASK, time=START + 55, ended=START + 300),
        request(time=START + 301),
        typed(9000),
        request(time=START + 9003),
        event(SkillUse, name="review", time=START + 9100),
        request(time=START + 9101),
    )
    booked = ledger(made)
    assert {row.name: row.seconds for row in booked.time} == {
        "approvals": 4,
        "retries": 2,
        "model": 18,
        "tools": 36,
    }
    assert [(row.name, row.seconds) for row in booked.slowest_commands] == [
        ("make", 30),
        ("make test", 30),
    ]


@pytest.mark.parametrize("name", ["token=hunter2", "ghp_" + "hunter2" * 3])
def test_a_secret_in_a_path_stays_out_of_the_account(name):
    made = session(request(input=9), read(f"/src/{name}"), request(input=99))
    (kept,) = analyse(made).account.by_file
    assert "hunter2" not in kept
