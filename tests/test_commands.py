import os
import shutil
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from clinic.commands import show_command


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs a POSIX bash")
@given(st.text(alphabet="a中 '\"\\$`!*?;&|<>(){}#~\n\t\x1b\u202e"))
@example("$(echo a)'; echo b; '")
def test_a_shell_reads_back_the_locator(name):
    locator = f"/logs/{name}#L1"
    command = show_command(locator)
    script = f'clinic() {{ printf "%s:%s" "$#" "$2"; }}; {command}'
    assert command.isprintable()
    assert subprocess.check_output(["bash", "-c", script]).decode() == f"2:{locator}"


@pytest.mark.parametrize(
    ("locator", "quoted"),
    [
        (r"C:\Users\A & B\a.jsonl#L1", r'"C:\Users\A & B\a.jsonl#L1"'),
        (r"\\host\$(calc)\o'x#L1", r"'\\host\$(calc)\o''x#L1'"),
    ],
)
def test_a_windows_path_is_quoted_for_windows(locator, quoted):
    assert show_command(locator) == f"clinic show {quoted}"
