"""What is stored about a repository: where a lesson holds, and the id of an applied change."""

import json

import pytest

from tests.checkouts import clone, write_logs
from tests.lessons.helpers import run, stored

TRIP = {"missing": ".glazerc.yml", "found": ".glazerc.yaml"}
NO_CIDER = [("Bash", {"command": "cider press"}, "Exit code 127\nbash: cider: command not found")]


def report(home, *arguments):
    return json.loads(run("report", "--home", home, "--format", "json", *arguments).stdout)


@pytest.mark.parametrize(("other", "is_global"), [("kiln", False), ("oven", True)])
def test_a_draft_from_several_clones_holds_in_the_one_that_is_here(tmp_path, other, is_global):
    kiln = clone(tmp_path / "kiln")
    write_logs(tmp_path, [kiln, *[f"/home/bo/{other}"] * 3], calls=NO_CIDER)
    (finding,) = report(tmp_path, "--only", "K3")["indicators"][0]["findings"]
    run(
        "lesson",
        "add",
        "--from",
        finding["id"],
        "--body",
        "Use uvx.",
        "--force",
        "--home",
        tmp_path,
    )
    assert list(stored().get("projects", ())) == ([] if is_global else [str(kiln)])


@pytest.mark.parametrize("name", ["zorblat-api", "Zorblat 2", "zorblat.js"])
def test_an_applied_id_keeps_no_name_in_an_anonymized_report(tmp_path, name):
    folder = clone(tmp_path / name)
    (folder / ".glazerc.yaml").touch()
    write_logs(tmp_path, [folder] * 10, **TRIP)
    id_ = f"K3-{name.replace(' ', '-')}"
    hidden = report(tmp_path, "--only", "K3", "--anonymize")["prescriptions"][0]["id"]
    assert run("apply", id_, "--home", tmp_path, "--yes").exit_code == 0
    assert [each["prescription"] for each in report(tmp_path)["follow_up"]] == [id_]
    shared = report(tmp_path, "--anonymize")
    assert [each["prescription"] for each in shared["follow_up"]] == [hidden]
    assert "zorblat" not in json.dumps(shared).lower()
