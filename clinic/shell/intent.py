"""What a shell call is for, as far as the names of its programs tell."""

import posixpath
import re

from clinic.records import ToolCall
from clinic.shell import Command, commands

_CHECK = re.compile(
    r"(?:^|[ :_.-])(?:tests?|specs?|lint|checks?|build|compile|typecheck|vet|fmt|format|clippy"
    r"|verify|bench|e2e|ci)(?:$|[ :_.-])"
    r"|\b(?:pytest|unittest|tox|nox|jest|vitest|mocha|playwright|rspec|phpunit|ctest|bats|mypy"
    r"|pyright|ruff|flake8|pylint|black|eslint|prettier|biome|tsc|gofmt|shellcheck|rubocop"
    r"|pre-commit|make|cmake|ninja|gcc|clang|rustc|javac|mvn|gradlew?|xcodebuild|bazel)\b"
)
_COMPARISON = re.compile(
    r"(?:diff|cmp|git (?:diff|merge|rebase|cherry-pick|revert|apply|am|stash|pull))(?: |$)"
)
_SEARCH = re.compile(
    r"(?:[ez]?grep|rg|ag|ack|pgrep|which|type|command|test|lsof|select-string|findstr"
    r"|git (?:grep|check-ignore|merge-base))(?: |$)"
)
_WAIT = re.compile(r"(?:sleep|start-sleep|wait|watch|gh (?:pr checks|run \w+))(?: |$)")
_READERS = frozenset({"cat", "sed", "nl", "head", "tail", "bat", "less", "get-content", "gc"})
_LOOK = re.compile(
    r"(?:cat|head|tail|less|ls|pwd|cd|echo|printf|wc|find|fd|tree|stat|file|nl|sort|uniq|cut|tr"
    r"|awk|jq|sed|diff|cmp|date|true|get-\w+|git (?:status|log|show|diff|blame|ls-files))(?: |$)"
)


def runs_a_check(call: ToolCall) -> bool:
    """A test, lint, build, diff or merge: its exit code is a verdict on the work."""
    return any(_CHECK.search(c.name) or _COMPARISON.match(c.name) for c in commands(call))


def searches(call: ToolCall) -> bool:
    return any(_SEARCH.match(command.name) for command in commands(call))


def waits(call: ToolCall) -> bool:
    return any(_WAIT.match(command.name) for command in commands(call))


def files_printed(call: ToolCall) -> list[str]:
    """The operands of the programs that serve for reading files."""
    readers = (command for command in commands(call) if command.program in _READERS)
    return [posixpath.join(c.folder, operand) for c in readers for operand in c.operands]


def may_change_files(call: ToolCall) -> bool:
    """True unless every program is known only to look or to check."""
    return not all(map(_changes_nothing, commands(call)))


def _changes_nothing(command: Command) -> bool:
    in_place = command.program == "sed" and command.has_option("i", "--in-place")
    if command.writes or in_place or command.has_option("", "--fix", "--write", "-delete"):
        return False
    name = command.name
    return bool(_LOOK.match(name) or _SEARCH.match(name) or _CHECK.search(name))
