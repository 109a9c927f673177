"""The paths that a text cites, and the programs that it tells the agent to run."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from clinic.indicators.knowledge.near_matches import GENERATED
from clinic.patterns import lazy_pattern

_MOST_CHARS = 2000
_CITATION = lazy_pattern(
    r"`([^`\s]+)`"  # as code
    r"|\]\(([^)\s#]+)[)#]"  # as a link
    r"|(?<![^\s*])@?([\w./-]+\w)(?=[\s,;:)`*]|\.(?!\S)|$)"
)
# Not those of logs, databases and keys, which are rarely checked in, nor those of `net/http.get`.
_ENDINGS = (
    r"mdx?|rst|txt|jsonc?|ya?ml|toml|ini|cfg|xml|html|s?css|[cm]?[jt]sx?|vue|svelte|astro|py|rb|php"
    r"|go|rs|java|kts?|gradle|scala|swift|dart|cs|[ch](?:pp)?|cc|exs?|lua|zig|sh|ps1|sql|tf|proto"
    r"|graphql|prisma|nix"
)
# A file name with an ending, after any folders; the first of those is not a host name.
_PATH = lazy_pattern(rf"(?:\./)?((?:\.?[\w-]+/(?:[\w.-]+/)*)?[\w.-]*\w\.(?:{_ENDINGS}))(?::\d+)?")
_CODE = lazy_pattern(r"`([^`]+)`")
_RUN = lazy_pattern(r"(?:^\s*(?:\$ )?|(?:&&|\|)\s+)([a-z][\w.+-]{1,24}) +[\w./$\"'-]")
_NOT_A_CLAIM = lazy_pattern(
    r"\b(?:e\.g|example|such as|for instance|like|create[sd]?|add|generate[sd]?|writes?|written"
    r"|saves?|stored|outputs?|never|not|no longer|don't|removed"
    r"|deleted|moved|formerly|if|optional)\b",
    re.IGNORECASE,
)
_ADVISES_AGAINST = lazy_pattern(
    r"\b(?:never|not|no longer|don't|avoid|instead of|rather than|if)\b[^.;]*$", re.IGNORECASE
)
_WARNS_OF = lazy_pattern(
    r"\b(?:not?|never|don't|avoid|instead of|rather than)(?: use| read)?[ *]+$", re.IGNORECASE
)
_PLACEHOLDER = lazy_pattern(
    r"path/to|\b(?:foo|bar|baz|xxx|yyyy|name)\b|\b(?:my|your|some)[_-]"
    r"|(?-i:NNN|XX|YYYY|[a-z]Name\b|/[A-Z]/)|\.local\b|(?:^|/)(?:next|node|vue|three)\.js$",
    re.IGNORECASE,
)


class Citation(Struct, frozen=True, array_like=True, gc=False):
    line: int
    name: str
    is_claim: bool = True
    """Whether the text takes it to exist, rather than giving an example or a condition."""
    is_program: bool = False


def citations(lines: Iterable[tuple[int, str]]) -> Iterator[Citation]:
    """What numbered lines cite. Placeholders, build output and warnings are not citations."""
    in_code = False
    for number, whole in lines:
        line = whole[:_MOST_CHARS]
        if line.lstrip().startswith(("```", "~~~")):
            in_code = not in_code
            continue
        prose = _CITATION.sub(lambda match: "" if "/" in match[0] else match[0], line)
        is_claim = not (in_code or _NOT_A_CLAIM.search(prose))
        yield from (Citation(number, path, is_claim) for path in _paths(line))
        yield from (Citation(number, name, is_program=True) for name in _programs(line, in_code))


def _paths(line: str) -> Iterator[str]:
    meant = (m for m in _CITATION.finditer(line) if not _WARNS_OF.search(line[: m.start()][-30:]))
    named = (_PATH.fullmatch(match[match.lastindex or 0]) for match in meant)
    for path in dict.fromkeys(path[1] for path in named if path):
        if not _PLACEHOLDER.search(path) and GENERATED.isdisjoint(path.split("/")):
            yield path


def _programs(line: str, in_code: bool) -> list[str]:
    """The programs that a line prescribes: in code, with arguments."""
    spans = (m[1] for m in _CODE.finditer(line) if not _ADVISES_AGAINST.search(line[: m.start()]))
    commands = [line] if in_code else spans
    return list(dict.fromkeys(name for command in commands for name in _RUN.findall(command)))
