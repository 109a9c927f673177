"""Keeping what was looked up in the price list in the cache, since the list is slow to import."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import msgspec
from xxhash import xxh3_128_digest

from clinic.logs.files import walk
from clinic.money.tariffs import Extracts, extracts
from clinic.pipeline.options import Options
from clinic.stores import cache


@contextmanager
def remembered_rates(options: Options) -> Iterator[None]:
    """Start with the extracts of earlier runs, and keep those that this block adds."""
    if options.isolated or not options.cache:
        yield
        return
    key, stored = _key(), Extracts()
    for _found, data in cache.load([key]):
        stored = msgspec.msgpack.decode(data, type=Extracts)
    extracts.add(stored)
    yield
    if len(extracts) > len(stored):
        cache.save({key: msgspec.msgpack.encode(extracts)}, salted=False)


def _key() -> cache.Key:
    """It changes with the list, and with the code that reads it."""
    specs = filter(None, map(find_spec, ("genai_prices", "clinic.money")))
    folders = [os.path.dirname(spec.origin) for spec in specs if spec.origin]
    code = [list(walk(folder, lambda path: path.endswith(".py"), [])) for folder in folders]
    return b"rates", xxh3_128_digest(repr(code).encode())
