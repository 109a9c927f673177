"""Commands that are built to be costly. What counts is how much is kept of them."""

import pytest

from clinic.shell import bash, powershell
from clinic.shell.command import MAX_EXPANDED_CHARS, MAX_SCRIPT_CHARS, MAX_UPSTREAM


@pytest.mark.parametrize("shell", [bash, powershell])
def test_a_long_run_of_cd_keeps_short_folders_and_the_last_command(shell):
    commands = shell.parse("cd a;" * 3000 + "rm x")
    assert commands[-1].program == "rm"
    assert len(commands[-1].folder) == 1024


@pytest.mark.parametrize("shell", [bash, powershell])
def test_a_long_pipeline_remembers_only_its_last_programs(shell):
    assert max(len(command.fed_by) for command in shell.parse("a|" * 3000 + "a")) == MAX_UPSTREAM


def test_the_grammar_is_not_given_an_endless_pipeline():
    assert len(bash.parse("a|" * 5000 + "a")) == 2001


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (bash, f"x={'a' * 4000}; echo {'$x' * 2000}"),
        (bash, "x='eval $x; eval $x; eval $x; eval $x'; eval $x"),
        (bash, "find {}{}{}{} -exec " * 40 + "rm {}"),
        (bash, f"find {'a' * 9000} | xargs rm {'{} ' * 3000}"),
        (powershell, f"$x = {'a' * 9000}; echo {'$x/a ' * 2000}"),
    ],
    ids=["variable", "eval", "find", "xargs", "powershell"],
)
def test_expansion_stops_at_the_limit_and_keeps_what_came_before(shell, script):
    commands = shell.parse(f"ls; {script}")
    assert commands[0].program == "ls"
    assert sum(len(word) for each in commands for word in each.arguments) <= MAX_EXPANDED_CHARS


def test_powershell_is_read_up_to_the_size_limit():
    commands = powershell.parse(f"ls;{' ' * MAX_SCRIPT_CHARS}rm x")
    assert [command.program for command in commands] == ["ls"]


def test_a_run_of_errors_is_given_up_on_however_fast_the_machine(monkeypatch):
    monkeypatch.setattr("clinic.shell.grammar.thread_time", lambda: 0)
    programs = [command.program for command in bash.parse(f"ls\n{')' * 30_000}\nrm x")]
    assert programs == ["ls"]


def test_the_clock_is_the_last_resort(monkeypatch):
    clock = iter(range(10**6))
    monkeypatch.setattr("clinic.shell.grammar.thread_time", lambda: next(clock))
    programs = [command.program for command in bash.parse(f"ls\n{')' * 3000}\nrm x")]
    assert programs == ["ls"]
