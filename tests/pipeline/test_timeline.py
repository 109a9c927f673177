import pytest

from clinic import diagnose
from clinic.fixtures import HARNESSES, NOW, write_home
from clinic.fixtures.script import Ask, Compact, Read, Run, Say, Script

READS = [Read(f"{n}.py", 4000) for n in range(6)]
FAILURES = [Run(f"step{n}", "no", 2) for n in range(3)]


def timelines(home, harness, scripts):
    truth = write_home(home, harness, scripts)
    names = {truth.session(script.name).id: script.name for script in scripts}
    return {names[each.session.id]: each for each in diagnose(home=home, now=NOW).timelines}


@pytest.mark.parametrize("harness", HARNESSES)
def test_events_are_marked_at_their_requests(home, harness):
    steps = [
        Ask(),
        *FAILURES,
        *READS,
        *FAILURES[:2],
        Say(),
        Ask(),
        Say(forgotten=15_000),
        Compact(),
    ]
    script = Script("s", [*steps, Ask(), Say()], preamble=20_000)
    timeline = timelines(home, harness, [script])["s"]
    marks = [(mark.kind, mark.request) for mark in timeline.marks]
    assert marks[:3] == [("failures", 1), ("cache_rebuild", 13), ("compaction", 13)]
    assert timeline.context[0] < timeline.context[12] > timeline.context[13]


def test_the_dearest_come_first_then_the_troubled(home):
    scripts = [Script(f"dear {n}", [Ask(), *READS * n, Say()]) for n in (1, 2, 3, 40)]
    scripts += [Script("troubled", [Ask(), *FAILURES * 2]), Script("short", [Ask(), *FAILURES])]
    found = timelines(home, "codex", scripts)
    assert list(found) == ["dear 40", "dear 3", "dear 2", "troubled"]
    assert (found["dear 40"].requests, len(found["dear 40"].context)) == (241, 81)
