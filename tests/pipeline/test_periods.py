from datetime import timedelta

import pytest

from clinic import diagnose
from clinic.fixtures import NOW, write_home
from clinic.fixtures.month import write_month
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Run
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options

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


@pytest.mark.parametrize(("ages", "is_known"), [((16, 12, 9, 3), True), ((30, 9, 3), False)])
def test_the_history_stands_in_for_deleted_logs_unless_it_has_a_gap(home, ages, is_known):
    truth = write_home(home, "codex", [session(Run("ls"), name=f"d{n}", days_ago=n) for n in ages])
    options = Options(now=NOW, since=NOW - WEEK)
    build_report(Options(now=NOW))
    with_logs = build_report(options).summary.comparison
    for age in ages[:-1]:
        truth.session(f"d{age}").log.unlink()
    comparison = build_report(options).summary.comparison
    if is_known:
        assert comparison.earlier_usd == pytest.approx(with_logs.earlier_usd)
    else:
        assert comparison is None
