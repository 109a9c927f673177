"""The Pi coding agent."""

from clinic.adapters import TITLES
from clinic.adapters.base import Adapter
from clinic.adapters.pi import layout, settings
from clinic.logs.storage import JsonLines, Storage

ADAPTER = Adapter(
    name="pi",
    title=TITLES["pi"],
    log_folders=settings.log_folders,
    storage=Storage(formats=[JsonLines(is_log=layout.is_log, recognises=layout.recognises)]),
    parser=f"{__name__}.parser",
    read_setup=settings.read_setup,
    controls=f"{__name__}.controls:PiControls",
    home_folder=".pi",
    public_names=(".pi", "agent"),
)
