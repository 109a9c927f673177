"""The one step that saves what a run has learnt: prompts' fingerprints, and history."""

from collections.abc import Sequence
from functools import partial

from clinic.pipeline.inputs import Inputs
from clinic.records import Problem
from clinic.stores import fingerprints, history
from clinic.stores.database import attempt


def remember(inputs: Inputs, entries: Sequence[history.Entry] = ()) -> list[Problem]:
    """Save the new prompts and these entries, and return the problems that this met."""
    saves = [partial(fingerprints.save, *new) for new in inputs.unsaved_prompts.items()]
    if entries:
        saves.append(partial(history.save, entries))
    return [problem for save in saves for problem in attempt(save)[1]]
