"""opencode."""

from clinic.adapters import TITLES
from clinic.adapters.base import Adapter
from clinic.adapters.opencode import layout, settings

ADAPTER = Adapter(
    name="opencode",
    title=TITLES["opencode"],
    log_folders=settings.log_folders,
    storage=layout.STORAGE,
    parser=f"{__name__}.parser",
    read_setup=settings.read_setup,
    controls=f"{__name__}.controls:OpencodeControls",
    home_folder=".local/share/opencode",
    public_names=(
        *(".local", "share", ".config", "opencode", ".opencode", "storage", "session", "message"),
        *("part", "opencode.db", "opencode.json", "opencode.jsonc"),
    ),
)
