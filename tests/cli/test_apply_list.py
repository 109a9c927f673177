import json

from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import NOW
from clinic.fixtures.month import write_month


def test_a_bare_apply_says_where_each_fix_applies(tmp_path):
    write_month(tmp_path)
    options = ["--home", str(tmp_path), "--jobs=1", "--now", NOW.isoformat()]
    report = json.loads(CliRunner().invoke(clinic, ["report", "--format=json", *options]).stdout)
    listed = CliRunner().invoke(clinic, ["apply", *options]).stdout
    settings = [each for each in report["prescriptions"] if each["applicable"] and each["settings"]]
    assert settings
    for each in settings:
        assert f"{each['title']} · {report['harnesses'][each['harness']]}" in listed
