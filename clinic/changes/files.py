"""Writing planned changes and taking them back. Either happens to all the files or to none."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from clinic.changes.plan import Rewrite, changed_meanwhile, read_bytes
from clinic.changes.revert import guess_after, revert
from clinic.changes.revert_lines import ConflictError
from clinic.errors import ClinicError
from clinic.invocation import program
from clinic.stores import journal
from clinic.stores.atomic import write_atomically
from clinic.stores.journal import Change, ChangedFile


def apply(rewrites: Sequence[Rewrite], change: Change) -> None:
    """Back up, journal and write. `change` gets its id and its files.

    The entry is saved before the first write, so `undo` works wherever the process is killed.
    """
    with _all_or_nothing(change):
        _require_unchanged(rewrites)
        change.files = [_back_up(rewrite, n, change) for n, rewrite in enumerate(rewrites, 1)]
        change.unfinished = True
    begun: list[Rewrite] = []
    try:
        with _all_or_nothing(change) as rollback:
            _require_unchanged(rewrites)  # another run may have had the journal in between
            rollback.callback(_remove_new_folders, change)
            for rewrite in rewrites:
                begun.append(rewrite)
                rollback.callback(_write, rewrite.path, rewrite.before)  # it can fail half-way
                _write(rewrite.path, rewrite.after)
            change.unfinished = False
    except BaseException:
        if all(read_bytes(rewrite.path) == rewrite.before for rewrite in begun):
            journal.discard(change)
        raise


def undo(change: Change, now: datetime) -> bool:
    """Take a change out of its files, and keep other edits. Returns whether any still held it."""
    later = [each for each in journal.load() if each.id > change.id and not each.undone]
    with _all_or_nothing(change) as rollback:
        writes = list(_restorations(change, later))
        for path, current, restored in writes:
            rollback.callback(_write, path, current)
            _write(path, restored)
        change.undone = now
    _remove_new_folders(change)
    return bool(writes)


def close(change: Change, now: datetime) -> None:
    """Mark a change as undone, and leave its files alone."""
    with journal.recording(change):
        change.undone = now


def _require_unchanged(rewrites: Sequence[Rewrite]) -> None:
    for rewrite in rewrites:
        if read_bytes(rewrite.path) != rewrite.before:
            raise changed_meanwhile(rewrite.path)
        _require_writable(rewrite.path)


def _back_up(rewrite: Rewrite, number: int, change: Change) -> ChangedFile:
    backup = journal.backup_folder(change) / f"{number}-{rewrite.path.name}"
    result = backup.with_name(f"after-{backup.name}")
    write_atomically(result, rewrite.after)
    if rewrite.before is not None:
        write_atomically(backup, rewrite.before)
    return ChangedFile(
        path=str(rewrite.path),
        backup="" if rewrite.before is None else str(backup),
        before=_hash(rewrite.before),
        after=_hash(rewrite.after),
        new_folders=[str(folder) for folder in rewrite.path.parents if not folder.exists()],
        result=str(result),
    )


def _restorations(
    change: Change, later: list[Change]
) -> Iterator[tuple[Path, bytes, bytes | None]]:
    """Yields each file that still holds the change, with its content now and without it."""
    for file in change.files:
        path = Path(file.path)
        current = read_bytes(path)
        if current is None or _hash(current) == file.before:
            continue
        try:
            restored = _without_change(file, current, change.unfinished)
        except (ValueError, ClinicError) as error:
            raise _refusal(change, file, later, error) from None
        if restored != current:
            _require_writable(path)
            yield path, current, restored


def _without_change(file: ChangedFile, current: bytes, is_unfinished: bool) -> bytes | None:
    before = read_bytes(Path(file.backup)) if file.backup else None
    if _hash(before) != file.before:
        raise ConflictError("its backup is gone or damaged")
    if _hash(current) == file.after:
        return before
    after = read_bytes(Path(file.result)) if file.result else None
    if _hash(after) != file.after:
        after = guess_after(file.path, before, current, lambda data: _hash(data) == file.after)
    if after is None:
        raise ConflictError("it has been edited since, and what the change wrote is not on record")
    if is_unfinished and after.startswith(current):  # the write itself was cut short
        return before
    return revert(file.path, before, after, current)


def _refusal(
    change: Change, file: ChangedFile, later: list[Change], error: Exception
) -> ClinicError:
    cause = (
        error if isinstance(error, ConflictError) else "clinic cannot edit it safely as it is now"
    )
    lines = [
        f"Change {change.id} cannot be taken out of {file.path}: {cause}. Nothing was changed."
    ]
    if in_the_way := [each.id for each in later if any(f.path == file.path for f in each.files)]:
        lines.append(
            f"A later change edited that file. Try first: {program()} undo {in_the_way[-1]}"
        )
    lines.append(f"Its earlier content is in {file.backup}." if file.backup else "It was new.")
    close = f"{program()} undo {change.id} --close"
    lines.append(f"To keep the file as it is and close the change: {close}")
    return ClinicError("\n".join(lines))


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
