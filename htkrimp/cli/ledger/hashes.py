"""Keeps the hashes of the rows and ids that a state has had, in chunks that are read as needed."""

import weakref
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from ...core.transfer import Piece, take

SPOOLED = 1 << 20  # This many bytes of them stay in memory.


class Chunk(NamedTuple):
    of_ids: bool
    first: int  # These are the least and the greatest of their times, or of their ids' numbers.
    last: int
    transactions: int = 0  # The miner had this many after the run that fed them.
    start: int = 0
    size: int = 0


class Hashes:
    def __init__(self, spill_dir: str | None) -> None:
        self._file = SpooledTemporaryFile(SPOOLED, dir=spill_dir)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.chunks: list[Chunk] = []
        self.unknown_until: int | None = None
        """Up to this time, some rows were fed that have no hashes here."""

    def add(self, chunk: Chunk, words: bytes) -> None:
        self.chunks.append(chunk._replace(start=self._file.seek(0, 2), size=len(words)))
        self._file.write(words)

    def _read(self, chunk: Chunk) -> bytes:
        self._file.seek(chunk.start)
        return self._file.read(chunk.size)

    def count(self, wanted: set[int], within: Chunk, chunks: Iterable[Chunk]) -> Counter[int]:
        """Counts the wanted hashes in those of the chunks that meet the range of `within`."""
        found: Counter[int] = Counter()
        for chunk in chunks if wanted else ():
            meets = chunk.first <= within.last and within.first <= chunk.last
            if meets and chunk.of_ids == within.of_ids:
                found.update(filter(wanted.__contains__, array("q", self._read(chunk))))
        return found

    def forget(self, expired: int, earliest: int) -> None:
        """Drops what a window has left behind, except the rows from `earliest` on.

        The next export may reach as far back as this one did.
        """
        left = [chunk for chunk in self.chunks if 0 < chunk.transactions <= expired]
        dropped = {chunk for chunk in left if chunk.of_ids or chunk.last < earliest}
        self.chunks = [chunk for chunk in self.chunks if chunk not in dropped]
        times = [chunk.last for chunk in dropped if not chunk.of_ids] + [self.unknown_until]
        self.unknown_until = max((time for time in times if time is not None), default=None)

    def pieces(self, transactions: int) -> Iterator[Piece]:
        """`transactions` is how many the miner has now."""
        chunks = [(*chunk[:3], chunk.transactions or transactions) for chunk in self.chunks]
        yield Piece("chunks", (chunks, self.unknown_until, transactions))
        for chunk in self.chunks:
            yield Piece("hashes", self._read(chunk))

    def restore(self, pieces: Iterator[Piece]) -> int:
        """Returns how many transactions the miner had."""
        chunks, self.unknown_until, transactions = take(pieces, "chunks")
        for chunk in chunks:
            self.add(Chunk(*chunk), take(pieces, "hashes"))
        return int(transactions)
