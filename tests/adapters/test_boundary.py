"""A harness is one folder: nothing else names it, and one without controls still gets advice."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from clinic.adapters import ADAPTERS, TITLES
from clinic.adapters.base import Adapter
from clinic.fixtures import write_home
from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.scenarios.model import Planted
from clinic.verify.trials import diagnose_synthetic

ROOT = Path(__file__).parents[2]
NAMES = {text.casefold() for pair in TITLES.items() for text in pair} | {
    adapter.home_folder for adapter in ADAPTERS.values() if adapter.home_folder
}
A_NAME = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, NAMES))})(?![\w-])", re.IGNORECASE)
A_SETTING = re.compile(
    r"CLAUDE|DeepSeek|Sonnet|config\.toml|settings\.json|/permissions|Shift\+Tab"
)


def harness_names(source):
    """Those in the strings that the code works with, so not in docstrings."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    return [name for text in constants if isinstance(text, str) for name in A_NAME.findall(text)]


def test_the_search_finds_a_name_in_code_but_not_in_a_docstring():
    assert harness_names('"""As in DSH."""\nif harness == "codex": say("~/.claude")') == [
        "codex",
        ".claude",
    ]


def test_no_code_outside_the_adapters_names_a_harness():
    # `rglob` does not follow the links from clinic/ to adapters/ and fixtures/.
    files = [path for folder in ("clinic", "indicators") for path in (ROOT / folder).rglob("*.py")]
    found = {str(path): harness_names(path.read_text(encoding="utf-8")) for path in files}
    assert len(found) > 100
    assert {path: names for path, names in found.items() if names} == {}


class Plain(Adapter):
    """Reads another harness's logs and settings under a name of its own."""

    def parse(self, paths, reader):
        sessions = super().parse(paths, reader)
        for session in sessions:
            session.harness = self.name
        return sessions


def install_plain(monkeypatch, lender):
    def read_setup(home, projects):
        return msgspec.structs.replace(lender.read_setup(home, projects), harness="plain")

    plain = replace(
        Plain(**vars(lender)),
        name="plain",
        title="Plain",
        controls=Adapter.controls,
        read_setup=read_setup,
    )
    monkeypatch.setitem(ADAPTERS, lender.name, replace(lender, log_folders=lambda home: []))
    monkeypatch.setitem(ADAPTERS, "plain", plain)


@pytest.mark.parametrize("indicator", SUITES)
def test_a_harness_without_controls_gets_neutral_advice(indicator, tmp_path, monkeypatch):
    suite = SUITES[indicator]
    for number, scenario in enumerate(s for s in suite.scenarios if isinstance(s, Planted)):
        lender = next(name for name in scenario.harnesses if name not in suite.not_logged)
        home = tmp_path / str(number)
        for harness, contents in {lender: scenario.contents, **scenario.beside}.items():
            write_home(home, harness, contents)
        with monkeypatch.context() as patch:
            install_plain(patch, ADAPTERS[lender])
            report = diagnose_synthetic(home)
        findings = {f.id for r in report.indicators if r.id == indicator for f in r.findings}
        advice = [each for each in report.prescriptions if each.harness in ("plain", "")]
        withdrawn = [each for each in report.withdrawn if each.harness in ("plain", "")]
        assert findings
        assert findings <= {finding for each in advice for finding in each.findings}
        assert not any(each.settings or each.applicable for each in advice)
        words = msgspec.json.encode([advice, withdrawn]).decode()
        words = words.replace(f"{ADAPTERS[lender].home_folder}/sessions/", "")  # in a locator
        assert "Crashed" not in words
        assert A_NAME.findall(words) + A_SETTING.findall(words) == []
