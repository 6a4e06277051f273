"""Takes sorted transactions out of the database, a batch at a time."""

from array import array
from collections.abc import Iterator
from itertools import pairwise

from ...core.scanner import JOINT
from ...core.times import offsets_in
from ..base import Source
from ..batch import Batch
from ..io.blocks import BLOCK_ROWS
from .database import Database, differs, literal
from .times import Times

STEP = 1024  # A page may start at the first transaction in each run of this many rows.


def paged(
    database: Database, keys: list[str], group: str, times: Times, source: Source, largest: int
) -> Iterator[Batch]:
    """Cuts the table `kept`, which is in order, into batches of about `largest` bytes. Neighbours
    that have the same keys, if there are any, share a line, which starts with the SQL `group`."""
    opens, closes = (differs(keys, neighbour) or "true" for neighbour in ("lag", "lead"))
    rows, joint = f"SELECT rowid AS row, *, {opens} AS opens FROM kept", literal(JOINT)
    piece = f"concat(if(opens, {group} || {joint}, ''), items, {joint}, if({closes}, chr(10), ''))"
    steps = database.run(
        "SELECT min(row) FILTER (opens), max(row) + 1,"
        f" sum(coalesce(strlen(items), 0) + if(opens, strlen({group}) + 3, 1)), count_if(opens)"
        f" FROM ({rows}) GROUP BY row // {STEP} ORDER BY 2"
    )
    source.note_sorted(sum(size for _, _, size, _ in steps))
    starts, size, count = [], largest, 0
    for start, _, more_size, more_count in steps:
        if more_count and (size >= largest or count >= BLOCK_ROWS - STEP):
            starts.append(start)
            size = count = 0
        size, count = size + more_size, count + more_count

    def batch(bounds: tuple[int, int]) -> Batch:
        page = f"FROM ({rows} WHERE rowid >= {bounds[0]} AND rowid < {bounds[1]})"
        (text,) = database.column_bytes(f"SELECT {piece} {page}", [0])
        source.advance(len(text))
        if not (times.clock.timed or source.hooks.raw_rows):
            return Batch(text)
        query = f"SELECT ticks::BIGINT, east::INT, place::BIGINT {page} WHERE opens"
        ticks, offsets, places = map(array, "qiq", database.column_bytes(query, [8, 4, 8]))
        offsets = offsets_in(times.zone, ticks) if times.zone else offsets
        return Batch(text, ticks, offsets, places, times.clock)

    return map(batch, pairwise([*starts, steps[-1][1]] if steps else []))
