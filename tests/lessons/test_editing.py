import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from clinic.fixtures import write_home
from clinic.fixtures.script import Read
from clinic.lessons import document, editing
from clinic.lessons.book import consult
from clinic.lessons.document import Slot
from clinic.lessons.replay import Reach
from tests.lessons.helpers import FIX, PROJECT, run, save, save_text, session, stored


def titles():
    return [lesson.title for lesson in consult().lessons]


def test_add_search_and_remove():
    run("lesson", "add", "重量以克计", "--body", "Grams.", "--tag", "Units", "--project", PROJECT)
    assert "already saved" not in run("lesson", "add", "Prices are in cents").stdout
    assert "already saved" in run("lesson", "add", "Prices are in cents").stdout
    found = run("lesson", "list", "uNIT").stdout
    assert ("重量以克计" in found, "cents" in found) == (True, False)
    assert "重量" not in run("lesson", "list", "--project", "/elsewhere").stdout
    (entry,) = stored()["projects"][PROJECT]
    assert run("lesson", "remove", entry["id"], "nope").exit_code == 2
    assert len(titles()) == 2
    run("lesson", "remove", entry["id"].upper())
    assert titles() == ["Prices are in cents"]


def test_a_hand_written_entry_has_an_id_that_follows_its_words_alone():
    save({"title": "Use grams", "body": "a\nb"})
    (first,) = consult().pages
    save({"title": "Other"}, {"body": "a\r\nb", "title": "Use grams", "tags": ["x"]})
    assert consult().pages[first].lesson.title == "Use grams"


def test_the_way_a_file_was_saved_survives():
    text = '\ufeff{\r\n"mine": [1],\r\n"global": [{"title": "é", "owner": {"a": 1}}]}'
    path = save_text(text)
    assert run("lesson", "add", "New").exit_code == 0
    data = path.read_bytes()
    assert data.startswith(b"\xef\xbb\xbf{\r\n")
    assert data.count(b"\n") == data.count(b"\r\n")
    assert (stored()["mine"], stored()["global"][0]) == ([1], {"title": "é", "owner": {"a": 1}})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"global": [\n{"title": "a"}\n{"title": "b"}]}', "Line 4 is not valid JSON"),
        (b'{\n"global": ["\xe9"]}', "Line 2 is not UTF-8"),
        ('{"version": 2}', "newer clinic"),
        ('{"global": {}}', '"global" must be a list'),
        ('{"projects": {"/a": [], "/a": []}}', '"/a" occurs twice'),
        ("[]", "must be an object"),
    ],
)
def test_a_file_that_does_not_parse_is_reported_and_kept(text, cause):
    path = save_text(text)
    before = path.read_bytes()
    for command in (["add", "New"], ["list"], ["remove", "x"], ["export"]):
        result = run("lesson", *command)
        assert (result.exit_code, cause in result.stderr) == (2, True)
    assert path.read_bytes() == before
    (problem,) = consult().problems
    assert (problem.path, cause in problem.reason) == (str(path), True)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('{"titel": "a"}', 'did you mean "title"'),
        ('{"title": "a", "anchor": "tool:x"}', 'did you mean "anchors"'),
        ('{"title": "a", "anchors": ["comand:x"]}', "'comand:x' is not an anchor"),
        ('{"title": "a", "tags": [1]}', '"tags" must be a list of texts'),
        ('{"title": "a", "written": "5/1/26"}', "is not a time"),
        ('{"title": "a", "id": "a b"}', "An id is"),
        ('{"title": "Sound"}', "An earlier lesson has its id"),
        ('"a"', "is an object"),
    ],
)
def test_a_slip_is_named_with_its_line_and_costs_no_other_lesson(entry, cause):
    save_text(f'{{"global": [\n{{"title": "Sound"}},\n{entry}]}}')
    result = run("lesson", "list")
    assert "Sound" in result.stdout
    assert ("line 3" in result.stderr, cause in result.stderr) == (True, True)
    run("lesson", "add", "New")
    assert stored()["global"][1] == json.loads(entry)


def test_a_full_scope_refuses_and_evicts_nothing():
    save(*({"title": f"n{n}"} for n in range(199)))
    assert run("lesson", "add", "Last").exit_code == 0
    assert "over 200" in run("lesson", "add", "One more").stderr
    assert run("lesson", "add", "One more", "--project", PROJECT).exit_code == 0
    assert len(titles()) == 201


@pytest.mark.parametrize("option", ["--body", "--tag", "--evidence", "--anchor"])
def test_a_secret_is_refused_and_not_echoed(option):
    result = run("lesson", "add", "Log in", option, "command:login API_KEY=hunter2", "--force")
    assert (result.exit_code, "hunter2" in result.output, titles()) == (2, False, [])


