"""Remembers a little of an input's content, to find out whether two inputs share some of it."""

import re
import zlib
from array import array
from typing import NamedTuple

from ...core.binding import Bytes
from ...core.lines import HASH_BYTES, LineHasher
from ...sources.io.compression import CHUNK
from ...sources.io.opening import Input

OPENING = 1 << 16  # So many bytes are looked at before an input is read.
EDGE = 32 * HASH_BYTES  # So many bytes of line hashes are remembered at each end.
RUN_LINES = 8  # So many different lines in a row do not come again by chance.
RUN = RUN_LINES * HASH_BYTES
SEAM_LINES = 3  # Nor do so many, just where one text ends and the next starts.
SAMPLED = 64  # So many lines are sampled: those with the lowest hashes, so order does not matter.
_ENDING = 256
_STEP = 1 << 15  # This stays in cache, and is half of the longest line that has one hash.
SPMF_NAME = re.compile(rb"^[ \t]*@ITEM=.*\n", re.MULTILINE)


class Fingerprint(NamedTuple):
    """A fingerprint stands for the decompressed text below the header, but holds none of it."""

    size: int
    digest: str
    opening: int  # This is the CRC of the first OPENING bytes.
    first: str  # The hashes of the lines at each end are in hexadecimal.
    last: str
    sample: str  # The sample has the lowest hashes, in order.

    @property
    def key(self) -> str:
        """Equals `key_of` any text that starts with this one, if its first line is whole."""
        return self.first[: 2 * HASH_BYTES]

    @property
    def is_short(self) -> bool:
        """Tells whether other data may well start in the same way."""
        return len(self.first) < 2 * RUN

    def may_open(self, opening: bytes) -> bool:
        """Tells whether a text may start with this one, as far as its first bytes show."""
        return zlib.crc32(memoryview(opening)[: self.size]) == self.opening

    def is_in(self, seen: "Fingerprinter") -> bool:
        return seen.so_far()._replace(sample=self.sample) == self

    def runs(self) -> list[bytes]:
        """Returns the hashes of the lines at each end, if no other text would have them."""
        ends = self.first[: 2 * RUN], self.last[-2 * RUN :]
        return [bytes.fromhex(run) for run in ends if len(set(_lines(run))) == RUN_LINES]

    @property
    def seam(self) -> bytes:
        """The seam is the hashes of the last few lines."""
        return bytes.fromhex(self.last)[-SEAM_LINES * HASH_BYTES :]

    def lines_again_in(self, later: "Fingerprint") -> int:
        """Counts the different lines at its end with which the later text starts."""
        ours, theirs = _lines(self.last), _lines(later.first)
        counts = (count for count in range(len(ours), 0, -1) if ours[-count:] == theirs[:count])
        return len(set(theirs[: next(counts, 0)]))

    def resembles(self, other: "Fingerprint") -> bool:
        """Tells whether one may be the other with lines removed, added or changed."""
        start_alike = _nearly_equal(_lines(self.first), _lines(other.first))
        return start_alike or _nearly_equal(_lines(self.last)[::-1], _lines(other.last)[::-1])

    def shares_its_lines(self, other: "Fingerprint") -> bool:
        """Tells whether one seems to have all of the other's lines, in whatever order.

        Lines that repeat are shared by chance, so where there are any the two must be equal.
        """
        samples = _lines(self.sample), _lines(other.sample)
        bound = min(map(_bound, samples))
        fewer, more = sorted(([it for it in each if it < bound] for each in samples), key=len)
        varied = all(len(set(each)) == len(each) for each in samples)
        within = fewer == more or (varied and set(fewer) <= set(more))
        return within and len(set(fewer)) >= RUN_LINES


def _lines(hashes: str) -> list[int]:
    return memoryview(bytes.fromhex(hashes)).cast("I").tolist()


def _bound(sample: list[int]) -> int:
    """Returns a bound below which the sample has every hash."""
    return sample[-1] if len(sample) == SAMPLED else 1 << 8 * HASH_BYTES


