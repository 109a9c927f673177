"""Drafts made from findings. They are only offered: nothing is saved until someone asks."""

import json
import re
from collections.abc import Sequence
from typing import Any

from clinic.i18n import _
from clinic.indicators.base import Signal
from clinic.indicators.knowledge.recurring_failure import RecurrenceFacts
from clinic.indicators.knowledge.shapes import Shape
from clinic.lessons.anchors import SHELL, tool_name
from clinic.lessons.entries import MAX_TITLE_CHARS

_LOCATORS = 3
_MAX_SKILL_NAME = 64


def lesson_draft(failure: Signal[RecurrenceFacts]) -> dict[str, Any]:
    """An entry for a K3 finding, made of the labels that the report shows too."""
    shape, fix = failure.facts.shape, failure.facts.worked_next
    # A fix under the same label differs only in its arguments, which are not kept.
    says_more = fix and fix != (shape.program or shape.tool)
    return {
        "title": _("Known failure: {failure}", failure=shape)[:MAX_TITLE_CHARS],
        "body": _("What worked next in earlier sessions: `{call}`.", call=fix) if says_more else "",
        "anchors": _anchors(shape),
        "evidence": [evidence.locator for evidence in failure.evidence[:_LOCATORS]],
        "findings": [failure.id],
    }


def _anchors(shape: Shape) -> list[str]:
    if shape.tool == "file":
        return [f"path:{shape.program}"]
    if shape.tool != SHELL:
        return [f"tool:{shape.tool}"]
    is_named = shape.program == "bash" or tool_name(shape.program) != SHELL
    return [f"command:{shape.program}"] if is_named else []


def skill_draft(tools: Sequence[str]) -> tuple[str, str]:
    """The name and the `SKILL.md` of a skill that spells out an A3 sequence."""
    words = re.findall("[a-z0-9]+", " ".join(t.rpartition("__")[2] for t in tools).lower())
    name = "-".join(words)[:_MAX_SKILL_NAME].rstrip("-") or "routine"
    description = _("Use for the routine that calls {tools}.", tools=" → ".join(tools))
    steps = [
        _("{number}. Call `{tool}`.", number=number, tool=tool)
        for number, tool in enumerate(tools, 1)
    ]
    header = [f"name: {name}", f"description: {json.dumps(description, ensure_ascii=False)}"]
    return name, "\n".join(["---", *header, "---", "", *steps, ""])
