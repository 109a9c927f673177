"""Giving each name its alias: in a path, alone, or in text that came from a log."""

import re
from collections import Counter

from clinic.locators import split_locator
from clinic.render.public_words import PUBLIC_FILES, WORD, is_compound, is_public, is_term

HASH = re.compile("[0-9a-f]{8}")
"""The id of a lesson, unless its writer chose one."""

_ID = r"(?=[a-f-]*\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,})*"
# What a harness calls its logs: times, ids and format versions.
_LOG_NAME = re.compile(
    rf"(?:session(?=\.)|(?:rollout-[\dT-]{{19}}-|agent-|session-)?(?!\d+$){_ID})"
    r"(?:\.v\d+)?(?:\.jsonl?(?:\.zstd?|\.gz)?)?"
)
_FIGURE = re.compile(rf"{_ID}|[vL]?[\dN]+(?:\.[\dN]+){{0,2}}[a-zA-Z]?|\d{{4}}-\d\d-\d\d[\dT.Z]*")
_ENDINGS = (
    r"\.(?i:[chmr]|cc|cfg|[cm]?js|conf|cpp|cs|css|csv|db|docx|exe|go|gz|html|ini|java|jpe?g"
    r"|json[cl]?|jsx|kt|lock|log|mdx?|pdf|php|png|ps1|py|rb|rs|rules|sh|sql|sqlite|svg|swift|tar"
    r"|toml|tsx?|txt|vue|xlsx|xml|ya?ml|zip|zstd?)"
)
_ENDING = re.compile(rf"(?<=.){_ENDINGS}$")
# A path keeps its scheme, its drive or its anchor's kind, and the date in a log's folders.
_PART_OF_A_PATH = re.compile(
    r"(?P<kept>^[a-z][a-z0-9]{1,5}://|^(?:path|command):|^[A-Za-z]:(?![^/\\])|^/[a-z](?=/)"
    r"|(?<=sessions[/\\])\d{4}[/\\]\d\d[/\\]\d\d(?![^/\\]))|[^/\\]+"
)
_BEFORE_A_USER = re.compile(r"(?:^|/)(?:home|users)/$")
_WHOLLY_A_PATH = re.compile(r"(?:~?/|[A-Za-z]:[\\/]|\\\\)(?:(?!: |, )[^\n])*")
_IN_A_PATH = r"""[^\s"'`<>|*:;,=()\[\]{}…，。：；、（）“”]"""
_QUOTABLE = r"""(?:(?! --?[A-Za-z])[^'"`\n])"""  # with an option in it, it is a command
_PIECE_OF_TEXT = re.compile(
    rf"""(?<!\w)(?P<quote>['"`])(?P<quoted>(?={_QUOTABLE}*(?:[/\\]|{_ENDINGS}(?P=quote))){_QUOTABLE}+)"""
    r"(?P=quote)"
    rf"|(?P<path>(?<!{_IN_A_PATH})(?:\w+://|[A-Za-z]:)?{_IN_A_PATH}*[/\\]{_IN_A_PATH}*(?<!\.))"
    r"|(?P<flag>(?<![\w-])(?:--[a-z]+(?:-[a-z]+)*|-[A-Za-z]{1,4})(?![\w-]))"
    rf"|(?:(?<![\w.])\.)?{WORD}"
)
_MCP_TOOL = re.compile(r"mcp__(.+?)(?:__(.*))?")


class Aliases:
    """The aliases of one report. A name has one, whatever its letter case."""

    def __init__(self) -> None:
        self.terms: set[str] = set()
        """The report's ids, models and versions, which stay wherever they stand."""
        self._aliases: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._projects: set[str] = set()
        self._declared: set[str] = set()

    def add_name(self, name: str) -> None:
        self._declared.add(name.casefold())
        self.name(name)

    def add_project(self, path: str) -> None:
        self._projects.add(_comparable(path).rstrip("/"))

    def name(self, name: str, kind: str = "name") -> str:
        if name in self.terms and HASH.fullmatch(name):
            return name
        key = name.casefold()
        if key and key not in self._aliases:
            self._counts[kind] += 1
            self._aliases[key] = f"{kind}-{self._counts[kind]}"
        return self._aliases.get(key, "")

    def path(self, locator: str) -> str:
        path, lines = split_locator(locator)
        return _PART_OF_A_PATH.sub(self._part, path) + lines

    def text(self, text: str) -> str:
        """Text of unknown origin, in which all that is not known to be public is a name."""
        if text in self.terms or is_term(text):
            return text
        if _WHOLLY_A_PATH.fullmatch(text):
            return self.path(text)
        return _PIECE_OF_TEXT.sub(self._piece, text)

    def _part(self, match: re.Match[str]) -> str:
        part, before = match[0], _comparable(match.string[: match.start()])
        if match["kept"] or not part.strip(".~ "):
            return part
        if _BEFORE_A_USER.search(before) and part.casefold() != "users":
            return self.name(part, "user")
        if before + part.casefold() in self._projects:
            return self.name(part, "project")
        return part if _LOG_NAME.fullmatch(part) else self._file(part)

    def _file(self, name: str) -> str:
        if name.casefold() in PUBLIC_FILES or ("." in name and is_term(name)):
            return name
        if ending := _ENDING.search(name):
            return self.name(name[: ending.start()], "file") + ending[0]
        return self.name(name)

    def _piece(self, match: re.Match[str]) -> str:
        if is_term(match["quoted"] or match[0]):
            return match[0]
        if match["quoted"]:
            return match["quote"] + self.path(match["quoted"]) + match["quote"]
        if match["path"]:
            return self.path(match[0])
        if match["flag"]:
            return re.sub(r"\w+", self._word_of_a_flag, match[0])
        return self._word(match[0])

    def _word_of_a_flag(self, match: re.Match[str]) -> str:
        word = match[0]
        return word if len(word) < 3 or is_public(word) else self._aliases.get(word, word)

    def _word(self, word: str) -> str:
        if word in self.terms or _FIGURE.fullmatch(word):
            return word
        if tool := _MCP_TOOL.fullmatch(word):
            return "__".join(["mcp", *map(self.name, filter(None, tool.groups()))])
        if _ENDING.search(word) or (word.startswith(".") and not is_public(word[1:])):
            return self._file(word)
        if is_public(word) or (is_compound(word) and not self._holds_a_name(word.casefold())):
            return word
        steps = word.split(".")  # of a setting's key, a module or a host
        if len(steps) > 1 and not word[0].isdigit():
            return ".".join(step and self._word(step) for step in steps)
        return self.name(word)

    def _holds_a_name(self, word: str) -> bool:
        return word in self._aliases or not self._declared.isdisjoint(re.split("[_.-]", word))


def _comparable(path: str) -> str:
    return path.replace("\\", "/").casefold()
