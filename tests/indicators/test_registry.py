import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

import clinic.indicators
from clinic.indicators import manual
from clinic.indicators.base import Indicator
from clinic.indicators.registry import INDICATORS
from clinic.report import Finding
from tests.sessions import judge, run, session


def test_every_indicator_that_is_written_is_registered():
    modules = pkgutil.walk_packages(clinic.indicators.__path__, "clinic.indicators.")
    values = (value for module in modules for value in vars(import_module(module.name)).values())
    written = {
        v for v in values if isinstance(v, type) and issubclass(v, Indicator) and "id" in vars(v)
    }
    assert written == set(INDICATORS.values())


@pytest.mark.parametrize("indicator", INDICATORS.values(), ids=INDICATORS)
def test_the_manual_is_complete(indicator):
    headings = [heading for heading, _text in manual.paragraphs(indicator)]
    assert headings == ["Rule", "Why", "Guards", "False alarms", "Remedy"]
    assert [
        name for name in indicator.__struct_fields__ if f"`{name}`" not in indicator.__doc__
    ] == []


def test_the_reference_is_current():
    page = Path(__file__).parents[2] / "docs/indicators.md"
    assert page.read_text(encoding="utf-8") == manual.reference(), f"Run: {manual.REGENERATE}"


def test_a_finding_cannot_be_made_without_a_locator():
    texts = dict.fromkeys(("id", "subject", "severity", "confidence", "summary", "caveat"), "")
    with pytest.raises(ValueError, match="locator"):
        Finding(**texts, sessions=[], evidence=[])


@pytest.mark.parametrize("method", ["observe", "conclude"])
def test_a_crash_is_that_indicators_result(monkeypatch, method):
    monkeypatch.setattr(INDICATORS["E1"], method, lambda *_: 1 / 0)
    result = judge("E1", session(run("ls")))
    assert (result.status, "ZeroDivisionError" in result.reason) == ("error", True)


def test_coverage_is_given_for_each_harness():
    result = judge("N4", session(), session(harness="two", provides=set()))
    assert result.status == "clear"
    assert [c.note for c in result.coverage] == ["", "Two does not log retries for 1 session here."]


@pytest.mark.parametrize("indicator", INDICATORS.values(), ids=INDICATORS)
def test_the_headline_fits_the_first_screen(indicator):
    assert 0 < len(indicator.headline.format(agent="Claude Code")) <= 60
