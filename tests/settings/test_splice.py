import pytest

from clinic.errors import ClinicError
from clinic.settings.edits import Append, Set
from clinic.settings.splice import splice

ROW = {"id": "tool-goal", "disabled": True}
ROW_TEXT = "- id: tool-goal\n  disabled: true\n"
RULE = {"path": "a", "enabled": False}
RULE_TEXT = '[[skills.config]]\npath = "a"\nenabled = false\n'

CASES = {
    "json: no file": (
        "",
        Set("s.json", ("env", "A"), "1"),
        '{\n  "env": {\n    "A": "1"\n  }\n}\n',
    ),
    "json: empty object": ("{}", Set("s.json", ("a",), 1), '{\n  "a": 1\n}'),
    "json: tabs": (
        '{\n\t"é": "中"\n}\n',
        Append("s.json", ("a",), "x"),
        '{\n\t"é": "中",\n\t"a": [\n\t\t"x"\n\t]\n}\n',
    ),
    "json: one line": (
        '{"a": ["x"], "b": 1.0}',
        Append("s.json", ("a",), "y"),
        '{"a": ["x", "y"], "b": 1.0}',
    ),
    "json: replace": ('{"é":"中" , "a" : 1}', Set("s.json", ("a",), 2), '{"é":"中" , "a" : 2}'),
    "json: null": ('{"env": null}', Set("s.json", ("env", "A"), "1"), '{"env": {\n  "A": "1"\n}}'),
    "json: a name stays data": (
        '{"a": [1]}',
        Append("s.json", ("a",), '"], "b": ["'),
        r'{"a": [1, "\"], \"b\": [\""]}',
    ),
    "yaml: a new patch file": ("# mine\n[]\n", Append("p.yml", (), ROW), "# mine\n" + ROW_TEXT),
    "yaml: a comment in an empty list": (
        "[\n # c\n]\n",
        Append("p.yml", (), ROW),
        "# c\n" + ROW_TEXT,
    ),
    "yaml: comments only": ("# mine", Append("p.yml", (), ROW), "# mine\n" + ROW_TEXT),
    "yaml: indented": ("  - id: a", Append("p.yml", (), {"id": "b"}), "  - id: a\n  - id: b\n"),
    "yaml: flow": (
        "[{id: a}] # c\n",
        Append("p.yml", (), {"id": "b"}),
        '[{id: a}, {"id": "b"}] # c\n',
    ),
    "yaml: beside an expression": (
        "- id: a # why\n  config:\n    x: !!js f(1)\n",
        Set("p.yml", (0, "disabled"), True),
        "- id: a # why\n  disabled: true\n  config:\n    x: !!js f(1)\n",
    ),
    "yaml: in front": (
        "- config:\n    x: 1\n",
        Set("p.yml", (0, "disabled"), True),
        "- disabled: true\n  config:\n    x: 1\n",
    ),
    "yaml: replace": (
        "- a: 中 \n  n:  5 # 五\n",
        Set("p.yml", (0, "n"), 4),
        "- a: 中 \n  n:  4 # 五\n",
    ),
    "yaml: empty value": ("- n:\n  m: 1\n", Set("p.yml", (0, "n"), 4), "- n: 4\n  m: 1\n"),
    "toml: above the first table": (
        "# c\na = 1\n\n[t]\nb = 2\n",
        Set("c.toml", ("n",), 3),
        "# c\na = 1\nn = 3\n\n[t]\nb = 2\n",
    ),
    "toml: a comment stays with its table": (
        "[s.a]\nc = 1\n\n# about b\n[s.b]\n",
        Set("c.toml", ("s", "a", "enabled"), False),
        "[s.a]\nc = 1\nenabled = false\n\n# about b\n[s.b]\n",
    ),
    "toml: the first key": (
        "#:schema x\n\n# about t\n[t]\n",
        Set("c.toml", ("n",), 3),
        "#:schema x\n\nn = 3\n# about t\n[t]\n",
    ),
    "toml: between scattered tables": (
        "[[h]]\n[s.ab]\n[s.a]\n[[h]]\n",
        Set("c.toml", ("s", "a", "n"), 3),
        "[[h]]\n[s.ab]\n[s.a]\nn = 3\n[[h]]\n",
    ),
    "toml: replace": ("n = 5  # five\n", Set("c.toml", ("n",), 4), "n = 4  # five\n"),
    "toml: a table with a subtable": (
        '[s."a.b"]\nc = 1\n[s."a.b".env]\nK = "v"\n',
        Set("c.toml", ("s", "a.b", "enabled"), False),
        '[s."a.b"]\nc = 1\nenabled = false\n[s."a.b".env]\nK = "v"\n',
    ),
    "toml: a scattered array of tables": (
        '[[skills.config]]\nname = "x"\n[t]\n',
        Append("c.toml", ("skills", "config"), RULE),
        '[[skills.config]]\nname = "x"\n[t]\n\n' + RULE_TEXT,
    ),
    "front matter": (
        "---\nname: a\n---\nx: y\n",
        Set("S.md", ("x",), True),
        "---\nname: a\nx: true\n---\nx: y\n",
    ),
    "front matter: replace": (
        "---\nx: false # no\n---\n",
        Set("S.md", ("x",), True),
        "---\nx: true # no\n---\n",
    ),
    "front matter: a quoted key": (
        '---\n"x" : no\n---\n',
        Set("S.md", ("x",), True),
        "---\nx: true\n---\n",
    ),
    "front matter: not YAML": (
        "---\na: b: c\n---\n",
        Set("S.md", ("x",), True),
        "---\na: b: c\nx: true\n---\n",
    ),
    "front matter: none": ("Text\n", Set("S.md", ("x",), True), "---\nx: true\n---\nText\n"),
    "rules": ("# mine\na()", Append("d.rules", (), "b()"), "# mine\na()\nb()\n"),
    "mixed line ends": (
        "a = 1\r\nb = 2\nc = 3\r\n",
        Set("c.toml", ("d",), 4),
        "a = 1\r\nb = 2\nc = 3\r\nd = 4\r\n",
    ),
}


