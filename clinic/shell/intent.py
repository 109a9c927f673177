"""What a shell call is for, as far as the names of its programs tell."""

import posixpath
from itertools import takewhile

from clinic.patterns import lazy_pattern
from clinic.records import ToolCall
from clinic.shell import Command, commands

_CHECK = lazy_pattern(
    r"(?:^|[ :_.-])(?:tests?|specs?|lint|checks?|build|compile|typecheck|vet|fmt|format|clippy"
    r"|verify|validate|analy[sz]e|audit|outdated|coverage|bench|e2e|ci)(?:$|[ :_.-])"
    r"|\b(?:pytest|unittest|tox|nox|jest|vitest|mocha|playwright|cypress|rspec|phpunit|pest|ctest"
    r"|nextest|gotestsum|bats|mypy|\w*pyright|ruff|flake8|black|\w+lint|prettier|biome|tsc|tsgo"
    r"|knip|gofmt|rustfmt|staticcheck|shellcheck|rubocop|phpstan|pre-commit|make|cmake|ninja|gcc"
    r"|clang|rustc|javac|kotlinc|swiftc|mvnw?|gradlew?|sbt|msbuild|xcodebuild|bazel)\b"
    r"|^(?:cc|[cg]\+\+)$"
)
_TASK_OR_SCRIPT = lazy_pattern(r"[\w:-]+|(?:\S*/)?(?P<script>[\w.-]+\.(?:py|sh|[cm]?[jt]s|rb))")
_INSTALLING = frozenset({"install", "i", "add", "remove", "uninstall", "require"})
# What these are given names a file, a branch or a host, even if it reads `test` or `build`.
_TAKING_NAMES = lazy_pattern(r"git|gh|mkdir|rmdir|rm|cp|mv|ln|touch|chmod|pushd|tar|curl|ssh|scp")
_COMPARISON = lazy_pattern(
    r"(?:diff|cmp|git (?:diff|merge|rebase|cherry-pick|revert|apply|am|stash|pull|commit))(?: |$)"
)
_SEARCH = lazy_pattern(
    r"(?:[ez]?grep|rg|ag|ack|pgrep|which|where|type|command|test|lsof|select-string|findstr"
    r"|git (?:grep|check-ignore|merge-base))(?: |$)"
)
_KILLERS = frozenset({"kill", "pkill", "killall", "taskkill", "stop-process"})
_WAIT = lazy_pattern(
    r"(?:sleep|start-sleep|wait|watch|tail|ps|tmux|gh (?:pr checks|run \w+)"
    r"|(?:docker|kubectl) (?:ps|logs|get|wait|rollout))(?: |$)"
)
_READERS = frozenset({"cat", "sed", "nl", "head", "tail", "bat", "less", "get-content", "gc"})
_LOOK = lazy_pattern(
    r"(?:cat|head|tail|less|ls|pwd|cd|echo|printf|wc|find|fd|tree|stat|file|nl|sort|uniq|cut|tr"
    r"|awk|jq|sed|diff|cmp|date|true|get-\w+|git (?:status|log|show|diff|blame|ls-files))(?: |$)"
)
_PRINTS_A_RECORD = lazy_pattern(
    r"(?:git (?:show|log|diff)|gh (?:run|pr|issue) (?:view|diff)|\w+ logs|journalctl)(?: |$)"
)
_HIDES_ERRORS = lazy_pattern(r"[2&]> ?(?:/dev/null|\$null|nul\b)|> ?/dev/null 2>&1")
_ASKS_QUIETLY = lazy_pattern(
    r"git (?:config|rev-parse|show-ref|symbolic-ref|cat-file|ls-remote)|nc"
)
_LISTERS = frozenset({"find", "fd", "ls"})
_EDITORS = frozenset({"patch", "git apply", "set-content", "add-content"})


def runs_a_check(call: ToolCall) -> bool:
    """Whether it is a test, lint or build, whose exit code is a verdict on the work."""
    return any(map(_is_check, commands(call)))


