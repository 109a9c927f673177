import os
import subprocess
import sys

import msgspec
import pytest
import zstandard

from clinic.logs import frames, reader
from clinic.logs.files import walk
from clinic.logs.reader import LogReader

ROWS = [b'{"n":%d}\n' % n for n in range(1, 5)]
compress = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress


@pytest.fixture
def read(tmp_path):
    def read(data, known=lambda row: True):
        (tmp_path / "log").write_bytes(data)
        log, found = LogReader(), []

        def handle(line, row):
            found.append((line, row["n"]))
            return known(row)

        log.read_rows(str(tmp_path / "log"), msgspec.json.Decoder(dict), handle)
        return found, [problem.reason for problem in log.problems], bool(log.unfinished)

    return read


def test_a_bom_crlf_and_blank_lines_keep_the_line_numbers(read):
    assert read(b'\xef\xbb\xbf{"n":1}\r\n\r\n \n{"n":2}') == ([(1, 1), (4, 2)], [], False)


def test_only_a_newline_ends_a_line(read):
    assert read('{"n":"a\u2028b"}\n'.encode())[0] == [(1, "a\u2028b")]


def test_a_lone_surrogate_does_not_cost_the_line(read):
    found, problems, _torn = read(rb'{"n":"\ud83d \ud83d\ude00 \\ud83d"}')
    assert (found, problems) == ([(1, "\ufffd \U0001f600 \\ud83d")], [])


def test_two_rows_on_one_line_are_both_read(read):
    assert read(b'{"n":1}{"n":2}\n')[0] == [(1, 1), (1, 2)]


def test_cr_alone_is_named_as_the_cause(read):
    assert read(b'{"n":1}\r{"n":2}\r')[:2] == ([], ["its lines end in CR alone; save it with LF"])


def test_a_log_with_no_known_row_is_drift_however_short(read):
    assert "format drift: 1 of 1" in read(ROWS[0], lambda row: False)[1][0]


def test_a_torn_last_line_is_no_problem(read):
    assert read(ROWS[0] + b'{"n":"\xe8\xb4') == ([(1, 1)], [], True)


def test_malformed_lines_are_named(read):
    found, problems, _torn = read(b'{"n":\n[]\n{"n":"\xff"}\n' + ROWS[3])
    assert (found, problems) == ([(4, 4)], ["3 lines left out as malformed: line 1, 2, 3"])


def test_mostly_unknown_rows_are_drift(read):
    assert "format drift: 3 of 4" in read(b"".join(ROWS), lambda row: row["n"] == 1)[1][0]
    assert read(b"".join(ROWS), lambda row: row["n"] <= 2)[1] == []


def test_a_line_that_is_too_long_or_too_deep_is_named(read, monkeypatch):
    deep = b'{"n":' + b"[" * 200_000 + b"]" * 200_000 + b"}\n"
    assert read(deep + ROWS[1])[:2] == ([(2, 2)], ["1 line left out as nested too deeply: line 1"])
    monkeypatch.setattr(reader, "MAX_LINE_BYTES", 1 << 20)
    long = b'{"n":"' + b"x" * (3 << 20) + b'"}\n'
    assert read(long + ROWS[1])[:2] == ([(2, 2)], ["1 line left out as longer than 1 MiB: line 1"])


def test_every_frame_is_read_wherever_it_is_cut(read):
    data = b"".join(ROWS)
    framed = b"".join(compress(data[start : start + 5]) for start in range(0, len(data), 5))
    assert read(framed) == read(data)


def test_a_torn_frame_keeps_all_before_it(read):
    assert read(compress(ROWS[0]) + compress(ROWS[1])[:-9]) == ([(1, 1)], [], True)


@pytest.mark.parametrize("offset", [0, 6, 7, 12, -1])
def test_a_corrupt_frame_yields_nothing_and_costs_only_itself(read, offset):
    damaged = bytearray(compress(ROWS[1]))
    damaged[offset] ^= 0x21
    found, problems, _torn = read(compress(ROWS[0]) + damaged + compress(ROWS[2]))
    assert [n for _line, n in found] == [1, 3]
    assert "1 corrupt zstd frame" in problems[0]


def test_expansion_is_limited(read, monkeypatch):
    monkeypatch.setattr(frames, "MAX_EXPANDED_BYTES", 20)
    found, problems, _torn = read(b"".join(map(compress, ROWS)))
    assert (len(found), "expands to over" in problems[0]) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_3_gb_line_is_refused_within_1_gb_of_memory(tmp_path):
    import resource

    from clinic.fixtures import write_home
    from clinic.fixtures.script import Ask, Say, Script

    write_home(tmp_path, "dsh", [Script("sound", [Ask(), Say()])])
    bomb = tmp_path / ".dsh/sessions/p/bomb/session.v4.jsonl.zstd"
    bomb.parent.mkdir(parents=True)
    # One frame of run-length blocks, each of which expands to 128 KiB.
    block = (128 << 10) << 3 | 0b010
    blocks = [block] * 24_000 + [block | 1]
    bomb.write_bytes(
        frames.MAGIC + b"\x00\x50" + b"".join(b.to_bytes(3, "little") + b"x" for b in blocks)
    )
    done = subprocess.run(
        [sys.executable, "-m", "clinic", "report", "--home", tmp_path, "--format", "json"],
        capture_output=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    report = msgspec.json.decode(done.stdout)
    assert report["problems"] == [
        {"path": str(bomb), "reason": "1 line left out as longer than 64 MiB: line 1"}
    ]
    assert report["totals"]["requests"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")
def test_loops_pipes_and_dead_links_neither_hang_nor_abort_a_walk(tmp_path):
    (tmp_path / "a.log").touch()
    (tmp_path / "round").symlink_to(tmp_path)
    (tmp_path / "self.log").symlink_to("self.log")
    (tmp_path / "dead.log").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.log")
    problems = []
    found = list(walk(str(tmp_path), lambda path: path.endswith(".log"), problems))
    assert [os.path.basename(file.path) for file in found] == ["a.log"]
    assert sorted(os.path.basename(p.path) for p in problems) == [
        "dead.log",
        "pipe.log",
        "self.log",
    ]


def test_a_file_that_vanished_is_named(tmp_path):
    log = LogReader()
    assert list(log.lines(str(tmp_path / "gone"))) == []
    assert log.problems[0].reason.startswith("cannot be read")
