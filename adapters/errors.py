"""Picking out of a call's result the one line that says what went wrong."""

from clinic.patterns import lazy_pattern

_LAST_LINES = 5
_TAIL_CHARS = 2000
_COLOUR = lazy_pattern(r"\x1b\[[0-9;]*m")
_ERROR = lazy_pattern(
    r"(?:error|exception|fatal|panic)(?:\[\w+\])?:(?!\s*$)|\berr!"
    r"|^\W*(?:error|fail(?:ed)?)\b(?![-=]|:\s*$)"
    r"|not found|no such |does not exist|no module named|permission denied|not permitted"
    r"|access denied|read-only file system|is not recognized"
    r"|\b(?:cannot|can't|could not|couldn't|unable to) "
    r"|failed to |timed out|connection refused|unknown (?:flag|option|command|revision)"
    r"|unrecognized|invalid option|illegal option|not logged in|unauthorized|no matches found"
    r"|undefined:|syntax error|parse error"
)
# Findings' ids are hashed from the line, so further wordings must not displace those above.
_LESSER_ERROR = lazy_pattern(
    r"\bhttp(?:/[\d.]+| error)? [45]\d\d\b|\b(?:403 forbidden|50[0234] [a-z])|rate limit exceeded"
    r"|^(?:graphql|gh): |^unknown [\w ]{1,20}:|^usage: |^accepts .*arg\(s\)"
    r"|\bis not (?:allowed|mergeable|trusted)|\balready exists\b|^\w+ error\b"
)
_TITLE_OF_A_BOX = lazy_pattern(r"\s*[╭┌]─* \w+ ─*[╮┐]\s*")
_TRAILER = lazy_pattern(
    r"(?:\S*sh|\(eval\))(?:: line \d+|: ?\d+)?: (?:command not found: \S+"
    r"|\S+: (?:(?:command )?not found|No such file or directory|Permission denied)"
    r"|(?:no such file or directory|permission denied): \S+)"
    r"|\S+: (?:line \d+: \S+: )?command not found|fish: Unknown command: \S+"
    r"|(?:/usr/bin/)?env: \S+: No such file or directory"
    r"|(?:(?:\S+ ?:|\|) The term )?'\S+' is not recognized as .*"
    r"|\+ CategoryInfo +: ObjectNotFound: \(\S+:String\) \[\], CommandNotFoundException"
    r"|(?:ModuleNotFoundError|\S*python[\w.]*): No module named \S+"
    r"|error: could not compile .*|fatal: .*|gh: .*\(HTTP [45]\d\d\)"
    r"|(?:=+ |Tests?:? +|Test (?:Files|Suites):? +)?[1-9]\d* failed(?:(?:,| in| \|| \() ?.*)?"
    r"|FAIL|test result: FAILED\..*|make(?:\[\d+\])?: \*\*\* .*Error \d+"
    r"|(?:(?i:error):? |ELIFECYCLE +)?(?:(?:[Cc]ommand|[Pp]rocess|script)(?: \S+)? )?"
    r"(?:exited with|failed with exit) (?:code|status) [1-9]\d*\.?"
)


def error_line(result: str, *, is_output: bool) -> str:
    """The line that says why a call failed. `is_output` tells a command's from a tool's text."""
    lines = result.strip().split("\n")
    if not is_output:
        # What follows the first sentence may quote the person, the arguments or the file.
        return lines[0].split(". ")[0]
    # A command's first line may be anything that it printed before it failed.
    found = (x for words in (_ERROR, _LESSER_ERROR) for x in lines if words.search(x.lower()))
    line = next(found, "")
    if _TITLE_OF_A_BOX.fullmatch(line):  # the same for every error, which is in the box
        return "".join(lines[lines.index(line) + 1 :][:1])
    return line


def says_more(result: str, error: str) -> bool:
    """Whether a command printed anything besides the complaints of the program that failed."""
    speaker = error.partition(": ")[0]
    lines = filter(str.strip, result.split("\n"))
    return any(not (speaker and line.startswith(speaker)) for line in lines)


def trailer(output: str) -> str:
    """One of the last lines that is wholly what a failed command ends with; empty if none is."""
    lines = _COLOUR.sub("", output[-_TAIL_CHARS:]).rstrip().split("\n")[-_LAST_LINES:]
    return next(filter(_TRAILER.fullmatch, map(str.strip, lines)), "")
