import pytest

from clinic.render.shares import whole_shares


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([1, 1, 1], ["34%", "33%", "33%"]),
        ([52.7, 13.5, 33.8], ["53%", "13%", "34%"]),
        ([999, 1], ["100%", "<1%"]),
        ([0], ["0%"]),
    ],
)
def test_shares_add_up_to_the_whole(parts, expected):
    assert whole_shares(parts) == expected
