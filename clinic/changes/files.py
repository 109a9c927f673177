"""Writing planned changes and taking them back. Either happens to all the files or to none."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

from clinic.changes.plan import Rewrite, changed_meanwhile, read_bytes
from clinic.errors import ClinicError
from clinic.stores import journal
from clinic.stores.atomic import write_atomically
from clinic.stores.journal import Change, ChangedFile


def apply(rewrites: Sequence[Rewrite], change: Change) -> None:
    """Back up, write and journal. `change` gets its id and its files."""
    with _all_or_nothing(change) as rollback:
        for rewrite in rewrites:
            if read_bytes(rewrite.path) != rewrite.before:
                raise changed_meanwhile(rewrite.path)
        for number, rewrite in enumerate(rewrites, 1):
            backup = ""
            if rewrite.before is not None:
                backup = str(journal.backup_folder(change) / f"{number}-{rewrite.path.name}")
                write_atomically(Path(backup), rewrite.before)
            hashes = _hash(rewrite.before), _hash(rewrite.after)
            change.files.append(ChangedFile(str(rewrite.path), backup, *hashes))
        for rewrite in rewrites:
            _write(rewrite.path, rewrite.after)
            rollback.callback(_write, rewrite.path, rewrite.before)


def undo(change: Change, now: datetime) -> None:
    with _all_or_nothing(change) as rollback:
        for path, current, original in list(_restorations(change)):
            _write(path, original)
            rollback.callback(_write, path, current)
        change.undone = now


def _restorations(change: Change) -> Iterator[tuple[Path, bytes | None, bytes | None]]:
    for file in change.files:
        current = read_bytes(Path(file.path))
        if _hash(current) == file.before:
            continue  # it was put back by hand
        if _hash(current) != file.after:
            was = f"Its earlier content is in {file.backup}." if file.backup else "It was new."
            raise ClinicError(
                f"{file.path} was edited after change {change.id}, and undoing would destroy that "
                f"edit; nothing was changed. {was}"
            )
        original = read_bytes(Path(file.backup)) if file.backup else None
        if _hash(original) != file.before:
            raise ClinicError(f"The backup {file.backup} is gone or damaged; nothing was changed.")
        yield Path(file.path), current, original


@contextmanager
def _all_or_nothing(change: Change) -> Iterator[ExitStack]:
    """The callbacks that the block registers run unless it ends well and is journalled."""
    with ExitStack() as rollback:
        with journal.recording(change):
            try:
                yield rollback
            except OSError as error:
                raise ClinicError(f"{error}; nothing was changed.") from None
        rollback.pop_all()


def _write(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink()
        return
    old = path.stat() if path.exists() else None
    if old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise ClinicError(f"{path} is read-only; nothing was changed.")
    if old and old.st_nlink > 1:  # replacing the file would part it from its other names
        path.write_bytes(data)
        return
    write_atomically(path, data)
    owner = old or path.parent.stat()
    if hasattr(os, "chown") and os.geteuid() == 0:  # or the user could no longer read it
        os.chown(path, owner.st_uid, owner.st_gid)


def _hash(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
