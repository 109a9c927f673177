"""Diagnose coding agents' session logs."""

__version__ = "0.1.0"
