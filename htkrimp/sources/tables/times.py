"""Turns a table's column of times into SQL for ticks. The database casts the cells that need no
reading, and a TimeReader reads each of the others once."""

import re
from collections.abc import Iterator
from datetime import timezone, tzinfo
from itertools import islice
from math import inf
from typing import NamedTuple

from ...model.clock import Clock
from ...model.errors import option
from ...model.parameters import DAY, MAX_COUNT, MICROSECOND, SECOND
from ...model.zones import instant_of, parse_zone, wall_offsets
from ..batch import PLACES
from ..dates import EARLIEST, LATEST
from ..time_reader import SAMPLE, Timeline, TimeReader, as_lines
from ..years import HALF_YEAR
from .database import Database, literal

HOUR = 3600 * SECOND
ZONED = "TIMESTAMP WITH TIME ZONE"
LONGEST_VISIT = DAY // 2  # Rows of one id that lie further apart may be two transactions.
CELLS_AT_ONCE = 1 << 16
_ISO = r"'[1-9]\d{3}-\d\d-\d\d([ T]([01]\d|2[0-3]):\d\d(:\d\d(\.\d{1,6})?)?)?'"


class Times(NamedTuple):
    ticks: str  # This SQL is NULL where the time cannot be read.
    clock: Clock
    offset: str = "0"  # This SQL gives the seconds east of UTC that the cell itself states.
    zone: tzinfo | None = None  # The whole column is in this zone.

    def local(self, ticks: str, offset: str, chosen: tzinfo | None = None) -> str:
        """Returns SQL for the ticks on the wall: in the user's zone, or else in the time's own."""
        if self.clock.kind == "naive" or (zone := chosen or self.zone) is None:
            return f"({ticks} + {offset} * {SECOND}::BIGINT)"
        if (fixed := zone.utcoffset(None)) is not None:
            return f"({ticks} + {fixed // MICROSECOND})"
        return f"epoch_us(timezone({literal(str(zone))}, make_timestamptz({ticks})))"

    @property
    def iso(self) -> str:
        """Returns SQL for a zoned time as text, with its offset."""
        minutes = f"(({self.local(self.ticks, self.offset)} - {self.ticks}) // {60 * SECOND})"
        wall = f"make_timestamp({self.ticks} + {minutes} * {60 * SECOND})"
        return f"({wall} || printf('%+05d', {minutes} // 60 * 100 + {minutes} % 60))"


def zone_of(zone: tzinfo | str | None) -> tzinfo:
    """Returns the zone of a column, from whatever a table's library keeps with it."""
    if isinstance(zone, tzinfo):  # The zones of dateutil know only their file.
        offset = zone.utcoffset(None)
        zone = getattr(zone, "_filename", str(zone)) if offset is None else str(timezone(offset))
    return parse_zone((zone or "UTC").rpartition("zoneinfo/")[2].removeprefix("dateutil/"))


def typed_times(column: str, type: str, zone: tzinfo | None) -> Times:
    ticks = f"epoch_us({column})"
    ticks = f"(CASE WHEN {ticks} BETWEEN {EARLIEST} AND {LATEST - 1} THEN {ticks} END)"
    return Times(ticks, Clock("aware" if type == ZONED else "naive"), zone=zone)


