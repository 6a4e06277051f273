"""Paths, pipes and open files; compression; encodings; and the limit on a line."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import random
import sys
import threading
from types import SimpleNamespace

import pytest
from reading import held, sets, text, transactions
from systems import windows_lacks

from htkrimp import InputError, Miner, mine, read
from htkrimp.sources.io.blocks import LONGEST_LINE
from htkrimp.sources.io.compression import CHUNK

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def checked_zstd(data):
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


compressors = pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, checked_zstd]
)


@compressors
def test_members_follow_one_another(compress):
    packed = compress(b"a b\nb") + compress(b"") + compress(b" c\n") + bytes(4) + compress(b"d")
    assert transactions(text(packed)) == sets("a b", "b c", "d")


def test_zstd_with_a_long_window():
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    assert transactions(text(packer.compress(b"a b\n") + packer.flush())) == sets("a b")


@compressors
def test_more_than_a_chunk(compress):
    chance = random.Random(0)
    content = b"".join(
        b"%d %d\n" % (chance.randrange(9), chance.getrandbits(40)) for _ in range(9**5)
    )
    assert list(mine(text(compress(content)))) == list(mine(text(content)))


@compressors
def test_cut_short_anywhere(compress):
    first, second = compress(b"a b\n" * 50), compress(b"c d\n" * 50)
    for size in {*range(8, len(first + second))} - {len(first)}:
        with pytest.raises(InputError, match=r"cut short|damaged"):
            mine(text((first + second)[:size]))


def test_the_user_s_own_decompressor_is_cut_short():
    def opened(mode):
        return gzip.open(io.BytesIO(gzip.compress(b"a b\n" * 50)[:-9]), mode)

    for file in opened("rb"), opened("rt"), SimpleNamespace(read=opened("rb").read):
        with pytest.raises(InputError, match="the data is cut short"):
            mine(file)


@compressors
def test_damage_is_an_error_or_harmless(compress):
    """Headers have bytes that mean nothing, such as gzip's date."""
    first, second, errors = compress(b"a b\n" * 50), compress(b"c d\n" * 50), 0
    for place in range(len(second)):
        damaged = bytearray(second)
        damaged[place] ^= 0x55
        try:
            assert transactions(text(first + damaged)) == sets("a b") * 50 + sets("c d") * 50
        except InputError:
            errors += 1
    assert errors >= len(second) - 8


def test_several_files_are_one_stream(tmp_path):
    paths = [tmp_path / name for name in ("a.txt", "b.csv.gz", "empty.txt")]
    for path, content in zip(paths, [b"a b\nc", gzip.compress(b"d,e\n"), b""], strict=True):
        path.write_bytes(content)
    source = read(*paths)
    for each in (source, source, read(paths), paths, pickle.loads(pickle.dumps(source))):
        assert transactions(each) == sets("a b", "c", "d e")
    assert source.position == source.size == sum(path.stat().st_size for path in paths)


def test_a_missing_file_is_found_before_any_is_read(tmp_path):
    (tmp_path / "a").write_text("a\n")
    with Miner() as miner:
        with pytest.raises(FileNotFoundError):
            miner.update(read(tmp_path / "a", tmp_path / "b"))
        assert miner.transactions == 0


@pytest.mark.parametrize("mode", ["r", "rb"])
def test_an_open_file_is_read_from_where_it_is_and_left_open(tmp_path, mode):
    (tmp_path / "a").write_text("x y\na b\nc\n")
    with open(tmp_path / "a", mode) as file:
        file.readline()
        assert transactions(file) == sets("a b", "c")
        assert not file.closed


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a,b\n"))))
    assert transactions("-") == sets("a b")


@windows_lacks("mkfifo")
def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[b"milk,jam\n" * 50_000])
    writer.start()
    assert mine(pipe)[2] == (("jam", "milk"), 50_000, 1)
    writer.join()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_encodings(encoding):
    content = "café,5 €\r\njam\r\n".encode(encoding)
    assert transactions(text(content, encoding=encoding)) == [{"café", "5 €"}, {"jam"}]


@pytest.mark.parametrize(
    ("content", "encoding", "line"),
    [
        ("a b\n".encode("utf-16"), None, 1),
        ("a b\n".encode("utf-16-le"), None, 1),
        (b"a b\n\ncaf\xe9\n", None, 3),
        (b"1,2\n" * 2000 + b"\xff", None, 2001),
        (b"a\n\x81\n", "cp1252", 2),
    ],
    ids=range(5),
)
def test_bytes_that_do_not_decode(content, encoding, line):
    with Miner() as miner:
        with pytest.raises(InputError, match=f"line {line}: .*encoding"):
            miner.update(text(content, encoding=encoding))
        assert len(held(miner)) == len(content.split(b"\n")[: line - 1]) - content.count(b"\n\n")


@pytest.mark.parametrize(
    ("opening", "filler"),
    [(b"", b"1 "), (b"a,b\n", b"a,"), (b'a,b\nc,"', b"a\n"), (b'["a"]\n', b" ")],
)
def test_a_huge_line_in_a_small_file_is_refused_without_reading_it(opening, filler):
    member = gzip.compress(filler * (10**7 // len(filler)))
    source = text(gzip.compress(opening) + member * 1000)
    with pytest.raises(InputError, match="longer than the limit of 64 MiB"):
        mine(source)
    assert source.position < 2 * LONGEST_LINE / 10**7 * len(member) + CHUNK


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "csv"}, "format must be one of"),
        ({"item_separator": "::"}, "one ASCII character"),
        ({"encoding": "klingon"}, "not one that Python knows"),
        ({"header": 0}, "True or False"),
        ({"format": "pami", "time": "t"}, "does not go with"),
        ({"time": "t", "time_format": "DD/MM"}, "time_format must be"),
        ({"item": 1.5}, "name or number"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read("unread.csv", **options)
