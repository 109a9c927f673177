"""Finding the commands in a POSIX shell script."""

import posixpath
import re
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from clinic.shell import powershell
from clinic.shell.command import (
    MAX_EXPANDED_CHARS,
    MAX_SCRIPT_CHARS,
    MAX_UPSTREAM,
    SHELLS,
    Command,
    folder_after_cd,
    program_name,
)
from clinic.shell.grammar import cut_at, syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_MAX_DEPTH = 120
_MAX_PIPES = 2000  # an error after a pipeline takes the grammar quadratic memory
_LEAST_SCRIPT_CHARS = 100  # what starting the parser is counted as
_MAX_WORD_CHARS = 4096  # `x=$x$x`, repeated, would fill the memory

# Programs that run another, each with those of its options that take a value.
WRAPPERS = {
    "sudo": ("-u", "-g", "-h", "-p", "-C", "-D"),
    "doas": ("-u",),
    "env": ("-u", "-C"),
    "xargs": ("-I", "-n", "-P", "-L", "-d", "-s", "-E"),
    "timeout": ("-k", "-s"),
    "nice": ("-n",),
    "nohup": (),
    "time": (),
    "exec": (),
    "command": (),
}
_WRAPPER_OPERAND = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_SCRIPT_OPTION = re.compile(r"-[a-z]*c")
_VARIABLE = re.compile(r"\$\{?(\w+)(?::?[-?][^}]*)?\}?")
_KNOWN_VARIABLES = {"HOME": "~", "PWD": ".", "TMPDIR": "/tmp/", "TMP": "/tmp", "TEMP": "/tmp"}
_ESCAPED = re.compile(r'\\(["$])')
# The grammar ends a here-document at any line that begins like its delimiter, so bodies are cut.
_HERE_DOCUMENT = re.compile(
    r"""(?P<opening>(?<!<)<<-? *[\\'"]?(?P<name>\w+)\b[^\n]*(?:\n|\Z))"""
    r".*?(?:^\t*(?P<end>(?P=name))\r?$|\Z)",
    re.DOTALL | re.MULTILINE,
)
_INERT = frozenset({"comment", "heredoc_body", "raw_string", "word"})


