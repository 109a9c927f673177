"""What a secret looks like, as regular expressions that ignore case.

In each pattern the group `keep`, if there is one, is the part that gives the secret its context.
The ids of recurring failures are hashed from errors as `FIRST_PATTERNS` masks them, so those never
change: a new name goes into `NAMES`, and a new shape into `PATTERNS`.
"""

_FIRST_NAMES = (
    r"(?:password|passwd|passphrase|secret|token|credentials?|cookie|authorization|密码|密钥|令牌"
    r"|(?:api|access|private|secret|auth|account)[ _-]?key|_key|[_;]pwd|_pass|_auth|_pat"
    r"|(?-i:(?:PASSWORD|SECRET|TOKEN|_KEY)(?:_[A-Z0-9]{1,20}){1,3}|SECRETS|_KEYS|\bPASS(?==)))"
)
_ASSIGNED = r"""\\?["']?\]?[ \t]*(?>: str =|:=|=>|[:=：])[ \t]*"""
_QUOTED = r"""\\?"[^"\n]{1,500}"|'[^'\n]{1,500}'"""
_VALUE = rf"""(?:{_QUOTED}|(?:(?:bearer|basic|token) )?[^\s"']*[^\s"',;])"""
# After a mere space, as in "the token expired", only letters mixed with digits are taken for one.
_UNLIKE_A_WORD = r"""["']?(?=[^\s"']{0,64}\d)(?=[^\s"']{0,64}[a-z])[^\s"']{6,}["']?"""
_PASSWORD_OPTIONS = {
    "curl": "-u ?|--user[ =]",
    r"mysql\w*|sshpass|(?:docker|podman|az) login|mongo\w*": "-p ?",
    "redis-cli": "-a ",
    "gh secret": "-b |--body[ =]",
    "openssl": "pass:",
}


def _after_options(options: dict[str, str]) -> list[str]:
    return [
        rf"(?P<keep>\b(?:{program})\b[^\n]{{0,300}}? (?:{option}))(?:{_QUOTED}|\S+)"
        for program, option in options.items()
    ]


def _patterns(name: str) -> tuple[str, ...]:
    return (
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,30}-----|\Z)",
        r"""(?P<keep>://)(?:[\w.-]{0,64}:(?!\d+/)[^\s"']{1,300}|[^\s/]{1,300})(?=@)""",
        r"""(?P<keep>://[^\s?"']{1,500}\?)[^\s"']+""",
        r"""(?P<keep>hooks\.slack\.com/|/api/webhooks/|api\.telegram\.org/bot)[^\s"']+""",
        r"""(?P<keep>\b(?:authorization|cookie): )(?=\S+[ =])[^"'\n]+""",
        r"(?P<keep>\b(?:bearer|basic) )(?=[\w.~+/=-]{0,64}[\d=_])[\w.~+/=-]{8,}",
        rf"(?P<keep>{name}(?: provided)?{_ASSIGNED})(?!\[secret\]){_VALUE}",
        rf"(?P<keep>\bkey=){_UNLIKE_A_WORD}",
        rf"""(?P<keep>{name}\\?", ?\\?"value{_ASSIGNED}){_VALUE}""",
        r"(?P<keep><(?:password|secret|token|apikey)>)[^<\s]+(?=</)",
        rf"(?P<keep>(?<!\S)--?[a-z-]{{0,20}}{name} +)(?!-){_VALUE}",
        rf"(?P<keep>{name}(?: is)? +)(?!-){_UNLIKE_A_WORD}",
        rf"(?P<keep>\b(?:with password|identified by) )(?:{_QUOTED})",
        *_after_options(_PASSWORD_OPTIONS),
        rf"(?P<keep>\becho ){_VALUE}(?= ?\| ?(?:sudo (?-i:-S)|[^\n|]{{0,200}}--password-stdin))",
        r"\b(?:sk|pk|rk)[-_](?=[\w-]{0,64}\d)[\w-]{12,}",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|whsec_|pypi-AgE)[\w-]{12,}",
        r"\b(?:(?:hf|npm)_[a-z0-9]{30,}|(?-i:hvs|ya29|SG)\.[\w-]{20}[\w.-]*)",
        r"\b(?-i:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    )


FIRST_PATTERNS = _patterns(_FIRST_NAMES)

_NO_SECRET_KEYS = ("primary", "foreign", "sort", "partition", "cache", "unique", "public")
_UNLESS_HARMLESS = r"(?:(?<!\b1password)|(?==))" + "".join(
    rf"(?<!{kind}_key)" for kind in _NO_SECRET_KEYS
)
_MORE_NAMES = (
    r"[_.]pw\b|_salt|pswd?|passcode"
    r"|(?:db|user|admin|root|smtp|store|key)[.-]?p(?:ass|wd?)\b|(?-i:(?<=[a-z])P(?:ass|wd?)\b)"
)
NAMES = rf"(?:{_FIRST_NAMES}{_UNLESS_HARMLESS}|{_MORE_NAMES})"
SHORT_NAMES = r"(?:pass|pwd?)"
"""These are everyday words and commands too, so it takes more context to tell a secret."""

