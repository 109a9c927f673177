"""Running a tree-sitter parser on text from a log, at a bounded cost."""

import re
from itertools import count, islice
from time import thread_time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_ALWAYS_QUICK_BYTES = 2000
_CHUNK_BYTES = 256
_MAX_READS = 200_000  # sound code takes about two for each chunk
_MAX_SECONDS = 3


def cut_at(text: str, marks: str, most: int) -> str:
    """Returns the start of the text that holds at most so many of these characters."""
    excess = next(islice(re.finditer(f"[{re.escape(marks)}]", text), most, None), None)
    return text[: excess.start()] if excess else text


def syntax_tree(parser: "Parser", text: str) -> "Node":
    """Returns the tree of the text, or of as much of it as can be parsed at a bounded cost.

    Recovering from a run of errors takes quadratic time, mostly by reading the text again and
    again. Counting the reads gives the same tree on every machine. The clock is the last resort,
    for the few kinds of garbage that are slow without reading.
    """
    data = text.encode(errors="replace")
    end, reads, deadline = len(data), count(), thread_time() + _MAX_SECONDS

    def read(offset: int, _point: object) -> bytes:
        nonlocal end
        if next(reads) > _MAX_READS or thread_time() > deadline:
            end = min(end, offset)
        return data[offset : min(end, offset + _CHUNK_BYTES)]

    if end > _ALWAYS_QUICK_BYTES:
        parser.parse(read)  # only to find the end: this tree could not give the text of its nodes
    return parser.parse(data[:end]).root_node