def parse(script: str) -> list[Command]:
    walker = _Walker()
    with suppress(_TooLargeError):
        walker.script(script, depth=0)
    return walker.commands


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _source(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


class _TooLargeError(Exception):
    """The script has expanded past its limit, and the rest of it is not examined."""


class _Walker:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.variables = dict(_KNOWN_VARIABLES)
        self.folder = self.previous_folder = ""
        self.upstream: list[Command] = []
        self.substituting = self.writes = self.is_nested = False
        self.chars_left = MAX_EXPANDED_CHARS

    def script(self, text: str, depth: int) -> None:
        text = _HERE_DOCUMENT.sub(
            lambda match: match["opening"] + match["end"] if match["end"] else match[0], text
        )
        text = cut_at(text[:MAX_SCRIPT_CHARS], "|", _MAX_PIPES)
        self._spend(max(len(text), _LEAST_SCRIPT_CHARS))
        self._in_subshell(syntax_tree(_parser(), text), depth)

    def _spend(self, chars: int) -> None:
        self.chars_left -= chars
        if self.chars_left < 0:
            raise _TooLargeError

    def _visit(self, node: "Node", depth: int) -> None:
        kind = node.type
        if kind in _INERT or depth > _MAX_DEPTH:
            return
        if kind == "command":
            self._command(node, depth)
        elif kind == "pipeline":
            outer, first = self.upstream, len(self.commands)
            for stage in node.named_children:
                self._visit(stage, depth + 1)
                self.upstream = self.commands[max(first, len(self.commands) - MAX_UPSTREAM) :]
            self.upstream = outer
        elif kind in ("subshell", "command_substitution", "process_substitution"):
            self._in_subshell(node, depth)
        elif kind == "redirected_statement":
            outer_writes = self.writes
            self.writes |= any(
                map(self._redirects_to_file, node.children_by_field_name("redirect"))
            )
            self._children(node, depth)
            self.writes = outer_writes
        else:
            if kind in ("variable_assignment", "for_statement"):
                self._assign(node)
            self._children(node, depth)

    def _children(self, node: "Node", depth: int) -> None:
        # `a && b && c` nests to the left, one level for each link.
        chain: list[Node] = []
        while node.type == "list" and node.named_children:
            node, *rest = node.named_children
            chain += reversed(rest)
        for child in [node, *reversed(chain)] if chain else node.named_children:
            self._visit(child, depth + 1)

    def _in_subshell(self, node: "Node", depth: int) -> None:
        outer = self.folder, self.substituting
        self.substituting |= node.type.endswith("_substitution")
        self._children(node, depth)
        self.folder, self.substituting = outer

    def _assign(self, node: "Node") -> None:
        name = node.child_by_field_name("name") or node.child_by_field_name("variable")
        value = node.child_by_field_name("value")
        if name and value:
            self.variables[_source(name)] = self._word(value)[:_MAX_WORD_CHARS]

    def _redirects_to_file(self, redirect: "Node") -> bool:
        if redirect.type == "heredoc_redirect":
            return any(map(self._redirects_to_file, redirect.children_by_field_name("redirect")))
        target = redirect.child_by_field_name("destination")
        if target is None or target.type == "number" or ">" not in _source(redirect)[:3]:
            return False
        return not _source(target).startswith("/dev/")

    def _command(self, node: "Node", depth: int) -> None:
        first = len(self.commands)
        self._children(node, depth)
        substituted = self.commands[first:]
        if name := node.child_by_field_name("name"):
            words = map(self._word, (name, *node.children_by_field_name("argument")))
            self._run(list(words), [*self.upstream, *substituted], depth)

    def _run(
        self, words: list[str], sources: list[Command], depth: int, wrappers: tuple[str, ...] = ()
    ) -> None:
        self._spend(sum(map(len, words)) + len(words))
        program, *arguments = words
        program = program_name(program)
        fed_by = tuple(source.program for source in sources)
        scripts = (
            [s for option, s in pairwise(arguments) if _SCRIPT_OPTION.fullmatch(option)]
            if program in SHELLS
            else []
        )
        is_step = not (self.upstream or self.substituting or scripts)
        command = Command(
            program,
            tuple(arguments),
            self.folder,
            fed_by,
            is_step,
            self.writes,
            launch=(*wrappers, words[0]),
            is_nested=self.is_nested,
        )
        if depth > _MAX_DEPTH:
            return
        if inner := self._wrapped(command, sources):
            options = arguments[: arguments.index(inner[0])] if inner[0] in arguments else []
            self._run(inner, sources, depth + 1, (*wrappers, program, *options[:1]))
            return
        self.commands += [command, *powershell.hosted(command)]
        if program == "popd" or (program == "cd" and arguments == ["-"]):
            self.folder, self.previous_folder = self.previous_folder, self.folder
        elif program in ("cd", "pushd"):
            target = command.operands[0] if command.operands else "~"
            self.previous_folder = self.folder
            self.folder = folder_after_cd("" if target[:1] in "~$" else self.folder, target)
        else:
            outer, self.is_nested = self.is_nested, True
            self._run_arguments(command, scripts, depth)
            self.is_nested = outer

    def _run_arguments(self, command: Command, scripts: list[str], depth: int) -> None:
        program, arguments = command.program, command.arguments
        if program == "eval":
            self.script(" ".join(arguments), depth + 10)
        elif scripts:
            self.script(scripts[0], depth + 10)
        elif program == "find" and "-exec" in arguments[:-1]:
            executed = arguments[arguments.index("-exec") + 1 :]
            words = [word for word in executed if word not in ("+", ";")] or [""]
            self._run(self._filled(words, _found_by(command)), [], depth + 1)

    def _wrapped(self, command: Command, sources: list[Command]) -> list[str]:
        """Returns the words of the command that a wrapper runs."""
        takes_value = WRAPPERS.get(command.program)
        if takes_value is None or (command.program == "command" and command.has_option("vV")):
            return []
        words, first = command.arguments, 0
        while first < len(words) and _WRAPPER_OPERAND.fullmatch(words[first]):
            first += 2 if words[first] in takes_value else 1
        inner = list(words[first:])
        if inner and command.program == "xargs":
            found = _found_by(sources[0]) if sources else "$(…)"
            return self._filled(inner, found) if "{}" in inner else [*inner, found]
        return inner

    def _filled(self, words: list[str], found: str) -> list[str]:
        self._spend(len(found) * sum(word.count("{}") for word in words))
        return [word.replace("{}", found) for word in words]

    def _word(self, node: "Node") -> str:
        kind = node.type
        if kind in ("string", "concatenation", "command_name"):
            return "".join(map(self._word, node.named_children))
        text = _source(node)
        if kind == "raw_string":
            return text[1:-1]
        if kind in ("simple_expansion", "expansion"):
            name = _VARIABLE.fullmatch(text.strip())
            value = text.replace(name[0], self.variables.get(name[1], name[0])) if name else text
            self._spend(len(value))
            return value
        if kind == "command_substitution":
            return "/tmp/mktemp" if "mktemp" in text else "." if text == "$(pwd)" else "$(…)"
        return text.replace("\\", "") if kind == "word" else _ESCAPED.sub(r"\1", text)


def _found_by(command: Command) -> str:
    """A path that stands for what `find` or `ls` prints."""
    if command.program != "find":
        return command.operands[0] if command.program == "ls" and command.operands else "$(…)"
    arguments = command.arguments
    name = arguments[arguments.index("-name") + 1] if "-name" in arguments[:-1] else "*"
    return posixpath.join(arguments[0] if arguments else ".", name)
