"""How many random examples a test runs for each harness."""

from math import ceil

from hypothesis import settings

from clinic.fixtures import HARNESSES


def shared_out(total):
    """The harnesses share one total, so that adding one does not slow the suite."""
    return settings(max_examples=ceil(total / len(HARNESSES)))
