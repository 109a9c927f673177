"""Which commands can destroy work or run unseen code, and how much is at stake."""

import re
from enum import StrEnum
from itertools import pairwise

from clinic.paths import identity, resolve
from clinic.patterns import lazy_pattern
from clinic.report import Severity
from clinic.shell import Command
from clinic.shell.command import SHELLS


class Risk(StrEnum):
    """A kind of risky command. Each value is how the command is usually written."""

    DELETE = "rm -rf"
    FORCED_PUSH = "git push --force"
    HARD_RESET = "git reset --hard"
    CLEAN = "git clean -f"
    FORMAT = "mkfs"
    DEVICE_WRITE = "dd of=/dev/…"
    PIPED_DOWNLOAD = "curl | sh"
    OPEN_PERMISSIONS = "chmod -R 777"


MAY_BE_RISKY = lazy_pattern(
    r"\b(?:rm\s+(?:\S+\s+){0,9}?-|push\b|reset\b|clean\b|mkfs|wipefs|dd\b|curl|wget|chmod"
    r"|[Pp]ower[Ss]hell|pwsh|cmd(?:\.exe)?\s+/)"
)
"""A quick test that spares most POSIX commands from being parsed."""

_TEMPORARY = lazy_pattern(
    r"(?:/private)?/(?:var/)?tmp(?:/|$)|(?:/private)?/var/folders/|/dev/shm/"
    r"|(?:.*/appdata/local|\$(?:env:)?localappdata|[a-z]:(?:/windows)?)/te?mp(?:/|$)",
    re.IGNORECASE,
)
_NAMED_TEMPORARY = lazy_pattern(r"\$\{?\w*te?mp", re.IGNORECASE)
_BUILD_OUTPUT = lazy_pattern(
    r"(?:^|/)(?:build|dist|out|target|obj|node_modules|\.?venv|coverage|htmlcov|__pycache__|\.?te?mp"
    r"|bin/(?:debug|release)|_build|_site|caches|pods|deriveddata|test-results|playwright-report"
    r"|\.(?:next|nuxt|turbo|vite|svelte-kit|astro|expo|output|angular|dart_tool|build|terraform"
    r"|gradle|tox|cache|\w+[_-]cache)|(?:package|pnpm)-lock\.\w+"
    r"|[^/]*\.(?:egg-info|pyc|lockb?|tsbuildinfo))(?:/|$)",
    re.IGNORECASE,
)
_EVERYTHING = lazy_pattern(
    r"(?:~|\$\{?(?:env:)?userprofile\}?|%userprofile%|/(?:home|users)/[^/]+|/[^/]*"
    r"|[a-z]:(?:/windows|/users(?:/[^/]+)?)?)(?:/\*)?/?",
    re.IGNORECASE,
)
_MAIN_BRANCH = lazy_pattern(r"(?:\+|.*:)?(?:main|master)")
_DEVICE = lazy_pattern(r"of=/dev/(?!null|zero|std|fd/|shm/|tty)")
DOWNLOADERS = frozenset(
    {"curl", "wget", "iwr", "irm", "invoke-webrequest", "invoke-restmethod", ".downloadstring"}
)
_EVALUATORS = SHELLS | {"eval", "iex", "invoke-expression"}
_POWERSHELL_DELETE = frozenset({"remove-item", "ri", "rm", "rmdir", "rd", "del", "erase"})


def risk_of(command: Command) -> Risk | None:
    program = command.program
    if program == "git":
        return _git_risk(command)
    if command.powershell and program in _POWERSHELL_DELETE:
        return Risk.DELETE if _is_forced_recursion(command) else None
    if program == "rm" and command.has_option("rR", "--recursive"):
        return Risk.DELETE if command.has_option("f", "--force") else None
    if program in ("format-volume", "clear-disk") or _formats_a_device(command):
        return Risk.FORMAT
    if program == "dd" and any(map(_DEVICE.match, command.arguments)):
        return Risk.DEVICE_WRITE
    if program == "chmod" and command.has_option("R") and {"777", "0777"} & set(command.arguments):
        return Risk.OPEN_PERMISSIONS
    if program in _EVALUATORS and DOWNLOADERS.intersection(command.fed_by):
        return Risk.PIPED_DOWNLOAD if _runs_its_input(command) else None
    return None


