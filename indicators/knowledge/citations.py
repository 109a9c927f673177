"""The project paths that a text unmistakably cites, and whether they are still there."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

_MAX_FOLDERS = 20_000
_CITATION = re.compile(
    r"`([^`\s]+)`"  # as code
    r"|\]\(([^)\s#]+)[)#]"  # as a link
    r"|(?<!\S)@?([\w./-]+\w)(?=[\s,;:)]|\.(?!\S)|$)"
)
# Not those of logs, databases and keys, which are rarely checked in, nor those of `net/http.get`.
_ENDINGS = (
    r"mdx?|rst|txt|jsonc?|ya?ml|toml|ini|cfg|xml|html|s?css|[cm]?[jt]sx?|vue|svelte|astro|py|rb|php"
    r"|go|rs|java|kts?|gradle|scala|swift|dart|cs|[ch](?:pp)?|cc|exs?|lua|zig|sh|ps1|sql|tf|proto"
    r"|graphql|prisma|nix"
)
# A folder and a file name with an ending; the first segment is not a host name.
_PATH = re.compile(rf"(?:\./)?(\.?[\w-]+/(?:[\w.-]+/)*[\w.-]*\w\.(?:{_ENDINGS}))(?::\d+)?")
_LIKE_A_LIBRARY = (".js", ".mjs", ".css", ".h", ".hpp")  # `lodash/fp.js`, `sys/types.h`
_NOT_A_CLAIM = re.compile(
    r"\b(?:e\.g|example|such as|for instance|like|create[sd]?|add|generate[sd]?|writes?|written"
    r"|saves?|stored|outputs?|never|not|no longer|don't|removed"
    r"|deleted|moved|formerly|if|optional)\b",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"path/to|\b(?:foo|bar|baz|xxx|yyyy|name)\b|\b(?:my|your|some)[_-]"
    r"|(?-i:NNN|XX|YYYY|[a-z]Name\b|/[A-Z]/)|\.local\b|/(?:next|node|vue)\.js$",
    re.IGNORECASE,
)
_GENERATED = frozenset(
    {
        ".git",
        ".next",
        ".venv",
        "venv",
        "node_modules",
        "vendor",
        "build",
        "dist",
        "out",
        "target",
        "tmp",
        "coverage",
    }
)


def cited_paths(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str, bool]]:
    """Each path with its line, and whether the text takes it to exist."""
    in_code = False
    for number, line in lines:
        if line.lstrip().startswith(("```", "~~~")):
            in_code = not in_code
        prose = _CITATION.sub(lambda match: "" if "/" in match[0] else match[0], line[:2000])
        hedged = in_code or bool(_NOT_A_CLAIM.search(prose))
        for match in _CITATION.finditer(line[:2000]):
            if path := _PATH.fullmatch(match[match.lastindex or 0]):
                unreal = _PLACEHOLDER.search(path[1]) or _GENERATED.intersection(path[1].split("/"))
                yield number, path[1], not (hedged or unreal)


def missing_from(project: str, paths: Iterable[str]) -> set[str]:
    """The paths that exist neither from the project's root nor from any folder in or above it."""
    roots = (Path(project), *Path(project).parents)  # a session may start in one package of many
    missing = {path for path in paths if not any(os.path.lexists(root / path) for root in roots)}
    if not missing:
        return missing
    folders: set[str] = set()
    walk = os.walk(project)
    for folder, subfolders, _files in islice(walk, _MAX_FOLDERS):
        subfolders[:] = [name for name in subfolders if name not in _GENERATED]
        folders.update(subfolders)
        candidates = [path for path in missing if path.partition("/")[0] in subfolders]
        missing -= {path for path in candidates if os.path.lexists(os.path.join(folder, path))}
    if next(walk, None):  # in a project too large to search, nothing is known to be missing
        return set()
    return {p for p in missing if p.partition("/")[0] in folders or not p.endswith(_LIKE_A_LIBRARY)}
