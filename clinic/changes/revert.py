"""Taking a change out of a file that has been edited since, and keeping those edits.

Settings are compared key by key, as harnesses rewrite them in a layout of their own. Any other
file is compared line by line.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, combinations, islice
from typing import Any

from clinic.changes.revert_lines import ConflictError, revert_lines
from clinic.errors import ClinicError
from clinic.settings.documents import Keys, load, syntax
from clinic.settings.edits import Append, Edit, Set
from clinic.settings.removal import remove
from clinic.settings.splice import splice, with_line_ends

_BOM = "\ufeff"
_KEYED = ("json", "toml", "yml")
_ABSENT: Any = object()
_MAX_GUESSES = 300


def revert(path: str, before: bytes | None, after: bytes, current: bytes) -> bytes | None:
    """Returns the file without the change, or None if it is new and nothing would be left of it.

    Raises ValueError if that cannot be done safely. Only a `ConflictError` says why in words that
    may be shown.
    """
    old, new, now = map(_text, (before, after, current))
    by_key = syntax(path) in _KEYED
    text = _revert_keys(path, old, new, now) if by_key else revert_lines(old, new, now)
    if text == now:
        return current
    if before is None and text.strip() in ("", "{}", "[]"):
        return None
    return _like(current, text)


def guess_after(
    path: str, before: bytes | None, current: bytes, is_right: Callable[[bytes], bool]
) -> bytes | None:
    """Returns what a change wrote, for the entries of version 0.1.0, which kept only its hash.

    It is the backup with some of the edits that have been made since, so those are tried.
    """
    with suppress(ValueError, ClinicError):
        old = _text(before)
        edits = list(_additions(path, (), load(path, old), load(path, _text(current))))
        choices = chain.from_iterable(combinations(edits, n + 1) for n in range(len(edits)))
        for choice in islice(choices, _MAX_GUESSES):
            text = old
            for edit in choice:
                text = splice(text, edit)
            if is_right(guess := _like(before or b"", text)):
                return guess
    return None


def _text(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig").replace("\r\n", "\n")


def _like(original: bytes, text: str) -> bytes:
    """Returns the text with the original's BOM and line ends."""
    whole = original.decode()
    return (_BOM * whole.startswith(_BOM) + with_line_ends(text, whole.removeprefix(_BOM))).encode()


def _revert_keys(path: str, old: str, new: str, now: str) -> str:
    old_data, new_data, data = (load(path, text) for text in (old, new, now))
    steps = list(_steps((), old_data, new_data, data)) if data else []
    text = now
    for keys, value in reversed(steps):  # from the end, so that no index shifts
        if value is _ABSENT:
            text = remove(path, text, keys)
        else:
            text = splice(text, Set(path, keys, value))
    with suppress(ValueError):  # if the lines still match, the old layout comes back too
        if steps and load(path, by_line := revert_lines(old, new, now)) == load(path, text):
            return by_line
    return text


def _steps(keys: Keys, old: Any, new: Any, now: Any) -> Iterator[tuple[Keys, Any]]:
    """Yields each place in `now` that must change, with its old value or `_ABSENT`."""
    if old == new or now == old or now is _ABSENT:
        return
    if isinstance(new, dict | list) and type(now) is type(new):
        was = old if type(old) is type(new) else type(new)()
        steps = list(_inner_steps(keys, was, new, now))
        removals = sum(len(at) == len(keys) + 1 and value is _ABSENT for at, value in steps)
        is_emptied = keys and was is not old and removals == len(now)
        yield from [(keys, old)] if is_emptied else steps
    elif now == new:
        yield keys, old
    else:
        raise ConflictError(f"{'.'.join(map(str, keys)) or 'it'} has another value now")


def _inner_steps(keys: Keys, old: Any, new: Any, now: Any) -> Iterator[tuple[Keys, Any]]:
    if isinstance(now, dict):
        for key in filter(new.__contains__, now):
            yield from _steps((*keys, key), old.get(key, _ABSENT), new[key], now[key])
        return
    # A change edits items in place, and adds others at the end. They may have moved since.
    steps: dict[int, list[tuple[Keys, Any]]] = {}
    for index, item in enumerate(new):
        was = old[index] if index < len(old) else _ABSENT
        if was == item:
            continue
        if item in now:
            place = len(now) - 1 - now[::-1].index(item)
            at = (*keys, place)
            steps[place] = [(at, was)] if was is _ABSENT else list(_steps(at, was, item, item))
        elif edited := [n for n, each in enumerate(now) if _is_edit_of(item, each, new)]:
            if was is _ABSENT:
                raise ConflictError("an entry that it added has other values now")
            for place in edited:
                steps.setdefault(place, []).extend(_steps((*keys, place), was, item, now[place]))
    for place in sorted(steps):
        yield from steps[place]


def _is_edit_of(item: Any, other: Any, known: list[Any]) -> bool:
    """Whether `other` is the same entry with other values.

    The first member names it: by its value, as in `id: a`, or by its key, as in `insert: […]`.
    """
    if not (isinstance(item, dict) and isinstance(other, dict) and item) or other in known:
        return False
    key = next(iter(item))
    return key in other and (other[key] == item[key] or isinstance(item[key], dict | list))


def _additions(path: str, keys: Keys, old: Any, now: Any) -> Iterator[Edit]:
    """Yields the edits that put into `old` all that `now` holds."""
    if old == now:
        return
    if isinstance(now, dict):
        for key, value in now.items():
            was = old.get(key) if isinstance(old, dict) else None
            yield from _additions(path, (*keys, key), was, value)
    elif isinstance(now, list):
        items = old if isinstance(old, list) else []
        for item in now:
            if edited := [n for n, each in enumerate(items) if _is_edit_of(item, each, now)]:
                yield from _additions(path, (*keys, edited[-1]), items[edited[-1]], item)
            elif item not in items:
                yield Append(path, keys, item)
    else:
        yield Set(path, keys, now)
