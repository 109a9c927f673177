from clinic.settings.json_positions import line_of, members, root

TEXT = '{"é": 1,\n "a": {"old": 1},\n "a": {\n  "b": [2]}}'


def test_members_give_lines_and_byte_offsets():
    (pair,) = members(root(TEXT), "a").values()
    assert line_of(pair) == 4
    assert TEXT.encode()[pair.start_byte : pair.end_byte] == b'"b": [2]'


def test_only_objects_have_members():
    assert members(root(TEXT), "a", "b") == members(root(TEXT), "absent") == members(root("")) == {}
