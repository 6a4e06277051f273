"""The fuzz targets on their seeds, and on the mutations that a fuzzer is slow to find."""

import re
import struct

import pytest
from fuzz import amounts, checkpoints, dates, scanner, text

WORDS = [0, 1, 2**28, 2**31 - 1, 2**31, 2**32 - 1]
VALUES = [
    b"0",
    b"-1",
    b"3",
    b"4294967295",
    b"4611686018427387903",
    b"9" * 30,
    b"0.5",
    b"[]",
    b"null",
]


@pytest.fixture(scope="module")
def seeds():
    return list(checkpoints.seeds())


def test_the_seeds_are_valid(seeds):
    assert all(map(checkpoints.check, seeds))
    assert all(map(text.check, text.seeds()))
    assert all(map(scanner.check, scanner.seeds()))
    assert all(dates.check(seed) == 2 for seed in dates.seeds())
    for seed in amounts.seeds():
        amounts.check(seed)


def forged_parts(part):
    if part[4:5] in (b"{", b"[", b'"'):
        for number in re.finditer(rb"\d+|null", part):
            for value in VALUES:
                yield part[: number.start()] + value + part[number.end() :]
        return
    for at in range(4, len(part), 4):
        (word,) = struct.unpack_from("<I", part, at)
        for value in {*WORDS, (word + 1) % 2**32, (word - 1) % 2**32} - {word}:
            yield part[:at] + struct.pack("<I", value) + part[at + 4 :]


def forgeries(seed):
    """With one number changed, or one frame left out or repeated."""
    parts = seed.split(checkpoints.MARK)
    for at, part in enumerate(parts):
        for change in ([], [part, part], *([forged] for forged in forged_parts(part))):
            yield checkpoints.MARK.join([*parts[:at], *change, *parts[at + 1 :]])


def test_a_forged_checkpoint_is_refused_or_harmless(seeds):
    loaded = [checkpoints.check(forged) for seed in seeds for forged in list(forgeries(seed))[::5]]
    assert any(loaded) and not all(loaded)
