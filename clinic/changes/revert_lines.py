"""Taking a change out of plain text that has been edited since, line by line."""

from difflib import SequenceMatcher, get_close_matches


class ConflictError(ValueError):
    """The very thing that the change wrote has been edited since."""


def revert_lines(before: str, after: str, current: str) -> str:
    """Returns `current` without what turned `before` into `after`. Line ends must be LF."""
    old, new, now = (
        text.removesuffix("\n").split("\n") if text else [] for text in (before, after, current)
    )
    places = _places(old, new, now)
    # One slot for each line, and one in front of them all, so that no index ever shifts.
    slots = {-1: [], **{index: [line] for index, line in enumerate(now)}}
    foreign = set(now).difference(old, new)
    for tag, old_start, old_end, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        if tag == "equal":
            continue
        removed, added = old[old_start:old_end], range(start, end)
        missing = [new[index] for index in added if index not in places and new[index].strip()]
        if any(get_close_matches(line, foreign, n=1) for line in missing):
            raise ConflictError("a line that it wrote has been reworded")
        found = [places[index] for index in added if index in places]
        if missing and not any(now[place].strip() for place in found):
            continue  # they were taken out by hand
        for place in found:
            slots[place].pop(0)
        if found:
            slots[found[0]][:0] = removed
        elif any(now.count(line) < old.count(line) for line in removed):
            slots[max((places[n] for n in range(start) if n in places), default=-1)] += removed
    lines = [line for slot in slots.values() for line in slot]
    return "\n".join(lines) + "\n" * (bool(lines) and current.endswith("\n"))


def _places(old: list[str], new: list[str], now: list[str]) -> dict[int, int]:
    """Maps the index of each line of `new` that is still there to its index in `now`."""
    blocks = SequenceMatcher(None, new, now, False).get_matching_blocks()
    places = {start + n: place + n for start, place, size in blocks for n in range(size)}
    for index, line in enumerate(new):
        if index not in places and line not in old and new.count(line) == now.count(line) == 1:
            places[index] = now.index(line)  # it was moved
    return places
