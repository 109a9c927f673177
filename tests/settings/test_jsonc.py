import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic.settings import jsonc
from clinic.settings.documents import Document
from clinic.settings.edits import Append, Set
from clinic.settings.splice import splice

TEXT = """// café
{
  /* "a": 0,
     "b": 0 */
  "url": "https://example.org/*,]", // "quoted
  "a": {"b": [1,], /* } */ },
}
"""


def document(tmp_path, text, name="settings.json", **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return Document(tmp_path / name, **options)


@pytest.mark.parametrize("name", ["settings.json", "settings.jsonc"])
def test_comments_and_trailing_commas_are_read(tmp_path, name):
    file = document(tmp_path, TEXT, name, has_comments=True)
    assert file.data == {"url": "https://example.org/*,]", "a": {"b": [1]}}
    assert file.line_of(("a", "b")) == 6


def test_they_are_faults_where_the_harness_does_not_allow_them(tmp_path):
    assert not document(tmp_path, TEXT).is_readable


@pytest.mark.parametrize("text", ["{,}", "[,]", '{"a": 1,,}', '{"a": 1} /* open', '{"a": "b'])
def test_broken_text_stays_broken(tmp_path, text):
    assert not document(tmp_path, text, has_comments=True).is_readable


@given(st.dictionaries(st.text('/*,}"\\ é'), st.lists(st.text('/*,]"\\\n'))))
def test_plain_json_is_untouched(value):
    data = json.dumps(value, ensure_ascii=False).encode()
    assert jsonc.as_json(data) == data


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n  "a": 1 // one, two\n}', '{\n  "a": 1, // one, two\n  "b": 2\n}'),
        ('{\n  "a": 1, // é\n  // end\n}', '{\n  "a": 1, // é\n  // end\n  "b": 2,\n}'),
        ('{\n  "b": /* was */ 1, // b\n}', '{\n  "b": /* was */ 2, // b\n}'),
        ('{"a": 1, /* a */}\n', '{"a": 1, "b": 2, /* a */}\n'),
        ("{\n  // nothing yet\n}", '{\n  // nothing yet\n  "b": 2\n}'),
        ("// nothing yet\n", '// nothing yet\n{\n  "b": 2\n}\n'),
        ('/*\n * a\n */\n{\n\t"a": 1,\n}', '/*\n * a\n */\n{\n\t"a": 1,\n\t"b": 2,\n}'),
    ],
)
def test_an_edit_keeps_them(before, after, newline):
    text = before.replace("\n", newline)
    edited = splice(text, Set("a.jsonc", ("b",), 2, text))
    assert edited == after.replace("\n", newline)


def test_an_item_goes_after_the_last_comment():
    before = '{"a": [\n  1, // one\n]}'
    assert splice(before, Append("a.json", ("a",), 2, before)) == '{"a": [\n  1, // one\n  2,\n]}'
