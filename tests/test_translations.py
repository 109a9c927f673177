"""`pytest tests/test_translations.py` prints what a catalogue lacks, ready to be pasted into it."""

from importlib.resources import files
from pathlib import Path
from string import Formatter

import polib
import pytest
from babel.messages.extract import extract_from_dir

from clinic.i18n import LANGUAGES

ROOT = Path(__file__).parents[1]
METHODS = [("**.py", "python"), ("**.j2", "jinja2.ext:babel_extract")]


@pytest.fixture(scope="module")
def messages():
    """Babel does not follow the links from clinic/ to the other folders."""
    return {
        message: None
        for folder in ("clinic", "adapters", "indicators", "templates")
        for _file, _line, message, *_rest in extract_from_dir(
            ROOT / folder, METHODS, {"**.j2": {"silent": "false"}}, {"_": None, "N_": None}
        )
    }


@pytest.fixture(params=[language for language in LANGUAGES if language != "en"])
def catalogue(request):
    source = (files("clinic.templates") / f"{request.param}.po").read_text(encoding="utf-8")
    entries = polib.pofile(source, check_for_duplicates=True).translated_entries()
    return {entry.msgid: entry.msgstr for entry in entries}


def fields(message):
    """With their formats, except for the English choice between singular and plural."""
    parts = Formatter().parse(message)
    return {(name, "" if "|" in spec else spec) for _text, name, spec, _conversion in parts if name}


def test_every_message_is_translated(messages, catalogue):
    if missing := [str(polib.POEntry(msgid=text)) for text in messages if text not in catalogue]:
        pytest.fail("\n".join(["Add these to the catalogue:\n", *missing]), pytrace=False)


def test_no_translation_is_stale(messages, catalogue):
    if stale := [text for text in catalogue if text not in messages]:
        pytest.fail("\n".join(["Remove these from the catalogue:\n", *stale]), pytrace=False)


def test_a_translation_has_the_fields_of_its_message(catalogue):
    assert [
        text for text, translated in catalogue.items() if fields(text) != fields(translated)
    ] == []
