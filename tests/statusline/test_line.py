import json
import os
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic import status
from clinic.adapters.live import read_status
from clinic.folders import cache_folder, config_folder
from clinic.records import Window
from clinic.statusline import notes
from clinic.statusline.command import line
from clinic.stores import readings

NOW = 1_800_000_000
HOUR = 3600
CALM = "context 150k (75%) · $3.10"


@pytest.fixture(autouse=True)
def own_price(home, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    set_price(4)


def set_price(per_million):
    config_folder().mkdir(parents=True, exist_ok=True)
    rates = f"input = 3\noutput = 15\ncache_write = {per_million}\ncache_write_1h = 6"
    (config_folder() / "config.toml").write_text(f"[prices.pippin]\n{rates}\n")
    os.utime(config_folder() / "config.toml", (per_million, per_million))


def state(**more):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 149_990, "output_tokens": 900}
    window = {"total_input_tokens": 9_000_000, "current_usage": usage, "used_percentage": 75}
    return {
        "model": {"id": "pippin"},
        "cost": {"total_cost_usd": 3.1},
        "context_window": window,
    } | more


def cache(left, ttl="5m", tokens=150_000):
    expiry = {"ttl": ttl, "expires_at": NOW + left, "recache_tokens_if_cold": tokens}
    return {"prompt_cache": expiry}


def quota(percent, left, window="five_hour", now=NOW):
    return {"rate_limits": {window: {"used_percentage": percent, "resets_at": now + left}}}


def drawn(**more):
    return line(read_status(json.dumps(state(**more)).encode()), NOW)


def warned(**more):
    return drawn(**more).partition(CALM)[0].removesuffix(" · ")


def at(seconds):
    return time.strftime("%H:%M", time.localtime(NOW + seconds))


def started(given, *arguments, python=()):
    command = [sys.executable, *python, "-m", "clinic", "statusline", *arguments]
    return subprocess.run(command, input=given, capture_output=True, check=True)


def test_a_calm_line():
    shown = drawn(**cache(200), **quota(20.9, HOUR))
    assert shown == f"{CALM} · 5-hour limit 20%, resets {at(HOUR)}"


def test_a_window_that_has_reset_is_left_out():
    assert drawn(**quota(97, -1)) == CALM


def test_the_windows_are_named_as_in_records():
    assert (status.FIVE_HOUR, status.WEEKLY) == (Window.FIVE_HOUR, Window.WEEKLY)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (cache(61), ""),
        (cache(45), "cache lapses in 45 s, then the next prompt costs about $0.60"),
        (cache(301, "1h"), ""),
        (cache(250, "1h"), "cache lapses in 4 min, then the next prompt costs about $0.90"),
        (cache(0), "cache lapsed: the next prompt costs about $0.60"),
        (cache(0, tokens=13_000), ""),
        (cache(0, tokens=None), ""),
        (cache(0) | {"model": {"id": "x"}}, "cache lapsed: the next prompt resends 150k tokens"),
        (cache(0) | quota(100, HOUR), ""),
        (quota(40, 4.5 * HOUR), ""),
        (quota(80, HOUR), ""),
        (quota(82, HOUR), ""),
        (quota(60, 6 * HOUR), ""),
        (quota(60, 48 * HOUR, "seven_day"), ""),
    ],
)
def test_warnings(more, expected):
    assert warned(**more) == expected


def test_a_window_runs_out_at_its_average_pace():
    expected = f"at this pace you reach the 5-hour limit around {at(HOUR)}"
    assert warned(**quota(75, 2 * HOUR)) == warned(**quota(75, 2 * HOUR), **cache(0)) == expected
    assert warned(**quota(75, 2 * HOUR), **cache(30)).startswith("cache lapses in 30 s")
    assert "reach the weekly limit" in warned(**quota(90, 72 * HOUR, "seven_day"))


def test_a_noted_price_follows_the_config_and_survives_damage():
    assert "$0.60" in warned(**cache(0))
    set_price(8)
    assert "$1.20" in warned(**cache(0))
    (note,) = (cache_folder() / "statusline").iterdir()
    note.write_text("{")
    assert "$1.20" in warned(**cache(0))


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


@given(st.data())
def test_a_faulty_field_leaves_the_rest(data):
    more = state(transcript_path="absent") | cache(0) | quota(75, HOUR)
    del more["cost"]
    key = data.draw(st.sampled_from(sorted(more)))
    parent = more
    while isinstance(parent[key], dict) and data.draw(st.booleans()):
        parent = parent[key]
        key = data.draw(st.sampled_from(sorted(parent)))
    parent[key] = data.draw(JUNK)
    assert "$3.10" in drawn(**more)


@pytest.mark.parametrize("junk", [b"", b"\xff\x00{", b"[" * 100_000], ids=["none", "bytes", "deep"])
def test_junk_is_no_error(junk):
    done = started(junk, "--no-such-option")
    assert (done.stdout.strip(), done.stderr) == (b"", b"")


def test_readings_are_kept_unless_history_is_off(monkeypatch):
    given = json.dumps(state(**quota(20, HOUR, now=time.time()))).encode()
    monkeypatch.setenv("AGENT_CLINIC_NO_HISTORY", "1")
    started(given)
    assert readings.load() == []
    monkeypatch.delenv("AGENT_CLINIC_NO_HISTORY")
    started(given)
    assert [each[:3] for each in readings.load()] == [("claude-code", "five_hour", 20)]
    readings.location().write_text("{")
    assert CALM in started(given).stdout.decode()


def test_once_price_and_messages_are_noted_nothing_heavy_is_imported():
    given = json.dumps(state(**cache(-NOW + 1))).encode()
    started(given, "--lang", "zh")
    done = started(given, "--lang=ZH", python=("-X", "importtime"))
    assert done.stdout.decode().startswith("缓存已过期：下一条提示约花费 $0.60")
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.decode().splitlines()}
    assert "clinic.statusline.command" in imported
    assert not imported & {"click", "msgspec", "polib", "genai_prices", "sqlite3"}


def test_a_calm_line_has_the_price_noted_for_later_and_no_new_day_waits_for_it(monkeypatch):
    commands = []
    calm = read_status(json.dumps(state(**cache(200))).encode())
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda command, **_options: commands.append(command))
        notes.renew_price(calm)
        notes.renew_price(calm)
        assert len(commands) == 1
        patch.setattr(time, "time", lambda: NOW + 1000 * 24 * HOUR)
        notes.renew_price(calm)
        assert len(commands) == 2
    subprocess.run(commands[0], check=True)
    monkeypatch.setattr(time, "time", lambda: NOW + 2000 * 24 * HOUR)
    monkeypatch.setattr(notes, "_write_rates", None)
    assert "$0.60" in warned(**cache(0))