_QUOTE = r"""\\?["']"""
_COMPLAINT = r"(?:error|cannot|(?:command )?not found)\b"
_NOT_A_PATH_OR_COUNT = rf"""(?!\\?["']?(?:[/~]|[a-z]:[\\/]|\$\(|\d{{1,3}}\b|{_COMPLAINT}))"""
_BEFORE_THE_WORD_PASS = ("first", "second", "next", "last", "one", "to", "must", "should", "tests")
_AS_A_NAME = "".join(rf"(?<!\b{word} )" for word in _BEFORE_THE_WORD_PASS)
_NEXT_FIELD = r"(?:[\s,+-]|\\n|\d{1,6}[→:|]?){1,80}+"  # a listing numbers its lines
_SHORT_CONSTANT = r"\b(?-i:PASS|PW)"
_WHOLE_NAME = rf"(?:[\w.-]{{0,40}}{NAMES}|{_SHORT_CONSTANT})"
_MORE_PASSWORD_OPTIONS = {
    "sqlcmd|bcp|(?:un)?zip": "(?-i:-P) ?",
    r"ldap\w+": "(?-i:-w) ",
    "smbclient|lftp": r"-u ?[^\s%,]{1,64}[%,]",
}

PATTERNS = (
    # A URL's user name may be an email address.
    r"""(?P<keep>://)[\w.%+-]{1,64}[@%+][\w.%+-]{1,64}:(?!\d+/)[^\s"']{1,300}(?=@)""",
    *_patterns(NAMES),
    rf"(?P<keep>(?<![\w-])(?=p){_AS_A_NAME}(?!(?-i:PASS): ){SHORT_NAMES}{_ASSIGNED})"
    rf"{_NOT_A_PATH_OR_COUNT}(?!=){_VALUE}",
    rf"(?P<keep>--(?:[a-z]{{1,20}}-)?{SHORT_NAMES}[ =])(?!-){_NOT_A_PATH_OR_COUNT}{_VALUE}",
    *_after_options(_MORE_PASSWORD_OPTIONS),
    rf"(?P<keep>\bConvertTo-SecureString (?:-String )?)(?:{_QUOTED})",
    r"(?P<keep>\blogin \S{1,64} password )\S+",  # .netrc
    r"(?P<keep>(?:\bsqlplus |:thin:)\w{1,64}/)[^\s@]{1,100}",  # Oracle's user/password
    # define('DB_PASSWORD', '…')
    rf"(?P<keep>\( *{_QUOTE}{_WHOLE_NAME}{_QUOTE} *, *)(?:{_QUOTED})",
    # A name and then its value, as in Kubernetes, CloudFormation and XML.
    rf"(?P<keep>(?:{NAMES}|{_SHORT_CONSTANT})(?:{_QUOTE})?{_NEXT_FIELD}(?:{_QUOTE})?"
    rf"[a-z]{{0,9}}value{_ASSIGNED}){_VALUE}",
    rf"(?P<keep>value{_ASSIGNED})(?:{_QUOTED})"  # and the other way round, in JSON
    rf"(?=,(?:{_NEXT_FIELD})?{_QUOTE}(?:name|key){_ASSIGNED}{_QUOTE}{_WHOLE_NAME}{_QUOTE})",
    rf"(?P<keep>{_QUOTE}auth{_ASSIGNED})(?={_QUOTE}[\w+/=]{{8}})(?:{_QUOTED})",  # Docker's
    # The password of a URL that has no scheme.
    r"""(?P<keep>(?<![\w.%+-])[\w.%+-]{1,64}:)[^\s"'/]{1,100}"""
    r"(?=@(?!sha256)(?:tcp\(|localhost|[\w.-]{1,100}(?::\d|/)))",
)

ANY_NAME = f"{_FIRST_NAMES}|{_MORE_NAMES}|{_SHORT_CONSTANT}"
NEED_A_NAME = frozenset(each for each in (*FIRST_PATTERNS, *PATTERNS) if _FIRST_NAMES in each)
"""The patterns that list the names. They are the slowest, and match only where `ANY_NAME` does."""

VARIABLE = r"""["']?(?:Bearer )?\$\{?[A-Z_]{2,64}\}?["'`).]*"""  # names a secret, and is none
HARMLESS = (
    rf"""{VARIABLE}|(?:[Tt]rue|[Ff]alse|None|null|nil|undefined|git)[)\]}}`.]*|['"]?\W['"]?"""
)
