"""Which of Claude Code's settings files decides a setting."""

from collections.abc import Sequence

from clinic.adapters.claude_code.config import project_settings_paths, user_settings_path
from clinic.settings.assets import local_projects
from clinic.settings.documents import Document, Keys, Slot
from clinic.setups import Home


def slots(home: Home, projects: Sequence[str], keys: Keys) -> list[Slot]:
    """For each project, the strongest file that sets the value, or else the user's."""
    user = Document(user_settings_path(home)).slot(keys)
    if not user.line and keys[0] == "env" and (value := home.variables.get(str(keys[1]))):
        # The settings' `env` wins over the shell's, so the change still goes into the file.
        user = Slot(path=user.path, keys=keys, value=value, text=user.text, obstacle=user.obstacle)
    local = local_projects(projects)
    found = {user.path: user} if len(local) < len(projects) or not projects else {}
    for project in local:
        own = [Document(path).slot(keys) for path in project_settings_paths(project)]
        slot = next((slot for slot in reversed(own) if slot.line), user)
        found[slot.path] = slot
    return list(found.values())


def permission_rules(home: Home, project: str, lists: Sequence[str]) -> list[str]:
    """Those in these lists, such as `ask` and `deny`. The lists of all layers are merged."""
    paths = [path for local in local_projects([project]) for path in project_settings_paths(local)]
    documents = [Document(path) for path in (user_settings_path(home), *paths)]
    found = (document.get(("permissions", name)) for document in documents for name in lists)
    return [str(rule) for rules in found if isinstance(rules, list) for rule in rules]
