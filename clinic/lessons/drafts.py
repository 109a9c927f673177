"""Drafts made from findings. They are only offered: nothing is saved until someone asks."""

import json
import re
from collections.abc import Sequence
from typing import Any

from clinic.i18n import _
from clinic.indicators.base import Signal
from clinic.indicators.knowledge.recurrences import Swap
from clinic.indicators.knowledge.recurring_failure import RecurrenceFacts
from clinic.indicators.knowledge.shapes import Shape
from clinic.lessons.anchors import SHELL
from clinic.lessons.entries import MAX_TITLE_CHARS
from clinic.paths import last_name

_LOCATORS = 3
_ANCHORS = 3
_MAX_SKILL_NAME = 64


def advice_for(swap: Swap) -> str:
    """What to tell the agent, in a lesson or an instruction file."""
    if swap.is_path:
        return _("Use the path `{right}`, not `{wrong}`.", right=swap.right, wrong=swap.wrong)
    return _("Run `{right}` instead of `{wrong}`.", right=swap.right, wrong=swap.wrong)


def makes_a_lesson(shape: Shape, swap: Swap | None) -> bool:
    """Whether a draft would have advice and an anchor. No anchor stands for a whole folder."""
    return swap is not None and shape.tool != "root"


def lesson_draft(failure: Signal[RecurrenceFacts]) -> dict[str, Any]:
    """An entry for a K3 finding, made of the labels that the report shows too."""
    facts = failure.facts
    return {
        "title": _("Known failure: {failure}", failure=facts.shape)[:MAX_TITLE_CHARS],
        "body": advice_for(facts.swap) if facts.swap else "",
        "anchors": _anchors(facts),
        "evidence": [evidence.locator for evidence in failure.evidence[:_LOCATORS]],
        "findings": [failure.id],
    }


def _anchors(facts: RecurrenceFacts) -> list[str]:
    shape, swap = facts.shape, facts.swap
    if shape.tool == "root":
        return []
    if shape.tool == "file":
        return [f"path:{swap.wrong if swap else shape.program}"]
    if shape.tool != SHELL:
        return [f"tool:{shape.tool}"]
    file = f" {last_name(swap.wrong)}" if swap and swap.is_path else ""
    return [f"command:{program}{file}" for program in facts.programs[:_ANCHORS]]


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
