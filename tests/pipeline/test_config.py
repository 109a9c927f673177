from datetime import UTC, datetime

import pytest

from clinic.errors import ClinicError
from clinic.folders import config_folder
from clinic.moments import parse_moment
from clinic.pipeline.config import load_config
from clinic.pipeline.options import Options


def configure(text):
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "config.toml").write_bytes(text.encode())


def test_the_user_then_the_project_then_the_command_line(home, monkeypatch):
    configure(
        "\ufeffversion = 1\r\n\r\n[e3]\r\nMin_Count = 6\r\nmax_chars = 1\r\n[E1]\r\nmin_count = "
        "9\r\n"
    )
    (home / "app/lib").mkdir(parents=True)
    (home / "app/.clinic.toml").write_text('E3.max_chars = 2\n"E1.min_count" = 8')
    monkeypatch.chdir(home / "app/lib")
    indicators = load_config(Options(thresholds={"e1.min-count": "7"})).indicators
    assert (indicators["E3"].min_count, indicators["E3"].max_chars, indicators["E1"].min_count) == (
        6,
        2,
        7,
    )


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("E3.min_cuont", "8", "Did you mean E3.min_count?"),
        ("C4.min_count", "8", "Did you mean"),
        ("E3.min_count", "many", "must be a whole number from 1 up, such as its default 5"),
        ("E3.min_count", "0", "from 1 up"),
        ("E2.max_share", "30", "a share from 0 to 1"),
        ("C1.min_ratio", "nan", "a number above 0"),
        ("prices", "1", "bad price"),
    ],
)
def test_a_mistake_suggests_what_is_right(name, value, message):
    with pytest.raises(ClinicError) as raised:
        load_config(Options(thresholds={name: value}))
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[E3\n", "line 1"),
        ("[E3]\n[e3]", "differ only in case"),
        ("version = 2", "format version 2"),
        ("[prices.m]\ninput = 1", "output"),
        ("[E3]\nsize = 1", "e3.size"),
    ],
)
def test_a_bad_file_is_named(text, message):
    configure(text)
    with pytest.raises(ClinicError, match=rf"config\.toml.*{message}"):
        load_config(Options())


def test_prices():
    configure('[prices."Our-Model-1.5"]\ninput = 1\noutput = 2.5')
    assert load_config(Options()).prices["our-model-1.5"].output == 2.5
    assert load_config(Options(isolated=True)).prices == {}


NOW = datetime(2026, 3, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-02",
        "2026/3/2",
        "20260302",
        "7d",
        " 1W",
        "2026-03-02 08:00+08:00",
        "2026-03-02t00:00z",
    ],
)
def test_spellings_of_a_moment(text):
    assert parse_moment(text, NOW) == datetime(2026, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize("text", ["02/03/2026", "2026-02-30", "soon"])
def test_a_doubtful_moment_is_refused(text):
    with pytest.raises(ClinicError, match="year first"):
        parse_moment(text, NOW)
