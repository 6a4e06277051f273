"""A table whose rows are events, read as it comes: no database groups or sorts it."""

import re
from collections.abc import Iterator

from ...core.ordering import TimedRows
from ...core.scanner import FIELD, FIELD_END, GROUP, JOINT, TIME, Stager
from ...model.clock import Clock
from ...model.errors import InputError
from ...model.settings import Settings
from ..base import UNGROUPED, Text
from ..choosing import are_numbers
from ..dates import check_plain
from ..formats.pami import clock_for
from ..io.blocks import Blocks
from ..io.faults import skipping
from ..options import Options
from ..tables.long import TextTable
from ..years import Years
from .listing import BlockRows, Listing, Place
from .stamps import Stamps

SAMPLE = 1000  # rows, whose times show how all are spelled


def _staged(stager: Stager) -> list[list[str]]:
    """Each row's line, its fields, and its items."""
    return [line.split(FIELD_END) for line in stager.staged().decode().split("\n")[:-1]]


def _time_of(row: list[str], table: TextTable) -> str:
    return " ".join([row[1 + place] for place in table.time])


def _scanned_clock(times: list[str], options: Options, settings: Settings) -> Clock | None:
    """If the scanner can read most of these."""
    if options.time_format == "number":
        return Clock("number")
    clocks = [clock_for(time, settings) for time in times[:9]]
    return None if options.time_format else max(clocks, key=clocks.count)


def _any_is_time(cells: list[str], options: Options, text: Text) -> bool:
    stamps = Stamps(options.time_format, cells, Years(options.year, []), text.name)
    return any(are_numbers([cell]) or stamps.read(cell) for cell in cells)


def _for_scanner(table: TextTable, clock: Clock) -> Text:
    dialect = table.text.dialect
    roles = [role & ~FIELD for role in dialect.roles]
    columns = [column for column, role in enumerate(dialect.roles) if role & FIELD]
    for role, places in (TIME, table.time), (GROUP, table.group):
        for place in places:
            roles[columns[place]] |= role
    dialect = dialect._replace(roles=bytes(roles), times=clock.kind)
    return table.text._replace(dialect=dialect, clock=clock)


def _spelled(
    table: TextTable, blocks: Blocks, stamps: Stamps, listing: Listing
) -> Iterator[BlockRows]:
    text, source = table.text, listing.source
    with Stager(listing.budget, text.dialect, merge=False) as stager:
        for _ in blocks.read_by(stager, source):
            times, offsets, texts, bad = [], [], [], None
            places: list[Place] = []
            for row in _staged(stager):
                line = text.first_line and text.first_line + blocks.lines + int(row[0]) - 1
                group = row[1 + table.group[0]] if table.group else ""
                if not (stamp := stamps.read(time := _time_of(row, table))):
                    if not text.dialect.skip_bad_rows:
                        bad = InputError(f"{stamps.flaw(time)}: {skipping()}", text.name, line)
                        break
                    source.count(1, "bad row")
                elif table.group and not group:
                    source.count(1, *UNGROUPED)
                else:
                    times.append(stamp[0])
                    offsets.append(stamp[1])
                    texts.append(f"{group}{JOINT}{row[-1]}".encode())
                    places.append((text.name, line))
            yield BlockRows(
                TimedRows.of(times, offsets, texts), stamps.clock, places.copy, blocks.waits
            )
            if bad:
                raise bad


def event_batches(
    table: TextTable, options: Options, settings: Settings, listing: Listing
) -> Iterator[BlockRows]:
    text, source = table.text, listing.source
    blocks = listing.blocks(text)
    times: list[str] = []

    def shows_times() -> bool:
        """A banner may be all that has come so far."""
        rows = _staged(stager)
        times[:] = (_time_of(row, table) for row in rows[:SAMPLE])
        if source.relentless and not source.finished and not _any_is_time(times, options, text):
            source.count(len(rows), "bad row")
            times.clear()
        return bool(times)

    with Stager(listing.budget, text.dialect, merge=False) as stager:
        for _ in blocks.read_by(stager, source, until=shows_times):
            yield BlockRows.empty(blocks)
    if not times:
        return
    numbers = [float(time) for time in times if re.fullmatch(r"\d+(\.\d+)?", time)]
    if numbers and settings.in_seconds and not options.time_format:
        check_plain(min(numbers), max(numbers), text.name)
    if not table.time[1:] and (clock := _scanned_clock(times, options, settings)):
        yield from listing.batches(_for_scanner(table, clock), blocks)
        return
    listing.one_by_one = True
    stamps = Stamps(options.time_format, times, Years(options.year, source.years), text.name)
    if stamps.lacks_year:
        source.tell("with years added to the dates")
    yield from _spelled(table, blocks, stamps, listing)
