"""Sorted transactions out of the database, a batch at a time."""

from array import array
from collections.abc import Iterator

from ...core.times import offsets_in
from ..base import Source
from ..batch import Batch
from ..io.blocks import BLOCK_ROWS
from .database import Database
from .times import Times

STEP = 1024  # A page has a multiple of this many rows.


def paged(database: Database, times: Times, source: Source, largest: int) -> Iterator[Batch]:
    """The table `pieces`, in batches of about `largest` bytes. Its rows are pieces of their text,
    in order. One that `opens` a transaction has its `ticks`, offset (`east`) and `place`."""
    steps = database.run(
        "SELECT max(rowid) + 1, sum(strlen(piece)), count_if(opens)"
        f" FROM pieces GROUP BY rowid // {STEP} ORDER BY 1"
    )
    source.note_sorted(sum(size for _, size, _ in steps))

    def pages() -> Iterator[str]:
        start = size = count = 0
        for end, more_size, more_count in steps:
            size, count = size + more_size, count + more_count
            if size >= largest or count >= BLOCK_ROWS - STEP or end == steps[-1][0]:
                yield f"FROM pieces WHERE rowid >= {start} AND rowid < {end}"
                start, size, count = end, 0, 0

    def batches() -> Iterator[Batch]:
        fetch, text, zone = database.column_bytes, b"", times.zone
        ticks, offsets, places = columns = array("q"), array("i"), array("q")
        for page in pages():
            text += fetch(f"SELECT piece {page}", [0])[0]
            if times.clock.timed or source.hooks.raw_rows:
                query = f"SELECT ticks::BIGINT, east::INT, place::BIGINT {page} AND opens"
                for column, values in zip(columns, fetch(query, [8, 4, 8]), strict=True):
                    column.frombytes(values)
            end = text.rfind(b"\n") + 1  # The last transaction may go on in the next page.
            count = len(ticks) if end == len(text) else len(ticks) - 1
            batch = Batch(text[:end], ticks[:count], offsets[:count], places[:count], times.clock)
            source.advance(end)
            yield batch._replace(offsets=offsets_in(zone, batch.times)) if zone else batch
            text = text[end:]
            del ticks[:count], offsets[:count], places[:count]

    return batches()
