from pathlib import Path

import pytest

from clinic.adapters import ADAPTERS
from clinic.fixtures import HARNESSES
from clinic.fixtures.scenarios import SUITES
from clinic.verify.coverage import table, with_current_table

PAGE = (Path(__file__).parents[2] / "docs" / "harnesses.md").read_text("utf-8")


def test_the_page_has_the_current_table():
    assert table() in PAGE, "run: python -m clinic.verify.coverage docs/harnesses.md"


def test_only_the_table_is_rewritten():
    page = "| Logs | here |\n\n| Indicator | Old |\n|---|---|\n| C1 | no |\n\nNotes.\n"
    assert with_current_table(page) == f"| Logs | here |\n\n{table()}\nNotes.\n"


def test_the_table_says_no_just_where_verify_expects_not_logged():
    for line in table().splitlines()[2:]:
        indicator, *cells = line.strip("| ").split(" | ")
        lacking = {harness for harness, cell in zip(HARNESSES, cells, strict=True) if cell == "no"}
        suite = SUITES[indicator.split()[0]]
        assert lacking == set(suite.not_logged) - set(suite.logged_in_part), indicator


@pytest.mark.parametrize("harness", ADAPTERS)
def test_every_harness_has_a_section_and_a_writer(harness):
    assert f"\n## {ADAPTERS[harness].title}\n" in PAGE
    assert harness in HARNESSES
