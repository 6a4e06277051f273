"""Turns a table's rows, in any order, into its transactions in theirs, by way of duckdb.

The view `source` (inputs.py) becomes the table `kept`, of the rows that count, with their times
read. That is put in the order of its transactions, unless it has it, and paged as batches."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from ...core.scanner import FIELD_END, JOINT
from ...core.spelling import composed
from ...model.clock import Clock
from ...model.errors import InputError, advice, option
from ...model.parameters import DAY, MICROSECOND
from ..base import UNGROUPED, Parts, Request, Source
from ..batch import PLACES, Batches, batch_dialect
from ..io.blocks import largest_block, skipping
from ..order.streaming import in_time_order
from ..time_reader import Timeline, TimeReader
from .database import Database, differs, literal, scratch_folder
from .filtering import Filter
from .first_rows import fill_from_first_rows
from .inputs import Inputs, Rows
from .paging import paged
from .times import LONGEST_VISIT, TimeColumn, Times, in_zone, typed_times
from .typed import flaws, one_line

# Texts that are being joined can't go to disk, and take this much while they grow.
MEMORY_PER_ROW, MEMORY_PER_BYTE = 200, 8
ESTABLISHED = 5  # A name needs so many rows. Notes such as "damaged" in its place seldom have them.


class Grouping:
    def __init__(self, database: Database, source: Source, request: Request) -> None:
        self.inputs = Inputs(database, source, request)
        self._database, self._source, self._request = database, source, request
        self._options, self._settings = source.options, request.settings
        self._reader: TimeReader | None = None
        self._times = Times("0", Clock())

    # ---- The rows that count ----

    def _read_times(self, rows: Rows) -> str:
        """Settles how the times are read, and returns SQL for the time as it is written."""
        if not (fields := rows.fields["time"]):
            return "NULL"
        first, text = fields[0], " || ' ' || ".join(field.text for field in fields)
        database, source = self._database, self._source
        timeline = Timeline(self._request, source)
        source.tell(f"in order of {' and '.join(field.name for field in fields)}")
        if len(fields) == 1 and first.type.startswith(("TIMESTAMP", "DATE")):
            times, text = typed_times(first.cell, first.type, first.zone), first.cell
            if times.clock.kind == "naive":
                # Most libraries keep dates as timestamps at midnight.
                timed = f"SELECT 1 FROM source WHERE {times.ticks} % {DAY} <> 0 LIMIT 1"
                times_of_day = bool(self._settings.timezone and database.row(timed))
                times = times._replace(clock=timeline.naive_clock(times_of_day))
        else:
            format = self._options.time_format
            column = TimeColumn(database, timeline, f"({text})", format, first.name)
            times, self._reader = column.times, column.reader
            column.reader.tell_assumptions(source)
        zone = times.clock.zone
        self._times = in_zone(database, times.ticks, zone, timeline.last) if zone else times
        return text

    def _keep_rows(self, rows: Rows) -> None:
        """Makes the table `kept`, of place, items, ticks, east, unread, the keys, the name, and
        under `by` the stream that a row belongs to."""
        options, relation = self._options, "source"
        time = self._read_times(rows)
        if options.where:
            self._database.confine()
            relation = f"({Filter(self._database, self._source, self._request).query(rows)})"
            self._source.tell(f"only where {options.where}")
        columns = [field.cell for field in rows.fields["key"]]
        columns += [f"{field.text} AS name" for field in rows.fields["name"]]
        columns += [f"{one_line(field.text)} AS stream" for field in rows.fields["group"]]
        self._database.run(
            f"CREATE TABLE kept AS SELECT {', '.join(['place, items, ticks, east', *columns])},"
            f" CASE WHEN ticks IS NULL THEN CAST({time} AS VARCHAR) END AS unread FROM (SELECT *,"
            f" {self._times.ticks} AS ticks, {self._times.offset}::INT AS east FROM {relation})"
        )

    def _drop_rows(self, rows: Rows, condition: str) -> int:
        """Returns how many of the input's rows were dropped."""
        (dropped,) = self._database.row(f"SELECT sum({rows.merged}) FROM kept WHERE {condition}")
        self._database.run(f"DELETE FROM kept WHERE {condition}")
        return int(dropped or 0)

    def _check_rows(self, rows: Rows) -> None:
        database, keys = self._database, rows.fields["key"]
        empty = [f"{key.cell} IS NULL" for key in keys]
        unfit = {test: (key, it) for key in keys for test, it in flaws(database, key).items()}
        bad = " OR ".join(["ticks IS NULL", *empty, *unfit])
        found = database.row(
            f"SELECT {', '.join(['place, unread', *empty])} FROM kept WHERE {bad}"
            " ORDER BY place LIMIT 1"
        )
        if not found:
            return
        place, unread, *missing = found
        (some_good,) = database.row(f"SELECT bool_or(NOT ({bad})) FROM kept")
        if self._options.skip_bad_rows and some_good:
            self._source.count(self._drop_rows(rows, bad), "bad row")
            return
        ways = [skipping()] if some_good else []
        row = f"FROM kept WHERE place = {place}"
        false_ids = [
            f"{id[:60]!r} in column {key.name!r} {flaw}"
            for test, (key, flaw) in unfit.items()
            for (id,) in database.run(f"SELECT {key.text} {row} AND {test}")
        ]
        if false_ids:
            cause = false_ids[0]
        elif any(missing):
            cause = f"column {keys[missing.index(True)].name!r} is empty"
            if some_good and not self._options.fill_ids:
                ways.insert(0, f"{advice(fill_ids=True)} gives such rows the id above them")
        elif self._reader:
            cause = self._reader.flaw(unread or "")
        else:
            cause = f"the time {unread!r} is out of range" if unread else "the time is missing"
        cause += f": {', and '.join(ways)}" if ways else ", and no row is good"
        raise self._source.places.error(place, cause)

    def _name_items(self, rows: Rows) -> None:
        """Gives each item its latest established name: a renamed product has its new one."""
        label = int if rows.integers else str if rows.verbatim else composed
        item = f"trim(items, {literal(JOINT + chr(9) + chr(160) + ' ')})"
        found = self._database.run(
            f"""SELECT item, arg_max(name, (uses >= least({ESTABLISHED}, most), latest))
            FROM (SELECT *, max(uses) OVER (PARTITION BY item) AS most
                FROM (SELECT {item} AS item, name, sum(uses) AS uses, max(latest) AS latest
                    FROM (SELECT items, name, count(*) AS uses,
                            max(ticks::HUGEINT * {2**63} + place) AS latest
                        FROM kept WHERE name NOT NULL GROUP BY ALL)
                    GROUP BY ALL))
            GROUP BY item"""
        )
        # In SQL the test for an empty item would be pushed down, and trim every row.
        self._source.names.update({label(it): " ".join(name.split()) for it, name in found if it})

    # ---- From rows to transactions ----

    def _day(self, ticks: str, east: str) -> str | None:
        """Returns SQL for the local day's number, if times are dates or seconds."""
        if self._times.clock.kind in ("naive", "aware"):
            return f"floor({self._times.local(ticks, east, self._settings.timezone)} / {DAY})"
        if self._times.clock.timed and self._settings.in_seconds:
            return f"floor({ticks} / {86400 * self._times.clock.scale})"
        return None

    def _check_days(self, rows: Rows) -> None:
        """Tills start their numbers again. A visit that runs past midnight is no sign of that."""
        first, last = self._day("ticks", "east"), self._day("latest", "east")
        if first is None or self._options.daily_ids is not None:
            return
        visit = self._times.clock.gap_ticks(LONGEST_VISIT * MICROSECOND, "time")
        keys = rows.fields["key"]
        count, again, place, id = self._database.row(
            f"SELECT count(*), bool_or(latest - at_opening >= {visit}), min(closing),"
            f" arg_min({keys[0].text}, closing) FROM groups"
            f" WHERE CASE WHEN latest - ticks >= {visit} THEN {first} <> {last} END"
        )
        if again or count > 1:  # A lone row that is dated back is a correction, not a new receipt.
            others = f", as do {count - 1:,} more" if count > 1 else ""
            raise self._source.places.error(
                place,
                f"{id!r} in {advice(transaction=keys[0].name)} comes on several days{others}:"
                f" give {advice(daily_ids=True)} if the numbers start again, or"
                f" {advice(daily_ids=False)} if all of an id's rows are one transaction",
            )
        self._source.count(count, "id", "on several days taken as one transaction")

    def _keys(self, rows: Rows) -> list[str]:
        """Returns the columns of `kept` that identify a transaction."""
        keys = {field.cell: field.name for field in rows.fields["key"]}
        if self._options.daily_ids:
            if (day := self._day("ticks", "east")) is None:
                cause = f"{option('daily_ids')} needs times that are dates"
                raise InputError(cause, self._database.name)
            self._database.run(f"ALTER TABLE kept ADD day DOUBLE; UPDATE kept SET day = {day}")
            keys["day"] = "day"
        if keys:
            self._source.tell(f"grouped by {' and '.join(keys.values())}")
        if keys and self._source.hooks.ids is not None:
            id = rows.id("day") if "day" in keys else rows.id()
            query = f"SELECT md5_number_lower(id) FROM (SELECT DISTINCT {id} AS id FROM kept)"
            self._source.hooks.ids.extend(self._database.column(f"{query} ORDER BY 1"))
        return [*keys, "stream"] if keys and self._options.by else list(keys)

    def _survey(self, keys: list[str]) -> tuple[int, bool, bool]:
        """Returns how many runs of one id there are; whether the rows are in order; and whether
        ids rise, each with one time, which shows that none of them comes back."""
        size = "strlen(CAST(key0 AS VARCHAR))"
        runs, ordered, rising = self._database.row(
            "SELECT count(*) FILTER (opens), bool_and(step >= 0 AND follows),"
            " bool_and(rises AND (opens OR step = 0))"
            f" FROM (SELECT {differs(keys)} AS opens, ticks - lag(ticks) OVER () AS step,"
            f" place >= lag(place) OVER () AS follows, CASE {size} WHEN lag({size}) OVER ()"
            f" THEN key0 >= lag(key0) OVER () ELSE {size} > lag({size}) OVER () END AS rises"
            " FROM kept)"
        )
        return runs, ordered, rising and len(keys) == 1

    def _group(self, rows: Rows, keys: list[str], more: str = "true") -> int:
        """Makes the table `groups`, with a row for each transaction, and counts them."""
        (count,) = self._database.row(
            f"CREATE TABLE groups AS SELECT {', '.join(keys)}, min(ticks) AS ticks,"
            " max(ticks) AS latest, arg_min(east, ticks) AS east, min(place) AS place,"
            f" max(place) AS closing, arg_min(ticks, place) AS at_opening, {more}"
            f" FROM kept GROUP BY {', '.join(keys)}"
        )
        self._check_days(rows)
        return int(count)

    def _keep(self, query: str) -> None:
        self._database.run(f"CREATE OR REPLACE TABLE kept AS {query}")

    def _sort_by_time(self, rows: Rows, keys: list[str]) -> list[str]:
        """Sorts for Hooks.raw_rows. An input's last row stays apart, as it may be half written."""
        self._group(rows, keys)
        group = "stream || chr(13) || " if self._options.by else ""
        self._keep(
            f"SELECT {group}{one_line(rows.id(joint=FIELD_END))} AS id, kept.*,"
            f" kept.place IN (SELECT max(place) FROM kept GROUP BY place // {PLACES}) AS is_last"
            f" FROM kept JOIN groups USING ({', '.join(keys)})"
            " ORDER BY groups.ticks, groups.place, id, kept.ticks, kept.place"
        )
        return ["id", "ticks", "is_last"]

    def _sort(self, rows: Rows, keys: list[str]) -> list[str]:
        """Puts `kept` in order, and gives the keys by which its rows have yet to be joined."""
        order = "ORDER BY ticks, place" if self._times.clock.timed else "ORDER BY place"
        if not keys:
            self._keep(f"FROM kept {order}")
            return []
        count, size = self._database.row("SELECT count(*), sum(strlen(items)) FROM kept")
        fits = count * MEMORY_PER_ROW + (size or 0) * MEMORY_PER_BYTE < self._database.memory
        # Most exports are in order already. For text merging has left few rows to look at.
        runs, ordered, rising = (0, False, False) if fits and rows.typed else self._survey(keys)
        if ordered and rising:
            return keys
        if fits:
            self._group(rows, keys, f"string_agg(items, {literal(JOINT)}) AS items")
            self._keep(f"FROM groups {order}")
            return []
        if self._group(rows, keys) == runs and ordered:
            return keys
        key, stream = ", ".join(keys), ", stream" if self._options.by else ""
        self._keep(  # Numbers for the ids make the sort lighter.
            f"SELECT groups.rowid AS id, items, ticks, east, place{stream}"
            f" FROM (SELECT items, {key} FROM kept) JOIN groups USING ({key}) {order}, id"
        )
        return ["id"]

    def parts(self) -> Parts:
        database, options = self._database, self._options
        if (rows := self.inputs.gather()) is None:
            return
        fill_from_first_rows(database, rows, self._source)
        self._keep_rows(rows)
        self.inputs.discard()
        if options.by:
            self._source.count(self._drop_rows(rows, "stream IS NULL"), *UNGROUPED)
        self._check_rows(rows)
        if rows.fields["name"]:
            self._name_items(rows)
        keys, group = self._keys(rows), "stream" if options.by else "''"
        if with_ids := bool(self._source.hooks.raw_rows and options.transaction and keys):
            keys, group = self._sort_by_time(rows, keys), "id"
        else:
            keys = self._sort(rows, keys)
        database.run("DROP TABLE IF EXISTS groups")
        dialect = batch_dialect(options)._replace(
            item_separator=(rows.typed and options.item_separator) or "",
            integers=rows.integers and not options.mask,
            verbatim=rows.verbatim,
        )
        largest = largest_block(self._request)
        batches = paged(database, keys, group, self._times, self._source, largest)
        judged_later = self._settings.reorder or self._source.hooks.raw_rows
        if options.allow_late and self._request.newest and not judged_later:
            batches = in_time_order(batches, self._source, self._request)
        yield Batches(batches, dialect, late=options.late, cut=False, with_ids=with_ids)


@contextmanager
def open_grouping(source: Source, request: Request) -> Iterator[Grouping]:
    resources = request.resources
    resources = resources._replace(memory_limit=resources.table_limit or resources.memory_limit)
    with (
        scratch_folder(resources.spill_dir) as folder,
        closing(Database(folder, resources)) as database,
    ):
        yield Grouping(database, source, request)
