"""Streaming a file of concatenated zstd frames, saving all that can be saved."""

import io
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, BinaryIO

import zstandard

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAGIC = b"\x28\xb5\x2f\xfd"
MAX_EXPANDED_BYTES = 4 << 30
MAX_CORRUPT_FRAMES = 100

# zstd expands at most about 32,000-fold, so a small slice bounds the memory of one step.
_SLICE_BYTES = 512
# A frame's output waits for its checksum, unless the frame is too large to hold.
_HELD_BYTES = 8 << 20
_SCAN_BYTES = 1 << 16


class Frames(io.RawIOBase):
    """The expanded bytes of a file. Once they are read, the attributes tell what was wrong."""

    def __init__(self, file: BinaryIO) -> None:
        self.corrupt_at: list[int] = []
        self.torn = False
        self.too_large = False
        self._file = file
        self._decompressor = zstandard.ZstdDecompressor()
        self._pieces = self._expand()
        self._piece = memoryview(b"")
        self._expanded = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while not self._piece:
            piece = next(self._pieces, None)
            self._expanded += len(piece or b"")
            self.too_large = self._expanded > MAX_EXPANDED_BYTES
            if piece is None or self.too_large:
                return 0
            self._piece = memoryview(piece)
        target = memoryview(buffer)
        size = min(len(target), len(self._piece))
        target[:size], self._piece = self._piece[:size], self._piece[size:]
        return size

    def _expand(self) -> Iterator[bytes]:
        start: int | None = 0
        while start is not None and len(self.corrupt_at) < MAX_CORRUPT_FRAMES:
            try:
                following = yield from self._frame(start)
            except zstandard.ZstdError:
                self.corrupt_at.append(start)
                following = self._next_frame(start)
            start = following

    def _frame(self, start: int) -> Generator[bytes, None, int | None]:
        """Expand the frame at `start`, and return where the next one begins."""
        self._file.seek(start)
        frame = self._decompressor.decompressobj()
        held: list[bytes] = []
        size = consumed = 0
        while not frame.eof and (data := self._file.read(_SLICE_BYTES)):
            consumed += len(data)
            held.append(frame.decompress(data))
            size += len(held[-1])
            if size > _HELD_BYTES:
                yield from held
                held = []
        if consumed and not frame.eof:
            if self._next_frame(start) is not None:
                raise zstandard.ZstdError("a frame that is not the last one has no end")
            self.torn = True
        yield b"".join(held)
        return start + consumed - len(frame.unused_data) if frame.eof else None

    def _next_frame(self, start: int) -> int | None:
        offset = start + 1
        while True:
            self._file.seek(offset)
            block = self._file.read(_SCAN_BYTES + len(MAGIC))
            if (found := block.find(MAGIC)) >= 0:
                return offset + found
            if len(block) <= _SCAN_BYTES:
                return None
            offset += _SCAN_BYTES
