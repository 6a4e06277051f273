"""Sorted transactions out of the database, a batch at a time."""

from array import array
from collections.abc import Iterator
from datetime import tzinfo

from ...core.times import offsets_in
from ...model.clock import Clock
from ..batch import Batch
from ..io.blocks import BLOCK_ROWS
from .database import Database

STEP = 1024  # A page has a multiple of this many rows.


class Pages:
    """Holds the rows of a query: pieces of a batch's text, in order. A piece that `opens` a
    transaction has its `ticks`, its offset (`east`) and its `place`."""

    def __init__(self, database: Database, query: str, needs_places: bool = False) -> None:
        self._needs_places = needs_places  # even where there are no times
        self._database, self._table = database, database.new_name()
        database.run(f"CREATE TABLE {self._table} AS {query}")
        self._steps = database.run(
            "SELECT max(rowid) + 1, sum(strlen(piece)), count_if(opens)"
            f" FROM {self._table} GROUP BY rowid // {STEP} ORDER BY 1"
        )
        self.size = sum(size for _, size, _ in self._steps)

    def _pages(self, largest: int) -> Iterator[str]:
        start = size = count = 0
        for end, more_size, more_count in self._steps:
            size, count = size + more_size, count + more_count
            if size >= largest or count >= BLOCK_ROWS - STEP or end == self._steps[-1][0]:
                yield f"FROM {self._table} WHERE rowid >= {start} AND rowid < {end}"
                start, size, count = end, 0, 0

    def batches(self, clock: Clock, zone: tzinfo | None, largest: int) -> Iterator[Batch]:
        """Each has about `largest` bytes. `zone` gives the offsets, if the rows do not."""
        fetch, text = self._database.column_bytes, b""
        times, offsets, places = columns = array("q"), array("i"), array("q")
        for page in self._pages(largest):
            text += fetch(f"SELECT piece {page}", [0])[0]
            if clock.timed or self._needs_places:
                query = f"SELECT ticks::BIGINT, east::INT, place::BIGINT {page} AND opens"
                for column, values in zip(columns, fetch(query, [8, 4, 8]), strict=True):
                    column.frombytes(values)
            end = text.rfind(b"\n") + 1  # The last transaction may go on in the next page.
            count = len(times) if end == len(text) else len(times) - 1
            batch = Batch(text[:end], times[:count], offsets[:count], places[:count], clock)
            yield batch._replace(offsets=offsets_in(zone, batch.times)) if zone else batch
            text = text[end:]
            del times[:count], offsets[:count], places[:count]
