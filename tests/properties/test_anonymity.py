"""What `--anonymize` promises, over every scenario of `clinic verify` and the demo month.

A new indicator, message or field is covered as soon as a scenario shows it.
"""

import json
import re
from collections import Counter
from dataclasses import fields, is_dataclass, replace
from functools import partial
from itertools import count

import pytest

from clinic.fixtures import write_home
from clinic.fixtures.month import write_month
from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.scenarios.model import Planted
from clinic.fixtures.script import Project, Server, Skill
from clinic.i18n import LANGUAGES
from clinic.render import render
from clinic.render.anonymize import anonymized
from clinic.repositories import hash_in_ids
from clinic.verify.trials import diagnose_synthetic

FORMATS = ("json", "html", "md", "text")
HOME = "home/Zelda O'Quux/客户（机要）"
CANARIES = re.compile("zelda|quux|客户|机要|northwind|traders|xyzzy", re.IGNORECASE)
ALIAS = re.compile(r"(?:user|project|name|file|branch|lesson|reason)-\d+")
HASH = re.compile(r"\b[0-9a-f]{8,10}\b")
PROJECTS = ["Northwind Traders", *(f"xyzzy{n}" for n in range(30))]
EVERYDAY_PROJECTS = [
    ["1", "2", "3", "4", *map(str, range(5, 31))],
    ["times", "rm", "test", "sessions", "git", "Bash", "cache", *(f"of{n}" for n in range(24))],
]


def renamed(value, rename):
    """A scenario's contents with other names for their projects, servers, skills and files."""
    if isinstance(value, list | tuple):
        return [renamed(item, rename) for item in value]
    if not is_dataclass(value):
        return value
    kinds = {"project": "project", "server": "asset", "skill": "asset", "path": "file"}
    kinds["name"] = {Project: "project", Server: "asset", Skill: "asset"}.get(type(value))
    changes = {}
    for name in (field.name for field in fields(value)):
        old = getattr(value, name)
        if kinds.get(name) and old:
            changes[name] = rename(kinds[name], old)
        elif name == "steps":
            changes[name] = renamed(list(old), rename)
    return replace(value, **changes)


def write_scenario(home, scenario, harness, projects):
    given = {}

    def rename(kind, name):
        if kind == "project":
            return given.setdefault(name, projects[len(given)])
        return f"xyzzy{name}" if kind == "asset" else re.sub(r"(?=[^/]+$)", "xyzzy", name, count=1)

    for writer, contents in {**scenario.beside, harness: scenario.contents}.items():
        write_home(home, writer, renamed(list(contents), rename))


def leaves(value, place=""):
    if isinstance(value, dict):
        return [leaf for key, item in value.items() for leaf in leaves(item, f"{place}.{key}")]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, place)]
    return [(place, value)]


def values(report):
    return leaves(json.loads(render(report, "json")))


def letters(text):
    return re.findall(r"[^\W_]+", text.casefold())


def check_names_alone_differ(plain, shared, sources):
    """Each alias stands for words that clinic was given, and all else is as in the plain report."""
    given = set(letters(sources))
    for (place, old), (_place, new) in zip(values(plain), values(shared), strict=True):
        if old == new or place == ".anonymized":
            continue
        for repository in plain.repositories:  # in an id, a hash stands for its name
            new = new.replace(hash_in_ids(repository.key), "project-0")
        match = re.fullmatch("(.+?)".join(map(re.escape, ALIAS.split(new))), old, re.DOTALL)
        assert match, f"{place}: {old!r} became {new!r}"
        lost = [word for name in match.groups() for word in letters(name) if word not in given]
        assert not lost, f"{place}: clinic's own {lost} were replaced; use _() or own(): {old!r}"


def check_no_name_survives(shared, names=CANARIES, formats=FORMATS):
    for format_ in formats:
        text = render(shared, format_)
        leak = names.search(text)
        assert not leak, text[max(0, leak.start() - 80) : leak.end() + 80]
        assert not re.search("[\ufdd0-\ufdd3]", text)


def all_that_was_given(home, plain, contents=()):
    """The paths, the scripts, the plain logs and the places that the report names."""
    paths = [str(path) for path in home.rglob("*")]
    paths += [log.read_text(errors="replace") for log in home.rglob("*.json*") if log.is_file()]
    sessions = [f"{s.log} {s.project} {s.repo} {s.branch}" for s in plain.sessions]
    places = [place.path for place in plain.searched]
    files = [snippet.path for each in plain.prescriptions for snippet in each.snippets]
    return " ".join([*paths, *sessions, *places, *files, repr(contents).replace("\\n", " ")])


def wording(report):
    """All its texts, without what depends on how names are spelled: their order, and hashes."""
    texts = (f"{place} {text}" for place, text in values(report) if isinstance(text, str))
    return Counter(HASH.sub("hash", ALIAS.sub("alias", text)) for text in texts)


@pytest.mark.parametrize("indicator", SUITES)
def test_every_scenario(tmp_path, indicator):
    turns = count(list(SUITES).index(indicator))
    for turn, scenario in zip(turns, SUITES[indicator].scenarios, strict=False):
        able = [h for h in scenario.harnesses if h not in SUITES[indicator].not_logged]
        harness = (able or scenario.harnesses)[turn % len(able or scenario.harnesses)]
        language = LANGUAGES[turn // 2 % len(LANGUAGES)]
        home = tmp_path / f"{turn}a" / HOME
        write_scenario(home, scenario, harness, PROJECTS)
        build = partial(diagnose_synthetic, home, language)
        plain, shared = build(), anonymized(build)
        is_planted = isinstance(scenario, Planted)
        check_no_name_survives(shared, formats=FORMATS if is_planted else ["json"])
        scripts = renamed(list(scenario.contents), lambda _kind, name: f"{name} xyzzy{name}")
        files = re.sub(r"/(?=[^/]+')", "/xyzzy", repr(scripts))
        check_names_alone_differ(plain, shared, all_that_was_given(home, plain, (scripts, files)))
        if is_planted:
            other = tmp_path / f"{turn}b" / HOME
            write_scenario(other, scenario, harness, EVERYDAY_PROJECTS[turn % 2])
            everyday = wording(anonymized(partial(diagnose_synthetic, other, language)))
            assert everyday == wording(shared), scenario.name


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_demo_month(tmp_path, language):
    home = tmp_path / HOME
    write_month(home)
    build = partial(diagnose_synthetic, home, language)
    plain, shared = build(), anonymized(build)
    names = re.compile(f"{CANARIES.pattern}|orchard|storefront|route-planner|figma|slide-deck")
    assert len(set(names.findall(render(plain, "json")))) >= 5
    check_no_name_survives(shared, re.compile(names.pattern, re.IGNORECASE))
    check_names_alone_differ(plain, shared, all_that_was_given(home, plain))
