"""Making text from logs safe to keep and to show."""

import re
from functools import lru_cache

MASK = "[secret]"
LABEL_CHARS = 160

_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|token|credentials?|cookie|authorization"
    r"|(?:api|access|private|secret|auth)[_-]?key|_key|_pwd|_pass|_auth)"
)
_VALUE = r"""(?:\\?"[^"\n]{1,500}"|'[^'\n]{1,500}'|(?:(?:bearer|basic|token) )?[^\s"',;&]+)"""
# In each pattern the group `keep`, if there is one, is the part that gives the secret its context.
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}KEY-----|\Z)",
        r"(?P<keep>://)[^\s/@]{1,300}(?=@)",
        r"""(?P<keep>://[^\s?"']{1,500}\?)[^\s"']+""",
        r"(?P<keep>\b(?:bearer|basic) )(?=[\w.~+/=-]{0,64}[\d=_])[\w.~+/=-]{8,}",
        rf"""(?P<keep>{_SECRET_NAME}\\?["']?[ \t]*[:=][ \t]*)(?!\[secret\]){_VALUE}""",
        rf"(?P<keep>(?<!\S)--[a-z-]{{0,20}}{_SECRET_NAME} +)(?!-){_VALUE}",
        r"(?P<keep>\bcurl\b[^\n]{0,300}? (?:-u|--user) +)\S+",
        r"(?P<keep>\b(?:mysql\w*|sshpass)\b[^\n]{0,300}? -p ?)\S+",
        r"\b(?:sk|pk|rk)[-_](?=[\w-]{0,64}\d)[\w-]{12,}",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_(?=[a-z]{30})|AIza)[\w-]{12,}",
        r"\b(?-i:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    )
]
_ENDS_IN_SECRET_NAME = re.compile(rf"{_SECRET_NAME}$", re.IGNORECASE)
_OPAQUE = re.compile(r"\b(?=[A-Za-z]{0,64}\d)[A-Za-z0-9]{20,}\b")
_NUMBER = re.compile(r"\b(?=[a-f]{0,40}\d)[0-9a-f]{7,}\b|(?<![A-Za-z\d])\d+")
_ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)


def mask_secrets(text: str) -> str:
    for pattern in _SECRETS:
        text = pattern.sub(lambda match: match.groupdict().get("keep", "") + MASK, text)
    return text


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
