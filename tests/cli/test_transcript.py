"""The lines that `clinic show` opens must show what a finding says of them."""

import pytest
from click.testing import CliRunner

from clinic import diagnose
from clinic.cli import clinic
from clinic.fixtures import HARNESSES, write_home
from clinic.fixtures.script import Ask, Say, Script
from clinic.render.transcript import transcript


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_request_shows_its_tokens(tmp_path, harness):
    write_home(tmp_path, harness, [Script("heavy", [Ask(), *[Say(context=150_001)] * 10])])
    (finding,) = diagnose(home=tmp_path, only="C9").indicators[0].findings
    shown = CliRunner().invoke(clinic, ["show", finding.evidence[0].locator]).stdout
    assert "150,001 tokens in" in shown


def test_streamed_arguments_are_not_shown_again_in_pieces():
    row = b'{"arguments": "ls -l src", "stream": [{"args": ["ls -", "l src"]}]}'
    assert transcript([(3, row)], {3: "Call"}) == ["── L3 ── Call\n  ls -l src"]


def test_a_message_that_spans_lines_is_headed_with_its_calls():
    row = b'{\n"calls": [\n{"args": "ls"}]}'
    assert transcript([(3, row)], {3: "Agent", 5: "Call"}) == ["── L3 ── Agent · Call\n  ls"]
