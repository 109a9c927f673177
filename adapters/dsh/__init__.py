"""DeepSeek Harness."""

from clinic.adapters import TITLES
from clinic.adapters.base import Adapter
from clinic.adapters.dsh import layout, settings
from clinic.logs.storage import JsonLines, Storage

ADAPTER = Adapter(
    name="dsh",
    title=TITLES["dsh"],
    log_folders=settings.log_folders,
    storage=Storage(
        formats=[JsonLines(is_log=layout.is_log, recognises=layout.recognises)],
        group=layout.newest_generations,
    ),
    parser=f"{__name__}.parser",
    read_setup=settings.read_setup,
    controls=f"{__name__}.controls:DshControls",
    home_folder=".dsh",
    public_names=(".dsh",),
)
