import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic.adapters.codex.literals import UNKNOWN
from clinic.adapters.codex.script import MAX_STEPS, invocations


def arguments(source):
    return [found.argument for found in invocations(source)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "tools.run({a: 'it\\'s\\n', /* b */ 'c': [1_000, true],})",
            [{"a": "it's\n", "c": [1000, True]}],
        ),
        ("const a = 'x', b = {c: 1}; tools.run({a, ...b})", [{"a": "x", "c": 1}]),
        ("const d = 'src'; tools.run(`ls ${d}\\t` + '/')", ["ls src\t/"]),
        ("tools.run(String.raw`a\\n`); tools['run'](['a', 'b'].join('-'))", ["a\\n", "a-b"]),
        ("tools.run('\\ud83d\\ude00\\x41\\ud83d')", ["😀A\ufffd"]),
        ("for (const [n, c] of [[1, 'a'], [2, 'b']]) tools.run(c)", ["a", "b"]),
        ("Promise.all([{c: 'a'}, {c: 'b'}].map(async ({c}, i) => tools.run(c)))", ["a", "b"]),
        ("// tools.a()\ntext('tools.b()' + `tools.c()` + /'tools.d()/.source)", []),
        ("tools.run(`ls ${load('d')}`)", [UNKNOWN]),
        ("let c = 'a'; c += load('d'); tools.run(c)", [UNKNOWN]),
        ("const l = []; l.push(1); for (const c of l) tools.run(c)", [UNKNOWN]),
        ("const l = ['a']; for (let i = 0; i < 9; i++) tools.run(l[i])", [UNKNOWN]),
        ("const c = 'a'; function go(c) { tools.run(c) }", [UNKNOWN]),
    ],
)
def test_arguments(source, expected):
    assert arguments(source) == expected


def test_what_may_not_run_and_what_runs_at_once():
    found = invocations("await tools.a(); if (x) await tools.b(); await Promise.all([tools.c()])")
    assert [(f.tool, f.certain, f.awaited) for f in found] == [
        ("a", True, True),
        ("b", False, True),
        ("c", True, False),
    ]


@given(
    st.dictionaries(
        st.sampled_from(["cmd", "tty", "n"]),
        st.text("a \"'\\\n},:é😀") | st.booleans() | st.integers(0, 9999),
    )
)
def test_a_plain_call_reads_the_same_with_and_without_the_parser(fields):
    written = ", ".join(f"{key}: {json.dumps(value)}" for key, value in fields.items())
    source = f"const r = await tools.run({{{written}}});"
    assert arguments(source) == arguments(f"0; {source}") == [fields]
    text = json.dumps(written)
    for source in (f"const p = {text};\nawait tools.run(p)", f"text(await tools.run({text}))"):
        assert arguments(source) == arguments(f"0; {source}") == [written]


@given(
    st.lists(
        st.sampled_from(
            [
                *"(){}[]`'\"\\,:=.;+",
                "${",
                "=>",
                "tools.a(",
                "for (x of ",
                "...",
                ".map(",
                "x",
                "const ",
            ]
        )
    )
)
def test_broken_code_is_read_as_far_as_it_goes(pieces):
    assert all(isinstance(found.tool, str) for found in invocations("".join(pieces)))


@pytest.mark.parametrize(
    "source",
    [
        "const a = [1, 2, 3, 4, 5, 6, 7, 8];" + "for (const x of a) " * 30 + "tools.run(x)",
        "const a = ['x'];" + "const a = [a, a];" * 200 + "tools.run(a)",
        "const a = 'x';" + "const a = a + a;" * 200 + "tools.run(a)",
        "[" * 5000 + "tools.run()" + "]" * 5000,
    ],
    ids=["loops", "lists", "text", "depth"],
)
def test_the_work_is_bounded(source):
    assert len(repr(arguments(source))) < 10 * MAX_STEPS


@pytest.mark.parametrize(
    ("filler", "count"), [(" ", 1 << 20), ("/*" + "([{" * 7000 + "*/", 1)], ids=["long", "brackets"]
)
def test_a_huge_cell_is_read_up_to_the_limit(filler, count):
    source = f"await tools.a(1);{filler * count}await tools.b(2)"
    assert [found.tool for found in invocations(source)] == ["a"]
