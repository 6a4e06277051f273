"""Sorted transactions out of the database, a batch at a time."""

from array import array
from collections.abc import Iterator
from itertools import pairwise

from ...core.times import offsets_in
from ..base import Source
from ..batch import Batch
from ..io.blocks import BLOCK_ROWS
from .database import Database
from .times import Times

STEP = 1024  # A page may start at the first transaction in each run of this many rows.


def paged(database: Database, times: Times, source: Source, largest: int) -> Iterator[Batch]:
    """The table `pieces`, in batches of about `largest` bytes. Its rows are pieces of their text,
    in order. One that `opens` a transaction has its `ticks`, offset (`east`) and `place`."""
    steps = database.run(
        "SELECT min(rowid) FILTER (opens), max(rowid) + 1, sum(strlen(piece)), count_if(opens)"
        f" FROM pieces GROUP BY rowid // {STEP} ORDER BY 2"
    )
    source.note_sorted(sum(size for _, _, size, _ in steps))
    starts, size, count = [], largest, 0
    for start, _, more_size, more_count in steps:
        if more_count and (size >= largest or count >= BLOCK_ROWS - STEP):
            starts.append(start)
            size = count = 0
        size, count = size + more_size, count + more_count

    def batch(rows: tuple[int, int]) -> Batch:
        page = f"FROM pieces WHERE rowid >= {rows[0]} AND rowid < {rows[1]}"
        (text,) = database.column_bytes(f"SELECT piece {page}", [0])
        source.advance(len(text))
        if not (times.clock.timed or source.hooks.raw_rows):
            return Batch(text)
        query = f"SELECT ticks::BIGINT, east::INT, place::BIGINT {page} AND opens"
        ticks, offsets, places = map(array, "qiq", database.column_bytes(query, [8, 4, 8]))
        offsets = offsets_in(times.zone, ticks) if times.zone else offsets
        return Batch(text, ticks, offsets, places, times.clock)

    return map(batch, pairwise([*starts, steps[-1][1]] if steps else []))
