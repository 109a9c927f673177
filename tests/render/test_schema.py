import json
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator, ValidationError

from clinic import diagnose
from clinic.render import render
from clinic.render.excerpts import embed_excerpts
from clinic.render.schema import json_schema

PUBLISHED = (files("clinic.templates") / "report.schema.json").read_text(encoding="utf-8")
validate = Draft202012Validator(json.loads(PUBLISHED)).validate


def test_the_published_schema_is_current():
    assert json_schema() == PUBLISHED, "Run: clinic schema > templates/report.schema.json"
    Draft202012Validator.check_schema(json.loads(PUBLISHED))


def test_reports_are_valid(full, home):
    embed_excerpts(full)
    for report in (full, diagnose(home=home)):
        validate(json.loads(render(report, "json")))


def test_a_key_may_be_added_but_not_lost(month):
    data = json.loads(render(month, "json"))
    data["new"] = data["indicators"][0]["new"] = 1
    validate(data)
    del data["indicators"][0]["findings"]
    with pytest.raises(ValidationError):
        validate(data)
