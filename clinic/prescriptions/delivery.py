"""Getting lessons to the agent: by the hook, or else by an instruction file."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from clinic.adapters.claude_code.config import user_settings_path
from clinic.adapters.codex.settings import codex_home
from clinic.changes.edits import Append
from clinic.changes.splice import snippet
from clinic.i18n import _
from clinic.indicators.base import group_by
from clinic.lessons.entries import Lesson
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.harnesses import CLAUDE_CODE, CODEX
from clinic.redact import mask_secrets
from clinic.report import Snippet, Withdrawn
from clinic.settings.assets import read_text
from clinic.settings.documents import Document

_KEYS = ("hooks", "PreToolUse")
_TIMEOUT_SECONDS = 5
_PROVEN_ON = {CLAUDE_CODE: "2.1.358", CODEX: "0.177.3"}
_USUAL_FILES = {CLAUDE_CODE: "~/.claude/settings.json", CODEX: "~/.codex/hooks.json"}
_OUR_COMMAND = re.compile(r"""['"]?(?P<program>.*?)['"]?(?: -P)? -m clinic hook|.*clinic\S* hook""")


def deliver_lessons(case: Case) -> Iterator[Advice | Withdrawn]:
    if case.harness in _PROVEN_ON:
        yield _install_hook(case)
    else:
        yield from _instruct(case)


def _hook_command() -> str:
    """The harness's PATH may lack clinic. `-P` keeps a project's `clinic` folder from running."""
    return shlex.join([Path(sys.executable).as_posix(), "-P", "-m", "clinic", "hook"])


def _install_hook(case: Case) -> Advice | Withdrawn:
    files = _hook_files(case)
    handler = {"type": "command", "command": _hook_command(), "timeout": _TIMEOUT_SECONDS}
    path, text = (files[0].path, files[0].text) if files else (_USUAL_FILES[case.harness], None)
    edit = Append(path, _KEYS, {"hooks": [handler]}, text)
    steps = [_("Merge the snippet into the file, and start a new session.")]
    risk = _(
        "It starts Python before every tool call, and must be installed again if clinic moves."
    )
    if case.harness == CODEX:
        steps.append(_("In Codex, review and trust the hook under /hooks."))
        risk += " " + _("Codex skips it in silence until you trust it under /hooks.")
    advice = case.advise(
        "hook",
        title=_("Install the hook that delivers your lessons"),
        rationale=_("Without it, the agent never sees a lesson."),
        steps=steps,
        snippets=[Snippet(path, snippet([edit]))],
        risk=risk,
        check=_("After a call that matches a lesson, the session's log holds `[clinic lesson`."),
        source="clinic hook --help",
        proven_on=[_PROVEN_ON[case.harness]],
        proof=_("Proven on {versions}.", versions=_PROVEN_ON[case.harness]),
    )
    if not files:
        return advice
    if obstacle := _obstacle(files[0]):
        return advice.withdrawn(obstacle)
    if installed := next((file for file in files if _runs_hook(file)), None):
        reason = _("The hook is installed in {path}.", path=installed.path)
        return advice.withdrawn(reason, is_done=True)
    advice.edits, advice.applicable = [edit], True
    return advice


def _hook_files(case: Case) -> list[Document]:
    """Those that can hold the hook; it is installed in the first."""
    if case.home is None:
        return []
    if case.harness == CLAUDE_CODE:
        return [Document(user_settings_path(case.home))]
    return [Document(codex_home(case.home) / name) for name in ("hooks.json", "config.toml")]


def _obstacle(file: Document) -> str:
    if file.get(("disableAllHooks",)) is True:
        return _("{path} switches all hooks off.", path=file.path)
    return file.slot(_KEYS).obstacle


def _runs_hook(file: Document) -> bool:
    """Not if it names an interpreter that has since been removed."""
    for group in range(_length(file.get(_KEYS))):
        handlers = (*_KEYS, group, "hooks")
        for handler in range(_length(file.get(handlers))):
            if ours := _OUR_COMMAND.fullmatch(str(file.get((*handlers, handler, "command")))):
                program = ours["program"] or ""
                if not os.path.isabs(program) or os.path.exists(program):
                    return True
    return False


def _length(value: object) -> int:
    return len(value) if isinstance(value, list) else 0


def _instruct(case: Case) -> Iterator[Advice]:
    projects = {session.project for session in case.sessions}
    relevant = (x for x in case.lessons if x.anchors and any(map(x.holds_in, projects)))
    snippets = []
    for project, lessons in group_by(relevant, lambda lesson: lesson.project).items():
        path = Path(project, case.instructions)
        written = (read_text(path, []) if project else "") or ""
        if missing := [line for line in map(_line, lessons) if line not in written]:
            snippets.append(Snippet(str(path), "\n".join(missing)))
    if snippets:
        yield case.advise(
            "instructions",
            title=_("Put your lessons into {file}", file=case.instructions),
            rationale=_("This harness has no pre-tool hook that can hand them to the agent."),
            steps=[_("Add the lines to the file. Global lessons go into that of each project.")],
            snippets=snippets,
            risk=_("The line is sent with every request, and the agent may not follow it."),
        )


def _line(lesson: Lesson) -> str:
    return mask_secrets(" ".join(f"- {lesson.title.rstrip('.')}. {lesson.body}".split()))
