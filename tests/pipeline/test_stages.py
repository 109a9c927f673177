"""The pipeline treats all indicators alike, and only one of its steps saves."""

import ast
from pathlib import Path

import pytest

from clinic import followup, pipeline
from clinic.fixtures import NOW, write_home
from clinic.fixtures.script import Ask, Say, Script
from clinic.indicators.registry import INDICATORS
from clinic.pipeline.inputs import read_inputs
from clinic.pipeline.options import Options
from clinic.pipeline.remember import remember
from clinic.stores import fingerprints, history

MODULES = [
    path for part in (pipeline, followup) for path in Path(part.__file__).parent.glob("*.py")
]
CATEGORIES = tuple(f"clinic.indicators.{each.category()}" for each in INDICATORS.values())


def indicators_named(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and str(node.value).upper() in INDICATORS:
            yield node.value
        elif isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (a.name for a in node.names if (prefix + a.name).startswith(CATEGORIES))


def test_neither_the_pipeline_nor_follow_up_names_an_indicator():
    named = [(path.name, name) for path in MODULES for name in indicators_named(path.read_bytes())]
    assert MODULES
    assert named == []


@pytest.mark.parametrize(
    "source",
    [
        'POOLED = ("K3",)',
        "from clinic.indicators.execution.loop import Loop",
        "from clinic.indicators import cost",
        "import clinic.indicators.assets.idle",
    ],
)
def test_each_way_of_naming_an_indicator_is_noticed(source):
    assert list(indicators_named(source))


def test_nothing_is_remembered_until_the_step_that_saves():
    write_home(
        Path.home(), "codex", [Script("one", [Ask("Rename the parser and mend its tests"), Say()])]
    )
    inputs = read_inputs(Options(now=NOW))
    _entries, unsaved = inputs.history.entries(inputs.conclude(INDICATORS))
    assert (history.load(), fingerprints.census()) == ([], [])
    assert remember(inputs, unsaved) == []
    assert (len(history.load()), fingerprints.census()) == (1, [(str(Path.home()), 1, 1)])