@pytest.mark.parametrize(("before", "edit", "after"), CASES.values(), ids=CASES)
def test_only_the_edit_shows_and_only_once(before, edit, after):
    assert splice(before, edit) == after
    assert splice(after, edit) == after


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        ("s = { a = { c = 1 } }\n", Set("c.toml", ("s", "a", "enabled"), False)),
        ("s.a.c = 1\n", Set("c.toml", ("s", "a", "enabled"), False)),
        ('[skills]\nconfig = [{ name = "x" }]\n', Append("c.toml", ("skills", "config"), RULE)),
    ],
)
def test_toml_that_is_written_inline_or_with_dots(text, edit):
    assert "enabled = false" in splice(text, edit)


@pytest.mark.parametrize(
    ("text", "edit", "cause"),
    [
        ('{"a": 1,}', Set("s.json", ("b",), 1), "does not parse"),
        ("- a: [", Append("p.yml", (), ROW), "does not parse"),
        ("a = ", Set("c.toml", ("b",), 1), "does not parse"),
        ('{"a": "x"}', Append("s.json", ("a",), 1), "cannot edit safely"),
        ('{"a": 1}', Set("s.json", ("a", "b"), 1), "cannot edit safely"),
        ("[1]", Set("s.json", ("a",), 1), "cannot edit safely"),
        ("---\n  name: a\n---\n", Set("S.md", ("x",), True), "cannot edit safely"),
        ("---\n{name: a}\n---\n", Set("S.md", ("x",), True), "cannot edit safely"),
        ("---\nx:\n  false\n---\n", Set("S.md", ("x",), True), "cannot edit safely"),
        ("--- # c\nname: a\n---\n", Set("S.md", ("x",), True), "cannot edit safely"),
        ("a: 1", Append("p.yml", (), ROW), "cannot edit safely"),
        ("- c: &x {n: 1}\n- c: *x\n", Set("p.yml", (1, "c", "n"), 2), "cannot edit safely"),
    ],
)
def test_refuses_what_it_cannot_do_exactly(text, edit, cause):
    with pytest.raises(ClinicError, match=cause):
        splice(text, edit)
