"""Measurements of clinic. Each is run from a checkout as `python -m benchmarks.NAME`."""
