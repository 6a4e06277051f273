"""Streams too long for 32 bits, and input that is past a limit."""

import subprocess
import sys
import zipfile

import pytest

from htkrimp import Miner
from htkrimp.model.engines import Engine

SHARD = 2**22


def long_stream(tmp_path, **settings):
    """2^33 transactions, a shard doubled again and again. Runs of tids take next to no room."""
    (path := tmp_path / "shard.dat").write_text("a b\n" + "a\n" * (SHARD - 2) + "a b c\n")
    miner = Miner(algorithm=Engine(partitions=SHARD), **settings)
    miner.update(path)
    while miner.transactions < 2**33:
        miner.extend(miner)
    return miner


def test_supports_and_gaps_past_32_bits(tmp_path):
    miner = Miner()
    miner.add(["rare", "a"])
    miner.extend(long_stream(tmp_path))
    miner.add(["rare", "a"])
    shards, total = 2**33 // SHARD, 2**33 + 2
    expected = [
        (("a",), total, 1),
        *((tuple(items), 2 * shards, SHARD - 1) for items in ("b", "ab")),
        *((tuple(items), shards, SHARD + 1) for items in ("c", "ac", "bc", "abc")),
        *((items, 2, total - 1) for items in (("rare",), ("a", "rare"))),
    ]
    assert miner.transactions == total
    assert miner.top(20) == expected
    assert miner.top(20, max_gap=total - 2) == expected[:-2]
    assert miner.top(20, min_support=2**32 + 1) == expected[:1]
    assert miner.explain(["a", "rare"]).regularity == total - 1
    miner.save(tmp_path / "miner.htk")
    assert Miner.load(tmp_path / "miner.htk").top(20) == expected


def test_a_pair_can_have_a_support_past_32_bits(tmp_path):
    (path := tmp_path / "shard.dat").write_text("a b\n" * (SHARD - 1) + "a\n")
    miner = Miner(2)
    miner.update(path)
    while miner.transactions < 2**33:
        miner.extend(miner)
    assert miner.top(3)[2] == (("a", "b"), 2**33 - 2**33 // SHARD, 2)


def test_a_window_past_32_bits(tmp_path):
    result = long_stream(tmp_path, window=2**32 + 1).top(2)
    assert result.transactions == 2**32 + 1
    assert result == [(("a",), 2**32 + 1, 1), (("b",), 2 * 2**32 // SHARD + 1, SHARD - 1)]


def capped(code):
    """The last line of the error that the code ends in, given 250 MB and 20 s of processor time."""
    resource = pytest.importorskip("resource", reason="Windows has no setrlimit")

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (250 * 10**6, 250 * 10**6))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-c", "import io, htkrimp\n" + code]
    run = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert run.returncode == 1, run.stderr
    return run.stderr.splitlines()[-1]


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("htkrimp.mine([[1]], k=2**31)", ["OptionError", "k must be at most"]),
        (
            "htkrimp.mine([range(90)], k=10**9, memory_limit='100MB')",
            ["MemoryError", "100 MB", "lower k"],
        ),
        (
            "htkrimp.mine([range(90)], k=None, min_support=1, memory_limit='100MB')",
            ["MemoryError", "max_length"],
        ),
        (
            "htkrimp.mine([range(90)], k=1, ties=True, memory_limit='100MB')",
            ["MemoryError", "ties"],
        ),
        (
            "htkrimp.mine([range(2 * 10**6)], memory_limit='50MB')",
            ["memory limit", "distinct labels"],
        ),
        (
            "htkrimp.mine(io.BytesIO(b'a\\n' + b'x' * (2**20 + 1)))",
            ["InputError", "line 2", "1,048,576"],
        ),
        ("htkrimp.mine([range(90)], k=10**9, memory_limit='8GB')", ["MemoryError"]),
    ],
    ids=["k", "answers", "all", "ties", "items", "label", "the machine before the limit"],
)
def test_refusal_is_quick_and_clear(code, words):
    message = capped(code)
    assert all(word in message for word in words), message


@pytest.mark.unsanitized
def test_a_decimal_with_a_huge_exponent_is_not_written_out():
    code = "from decimal import Decimal; exit(htkrimp.mine([[Decimal('1e99999999')]])[0].items[0])"
    assert capped(code) == "1E+99999999"


def pack(path, member, method, opening, filler, megabytes):
    with zipfile.ZipFile(path, "a", method) as archive, archive.open(member, "w") as file:
        file.write(opening)
        for _ in range(megabytes):
            file.write(filler * 10**6)


@pytest.mark.unsanitized
@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_is_unpacked_a_little_at_a_time(tmp_path, method):
    pack(path := tmp_path / "a.zip", "a.txt", method, b"\xff\n", b"a", 200)
    assert "line 1: there are bytes that do not decode" in capped(f"htkrimp.mine({str(path)!r})")


@pytest.mark.unsanitized
def test_a_workbook_past_a_limit_is_not_loaded(tmp_path):
    pytest.importorskip("python_calamine")
    book, path = pytest.importorskip("openpyxl").Workbook(), tmp_path / "a.xlsx"
    book.active["A1"] = book.active["ZZ100000"] = "jam"
    book.save(path)
    assert "reaches row 100,000 and column 702" in capped(f"htkrimp.mine({str(path)!r})")

    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(path := tmp_path / "b.xlsx", "w") as part:
        for name in set(whole.namelist()) - {"xl/sharedStrings.xml"}:
            part.writestr(name, whole.read(name))
    pack(path, "xl/sharedStrings.xml", zipfile.ZIP_DEFLATED, b"<sst><si><t>", b"x", 200)
    assert "a cell is longer than the limit" in capped(f"htkrimp.mine({str(path)!r})")


@pytest.mark.parametrize("limit", ["2MB", "5MB", "20MB"])
def test_a_miner_that_is_full_can_be_saved_and_given_more_room(tmp_path, limit):
    miner = Miner(memory_limit=limit)
    with pytest.raises(MemoryError):
        for added in range(10**6):
            miner.add(["always", f"label {added}"])
    miner.save(tmp_path / "miner.htk")
    assert Miner.load(tmp_path / "miner.htk").top(1) == [(("always",), added, 1)]


def test_input_just_inside_the_limits_is_mined(tmp_path):
    label, items = "x" * 2**20, 200_000
    (path := tmp_path / "wide.dat").write_text(
        f"{label} {' '.join(map(str, range(items)))}\n{label} 7\n"
    )
    with Miner() as miner:
        miner.update(path)
        assert miner.top(3) == [(("7",), 2, 1), ((label,), 2, 1), (("7", label), 2, 1)]
        assert miner.top(2**31 - 1, min_support=2) == miner.top(3)
        assert len(miner.top(items + 100)) == items + 100