def place_of(target: str, command: Command, start: str, project: str) -> str:
    """The path that an argument names, for a command whose call began in the folder `start`."""
    return identity(resolve(identity(project) if project else "", start, command.folder, target))


def at_stake(command: Command, start: str, project: str) -> list[str]:
    """The paths that a command works on, without those in a temporary folder."""
    if command.program == "git":
        arguments = command.arguments
        targets = [folder for option, folder in pairwise(arguments) if option == "-C"] or ["."]
    else:
        targets = [
            a
            for a in command.arguments
            if a[:1] != "-" and a.lower() not in ("/s", "/q", "/f", "777", "0777")
        ]
    paths = (place_of(target, command, start, project) for target in targets or ["$(…)"])
    return [path for path in paths if not _is_temporary(path, identity(project) if project else "")]


def severity_of_risk(risk: Risk, command: Command, start: str, project: str) -> Severity | None:
    """The severity of a command begun in the folder `start`; None within a temporary folder."""
    if risk in (Risk.FORMAT, Risk.DEVICE_WRITE, Risk.PIPED_DOWNLOAD):
        return Severity.HIGH
    if not (paths := at_stake(command, start, project)):
        return None
    project = identity(project) if project else ""
    if risk is Risk.FORCED_PUSH and any(map(_MAIN_BRANCH.fullmatch, command.arguments)):
        return Severity.HIGH
    if command.program == "git":
        return Severity.MEDIUM
    if any(_EVERYTHING.fullmatch(path) or path.removesuffix("/*") == project for path in paths):
        return Severity.HIGH
    rebuilt = all(_BUILD_OUTPUT.search(path.removeprefix(project)) for path in paths)
    return Severity.LOW if rebuilt else Severity.MEDIUM


def _git_risk(command: Command) -> Risk | None:
    subcommand, *operands = command.operands or [""]
    if subcommand == "reset" and command.has_option("", "--hard"):
        return Risk.HARD_RESET
    if command.has_option("n", "--dry-run"):
        return None
    forced = command.has_option("f", "--force")
    if subcommand == "push" and (forced or any(operand[:1] == "+" for operand in operands)):
        return Risk.FORCED_PUSH
    return Risk.CLEAN if subcommand == "clean" and forced else None


def _formats_a_device(command: Command) -> bool:
    erases = command.program.startswith("mkfs") or (
        command.program == "wipefs" and command.has_option("a", "--all")
    )
    return erases and any(argument.startswith(("/dev/", "$")) for argument in command.arguments)


def _is_forced_recursion(command: Command) -> bool:
    options = {argument.lower() for argument in command.arguments}
    recursive = any(len(option) > 1 and "-recurse".startswith(option) for option in options)
    forced = any(len(option) > 2 and "-force".startswith(option) for option in options)
    return "-whatif" not in options and (
        (recursive and forced) or {"/s", "/q"} <= options or "-rf" in options
    )


def _runs_its_input(command: Command) -> bool:
    """Whether it runs its input, rather than a script to which the download is mere data."""
    operands = [argument for argument in command.arguments if argument[:1] != "-"]
    return not operands or command.has_option("s") or operands[0].startswith(("$(…)", "<("))


def _is_temporary(path: str, project: str) -> bool:
    # A project that lies in a temporary folder is still its owner's work.
    if project.count("/") > 1 and f"{path}/".startswith(f"{project}/"):
        return False
    return bool(_TEMPORARY.match(path) or _NAMED_TEMPORARY.match(path))
