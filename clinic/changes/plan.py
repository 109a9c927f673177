"""Working out what edits would do to their files, and showing it, without writing anything."""

import difflib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from clinic.errors import ClinicError
from clinic.redact import mask_secrets, printable
from clinic.settings.documents import load
from clinic.settings.edits import Edit, Write
from clinic.settings.masking import masker
from clinic.settings.splice import splice

_BOM = "\ufeff"
_CONTEXT_LINES = 2


class Rewrite(Struct, frozen=True):
    path: Path
    """The file, with links followed."""
    before: bytes | None
    """The file's content; None if there is no such file yet."""
    after: bytes
    diff: str
    """The change as a diff, with secrets masked."""


def plan(edits: Sequence[Edit]) -> list[Rewrite]:
    """One rewrite for each file that would change."""
    by_file: dict[Path, list[Edit]] = {}
    for edit in edits:
        by_file.setdefault(Path(os.path.realpath(edit.path)), []).append(edit)
    return [rewrite for path, own in by_file.items() if (rewrite := _rewrite(path, own))]


def read_bytes(path: Path) -> bytes | None:
    if not path.exists():
        return None
    if not path.is_file():
        raise ClinicError(f"{path} is not a regular file; nothing was changed.")
    return path.read_bytes()


def changed_meanwhile(path: Path) -> ClinicError:
    return ClinicError(f"{path} has changed since it was read; nothing was changed. Try again.")


def _rewrite(path: Path, edits: list[Edit]) -> Rewrite | None:
    before = read_bytes(path)
    try:
        whole = (before or b"").decode()
    except UnicodeDecodeError:
        raise ClinicError(f"{path} is not UTF-8 text; nothing was changed.") from None
    new = old = whole.removeprefix(_BOM)
    for edit in edits:
        if edit.based_on not in (None, old):
            raise changed_meanwhile(path)
        new = splice(new, edit)
    if new == old:
        return None
    try:
        f"{path}{new}".encode()
    except UnicodeEncodeError:
        raise ClinicError(
            f"The change to {path} holds a file name that is not UTF-8; nothing was changed."
        ) from None
    edited = {str(part) for edit in edits for part in (*edit.keys[-1:], edit.value)}
    settings = None if isinstance(edits[0], Write) else load(edits[0].path, old)
    mask = masker(settings, keep=edited)
    after = _BOM * whole.startswith(_BOM) + new
    return Rewrite(path, before, after.encode(), _diff(path, old, new, mask))


def _diff(path: Path, old: str, new: str, mask: Callable[[str], str]) -> str:
    def lines(text: str) -> list[str]:
        return mask(text).replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []

    diff = difflib.unified_diff(
        lines(old), lines(new), str(path), str(path), n=_CONTEXT_LINES, lineterm=""
    )
    return printable("\n".join(map(mask_secrets, diff)))
