import pytest

from clinic.render.charts import calendar
from clinic.render.wording import compact
from clinic.report import CostRow


def test_days_without_work_keep_their_place():
    chart = calendar([CostRow("2026-01-01", 1), CostRow("2026-01-10", 4), CostRow("", 2)])
    assert [(round(c.x + chart.width / 2), c.height) for c in chart.columns] == [(5, 25), (95, 100)]
    assert chart.undated_usd == 2


def test_a_long_period_loses_no_dollar():
    chart = calendar([CostRow(day, 1) for day in ("1999-01-01", "2026-01-01", "2026-01-02")])
    assert (sum(column.usd for column in chart.columns), chart.days_per_column) == (3, 108)


def test_nothing_priced_gives_no_chart():
    assert calendar([CostRow("2026-01-01", 0)]) is None


@pytest.mark.parametrize(
    ("number", "text"), [(0, "0"), (999, "999"), (999_499, "999K"), (999_999, "1M"), (5e12, "5T")]
)
def test_compact_numbers(number, text):
    assert compact(number) == text
