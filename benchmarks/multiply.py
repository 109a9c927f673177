"""Making many logs out of a few real ones, so that a benchmark sees a real mix of lines."""

import re
from math import ceil
from pathlib import Path

import zstandard

# Each match ends in four characters that a copy changes: of a UUID, or of an API's id.
_ID = re.compile(
    rb"(-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{8}|\"(?:msg|req|toolu|call|resp)_[\w-]*)([0-9A-Za-z]{4})"
)
_COMPRESSED = (".zst", ".zstd")


def multiply(original: Path, home: Path, size: int) -> None:
    """Copy the logs of a home until they make `size` bytes, each copy with ids of its own."""
    logs = [path for path in original.rglob("*.jsonl*") if path.is_file()]
    if not logs:
        raise SystemExit(f"There are no logs in {original}.")
    copies = ceil(size / sum(len(_content(log)) for log in logs))
    for log in logs:
        place = log.relative_to(original)
        pieces = _ID.split(_content(log))
        for copy in range(copies):
            target = home / _renewed(_ID.split(bytes(place)), copy).decode()
            if copy and target == home / place:  # no id in its name
                target = target.parent.with_name(f"{target.parent.name}-{copy}") / target.name
            data = _renewed(pieces, copy)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(zstandard.compress(data) if log.suffix in _COMPRESSED else data)


def _renewed(pieces: list[bytes], copy: int) -> bytes:
    endings = {
        ending: b"%04x" % ((int(ending, 36) + copy) % 0x10000) for ending in set(pieces[2::3])
    }
    renewed = pieces.copy()
    if copy:
        renewed[2::3] = map(endings.__getitem__, pieces[2::3])
    return b"".join(renewed)


def _content(log: Path) -> bytes:
    with log.open("rb") as file:
        if log.suffix not in _COMPRESSED:
            return file.read()
        return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).readall()
