import sqlite3
from contextlib import closing

from clinic.adapters.common import hash_text
from clinic.followup import measures
from clinic.indicators.knowledge.recurring_failure import RecurringFailure
from clinic.stores import history
from clinic.stores.history import Entry

# As the first release wrote it. Never edit this: every later release must read it.
VERSION_1 = """
PRAGMA user_version = 1;
CREATE TABLE sessions (key TEXT PRIMARY KEY, entry TEXT NOT NULL);
INSERT INTO sessions VALUES ('codex' || char(9) || 'b' || char(9) || '/h/.codex/sessions', '{
    "folder": "/h/.codex/sessions", "harness": "codex", "id": "b", "role": "subagent",
    "parent": "a", "project": "/h/orchard", "version": "0.9", "model": "gpt-5",
    "started": 1000.5, "ended": 2000.0, "requests": 9, "requests_unpriced": 1,
    "requests_without_final_output": 2, "prompts": 3, "calls": 7, "failed_calls": 4,
    "cost_usd": 1.25, "rebuild_usd": 0.5, "found": {"E3:0a1b2c": true}, "used": {"A2": ["pruning"]},
    "comparable": false, "landmarks": "AAAAAAAAAAE="
}');
"""

ENTRY = Entry(
    folder="/h/.codex/sessions",
    harness="codex",
    id="b",
    role="subagent",
    parent="a",
    project="/h/orchard",
    version="0.9",
    model="gpt-5",
    started=1000.5,
    ended=2000,
    requests=9,
    requests_unpriced=1,
    requests_without_final_output=2,
    prompts=3,
    calls=7,
    failed_calls=4,
    cost_usd=1.25,
    rebuild_usd=0.5,
    found={"E3:0a1b2c": True},
    used={"A2": ["pruning"]},
    comparable=False,
    landmarks=(1).to_bytes(8),
)


def test_a_store_of_version_1_is_read_and_updated_in_place():
    history.location().parent.mkdir(parents=True)
    with closing(sqlite3.connect(history.location())) as database:
        database.executescript(VERSION_1)
    assert history.load() == [ENTRY]
    history.save([ENTRY])
    assert history.load() == [ENTRY]


def test_the_hashes_that_a_store_holds_are_made_as_they_were():
    assert measures.rule(RecurringFailure(min_sessions=3)) == "K3:e5e9b0"
    assert hash_text("msg_01") == 0x58F61DD1CBAABC12  # an event's key, and so a landmark


def test_reading_creates_nothing():
    assert history.load() == []
    assert not history.location().exists()
