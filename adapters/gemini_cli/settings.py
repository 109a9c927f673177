"""Which MCP servers, skills and instructions Gemini CLI loads."""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from pathlib import Path

from msgspec.structs import replace

from clinic.adapters.gemini_cli.layout import user_folder
from clinic.settings.assets import instruction_files, local_projects, read_skills
from clinic.settings.documents import Document, Keys
from clinic.settings.instructions import from_root_down, with_imports
from clinic.setups import Asset, Home, Retention, Setup

INSTRUCTIONS = "GEMINI.md"


def user_settings(home: Home) -> Document:
    return Document(user_folder(home) / "settings.json", has_comments=True)


def project_settings(home: Home, projects: Sequence[str]) -> dict[str, Document]:
    """The settings of each project that is on this machine, unless the user distrusts it."""
    rules = _mapping(Document(user_folder(home) / "trustedFolders.json", has_comments=True), ())
    found = {}
    for project in local_projects(projects):
        nearest = next((rules[str(p)] for p in (project, *project.parents) if str(p) in rules), "")
        if nearest != "DO_NOT_TRUST" and project / ".gemini" != user_folder(home):
            found[str(project)] = Document(project / ".gemini" / "settings.json", has_comments=True)
    return found


def read_setup(home: Home, projects: Sequence[str]) -> Setup:
    setup = Setup(harness="gemini-cli", home=str(home.path))
    folder, user, own = user_folder(home), user_settings(home), project_settings(home, projects)
    switches = Document(folder / "mcp-server-enablement.json")
    extensions = [Document(p) for p in sorted(folder.glob("extensions/*/gemini-extension.json"))]
    setup.problems = [p for d in (user, switches, *own.values(), *extensions) for p in d.problems]
    layers = {p: [user, own[p]] if p in own else [user] for p in projects or [""]}

    def where_used(asset: Asset) -> list[list[Document]]:
        return [layers.get(asset.project, [user])] if asset.project else list(layers.values())

    declared = [(user, ""), *((file, project) for project, file in own.items())]
    for server in _servers([*declared, *((file, "") for file in extensions)]):
        name = server.name.lower()
        is_on = any(_allows_server(name, files) for files in where_used(server))
        is_on &= switches.get((name, "enabled")) is not False
        setup.servers.append(replace(server, enabled=is_on))

    roots = [(folder.parent, ""), *((Path(project), project) for project in own)]
    folders = [(root / name / "skills", p) for root, p in roots for name in (".gemini", ".agents")]
    folders += [(Path(file.path).with_name("skills"), "") for file in extensions]
    for skill in read_skills(home, folders, setup.problems):
        is_on = any(_allows_skill(skill.name.lower(), files) for files in where_used(skill))
        setup.skills.append(replace(skill, enabled=is_on))

    for project in local_projects(projects):
        names = _instruction_names(layers.get(str(project), [user]))
        setup.instructions += instruction_files(from_root_down(project, home), names)
    setup.instructions = with_imports(setup.instructions, home)
    setup.retention = _retention(user)
    return setup


def _retention(user: Document) -> Retention | None:
    keys = ("general", "sessionRetention")
    age = re.fullmatch(r"(\d{1,6})([hdwm])", str(user.get((*keys, "maxAge")) or "30d"))
    if not age or user.get((*keys, "enabled")) is False:
        return None
    days = int(age[1]) * {"h": 1 / 24, "d": 1, "w": 7, "m": 30}[age[2]]
    return Retention("general.sessionRetention.maxAge", ceil(days), user.path)


def _instruction_names(layers: Sequence[Document]) -> list[str]:
    """`AGENTS.md` is read only if it is named here, and then as well as `GEMINI.md`."""
    named = (texts(file, ("context", "fileName")) for file in reversed(layers))
    return list(dict.fromkeys([*next(filter(None, named), ()), INSTRUCTIONS]))


def _servers(files: Iterable[tuple[Document, str]]) -> Iterator[Asset]:
    for file, project in files:
        for name in _mapping(file, ("mcpServers",)):
            line = file.line_of(("mcpServers", name))
            yield Asset(name=name, path=file.path, line=line, project=project)


def _allows_server(name: str, layers: Sequence[Document]) -> bool:
    allowed = filter(None, (_names([file], ("mcp", "allowed")) for file in layers))
    return name not in _names(layers, ("mcp", "excluded")) and all(name in each for each in allowed)


def _allows_skill(name: str, layers: Sequence[Document]) -> bool:
    switches = (file.get(("skills", "enabled")) for file in reversed(layers))
    all_off = next((switch for switch in switches if switch is not None), True) is False
    return not all_off and name not in _names(layers, ("skills", "disabled"))


def _names(layers: Sequence[Document], keys: Keys) -> set[str]:
    return {name.strip().lower() for file in layers for name in texts(file, keys)}


def texts(file: Document, keys: Keys) -> list[str]:
    value = file.get(keys)
    return [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str)]


def _mapping(file: Document, keys: Keys) -> dict[str, object]:
    value = file.get(keys)
    return value if isinstance(value, dict) else {}