def compares(call: ToolCall) -> bool:
    """Whether it is a diff, a merge, or a commit, whose hooks are checks."""
    return any(_COMPARISON.match(command.name) for command in commands(call))


def searches(call: ToolCall) -> bool:
    """Whether it seeks text, a program or a process to stop: failing may mean there is none."""
    return any(_SEARCH.match(c.name) or c.program in _KILLERS for c in commands(call))


def only_looks(call: ToolCall) -> bool:
    found = commands(call)
    return bool(found) and all(_looks(command) and not _writes(command) for command in found)


def probes(call: ToolCall) -> bool:
    """Whether it asks a question to which failing without a word is an answer."""
    return bool(_HIDES_ERRORS.search(call.command)) or any(
        _ASKS_QUIETLY.fullmatch(command.name) or command.has_option("", "-q", "--quiet")
        for command in commands(call)
    )


def is_finder(program: str) -> bool:
    """Whether a program goes on to the other places when one that it was given is not there."""
    return program in _LISTERS or _SEARCH.match(program) is not None


def ends_in_a_display(call: ToolCall) -> bool:
    """Whether the last lines that it prints are from a file or a log, and not about itself."""
    steps = [c for c in commands(call) if c.is_step and c.program not in ("echo", "printf", "true")]
    return not steps or _looks(steps[-1]) or _PRINTS_A_RECORD.match(steps[-1].name) is not None


def may_launch(command: Command, program: str) -> bool:
    """Whether a program's name among its arguments may be one that it runs."""
    before = list(takewhile(lambda word: word != program, command.arguments))
    manages = not _INSTALLING.isdisjoint(before) or any(
        word in ("show", "info", "list", "search", "which", "use") for word in before[:1]
    )
    is_about_it = command.program in ("man", "whereis") or _TAKING_NAMES.fullmatch(command.program)
    return not (manages or is_about_it or _looks(command))


def are_alike(one: Command, other: Command) -> bool:
    """Whether two programs could stand in for each other, as `rg` and `grep` do."""
    return _looks(one) == _looks(other) and not _TAKING_NAMES.fullmatch(other.program)


def waits(call: ToolCall) -> bool:
    """Whether it pauses, or asks how something that runs by itself is getting on."""
    return any(command.is_step and _WAIT.match(command.name) for command in commands(call))


def files_printed(call: ToolCall) -> list[str]:
    """The operands of the programs that serve for reading files."""
    readers = (command for command in commands(call) if command.program in _READERS)
    return [posixpath.join(c.folder, operand) for c in readers for operand in c.operands]


def edits_files(call: ToolCall) -> bool:
    """Whether it does an editing tool's job, as `sed -i` and `cat > file` do."""
    return any(
        command.name in _EDITORS
        or _in_place(command)
        or (command.writes and command.program in ("cat", "echo", "printf"))
        for command in commands(call)
    )


def may_change_files(call: ToolCall) -> bool:
    """True unless every program is known only to look or to check."""
    return any(_writes(c) or not (_looks(c) or _CHECK.search(c.name)) for c in commands(call))


def _is_check(command: Command) -> bool:
    if _CHECK.search(command.name):
        return True
    if _looks(command) or _TAKING_NAMES.fullmatch(command.program):
        return False
    # Launchers are countless: `uv run python -m pytest`, `yarn workspace web test`.
    words = takewhile(lambda word: word not in _INSTALLING, command.arguments)
    names = filter(None, map(_TASK_OR_SCRIPT.fullmatch, words))
    return any(_CHECK.search(name["script"] or name[0]) for name in names)


def _looks(command: Command) -> bool:
    name = command.name
    return bool(_LOOK.match(name) or _SEARCH.match(name)) or command.arguments == ("--version",)


def _writes(command: Command) -> bool:
    fixes = command.has_option("", "--fix", "--write", "-delete")
    return command.writes or fixes or _in_place(command)


def _in_place(command: Command) -> bool:
    return command.program in ("sed", "perl") and (
        command.has_option("i", "--in-place") or any(a[:3] == "-i." for a in command.arguments)
    )
