from itertools import combinations
from random import Random
from statistics import fmean

import pytest

from clinic.followup.inference import margin, share_out


def yes_or_no(yes, size):
    return [1] * yes + [0] * (size - yes)


def differ(before, after, level):
    return abs(fmean(after) - fmean(before)) > margin(before, after, level)


def chance_by_enumeration(before, after):
    pool, total = before + after, sum(before + after)
    sums = map(sum, combinations(pool, len(after)))
    gaps = [abs(part / len(after) - (total - part) / len(before)) for part in sums]
    return fmean([gap >= abs(fmean(after) - fmean(before)) - 1e-12 for gap in gaps])


def test_no_verdict_is_given_that_enumerating_every_deal_would_refuse():
    tables = [(yes_or_no(b, 8), yes_or_no(a, 6)) for b in range(9) for a in range(7)]
    chances = [(differ(*table, 0.05), chance_by_enumeration(*table)) for table in tables]
    assert all(chance <= 0.05 for is_found, chance in chances if is_found)
    assert all(is_found for is_found, chance in chances if chance <= 0.01)


@pytest.mark.parametrize(("before", "after"), [(10, 10), (60, 10), (150, 100)])
def test_heavy_tails_give_no_more_false_verdicts_than_the_level(before, after):
    random = Random(1)

    def draw(size):
        return [random.paretovariate(1.2) for _ in range(size)]

    false = sum(differ(draw(before), draw(after), 0.1) for _ in range(60))
    assert false <= 10


@pytest.mark.parametrize("size", [15, 400])
def test_a_shift_of_two_deviations_is_found(size):
    random = Random(2)
    before, after = ([random.gauss(centre, 1) for _ in range(size)] for centre in (0, 2))
    assert differ(before, after, 0.0075)


def test_one_wild_session_on_a_small_side_is_no_verdict():
    assert not differ([0.01] * 5000, [0.01] * 9 + [0.9], 0.0075)


def test_a_side_without_any_finding_does_not_seem_certain():
    assert margin(yes_or_no(1, 5000), yes_or_no(0, 10), 0.01) > 0.2


def test_the_margin_does_not_depend_on_the_order_or_the_run():
    values = [Random(n).random() for n in range(30)]
    before, after = values[:12], values[12:]
    assert margin(before, after, 0.01) == margin(before[::-1], after[::-1], 0.01)


def test_only_tests_that_could_be_passed_take_a_share_of_the_risk():
    common, rare = (yes_or_no(15, 30), yes_or_no(15, 30)), (yes_or_no(1, 30), yes_or_no(1, 30))
    assert share_out(0.02, [common] * 4 + [rare] * 20) == 0.005
    assert share_out(0.02, []) == 0.02
