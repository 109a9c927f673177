"""The yardstick for speed: parse every line of every log under a folder, and do nothing else."""

import io
import os
import sys

import orjson


def parse_all(root: str) -> None:
    for folder, _folders, names in os.walk(root):
        for name in names:
            if ".jsonl" in name:
                with open(os.path.join(folder, name), "rb", buffering=1 << 18) as file:
                    parse(expanded(file) if name.endswith((".zst", ".zstd")) else file)


def expanded(file: io.BufferedReader) -> io.BufferedReader:
    from zstandard import ZstdDecompressor

    return io.BufferedReader(ZstdDecompressor().stream_reader(file, read_across_frames=True))


def parse(lines: io.BufferedReader) -> None:
    for line in lines:
        try:  # noqa: SIM105 - `suppress` would slow the yardstick down
            orjson.loads(line)
        except orjson.JSONDecodeError:
            pass


if __name__ == "__main__":
    parse_all(sys.argv[1])
