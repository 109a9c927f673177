import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic.adapters.claude_code import tools as claude_code
from clinic.adapters.codex import tools as codex
from clinic.errors import ClinicError
from clinic.lessons.anchors import Anchor, Call
from clinic.lessons.hook import announced_call
from clinic.lessons.replay import logged_call
from clinic.records import Session

AT = {"path": "log", "line": 1, "time": 0}
PATCH = "*** Begin Patch\n*** Update File: cart.py\n*** Move to: ../lib/cart.py\n*** End Patch"


@pytest.mark.parametrize(
    ("script", "matches"),
    [
        ("git push", True),
        ("cd shop && /usr/bin/git -C . push origin main 2>&1 | tail", True),
        ("CI=1 sudo -E timeout 30s git push", True),
        ("bash -lc 'git add . ; git push'", True),
        ("if true; then git \\\n push; fi", True),
        ("echo $(git push)", True),
        (r"C:\Git\GIT.exe push", True),
        ("cat <<EOF > notes\nit's done\nEOF\ngit push", True),
        ("git pushd", False),
        ("legit push", False),
        ("echo git push", False),
        ("git status; push", False),
        ('git commit -m "then; git push"', False),
        ("ls # and; git push", False),
        ("cat <<'EOF'\ngit push\nEOF", False),
    ],
)
def test_a_command_anchor_matches_what_runs(script, matches):
    assert Anchor.parse("command:git push").matches(Call("Bash", script)) is matches


@pytest.mark.parametrize(
    ("call", "matches"),
    [
        (Call("Read", files=["/shop/src/cart.py"]), True),
        (Call("Edit", files=[r"C:\shop\SRC\cart.py"], cwd=r"C:\shop"), True),
        (Call("Edit", files=["cart.py"], cwd="/shop/src"), True),
        (Call("Bash", "sed -n 1,5p './src/cart.py'"), True),
        (Call("Bash", "lint --file=src/cart.py"), True),
        (Call("Read", files=["/shop/mysrc/cart.py"]), False),
        (Call("Read", files=["/shop/src/cart.pyc"]), False),
        (Call("Read", files=["/shop/src/cart.py/x"]), False),
    ],
)
def test_a_path_anchor_matches_whole_trailing_segments(call, matches):
    assert Anchor.parse("path:src/cart.py").matches(call) is matches


def test_a_tool_anchor_holds_across_harnesses():
    assert Anchor.parse(" Tool: bash").matches(Call("exec_command"))
    assert Anchor.parse("tool:mcp__bug-list__get").matches(Call("mcp__bug_list__get"))
    assert not Anchor.parse("tool:Web").matches(Call("WebFetch"))


@pytest.mark.parametrize("text", ["comand:git", "src/cart.py", "path:", "path:./", "tool: "])
def test_a_malformed_anchor_is_named(text):
    with pytest.raises(ClinicError, match=f"'{text}' is not an anchor"):
        Anchor.parse(text)


@pytest.mark.parametrize("text", ["path:*.py", "path:src/**", "tool:mcp__bugs__*"])
def test_a_wildcard_is_refused_rather_than_taken_literally(text):
    with pytest.raises(ClinicError, match="wildcard"):
        Anchor.parse(text)


def test_quotes_and_a_tilde_mean_what_they_do_in_a_shell():
    assert Anchor.parse('command:"git push"').matches(Call("Bash", "git push origin"))
    for call in (Call("Read", files=["/home/ada/.ssh/config"]), Call("Bash", "cat ~/.ssh/config")):
        assert Anchor.parse("path:~/.ssh/config").matches(call)


@given(st.text("ab -c sh'\"\\\n;<#E=(", max_size=60))
def test_any_script_is_cut_into_commands(script):
    assert all(Call("Bash", script).commands)


def seen(call):
    return call.tool, call.commands, call.paths


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": "cat a/b.py"}),
        ("PowerShell", {"command": "gc a/b.py"}),
        *((tool, {"file_path": "/shop/b.py"}) for tool in ("Read", "Edit", "MultiEdit", "Write")),
        ("NotebookEdit", {"notebook_path": "b.ipynb"}),
        *((tool, {"path": "/shop/b.py"}) for tool in ("Grep", "Glob", "LS")),
        ("Grep", {"pattern": "a/b.py"}),
        ("mcp__box__run", {"command": "ls", "file_path": "b.py"}),
    ],
)
def test_the_hook_sees_what_claude_code_logs(tool, arguments):
    logged = claude_code.new_call(tool, arguments, "/shop", AT)
    session = Session(id="", harness="", log="", project="/shop")
    assert seen(announced_call(tool, arguments, "/shop")) == seen(logged_call(logged, session))


@pytest.mark.parametrize(
    ("announced", "logged"),
    [
        (("Bash", {"command": "cat a/b.py"}), ("exec_command", {"cmd": "cat a/b.py"})),
        (("apply_patch", {"command": PATCH}), ("apply_patch", {"input": PATCH})),
    ],
)
def test_the_hook_sees_what_codex_logs(announced, logged):
    session = Session(id="", harness="", log="", project="/shop/src")
    call = logged_call(codex.new_call(*logged, session.project, AT), session)
    assert call.paths
    assert seen(announced_call(*announced, session.project)) == seen(call)
