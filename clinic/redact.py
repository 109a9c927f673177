"""Making text from logs safe to keep and to show."""

import re
from functools import cache, lru_cache

MASK = "[secret]"
LABEL_CHARS = 160
NAMED_SECRETS = frozenset({"env", "headers", "http_headers", "query_params", "set"})
"""Tables of settings in which any value may be a secret, whatever its name."""

_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|token|credentials?|cookie|authorization|密码|密钥|令牌"
    r"|(?:api|access|private|secret|auth|account)[ _-]?key|_key|[_;]pwd|_pass|_auth|_pat"
    r"|(?-i:(?:PASSWORD|SECRET|TOKEN|_KEY)(?:_[A-Z0-9]{1,20}){1,3}|SECRETS|_KEYS|\bPASS(?==)))"
)
_ASSIGNED = r"""\\?["']?\]?[ \t]*(?>: str =|:=|=>|[:=：])[ \t]*"""
_QUOTED = r"""\\?"[^"\n]{1,500}"|'[^'\n]{1,500}'"""
_VALUE = rf"""(?:{_QUOTED}|(?:(?:bearer|basic|token) )?[^\s"']*[^\s"',;])"""
# After a mere space, as in "the token expired", only letters mixed with digits are taken for one.
_UNLIKE_A_WORD = r"""["']?(?=[^\s"']{0,64}\d)(?=[^\s"']{0,64}[a-z])[^\s"']{6,}["']?"""
_VARIABLE = r"""["']?(?:Bearer )?\$\{?[A-Z_]{2,64}\}?["'`).]*"""  # names a secret, and is none
_PASSWORD_OPTIONS = {
    "curl": "-u ?|--user[ =]",
    r"mysql\w*|sshpass|(?:docker|podman|az) login|mongo\w*": "-p ?",
    "redis-cli": "-a ",
    "gh secret": "-b |--body[ =]",
    "openssl": "pass:",
}
# In each pattern the group `keep`, if there is one, is the part that gives the secret its context.
_SECRETS = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,30}-----|\Z)",
    r"""(?P<keep>://)(?:[\w.-]{0,64}:(?!\d+/)[^\s"']{1,300}|[^\s/]{1,300})(?=@)""",
    r"""(?P<keep>://[^\s?"']{1,500}\?)[^\s"']+""",
    r"""(?P<keep>hooks\.slack\.com/|/api/webhooks/|api\.telegram\.org/bot)[^\s"']+""",
    r"""(?P<keep>\b(?:authorization|cookie): )(?=\S+[ =])[^"'\n]+""",
    r"(?P<keep>\b(?:bearer|basic) )(?=[\w.~+/=-]{0,64}[\d=_])[\w.~+/=-]{8,}",
    rf"(?P<keep>{_SECRET_NAME}(?: provided)?{_ASSIGNED})(?!\[secret\]){_VALUE}",
    rf"(?P<keep>\bkey=){_UNLIKE_A_WORD}",
    rf"""(?P<keep>{_SECRET_NAME}\\?", ?\\?"value{_ASSIGNED}){_VALUE}""",
    r"(?P<keep><(?:password|secret|token|apikey)>)[^<\s]+(?=</)",
    rf"(?P<keep>(?<!\S)--?[a-z-]{{0,20}}{_SECRET_NAME} +)(?!-){_VALUE}",
    rf"(?P<keep>{_SECRET_NAME}(?: is)? +)(?!-){_UNLIKE_A_WORD}",
    rf"(?P<keep>\b(?:with password|identified by) )(?:{_QUOTED})",
    *(
        rf"(?P<keep>\b(?:{program})\b[^\n]{{0,300}}? (?:{option}))(?:{_QUOTED}|\S+)"
        for program, option in _PASSWORD_OPTIONS.items()
    ),
    rf"(?P<keep>\becho ){_VALUE}(?= ?\| ?(?:sudo (?-i:-S)|[^\n|]{{0,200}}--password-stdin))",
    r"\b(?:sk|pk|rk)[-_](?=[\w-]{0,64}\d)[\w-]{12,}",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|whsec_|pypi-AgE)[\w-]{12,}",
    r"\b(?:(?:hf|npm)_[a-z0-9]{30,}|(?-i:hvs|ya29|SG)\.[\w-]{20}[\w.-]*)",
    r"\b(?-i:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
_ENDS_IN_SECRET_NAME = re.compile(rf"{_SECRET_NAME}$", re.IGNORECASE)
_ROOM_FOR_A_SECRET = re.compile(r"[=?@ ]|..:|\b(?=[\w-]{16})[\w-]{0,200}\d")
_OPAQUE = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]{0,64}\d)[A-Za-z0-9]{20,}")
_NUMBER = re.compile(r"\b(?=[a-f]{0,40}\d)[0-9a-f]{7,}\b|(?<![A-Za-z\d])\d+")
_ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)


def mask_secrets(text: str) -> str:
    for pattern in _secret_patterns():
        text = pattern.sub(_masked, text)
    return text


@cache
def _secret_patterns() -> list[re.Pattern[str]]:
    """Compiled on first use, which a report from the cache may never come to."""
    return [re.compile(pattern, re.IGNORECASE) for pattern in _SECRETS]


def path(text: str) -> str:
    """Like `mask_secrets`, but quick on the many paths that have no room for a secret."""
    return mask_secrets(text) if _ROOM_FOR_A_SECRET.search(text) else text


def _masked(match: re.Match[str]) -> str:
    keep = match.groupdict().get("keep", "")
    return match[0] if re.fullmatch(_VARIABLE, match[0].removeprefix(keep)) else keep + MASK


def is_secret_name(name: str) -> bool:
    """Whether a key or an option of this name holds a secret."""
    return _ENDS_IN_SECRET_NAME.search(name[-30:]) is not None


def mask_numbers(text: str) -> str:
    """Hide what varies between two occurrences of one error: counts, ports, hashes."""
    return _NUMBER.sub("N", text)


def printable(text: str) -> str:
    """Spell out control characters, so that a terminal shows them rather than obeys them."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


@lru_cache(maxsize=1024)  # the same commands and errors come up again and again
def label(text: str) -> str:
    """One short line that holds no secret, nor anything shaped like one."""
    line = " ".join(_ANSI.sub("", text[: LABEL_CHARS * 8]).split())
    line = printable(_OPAQUE.sub(MASK, mask_secrets(line)))
    return line if len(line) <= LABEL_CHARS else line[: LABEL_CHARS - 1] + "…"