def _sampled(sample: list[int], hashes: bytes) -> list[int]:
    """Adds lines to a sample. Most are ruled out by their highest byte, with no step in Python."""
    if len(sample) == SAMPLED and len(set(sample)) < RUN_LINES:
        return sample  # A few lines over and over tell nothing, and would each take a step.
    highest = (max(_bound(sample), 1) - 1) >> 8 * (HASH_BYTES - 1)
    low = re.finditer(rb"[\0-\x%02x]" % highest, hashes[HASH_BYTES - 1 :: HASH_BYTES])
    lines = memoryview(hashes).cast("I")
    return sorted(sample + [lines[found.start()] for found in low])[:SAMPLED]


def _shared(one: list[int], other: list[int]) -> int:
    """Counts the lines that both have, in the same order."""
    if set(one).isdisjoint(other):
        return 0
    from difflib import SequenceMatcher

    return sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())


def _nearly_equal(one: list[int], other: list[int]) -> bool:
    """Lines that repeat are shared by chance, so where there are any it takes nearly all."""
    length = min(len(one), len(other))
    varied = all(len(set(lines)) == len(lines) for lines in (one, other))
    if varied and _shared(one, other) >= max(3, length / 2):
        return True
    edits = 1 + length // 16 if length > 2 else 0
    return _shared(one[: length + 1], other[: length + 1]) >= max(length - edits, 1)


def key_of(opening: bytes) -> str:
    return LineHasher().update(opening.partition(b"\n")[0] + b"\n")[:HASH_BYTES].hex()


class Fingerprinter:
    """A fingerprinter follows a text as it is read."""

    def __init__(self, opening: bytes) -> None:
        self.hasher = LineHasher()
        self.found: dict[bytes, int] = {}
        """Each run of other texts' lines that is sought maps to how often it has come."""
        self.size = self.lines = 0
        self._has_long_line = False
        self.ending = b""
        self._opening = opening
        self._first = self._last = b""
        self._sample: list[int] = []

    def update(self, chunk: Bytes) -> None:
        self.size += len(chunk)
        self.ending = (self.ending + chunk[-_ENDING:])[-_ENDING:]
        for start in range(0, len(chunk), _STEP):
            hashes = self.hasher.update(chunk[start : start + _STEP])
            self.lines += len(hashes) // HASH_BYTES
            self._has_long_line |= len(self.hasher.unfinished) >= _STEP
            self._first += hashes[: EDGE - len(self._first)]
            self._sample = _sampled(self._sample, hashes)
            searched = self._last[HASH_BYTES - RUN :] + hashes
            for run in self.found:
                self.found[run] += searched.count(run)
            self._last = (self._last + hashes[-EDGE:])[-EDGE:]

    def pass_over(self, input: Input, size: int, spmf: bool) -> bytes:
        """Takes up to `size` bytes, and returns the SPMF names among them."""
        names = []
        while chunk := input.read(min(CHUNK, size - self.size)):
            names += SPMF_NAME.findall(self.hasher.unfinished + chunk) if spmf else []
            self.update(chunk)
        return b"".join(names)

    def finish_line(self, input: Input) -> bool:
        """Takes the end of a last line that was fed without one, or says that the line grew."""
        if not (line := self.hasher.unfinished):
            return False
        ahead = input.peek(2)
        if line.endswith(b"\r"):
            self.update(input.read(1 if ahead.startswith(b"\n") else 0))
        elif ahead[:1] in b"\r\n":
            self.update(input.read(2 if ahead == b"\r\n" else 1))
        else:
            return True
        return False

    @property
    def half_line(self) -> bytes:
        """Returns a last line with no end, unless very long lines or lone CRs hide its number."""
        line = self.hasher.unfinished
        return b"" if self._has_long_line or b"\r" in line else line

    def so_far(self) -> Fingerprint:
        unfinished = self.hasher.unfinished
        line = LineHasher().update(unfinished + b"\n") if unfinished else b""
        return Fingerprint(
            self.size,
            f"{self.hasher.digest:016x}{line.hex()}",
            zlib.crc32(self._opening[: self.size]),
            (self._first + line)[:EDGE].hex(),
            (self._last + line)[-EDGE:].hex(),
            array("I", _sampled(self._sample, line)).tobytes().hex(),
        )
