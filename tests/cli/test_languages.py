import re

import click
import pytest
from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import NOW, write_home
from clinic.fixtures.script import Ask, Project, Run, Say, Script

FOR_MACHINES = {"hook", "statusline", "schema", "skill", "completion"}
CHINESE = re.compile("[\u4e00-\u9fff]")
THREE_ENGLISH_WORDS = re.compile(r"\b(?!clinic)[A-Za-z]+ [a-z]+ [a-z]+\b")
SCOPE = ("--now", NOW.isoformat(), "--jobs", "1")


def run(*arguments):
    result = CliRunner().invoke(clinic, arguments)
    assert result.exit_code == 0, result.output
    return result.output


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if isinstance(command, click.Group) else [command]


@pytest.fixture
def logs(home):
    steps = [Ask(), *(Run(f"cat {n}.log", "line\n" * 5900) for n in range(8)), Say()]
    scripts = [Script(f"s{day}", steps, days_ago=day) for day in range(1, 4)]
    write_home(home, "claude-code", [*scripts, Project("orchard")])


def test_every_command_for_people_takes_a_language():
    silent = {c.name for c in commands(clinic) if not any("--lang" in p.opts for p in c.params)}
    assert silent <= FOR_MACHINES


@pytest.mark.usefixtures("logs")
def test_every_command_speaks_chinese():
    for arguments in (
        *([name, *SCOPE] for name in ("scan", "usage", "apply", "dismiss", "instructions")),
        *([name] for name in ("explain", "undo", "history", "fingerprints", "cache")),
        ["compare", "--at", "2d", *SCOPE],
        ["lesson", "add", "先看日志", "--anchor", "command:cat", "--force", *SCOPE],
        ["lesson", "list"],
        ["lesson", "ledger", *SCOPE],
    ):
        text = run(*arguments, "--lang", "zh")
        assert CHINESE.search(text), arguments
        assert not THREE_ENGLISH_WORDS.search(re.sub(r"clinic [\w -]+", "", text)), text


def test_a_manual_says_that_it_stays_in_english(monkeypatch):
    assert "英文" not in run("explain", "E3")
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert "英文" in run("explain", "E3")


@pytest.mark.usefixtures("logs")
def test_a_bare_apply_lists_commands_that_work():
    (name, *_others) = re.findall(r"clinic apply (\S+)", run("apply", *SCOPE))
    assert "已完成更改" in run("apply", name, "--yes", "--lang", "zh", *SCOPE)
    assert name not in run("apply", *SCOPE)
    assert "已撤销更改 1" in run("undo", "--last", "--lang", "zh")


def test_help_groups_the_commands_with_the_plumbing_last():
    *groups, plumbing = run("--help").split("\n\n")[-5:]
    assert set(re.findall(r"^  (\w+)", plumbing, re.MULTILINE)) == FOR_MACHINES
    assert re.search(r"^  report ", groups[0], re.MULTILINE)
