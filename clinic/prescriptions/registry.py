"""The remedies of each indicator, in the order in which they are offered."""

from clinic.prescriptions.base import Remedy

REMEDIES: dict[str, tuple[Remedy, ...]] = {}
