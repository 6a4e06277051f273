"""A time, then the items."""

from ...core.scanner import FIELD, ITEM
from ...model.errors import advice
from ..base import Source
from ..choosing import are_moments, find_columns
from ..detect.grid import find_grid
from ..detect.sample import Sample
from ..options import Options
from ..tables.long import TextTable


def read_pami(sample: Sample, options: Options, source: Source) -> TextTable | None:
    grid = find_grid(sample, options, source)
    grid.check_header(sample)
    if not grid.rows:
        return None
    first = grid.rows[0].cells
    if len(first) > 1 and are_moments(first[:2]):
        way = advice(format="basket", time=[1, 2])
        raise sample.error(f"the first cell, {first[0][:60]!r}, is not a whole time: give {way}", 0)
    skipped = find_columns(options.skip_columns, grid.names, grid.width, sample.input.name)
    roles = [0 if place in skipped else ITEM for place in range(max([0, *skipped]) + 1)]
    source.tell(f"read as {grid.manner} times and items")
    return TextTable.of_events(sample.text(grid.dialect(options, bytes([FIELD, *roles[1:]]))))
