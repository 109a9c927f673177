import msgspec
import pytest
from msgspec import Raw

from clinic.money.bill import Place
from clinic.money.changes import (
    AddRequests,
    CompactAt,
    DropRequests,
    ShrinkContent,
    ShrinkStartup,
    SwitchModel,
)
from clinic.money.replay import Replay
from clinic.money.steps import Run, Step
from clinic.money.tariffs import latest_rates


def runs(**requests):
    rates = [latest_rates("claude-opus-4-6", {})]

    def packed(count):
        steps = [Step(n, 40_000.0 * n, 40_000, 100, 1, 0, 0) for n in range(count)]
        return Raw(msgspec.msgpack.encode(Run(9000, rates, steps)))

    return {session: packed(count) for session, count in requests.items()}


def changes(n):
    place = Place("a", n, 500 * n, 1)
    return [
        ShrinkContent([place]),
        ShrinkStartup({"a": 1000 * n, "b": 500}),
        DropRequests([place]),
        AddRequests([Place("a", 1, 0, 1)], n),
        CompactAt("ab", 60_000 * n),
        SwitchModel("ab", ("claude-haiku-4-5", "claude-sonnet-4-6")[n - 1], {}),
    ]


@pytest.mark.parametrize(("requests", "size"), [(7, 1), (6, 2)])
def test_a_saving_is_worked_out_again_when_the_session_or_the_change_differs(requests, size):
    first = Replay(runs(a=6, b=5))
    before = list(map(first, changes(1)))
    now = runs(a=requests, b=5)
    after = list(map(Replay(now, first.savings), changes(size)))
    assert after == list(map(Replay(now), changes(size)))
    assert after != before


def test_what_is_unchanged_is_not_replayed(monkeypatch):
    first = Replay(runs(a=6, b=5))
    before = first(*changes(1))
    monkeypatch.delattr(Replay, "run")
    assert Replay(runs(a=6, b=5), first.savings)(*changes(1)) == before
