"""A time, then the items."""

import re

from ...core.scanner import ITEM, TIME, kind_of_date
from ...model.clock import Clock
from ...model.errors import advice
from ...model.settings import Settings
from ..base import Source, Text
from ..choosing import are_moments, are_numbers, find_columns
from ..detect.grid import find_grid
from ..detect.sample import Sample
from ..options import Options

_NO_SECONDS = r"\d{12,}(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d"  # milliseconds, or 20240301


def clock_for(time: str, settings: Settings) -> Clock | None:
    """The clock for a stream that starts with this time, if the scanner can read it."""
    if are_numbers([time]):
        return None if settings.in_seconds and re.fullmatch(_NO_SECONDS, time) else Clock("number")
    return Clock(kind) if (kind := kind_of_date(time)) else None


def read_pami(sample: Sample, options: Options, source: Source, settings: Settings) -> Text | None:
    grid = find_grid(sample, options, source)
    grid.check_header(sample)
    if not grid.rows:
        return None
    first = grid.rows[0].cells
    clock, split = clock_for(first[0], settings), len(first) > 1 and are_moments(first[:2])
    if clock is None or split:
        kinds = "seconds" if settings.in_seconds else "numbers"
        raise sample.error(
            f"the first cell, {first[0][:60]!r}, is not a whole time in {kinds} or in ISO 8601:"
            f" for other dates, give {advice(format='basket', time=[1, 2] if split else 1)}",
            0,
        )
    skipped = find_columns(options.skip_columns, grid.names, grid.width, sample.input.name)
    roles = [0 if place in skipped else ITEM for place in range(max([0, *skipped]) + 1)]
    dialect = grid.dialect(options, bytes([TIME, *roles[1:]]))
    dialect = dialect._replace(times=clock.kind, allow_late=options.allow_late)
    source.tell(f"read as {grid.manner} times and items")
    return sample.text(dialect, clock)
