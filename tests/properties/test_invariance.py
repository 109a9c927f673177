"""What must not matter, does not."""

from itertools import pairwise

import zstandard
from hypothesis import given
from hypothesis import strategies as st

from clinic import diagnose
from clinic.fixtures import HARNESSES, NOW, write_home
from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.script import Script
from clinic.fixtures.writers.log import content
from clinic.verify.audit import audit_reading
from clinic.verify.trials import diagnose_synthetic
from tests.examples import shared_out
from tests.properties.scripts import COMMON_STEPS, EVERYTHING, assert_sound, counters, scripts

few = shared_out(54)


def findings(report):
    return {result.id: len(result.findings) for result in report.indicators}


@few
@given(scripts())
def test_any_script_is_counted_exactly_and_its_ledger_adds_up(new_home, harness, sessions):
    truth = write_home(new_home(), harness, sessions)
    report = diagnose_synthetic(truth.home)
    assert list(audit_reading(truth, report)) == []
    assert report.totals.cost_usd > 0
    assert_sound(report)


@few
@given(st.lists(st.floats(0, 1), max_size=40))
def test_frames_may_end_anywhere(new_home, shares):
    truth = write_home(new_home(), "dsh", [EVERYTHING])
    log = truth.session("main").log
    data = content(log)
    ends = [0, *sorted(int(share * len(data)) for share in shares), len(data)]
    log.write_bytes(b"".join(zstandard.compress(data[a:b]) for a, b in pairwise(ends)))
    assert list(audit_reading(truth, diagnose_synthetic(truth.home))) == []


@few
@given(scripts(), st.lists(st.integers(0, 9), min_size=1, max_size=3), st.integers())
def test_forks_and_forks_of_forks_add_nothing(new_home, harness, sessions, origins, seed):
    alone = diagnose_synthetic(write_home(new_home(), harness, sessions).home)
    sessions = list(sessions)
    for number, origin in enumerate(origins):
        name = sessions[origin % len(sessions)].name
        sessions.append(Script(f"fork {number}", [], fork_of=name, days_ago=4 - number))

    # Ids are random, so the seed decides whether a fork's file sorts before its origin's.
    forked = diagnose_synthetic(write_home(new_home(), harness, sessions, seed=seed).home)

    assert forked.totals.requests == alone.totals.requests
    assert forked.totals.tool_errors == alone.totals.tool_errors
    assert findings(forked) == findings(alone)


@few
@given(st.randoms(use_true_random=False))
def test_the_order_of_files_changes_nothing(new_home, harness, random):
    forks = [Script(name, EVERYTHING.steps[:9], fork_of="main") for name in "ab"]
    truth = write_home(new_home(), harness, [EVERYTHING, *forks])
    logs = sorted([*truth.home.rglob("*.jsonl*"), *truth.home.rglob("*.db")])
    random.shuffle(logs)
    assert counters(diagnose(*logs, now=NOW, cache=False)) == truth.totals


@shared_out(90)  # each example runs in every harness
@given(scripts(COMMON_STEPS))
def test_every_harness_gives_the_same_verdicts(new_home, sessions):
    reports = [diagnose_synthetic(write_home(new_home(), h, sessions).home) for h in HARNESSES]
    for results in zip(*(report.indicators for report in reports), strict=True):
        counts = {
            harness: len(result.findings)
            for harness, result in zip(HARNESSES, results, strict=True)
            if harness not in SUITES[result.id].not_logged
        }
        assert len(set(counts.values())) == 1, (results[0].id, counts)
