from datetime import timedelta

import pytest

from clinic import diagnose
from clinic.fixtures import NOW
from clinic.fixtures.month import write_month

WEEK = timedelta(weeks=1)


@pytest.fixture(scope="module")
def report_on(tmp_path_factory):
    home = tmp_path_factory.mktemp("month")
    write_month(home)
    return lambda **scope: diagnose(home=home, now=NOW, only="E1", **scope)


def test_the_earlier_cost_is_that_of_a_report_on_the_earlier_period(report_on):
    summary = report_on(since="7d").summary
    earlier = report_on(since=NOW - 2 * WEEK, until=NOW - WEEK - timedelta(microseconds=1))
    assert summary.comparison.earlier_usd == pytest.approx(earlier.totals.cost_usd)
    assert summary.headline.startswith("Last 7 days: ")
    assert "the week before" in summary.headline


def test_nothing_is_compared_with_a_period_that_the_logs_cover_only_in_part(report_on):
    assert report_on(since="25d").summary.comparison is None
