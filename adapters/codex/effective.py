"""Which of Codex's config files decides a setting."""

import ast
from collections.abc import Sequence
from contextlib import suppress

from clinic.adapters.codex.settings import codex_home, project_config, user_config
from clinic.settings.assets import local_projects
from clinic.settings.documents import Document, Keys, Slot, rule_calls
from clinic.setups import Home


def slots(home: Home, projects: Sequence[str], keys: Keys) -> list[Slot]:
    """For each project, its own config if it is trusted and sets the value, else the user's."""
    user = user_config(home)
    local = local_projects(projects)
    found = {user.path: user} if len(local) < len(projects) or not projects else {}
    for project in local:
        own = project_config(project, user)
        decides = own if own and own.get(keys) is not None else user
        found[decides.path] = decides
    return [document.slot(keys) for document in found.values()]


def rules_file(home: Home) -> Document:
    return Document(codex_home(home) / "rules" / "default.rules")


def is_guarded(rules: Document, command: str) -> bool:
    """Whether a rule already asks before the command, or forbids it."""
    words = command.split()
    for call in rule_calls(rules.text) if rules.is_readable else ():
        with suppress(ValueError, TypeError, KeyError):  # it is not written out in literals
            rule = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
            choices = [[part] if isinstance(part, str) else part for part in rule["pattern"]]
            matches = (w in c for w, c in zip(words[: len(choices)], choices, strict=True))
            if rule["decision"] in ("prompt", "forbidden") and all(matches):
                return True
    return False
