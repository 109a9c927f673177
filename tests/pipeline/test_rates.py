import json
import subprocess
import sys

import pytest

from clinic.fixtures import write_home
from clinic.fixtures.script import Ask, Say, Script
from tests.prescriptions.clinics import diagnose

_REPORT = """
import sys
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options
report = build_report(Options(homes=(sys.argv[1],)))
print([int("genai_prices" in sys.modules), report.totals.cost_usd])
"""


def report_in_a_new_process(home):
    done = subprocess.run([sys.executable, "-c", _REPORT, home], capture_output=True, check=True)
    return json.loads(done.stdout)


def edit(log, old, new):
    assert old in log.read_text()
    log.write_text(log.read_text().replace(old, new))


def one_log(home, **options):
    script = Script("main", [Ask(), Say("word " * 800, output=1), Ask(), Say()], **options)
    return write_home(home, "claude-code", [script]).session("main").log


def test_the_price_list_is_imported_only_for_what_has_not_been_seen(home):
    log = one_log(home)
    imported, usd = report_in_a_new_process(home)
    assert imported
    edit(log, "That is done.", "That is done at last.")
    assert report_in_a_new_process(home) == [0, usd]
    edit(log, "claude-sonnet-4-6", "claude-opus-5")
    assert report_in_a_new_process(home) == [1, pytest.approx(usd * 5 / 3)]


def test_the_report_dates_its_prices(home):
    one_log(home)
    report = diagnose(home)
    assert report.totals.price_list.startswith("genai-prices ")
    assert report.totals.price_list_date >= "2026-12-11"
    assert report.totals.price_list_date in " ".join(report.notes)
    assert not report.totals.cost_is_lower_bound


def test_a_surcharge_without_a_price_makes_the_total_a_lower_bound(home):
    edit(one_log(home), '"output_tokens"', '"speed":"ludicrous","output_tokens"')
    totals = diagnose(home).totals
    assert (totals.cost_is_lower_bound, totals.requests_priced_in_part) == (True, 2)


def test_output_that_was_not_counted_is_estimated_beside_the_total(home):
    one_log(home, final_counts=False)
    totals = diagnose(home).totals
    assert totals.unlogged_output_usd == pytest.approx(1000 * 15e-6, rel=0.05)
