"""Writing planned changes and taking them back. Either happens to all the files or to none."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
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
            _require_writable(rewrite.path)
        for number, rewrite in enumerate(rewrites, 1):
            backup = ""
            if rewrite.before is not None:
                backup = str(journal.backup_folder(change) / f"{number}-{rewrite.path.name}")
                write_atomically(Path(backup), rewrite.before)
            hashes = _hash(rewrite.before), _hash(rewrite.after)
            folders = [str(folder) for folder in rewrite.path.parents if not folder.exists()]
            change.files.append(ChangedFile(str(rewrite.path), backup, *hashes, folders))
        rollback.callback(_remove_new_folders, change)
        for rewrite in rewrites:
            rollback.callback(_write, rewrite.path, rewrite.before)  # a write can fail half-way
            _write(rewrite.path, rewrite.after)


def undo(change: Change, now: datetime) -> None:
    in_force = [each for each in journal.load() if not each.undone]
    with _all_or_nothing(change) as rollback:
        for path, current, original in list(_restorations(change, in_force)):
            rollback.callback(_write, path, current)
            _write(path, original)
        change.undone = now
    _remove_new_folders(change)


def _restorations(
    change: Change, in_force: list[Change]
) -> Iterator[tuple[Path, bytes | None, bytes | None]]:
    for file in change.files:
        current = read_bytes(Path(file.path))
        if _hash(current) == file.before:
            continue  # it was put back by hand
        if _hash(current) != file.after:
            for later in reversed(in_force):
                if later.id > change.id and any(f.path == file.path for f in later.files):
                    raise ClinicError(
                        f"Change {later.id} has edited {file.path} since; nothing was changed. "
                        f"Take that back first: clinic undo {later.id}"
                    )
            was = f"Its earlier content is in {file.backup}." if file.backup else "It was new."
            raise ClinicError(
                f"{file.path} was edited after change {change.id}, and undoing would destroy that "
                f"edit; nothing was changed. {was}"
            )
        original = read_bytes(Path(file.backup)) if file.backup else None
        if _hash(original) != file.before:
            raise ClinicError(f"The backup {file.backup} is gone or damaged; nothing was changed.")
        _require_writable(Path(file.path))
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


def _require_writable(path: Path) -> None:
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise ClinicError(f"{path} is read-only; nothing was changed.")


def _write(path: Path, data: bytes | None) -> None:
    if read_bytes(path) == data:
        return
    if data is None:
        path.unlink()
        return
    if path.exists() and path.stat().st_nlink > 1:  # replacing it would part it from its twins
        path.write_bytes(data)
        return
    missing = [each for each in (path, *path.parents) if not each.exists()]
    owner = (missing[-1].parent if missing else path).stat()
    write_atomically(path, data)
    if hasattr(os, "chown"):  # or, after sudo, the user could no longer read it
        for written in missing or [path]:
            with suppress(OSError):
                os.chown(written, owner.st_uid, owner.st_gid)


def _remove_new_folders(change: Change) -> None:
    for file in change.files:
        for folder in file.new_folders:
            with suppress(OSError):  # something else has been put there
                os.rmdir(folder)


def _hash(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
