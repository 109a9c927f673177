"""The formats of a report. Each is a function of the `Report` alone, and knows no indicator."""

import msgspec

from clinic.errors import ClinicError
from clinic.report import Report


def render(report: Report, format_: str) -> str:
    if format_ != "json":
        raise ClinicError(f"The {format_} format is not available yet; use --format json.")
    return msgspec.json.encode(report).decode() + "\n"
