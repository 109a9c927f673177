import pytest

from clinic.adapters.errors import error_line, trailer
from clinic.redact import label


def test_an_error_in_a_box_is_told_by_its_message():
    output = "╭─ Error ──────────────╮\n│ No such option: --dry │\n╰──────────────────────╯"
    assert label(error_line(output, is_output=True)) == "No such option: --dry"


@pytest.mark.parametrize(
    "line",
    [
        "fish: Unknown command: cider",
        "env: node: No such file or directory",
        "/usr/bin/env: 'python': No such file or directory",
    ],
)
def test_a_program_that_cannot_start_is_a_trailer(line):
    assert trailer(f"{line}\n") == line