@pytest.mark.parametrize(
    "body", ["Set API_KEY=$SHOP_KEY.", '`--token "${GH_TOKEN}"`', "Authorization: Bearer $TOKEN"]
)
def test_a_variable_is_no_secret(body):
    assert body in run("lesson", "add", "Log in", "--body", body).stdout
    assert titles() == ["Log in"]


@pytest.mark.parametrize("text", ['{"lessons": [{"title": "a"}]}', '{"title": "a"}'])
def test_lessons_outside_any_scope_are_not_passed_over_in_silence(text):
    save_text(text)
    assert '"global" and "projects"' in run("lesson", "list").stderr


def test_twins_that_an_import_files_under_one_project_become_one(tmp_path):
    file, twins = tmp_path / "in.json", {"/a": [{"title": "Same"}], "/b": [{"title": "Same"}]}
    file.write_text(json.dumps({"projects": twins}))
    run("lesson", "import", file, "--project", PROJECT)
    assert (titles(), consult().problems) == (["Same"], [])


def test_a_secret_written_by_hand_is_neither_shown_nor_exported():
    save({"title": "Log in", "body": "password=hunter2"})
    listed, exported = run("lesson", "list"), run("lesson", "export")
    assert "looks like a secret" in listed.stderr
    assert (exported.exit_code, "hunter2" in listed.output + exported.output) == (2, False)


def test_adding_at_once_loses_nothing():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(editing.add, [[Slot("", 0, {"title": f"n{n}"})] for n in range(16)]))
    assert len(titles()) == 16


def test_export_and_import_round_trip(tmp_path):
    save({"title": "By hand", "owner": "me"})
    run("lesson", "add", "Added", "--anchor", "path:a/b.py", "--project", PROJECT)
    before, copy = stored(), tmp_path / "copy.json"
    assert [run("lesson", "export", copy).exit_code for _ in range(2)] == [0, 0]
    document.location().unlink()
    assert "Imported 2; already saved: 0" in run("lesson", "import", copy).stdout
    assert "Imported 0; already saved: 2" in run("lesson", "import", copy).stdout
    assert stored() == before


def test_export_replaces_no_other_file(tmp_path):
    other = tmp_path / "settings.json"
    other.write_text('{"model": "x"}')
    assert run("lesson", "export", other).exit_code == 2
    assert run("lesson", "import", other).exit_code == 2
    assert other.read_text() == '{"model": "x"}'


@pytest.mark.parametrize(
    "bad",
    [
        [{"title": "b", "notes": {"token": "hunter2"}}],
        [{"titel": "b"}],
        [{"title": "b", "id": "kept"}],
        [{"title": "b", "anchors": ["tool:Read"]}],
        [{"title": f"n{n}"} for n in range(199)],
    ],
)
def test_import_refuses_as_a_whole(tmp_path, bad):
    write_home(tmp_path, "claude-code", [session(1)])
    save({"title": "Kept", "id": "kept"})
    file = tmp_path / "in.json"
    file.write_text(json.dumps({"global": [{"title": "Good"}, *bad]}))
    assert run("lesson", "import", file, "--home", tmp_path).exit_code == 2
    assert titles() == ["Kept"]


@pytest.mark.parametrize(
    ("anchor", "warning"), [("command:uvx cider", "many calls"), ("command:pear", "no call")]
)
def test_an_anchor_that_is_not_refused_may_get_a_warning(tmp_path, anchor, warning):
    write_home(tmp_path, "dsh", [session(1, FIX)])
    result = run("lesson", "add", "Press", "--anchor", anchor, "--home", tmp_path)
    assert (f"matches {warning}" in result.stderr, titles()) == (True, ["Press"])


@pytest.mark.parametrize(("reads", "status"), [(49, 0), (48, 2)])
def test_a_broad_anchor_may_match_two_percent_of_calls(tmp_path, reads, status):
    log = write_home(tmp_path, "dsh", [session(1, FIX, reads=reads)]).sessions[0].log
    add = ["lesson", "add", "Press", "--anchor", "command:uvx", "--home", tmp_path]
    result = run(*add)
    assert f"matches 1 of {reads + 1} calls" in result.stdout
    assert (f"{log}#L" in result.stdout, "mallory" in result.output) == (True, False)
    assert (result.exit_code, len(titles())) == (status, int(not status))
    assert (run(*add, "--force").exit_code, titles()) == (0, ["Press"])


@pytest.mark.parametrize(("hits", "too_wide"), [(300, False), (301, True)])
def test_an_anchor_may_match_300_times(hits, too_wide):
    assert Reach(None, None, calls=10**6, hits=hits).is_too_wide is too_wide


def test_a_dry_run_warns_of_a_bare_file_name_and_saves_nothing(tmp_path):
    write_home(tmp_path, "claude-code", [session(1, Read("a/cart.py"), reads=60)])
    result = run("lesson", "add", "T", "--anchor", "path:cart.py", "--home", tmp_path, "--dry-run")
    assert (result.exit_code, "bare file name" in result.stderr, titles()) == (0, True, [])
