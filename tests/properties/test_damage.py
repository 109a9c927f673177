"""A damaged log never crashes clinic, and never makes it count what is not there."""

from functools import reduce
from operator import getitem

import orjson
import pytest
import zstandard
from hypothesis import assume, given
from hypothesis import strategies as st

from clinic.fixtures import LINE_HARNESSES, write_home
from clinic.fixtures.truth import COUNTERS
from clinic.fixtures.writers.log import rows
from clinic.verify.trials import diagnose_synthetic
from tests.examples import shared_out
from tests.properties.scripts import EVERYTHING, assert_sound, counters

GONE = object()
# No value is a usable count above zero: that would be other usage, not invented usage.
JUNK = [GONE, None, True, -1, 0, 1e300, 10**19 - 1, "", "junk", [], [None], [{}], {}, {"type": 0}]
TOKENS = [name for name in COUNTERS if name.endswith("tokens")]


@pytest.fixture
def truth(tmp_path, harness):
    return write_home(tmp_path, harness, [EVERYTHING])


def places(value, path=()):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield (*path, key)
        if key != "lines":  # hundreds of fields that are all alike
            yield from places(value[key], (*path, key))


def test_a_longer_cut_of_a_log_never_counts_less_nor_more_than_the_truth(truth):
    log = truth.session("main").log
    whole = log.read_bytes()

    def read_up_to(size):
        log.write_bytes(whole[:size])
        report = diagnose_synthetic(truth.home)
        assert_sound(report)
        return counters(report)

    @shared_out(90)
    @given(st.integers(0, len(whole)), st.integers(0, 5000))
    def check(size, more):
        shorter, longer = read_up_to(size), read_up_to(size + more)
        for name in COUNTERS:
            assert shorter[name] <= longer[name] <= truth.totals[name], name

    check()


@pytest.mark.parametrize("harness", LINE_HARNESSES)
def test_a_mutated_field_invents_no_usage(truth):
    log = truth.session("main").log
    original = orjson.dumps(list(rows(log)))

    everywhere = list(places(orjson.loads(original)))
    counts = [place for place in everywhere if "usage" in str(place) or "tokens" in place]

    @shared_out(360)
    @given(st.sampled_from(everywhere) | st.sampled_from(counts), st.sampled_from(JUNK))
    def check(place, junk):
        mutated = orjson.loads(original)
        # A response under another id is another response.
        assume(
            (*place[-2:], junk) != ("message", "id", "junk")
            and (*place[1:], junk) != ("id", "junk")
        )
        holder = reduce(getitem, place[:-1], mutated)
        if junk is GONE:
            del holder[place[-1]]
        else:
            holder[place[-1]] = junk
        data = b"".join(orjson.dumps(row) + b"\n" for row in mutated)
        log.write_bytes(zstandard.compress(data) if log.suffix == ".zstd" else data)

        report = diagnose_synthetic(truth.home)

        assert_sound(report)
        assert report.totals.requests <= truth.totals["requests"]
        assert report.totals.tokens <= sum(truth.totals[name] for name in TOKENS)

    check()
