"""Why a settings file does not parse, in words that quote nothing, since it may hold a secret."""

import json
import re

from clinic.i18n import N_, _

_LINE = re.compile(r"\bline (\d{1,9}),? column")
_CAUSES = {
    r"nested too deeply": N_("it is nested too deeply"),
    r"Cannot (?:declare|overwrite|redefine)|[Dd]uplicate": N_("a key or table is there twice"),
    r"Unescaped|Invalid (?:hex|\\)|unknown escape": N_("a backslash must be doubled"),
    r"Unterminated|Illegal character|Invalid control": N_("a closing quote is missing"),
    r"character '\\t'": N_("it is indented with a tab"),
    r"Expected '\]|Unclosed": N_("a closing bracket is missing"),
    r"Expecting ',' delimiter": N_("a comma or a bracket is missing"),
    r"Expecting (?:value|property name)|Invalid value": N_(
        "something is missing, or lacks its double quotes"
    ),
    r"Extra data": N_("text follows the last bracket"),
}
"""The cause behind what the parsers of JSON, TOML and YAML say."""


def fault(error: BaseException) -> str:
    """What a parser's error says is wrong with a file."""
    lines = _LINE.findall(str(error))
    where = _("cannot be parsed, near line {line}", line=lines[-1]) if lines else None
    return _with_cause(where or _("cannot be parsed"), error)


def json_fault(text: str) -> str:
    """What is wrong with a text that should be JSON."""
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return _with_cause(_("not valid JSON, near line {line}", line=error.lineno), error)
    except (ValueError, RecursionError):
        pass
    return _("not valid JSON")


def _with_cause(what: str, error: BaseException) -> str:
    cause = _json_slip(error) if isinstance(error, json.JSONDecodeError) else ""
    known = (_(words) for pattern, words in _CAUSES.items() if re.search(pattern, str(error)))
    cause = cause or next(known, "")
    return _("{fault}: {cause}", fault=what, cause=cause) if cause else what


def _json_slip(error: json.JSONDecodeError) -> str:
    """The slips that the parser reports only as something else that it expected."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith(("//", "/*", "#")):
        return _("JSON allows no comments")
    if re.match(r",\s*[}\]]", before[-1:] + rest) or re.match(r",\s*[}\]]", rest):
        return _("JSON allows no comma before a closing bracket")
    return "" if rest.strip() else _("a closing bracket is missing")
