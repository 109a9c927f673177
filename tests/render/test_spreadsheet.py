import csv

import pytest

from clinic.render.spreadsheet import to_csv


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", "\r\n=1", "\uff1d1", "a;=1"])
@pytest.mark.parametrize("separator", ",;")
def test_text_never_becomes_a_formula(text, separator):
    _header, row = csv.reader(to_csv(["name"], [[text]]).splitlines(), delimiter=separator)
    assert row[-1].removeprefix("a;").startswith("'")


def test_numbers_and_plain_text_stay_as_they_are():
    text = to_csv("abcde", [['分支, "x"', -3, 0.00002, None, "fix-1"]])
    assert text == 'a,b,c,d,e\n"分支, ""x""",-3,0.000020,,fix-1\n'
