"""What --state keeps beside a miner's transactions, so that the next export may overlap the last.

It has hashes of the rows that were fed, and the tail: the last transactions, which stay out of the
store because more of their rows may come. Any other reader of the checkpoint adds them at once.
"""

import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from ..core.ordering import RETIMED
from ..core.scanner import JOINT, Dialect
from ..core.transfer import Piece, take
from ..model.clock import Clock
from ..model.parameters import DAY, SECOND
from ..sources.batch import Batch, Batches, batch_dialect

# The kinds of chunk. The first two have a hash for each row: without an id, of its time and all
# its items, and with one, of its id, its time and one item. The others pair the hash of each id
# with a value: when its transaction began, where ids may start again, or else its items' digest.
EVENTS, ROWS, VISITS, IDS = "events", "rows", "visits", "ids"
VISITS_KEPT = 3 * DAY  # an id that comes again after this long has surely started again
TAIL = 1000  # transactions, at most
SPOOLED = 1 << 20  # bytes of hashes that stay in memory


def moment(ticks: int, clock: Clock) -> int:
    """A time in millionths, which a later fraction does not change."""
    return ticks * SECOND // clock.scale if clock.kind == "number" else ticks


class Chunk(NamedTuple):
    """Describes a stretch of hashes, which are read only when their range is needed."""

    kind: str
    first: int  # the range of their moments, or of the numbers in their ids
    last: int
    line: str = ""  # the key of the half-written line that they come from, if they do
    transactions: int = 0  # that the miner had after the run that fed them
    start: int = 0  # in the file of all hashes
    size: int = 0


class Reading(NamedTuple):
    """How a run took its batches."""

    late: int
    fold: bool
    integers: bool
    verbatim: bool
    item_separator: str

    @classmethod
    def of(cls, part: Batches) -> "Reading":
        return cls(part.late, *(getattr(part.dialect, name) for name in cls._fields[1:]))

    @property
    def retimes(self) -> bool:
        return self.late == RETIMED

    @property
    def dialect(self) -> Dialect:
        fields = {name: getattr(self, name) for name in self._fields[1:]}
        return batch_dialect(False, self.fold)._replace(**fields)


class TailRow(NamedTuple):
    """A transaction of the tail, or a part of one. The parts of a transaction follow each other."""

    moment: int
    offset: int
    text: str  # its line in a batch
    reading: Reading
    line: str = ""  # the key of the half-written line that it comes from, if it does
    id: int | None = None  # the hash of its transaction's id
    goes_on: bool = False  # it belongs to the transaction of the row before it
    hashes: str = ""  # of its items, in hexadecimal, where ids come without times
    place: int = 0  # in this run's input


def transactions_of(rows: Iterable[TailRow]) -> list[list[TailRow]]:
    transactions: list[list[TailRow]] = []
    for row in rows:
        if row.goes_on:
            transactions[-1].append(row)
        else:
            transactions.append([row])
    return transactions


def _joined(parts: list[TailRow]) -> TailRow:
    reading = parts[-1].reading._replace(integers=all(part.reading.integers for part in parts))
    first = min(parts, key=attrgetter("moment"))
    return first._replace(text=JOINT.join(part.text for part in parts), reading=reading)


def parts_of(rows: Iterable[TailRow], clock: Clock) -> Iterator[Batches]:
    """The rows as parts of a source."""
    joined = map(_joined, transactions_of(rows))
    for reading, alike in groupby(joined, attrgetter("reading")):
        listed = [
            (row.moment // moment(1, clock), row.offset, row.text.encode(), row.place)
            for row in alike
        ]
        yield Batches(
            iter([Batch.of(listed, clock)]), reading.dialect, late=reading.late, cut=False
        )


class Fed:
    def __init__(self, spill_dir: str | None) -> None:
        self._file = SpooledTemporaryFile(SPOOLED, dir=spill_dir)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.chunks: list[Chunk] = []
        self.tail: list[TailRow] = []
        self.clock = Clock()
        """That of the tail."""
        self.half_lines: dict[str, int] = {}
        """By key, those that are not in the tail: the tid that each became, or 0 for none."""
        self.transactions = self.held = 0
        """How many the miner had, and held, once --state had last fed it the tail."""
        self.unknown_until: int | None = None
        """The moment up to which some rows were fed that have no hashes here."""
        self.first_id: int | None = None
        """The hash of the id with which numbering began, where there are no times."""

    def add(self, chunk: Chunk, words: bytes) -> None:
        self.chunks.append(chunk._replace(start=self._file.seek(0, 2), size=len(words)))
        self._file.write(words)

    def read(self, chunk: Chunk) -> bytes:
        self._file.seek(chunk.start)
        return self._file.read(chunk.size)

    def between(self, kind: str, first: float, last: float) -> list[Chunk]:
        """The chunks whose range meets this one, oldest first."""
        return [
            it for it in self.chunks if it.kind == kind and it.first <= last and first <= it.last
        ]

    def forget(self, expired: int, earliest: int | None, newest: int | None) -> None:
        """Drops the ids that have surely started again, and what a window has left behind.

        Rows from `earliest` on stay all the same, as the next export may reach as far back.
        """
        chunks = []
        for chunk in self.chunks:
            left = 0 < chunk.transactions <= expired
            if chunk.kind == VISITS and newest is not None and chunk.last < newest - VISITS_KEPT:
                continue
            if left and chunk.kind == IDS:
                continue
            if left and chunk.kind != VISITS and earliest is not None and chunk.last < earliest:
                self.unknown_until = max(chunk.last, self.unknown_until or chunk.last)
                continue
            chunks.append(chunk._replace(transactions=chunk.transactions or self.transactions))
        self.chunks = chunks

    # ---- Saving ----

    def pieces(self) -> Iterator[Piece]:
        readings = list(dict.fromkeys(row.reading for row in self.tail))
        tail = [row._replace(reading=readings.index(row.reading))[:-1] for row in self.tail]  # type: ignore[arg-type]
        content = {
            "chunks": [chunk[:-2] for chunk in self.chunks],
            "readings": readings,
            "tail": tail,
            "clock": self.clock.saved(),
        }
        yield Piece("fed", content | {name: getattr(self, name) for name in _PLAIN})
        for chunk in self.chunks:
            yield Piece("hashes", self.read(chunk))

    @classmethod
    def restore(
        cls, pieces: Iterator[Piece], spill_dir: str | None, read_clock: Callable[[Any], Clock]
    ) -> "Fed":
        fed, saved = cls(spill_dir), take(pieces, "fed")
        for name in _PLAIN:
            setattr(fed, name, saved[name])
        readings = [Reading(*reading) for reading in saved["readings"]]
        rows: list[Any] = [TailRow(*row) for row in saved["tail"]]
        fed.tail = [row._replace(reading=readings[row.reading]) for row in rows]
        fed.clock = read_clock(saved["clock"])
        for chunk in saved["chunks"]:
            fed.add(Chunk(*chunk), take(pieces, "hashes"))
        return fed


_PLAIN = "half_lines", "transactions", "held", "unknown_until", "first_id"
