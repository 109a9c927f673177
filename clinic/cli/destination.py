"""The file that `-o` names: its format, and writing it."""

import os
from collections.abc import Mapping
from pathlib import Path

import click

from clinic.cli.streams import is_stream, write_to_stream
from clinic.errors import ClinicError
from clinic.i18n import _, either


def destination(
    file: str | None, format_: str | None, endings: Mapping[str, str]
) -> tuple[Path | None, str | None]:
    """The file, or None for standard output; and the format that is given or that it ends in."""
    if file is None or file == "-":
        return None, format_
    from clinic.pipeline.discover import is_log

    path = Path(os.path.expanduser(file))
    if path.is_file() and is_log(str(path.resolve())):
        raise ClinicError(f"{path} is a session log, and clinic never writes to one.")
    if format_ or (not path.suffix and is_stream(path)):
        return path, format_ or "text"
    if path.suffix.lower() not in endings:
        usual = {each: ending for ending, each in reversed(list(endings.items()))}
        raise ClinicError(
            f"The name {path} does not tell the format. End it in {either(list(usual.values()))}, "
            "or add --format."
        )
    return path, endings[path.suffix.lower()]


def save(text: str, path: Path) -> None:
    from clinic.redact import printable
    from clinic.stores.atomic import write_atomically

    data = text.encode(errors="replace")
    if is_stream(path):
        write_to_stream(path, data)
        return
    try:
        write_atomically(path, data)
    except OSError as error:
        raise ClinicError(f"Cannot write {path}: {error.strerror}.") from None
    click.echo(_("Wrote {path}", path=printable(str(path))), err=True)
