import msgspec

from clinic.stores.history import Entry, Spent, StoredLimit, StoredReading

STORED = b"""{"folder": "/h", "harness": "codex", "id": "a", "branch": "main", "started": 10.0,
"ended": 20.0, "spending": [[10.5, 77, "gpt-5", 3, 1, 100, 20, 300, 40, 0.5, "fix"]],
"limits": [["five_hour", 99.0, 20.0, 2]], "quota": [["codex", "weekly", 54.0, 999.0, 19.0]]}"""


def test_the_order_of_the_stored_figures_never_changes():
    entry = msgspec.json.decode(STORED, type=Entry)
    tokens = {"input": 100, "output": 20, "cache_read": 300, "cache_write": 40}
    assert entry.spending == [
        Spent(
            time=10.5,
            key=77,
            model="gpt-5",
            requests=3,
            requests_unpriced=1,
            cost_usd=0.5,
            branch="fix",
            **{f"{kind}_tokens": count for kind, count in tokens.items()},
        )
    ]
    assert entry.limits == [StoredLimit(window="five_hour", resets=99, time=20, requests_beyond=2)]
    assert entry.quota == [
        StoredReading(allowance="codex", window="weekly", percent=54, resets=999, time=19)
    ]
