import re

import pytest

from clinic.patterns import lazy_pattern


def test_a_lazy_pattern_matches_with_its_flags():
    pattern = lazy_pattern(r"b(\d)", re.IGNORECASE)

    assert pattern.search("aB1")[1] == "1"
    assert pattern.sub("-", "b1 B2 b") == "- - b"


def test_nothing_is_compiled_before_the_first_use():
    pattern = lazy_pattern("(")

    with pytest.raises(re.error):
        pattern.search("")