def _cast(text: str, reader: TimeReader) -> str:
    """Returns SQL for the ticks of whole numbers and ISO dates with no zone, and else NULL."""
    if reader.unit or reader.clock.kind == "number":
        length, epoch, _ = reader.unit or (1000 * reader.clock.scale, 0, 1)
        digits = len(str(1000 * (LATEST if reader.unit else MAX_COUNT) // length)) - 1
        whole = f"(TRY_CAST({text} AS BIGINT) - {epoch})"
        ticks = f"{whole} * {length // 1000}" if length >= 1000 else f"{whole} // 1000"
        return rf"CASE WHEN regexp_full_match({text}, '1?\d{{1,{digits}}}') THEN {ticks} END"
    if reader.reads_iso and reader.clock.kind == "naive":
        ticks = f"epoch_us(TRY_CAST({text} AS TIMESTAMP))"
        return f"CASE WHEN regexp_full_match({text}, {_ISO}) THEN {ticks} END"
    return "NULL::BIGINT"


def _split_hour(text: str) -> tuple[str, str]:
    """Returns SQL for the cell at its full hour, in which few differ, and for the ticks since."""
    fits = rf"regexp_matches({text}, '^[^:]*[ T]([01]?\d|2[0-3]):[0-5]\d:[0-5]\d([^:\d]|$)')"
    rest = rf"regexp_extract({text}, ':\d\d:\d\d(\.\d{{1,6}})?')"
    hour = f"replace({text}, {rest}, left(':00:00.000000', strlen({rest})))"
    return (
        f"CASE WHEN {fits} THEN {hour} ELSE {text} END",
        f"CASE WHEN {fits} THEN epoch_us(('00' || {rest})::TIME) ELSE 0 END",
    )


class TimeColumn:
    """Reads the times in a column of the view `source`, for whose cells `text` is the SQL."""

    def __init__(
        self, database: Database, timeline: Timeline, text: str, format: str | None, name: str = ""
    ) -> None:
        self._database, self._places, self._text = database, timeline.source.places, text
        first = [*database.column(f"SELECT {text} FROM source WHERE {text} <> '' LIMIT {SAMPLE}")]
        if any(cell[0].isdigit() and "-" not in cell for cell in first):
            # All of a column of numbers shows its unit, and whether it has fractions.
            first += database.row(
                "SELECT arg_min(cell, number), arg_max(cell, number), arg_max(cell, number % 1)"
                f" FROM (SELECT {text} AS cell, TRY_CAST(cell AS DOUBLE) AS number FROM source)"
            )
        if timeline.settings.timezone:  # The longest cell shows if any has a time of day.
            first += database.row(f"SELECT arg_max({text}, strlen({text})) FROM source")
        self._repeats = 2 * len(set(first)) < len(first)
        # A pattern may give other meanings to the figures after the first colon.
        self._has_minutes = bool(re.match(r"[^%]*$|[^:]*%(-?[HI]:%M:%S|[TXc])", format or ""))
        self.reader = TimeReader(first, format, timeline, database.name, name)
        self.times = self._read()

    def _read_cells(self, table: str) -> Iterator[tuple[int, int]]:
        cells = self._database.column(f"SELECT cell FROM {table}")
        pages = iter(lambda: list(islice(cells, CELLS_AT_ONCE)), [])
        for _, times, _ in self.reader.read(((None, as_lines(page)) for page in pages), inf):
            yield from zip(times.ticks, times.offsets, strict=True)

    def _read(self) -> Times:
        database, reader, text = self._database, self.reader, self._text
        clock, cells = reader.clock, database.new_name()
        cell, since = text, "0"
        if self._has_minutes and not (self._repeats or reader.lacks_year):
            cell, since = _split_hour(text)
        # Without a year, what a cell means depends on the rows above it.
        key, order = ("place", "ORDER BY key") if reader.lacks_year else (cell, "")
        # Where the rows of an order share a time, to look it up is quicker than to cast it.
        inline = "NULL::BIGINT" if self._repeats else _cast(text, reader)
        (count,) = database.row(
            f"CREATE TABLE {cells} AS SELECT *, {_cast('cell', reader)} AS ticks"
            f" FROM (SELECT DISTINCT {key} AS key, {cell} AS cell FROM source"
            f" WHERE {inline} IS NULL AND {text} NOT NULL) {order}"
        )
        if not count:
            return Times(inline, clock)
        found = database.load(("ticks", "east"), self._read_cells(f"{cells} WHERE ticks IS NULL"))
        if reader.clock != clock:  # The numbers have turned out to need another scale.
            return self._read()
        database.run(
            f"CREATE OR REPLACE TABLE {found} AS SELECT key, ticks, east"
            f" FROM (SELECT key FROM {cells} WHERE ticks IS NULL) POSITIONAL JOIN {found}"
            f" WHERE ticks >= {-MAX_COUNT}"
            f" UNION ALL SELECT key, ticks, 0 FROM {cells} WHERE ticks NOT NULL; DROP TABLE {cells}"
        )
        if reader.lacks_year:
            self._check_order(found)
        ticks = f"coalesce({inline}, (SELECT ticks FROM {found} WHERE key = {key}) + {since})"
        offset = f"(SELECT east FROM {found} WHERE key = {key})"
        zoned = clock.kind == "aware" and not reader.unit
        times = Times(ticks, clock, offset if zoned else "0")
        self._check_zones(times)
        return times

    def _check_order(self, found: str) -> None:
        disorder, across_years = self._database.row(
            f"SELECT min(key) FILTER (step <= {-2 * DAY}), max(ticks) - min(ticks) > {HALF_YEAR}"
            " OR count(DISTINCT year(make_timestamp(ticks))) > 1"
            f" FROM (SELECT *, ticks - lag(ticks) OVER (ORDER BY key) AS step FROM {found})"
        )
        if disorder and across_years:
            raise self._places.error(
                disorder,
                "the dates have no year, and are out of order here, so it is not"
                f" known: sort the rows by time, or give {option('time')} a column of years too",
            )

    def _check_zones(self, times: Times) -> None:
        """A few times that have or lack a zone are bad rows, but a whole input of them is not."""
        if not self._places.inputs[1:]:
            return
        for place, cell in self._database.run(
            f"SELECT min(place), arg_min(cell, place) FROM (SELECT place, {self._text} AS cell,"
            f" {times.ticks} AS ticks FROM source WHERE cell NOT NULL)"
            f" GROUP BY place // {PLACES} HAVING count(ticks) = 0 ORDER BY 1"
        ):
            if self.reader.has_other_zoning(cell):
                cause = "so their order is unknown: write all with a zone, or none"
                raise self._places.error(place, f"{self.reader.flaw(cell)}, {cause}")


def in_zone(database: Database, ticks: str, zone: tzinfo, last: int | None) -> Times:
    """Turns times on that zone's wall into instants. `last` is the instant before them."""
    database.run(
        f"CREATE TABLE walls AS SELECT *, floor(wall / {HOUR})::BIGINT AS wall_hour"
        f" FROM (SELECT *, {ticks} AS wall FROM source);"
        " CREATE OR REPLACE VIEW source AS FROM walls"
    )
    steady, changing = [], []
    for (hour,) in database.run("SELECT DISTINCT wall_hour FROM walls WHERE wall NOT NULL"):
        ends = hour * HOUR, (hour + 1) * HOUR - 1
        east, *others = {east for end in ends for east in wall_offsets(zone, end)}
        if others:
            changing.append(hour)
        else:
            steady.append((hour, east))

    def around_changes() -> Iterator[tuple[int, int]]:
        instant, previous = last, None
        for place, wall, above in database.run(
            "SELECT place, wall, lag(wall) OVER (ORDER BY place)"
            " FROM (SELECT DISTINCT place, wall, wall_hour FROM walls WHERE wall NOT NULL)"
            f" QUALIFY wall_hour IN {changing} ORDER BY place"
        ):
            instant, previous = instant_of(zone, wall, instant if above == previous else None), wall
            yield place, (wall - instant) // SECOND

    offset = f"(SELECT east FROM {database.load(('hour', 'east'), steady)} WHERE hour = wall_hour)"
    if changing:
        rows = database.load(("row", "east"), around_changes())
        offset = f"coalesce({offset}, (SELECT east FROM {rows} WHERE row = place))"
    return Times(f"(wall - {offset} * {SECOND})", Clock("naive", zone=zone), offset)
