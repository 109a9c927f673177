"""Percentages of a whole that add up to 100."""

from collections.abc import Sequence


def whole_percents(parts: Sequence[float]) -> list[int]:
    """Each part's share of their sum. Those that lose most by rounding down are rounded up."""
    total = sum(parts)
    exact = [100 * part / total if total else 0 for part in parts]
    percents = list(map(int, exact))
    by_remainder = sorted(range(len(parts)), key=lambda index: percents[index] - exact[index])
    for index in by_remainder[: 100 - sum(percents) if total else 0]:
        percents[index] += 1
    return percents


def whole_shares(parts: Sequence[float]) -> list[str]:
    return list(map(share_in_words, parts, whole_percents(parts)))


def share_in_words(part: float, percent: int) -> str:
    return "<1%" if part and not percent else f"{percent}%"
