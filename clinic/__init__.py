"""Diagnose coding agents' session logs. The names in `__all__` are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clinic.api import diagnose
    from clinic.errors import ClinicError
    from clinic.report import Report

__version__ = "0.2.0"
__all__ = ["ClinicError", "Report", "diagnose"]

_MODULES = {"ClinicError": "errors", "Report": "report", "diagnose": "api"}


def __getattr__(name: str) -> object:
    # Importing on first use keeps the command line quick to start.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"clinic.{_MODULES[name]}"), name)
