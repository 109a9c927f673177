"""One simple command."""

import posixpath
import re

from msgspec import Struct

MAX_SCRIPT_CHARS = 200_000
MAX_EXPANDED_CHARS = 5 * MAX_SCRIPT_CHARS
"""For all the words of a script, with its variables filled in and the scripts that it runs."""
MAX_UPSTREAM = 10
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish"})

_MAX_FOLDER_CHARS = 1024
_INTERPRETER = re.compile(r"python[\d.]*|py|node|ruby|perl|php|tsx|ts-node|(?:ba|z|da)?sh")
_WITH_SUBCOMMANDS = frozenset(
    """apt apt-get aws az bazel brew bun bundle cargo composer conda deno docker dotnet gcloud gh
    git go golangci-lint gradle gradlew helm just kubectl make mise mix mvn npm npx pip pip3 pnpm
    poetry rake ruff swift systemctl task terraform uv uvx yarn""".split()  # noqa: SIM905
)
_LAUNCHING = frozenset({"run", "exec"})
_OPTIONS_WITH_A_VALUE = frozenset({"-C", "-c", "-f", "--git-dir", "--prefix", "--filter", "-R"})
_WORD = re.compile(r"[a-z][a-z0-9:_-]{0,23}")
_PROGRAM = re.compile(r"[\w.+-]{1,40}")
_FOLDER_OR_ENDING = re.compile(r"\A.*[/\\]|\.(?:exe|cmd|bat)\Z", re.IGNORECASE | re.DOTALL)


def program_name(path: str) -> str:
    return _FOLDER_OR_ENDING.sub("", path)


def folder_after_cd(folder: str, target: str) -> str:
    """Returns where `cd` leads. It is cut short, since each later command holds a copy."""
    return posixpath.join(folder, target)[:_MAX_FOLDER_CHARS]


class Command(Struct, frozen=True):
    program: str  # without its folder
    arguments: tuple[str, ...]  # unquoted, with the variables that the script sets filled in
    folder: str = ""  # where `cd` has led, relative to where the script began
    fed_by: tuple[str, ...] = ()  # the programs whose output it reads
    is_step: bool = True  # rather than a filter in a pipe, or a substitution in an argument
    writes: bool = False  # its output is redirected to a file
    powershell: bool = False  # or cmd: the same names take other options there
    launch: tuple[str, ...] = ()  # the words before its arguments: any wrappers, then the program
    is_nested: bool = False  # in an argument of `bash -c`, `eval`, `find -exec` or `cmd /c`

    @property
    def is_named(self) -> bool:
        """False if the program is computed, or is no program at all but stray text."""
        return _PROGRAM.fullmatch(self.program) is not None

    @property
    def operands(self) -> list[str]:
        """The arguments that are neither options nor the values of a few well-known ones."""
        pairs = zip(("", *self.arguments), self.arguments, strict=False)
        return [a for before, a in pairs if a[:1] != "-" and before not in _OPTIONS_WITH_A_VALUE]

    @property
    def name(self) -> str:
        """The program with its subcommand or script, but none of the data given to it."""
        words = [self.program]
        operands = self.operands
        if _INTERPRETER.fullmatch(self.program):
            script = operands[0].rpartition("/")[2] if operands else ""
            if _PROGRAM.fullmatch(script) and ("." in script or "-m" in self.arguments):
                words.append(script)
        elif self.program in _WITH_SUBCOMMANDS and operands and _WORD.fullmatch(operands[0]):
            words.append(operands[0])
            goes_on = self.program == "gh" or (
                operands[0] in _LAUNCHING and self.program != "docker"
            )
            if goes_on and operands[1:] and _WORD.fullmatch(operands[1]):
                words.append(operands[1])
        return " ".join(words)

    def has_option(self, letters: str, *names: str) -> bool:
        """Whether any of these short options, alone or bundled, or of these long ones is given."""
        for argument in self.arguments:
            if argument == "--":
                break
            is_bundle = argument[:1] == "-" and argument[1:].isalpha()
            if argument in names or (is_bundle and not set(letters).isdisjoint(argument)):
                return True
        return False
