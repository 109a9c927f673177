"""Where Xcode keeps the logs of the harnesses that it runs, apart from the user's own."""

import os
from pathlib import Path

from clinic.setups import Home

_ROOT = "Library/Developer/Xcode/CodingAssistant"


def xcode_folders(home: Home, *names: str) -> list[Path]:
    """These folders of Xcode's, unless the home is on this machine and shows that it has none."""
    root = home.path / _ROOT
    may_exist = os.path.isdir(root) or not os.path.isdir(home.path)
    return [root / name for name in names] if may_exist else []
