"""Keeping in the cache what is slow to work out: rates from the price list, and replays."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec

import msgspec
from xxhash import xxh3_128_digest

from clinic.logs.files import walk
from clinic.money.replay import Replay, Saving
from clinic.money.tariffs import Extracts, extracts
from clinic.pipeline.options import Options
from clinic.stores import cache


@contextmanager
def remembered_rates(options: Options) -> Iterator[None]:
    """Start with the extracts of earlier runs, and keep those that this block adds."""
    if options.isolated or not options.cache:
        yield
        return
    key, stored = (b"rates", _version()), Extracts()
    for _found, data in cache.load([key]):
        stored = msgspec.msgpack.decode(data, type=Extracts)
    extracts.add(stored)
    yield
    if len(extracts) > len(stored):
        cache.save({key: msgspec.msgpack.encode(extracts)}, salted=False)


@contextmanager
def remembered_replay(runs: Mapping[str, msgspec.Raw], options: Options) -> Iterator[Replay]:
    """A replay that works out only what the last run on these logs did not."""
    if options.isolated or not options.cache:
        yield Replay(runs)
        return
    scope = (options.paths, options.homes, options.since is None, options.only)
    key = b"replays" + xxh3_128_digest(repr(scope).encode()), _version()
    earlier: dict[bytes, Saving] = {}
    for _found, data in cache.load([key]):
        earlier = msgspec.msgpack.decode(data, type=dict[bytes, Saving])
    replay = Replay(runs, earlier)
    yield replay
    if not replay.savings.keys() <= earlier.keys():
        cache.save({key: msgspec.msgpack.encode(replay.savings)}, salted=False)


def _version() -> bytes:
    """It changes with the list, and with the code that reads it."""
    specs = filter(None, map(find_spec, ("genai_prices", "clinic.money")))
    folders = [os.path.dirname(spec.origin) for spec in specs if spec.origin]
    code = [list(walk(folder, lambda path: path.endswith(".py"), [])) for folder in folders]
    return xxh3_128_digest(repr(code).encode())
