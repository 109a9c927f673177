"""Percentages of a whole that add up to 100."""

from collections.abc import Sequence


def whole_shares(parts: Sequence[float]) -> list[str]:
    """Each part's share of their sum. Those that lose most by rounding down are rounded up."""
    total = sum(parts)
    exact = [100 * part / total if total else 0 for part in parts]
    percents = list(map(int, exact))
    by_remainder = sorted(range(len(parts)), key=lambda index: percents[index] - exact[index])
    for index in by_remainder[: 100 - sum(percents) if total else 0]:
        percents[index] += 1
    pairs = zip(parts, percents, strict=True)
    return ["<1%" if part and not percent else f"{percent}%" for part, percent in pairs]
