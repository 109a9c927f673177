"""Where clinic keeps its own files."""

from pathlib import Path

import platformdirs

_APPLICATION = "agent-clinic"


def config_folder() -> Path:
    return platformdirs.user_config_path(_APPLICATION, appauthor=False)


def data_folder() -> Path:
    return platformdirs.user_data_path(_APPLICATION, appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path(_APPLICATION, appauthor=False)
