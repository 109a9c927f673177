import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic import shell
from tests.sessions import run


@pytest.mark.parametrize(
    ("command", "label"),
    [
        ("cd api && TOKEN=x sudo git -C lib push origin main", "git push"),
        ("npm run test:unit -- --watch", "npm run test:unit"),
        ("gh pr view 12", "gh pr view"),
        ("python3 -B tools/check.py private", "python3 check.py"),
        ("python -m pytest -k private", "python pytest"),
        ("python -c private", "python"),
        ("./deploy private", "deploy"),
        ("echo private", "echo"),
        ("docker run private", "docker run"),
        ("'private words'", "bash"),
        ("grep private $(find . -name x)", "grep"),
        ('git commit -m "$(cat private)"', "git commit"),
        ("bash -lc 'make test'", "make test"),
        ("", "bash"),
    ],
)
def test_a_label_holds_no_data(command, label):
    assert shell.label(run(command)) == label


def test_an_outline_names_each_step_but_not_the_filters():
    assert shell.outline(run("cd a; make lint && make test | tail")) == "make lint + make test"


WORDS = [
    "rm",
    "-rf",
    "sudo",
    "xargs",
    "find",
    "-exec",
    "{}",
    "bash",
    "-c",
    "eval",
    "cd",
    "$x",
    "x=$x$x",
    "|",
    "&&",
    ";",
    "(",
    ")",
    "$(",
    "'",
    '"',
    "<<E",
    "\n",
    "pwsh",
]


@given(st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join), st.booleans())
def test_any_script_has_a_label(script, powershell):
    assert shell.label(run(script, powershell=powershell))


@pytest.mark.parametrize(
    "script",
    [
        "(" * 5000,
        "eval " * 5000,
        "x=ab;" + "x=$x$x;" * 99,
        "a|" * 5000 + "a",
        "pwsh -c " * 5000,
        "<<a " * 5000,
    ],
)
@pytest.mark.parametrize("powershell", [False, True])
def test_absurd_scripts_are_survived(script, powershell):
    assert shell.label(run(script, powershell=powershell))
