"""Pi's settings for each goal, and which of its files decides them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from clinic.adapters.controls import (
    Change,
    Controls,
    PlacedChange,
    Setting,
    ruled_out,
    shared,
)
from clinic.adapters.pi.settings import agent_folder, trusted_projects
from clinic.adapters.pi.tools import BUILT_IN
from clinic.i18n import _
from clinic.settings.documents import Document, Keys, Slot
from clinic.setups import Asset, Home

_PROVEN = ("1.10.0",)
THINKING = Setting(
    ("defaultThinkingLevel",),
    "medium",
    _PROVEN,
    levels=("off", "minimal", "low", "medium", "high", "xhigh", "max"),
)
WINDOW = Setting(("contextWindow",), None, _PROVEN)
TOOLS = Setting(("defaultTools",), None, _PROVEN, is_list=True)
SERVER_ON = Setting(("enabled",), True, _PROVEN)
SKILLS = Setting(("skills",), None, _PROVEN, is_list=True)
CACHE = Setting(("PI_CACHE_RETENTION",))

_RESERVE = 16_384  # by default, it compacts this many tokens below the window
_SHELL_PROFILE = "~/.profile"


class PiControls(Controls):
    manual = "https://github.com/earendil-works/pi/blob/main/packages/coding-agent/docs/settings.md"
    usual_file = "~/.pi/agent/settings.json"
    instructions_proven_on = _PROVEN
    logged_versions: ClassVar[Mapping[str, str]] = {"1.10.0": "v3"}

    def compact_at(self, tokens: int, retained: int) -> list[Change]:
        # Pi's own way is to raise `reserveTokens`, but that counts down from a window that no log
        # gives, and a reserve beyond the window would have it compact after every reply.
        provider, model = self._own("defaultProvider"), self._own("defaultModel")
        if not (self.home and isinstance(provider, str) and isinstance(model, str)):
            return [ruled_out(_("Pi sets this for each model, and no default model was found."))]
        if model not in self.models:
            return [
                ruled_out(
                    _("Pi sets this for each model, and these logs do not use your default one.")
                )
            ]
        reserve = self._own("compaction", "reserveTokens")
        window = tokens + (reserve if type(reserve) is int else _RESERVE)
        keys = ("providers", provider, "modelOverrides", model, *WINDOW.keys)
        slot = Document(agent_folder(self.home) / "models.json").slot(keys)
        return [Change(WINDOW, window, [slot], f"{model}: {WINDOW.name}")]

    def compaction_note(self) -> str:
        return _(
            "Pi compacts when a model's window is nearly full, so this lowers the window of your "
            "default model. Just before a compaction, a reply has less room."
        )

    def lower_effort(self) -> Change:
        return Change(THINKING, "medium")

    def cache_for_an_hour(self) -> Change:
        value = self.home.variables.get(CACHE.name) if self.home else None
        return Change(CACHE, "long", [Slot(path=_SHELL_PROFILE, keys=CACHE.keys, value=value)])

    def switch_off_server(self, server: Asset) -> Change:
        keys = ("mcpServers", server.name, "enabled")
        return Change(SERVER_ON, False, [Document(Path(server.path)).slot(keys)], ".".join(keys))

    def switch_off_skill(self, skill: Asset) -> Change:
        # Not in the skill's own file, which other agents may load too.
        if skill.project:
            return shared(skill)
        return Change(SKILLS, f"-{Path(skill.path).as_posix()}")

    def switch_off_tools(
        self, uncalled: Mapping[str, int], called: set[str]
    ) -> tuple[list[str], list[Change]]:
        tools = sorted(uncalled.keys() & BUILT_IN - {"read"})  # skills are loaded with `read`
        return tools, [Change(TOOLS, f"-{tool}") for tool in tools]

    def locate(self, home: Home, projects: Sequence[str], keys: Keys) -> list[Slot]:
        """A trusted project's settings if they set the value, and for other projects the user's."""
        files = (project / ".pi" / "settings.json" for project in trusted_projects(home, projects))
        own = [slot for file in files if (slot := Document(file).slot(keys)).line]
        if projects and len(own) == len(projects):
            return own
        return [Document(agent_folder(home) / "settings.json").slot(keys), *own]

    def snippet(self, changes: Sequence[PlacedChange]) -> str:
        if changes[0].change.setting is CACHE:
            return f"export {CACHE.name}={changes[0].value}"
        return super().snippet(changes)

    def pasting_step(self, path: str) -> str:
        if path == _SHELL_PROFILE:
            return _("Add the line to your shell's profile, and start Pi from a new terminal.")
        return super().pasting_step(path)

    def _own(self, *keys: str) -> object:
        return self.locate(self.home, (), keys)[0].value if self.home else None
