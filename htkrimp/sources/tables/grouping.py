"""From a table's rows, in any order, to its transactions in theirs, by way of duckdb.

Every input becomes part of one view, `source`. Its transactions are written to a scratch file as
text for the scanner, and the database is closed before mining starts."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

from ...core.binding import Budget
from ...core.scanner import FIELD_END, JOINT, TIME, Dialect
from ...model.clock import Clock
from ...model.errors import InputError
from ...model.settings import Resources, Settings
from ..base import Parts, Source, Text
from ..io.compression import CHUNK
from ..io.faults import SKIP
from ..io.opening import Input
from ..options import Options
from .database import Database, literal, scratch_folder
from .filtering import Filter
from .long import Table, stage
from .times import TimeReader, Times
from .typed import Selection, Typed, select_typed

PLACES = 1 << 40  # a row's place is its input's index times this, plus its line
USUAL_LINE = 1 << 20


def _append(path: str, data: bytes) -> None:
    try:
        with open(path, "ab") as file:
            file.write(data)
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror} (see spill_dir)", path) from None


class Grouping:
    def __init__(
        self,
        folder: str,
        source: Source,
        options: Options,
        settings: Settings,
        resources: Resources,
    ) -> None:
        self._folder = folder
        self._source = source
        self._options = options
        self._settings = settings
        self._budget = Budget(resources.memory_limit // 2)
        self._database = Database(folder, resources)
        self._names: list[str] = []
        self._typed: list[Selection] = []
        self._staged: dict[str, tuple[str, Table]] = {}  # by shape, as files may differ in theirs
        self._longest_line = USUAL_LINE

    def close(self) -> None:
        self._database.close()

    # ---- Inputs ----

    def _begin(self, name: str) -> int:
        """Gives the new input's first place."""
        self._names.append(name)
        self._database.name = name
        return (len(self._names) - 1) * PLACES

    def add_text(self, table: Table) -> None:
        offset = self._begin(table.text.name)
        shape = repr((table.transaction, table.time, table.filtered))
        path = os.path.join(self._folder, f"rows{len(self._staged)}")
        merge = bool(table.transaction or self._settings.every)
        path = self._staged.setdefault(shape, (path, table))[0]
        for block in stage(table.text, offset, merge, self._budget, self._source):
            self._longest_line = max(self._longest_line, len(block))
            _append(path, block)

    def _add_typed(self, relation: str, names: list[str], offset: int) -> None:
        table = Typed(self._database, relation, names)
        self._typed.append(select_typed(table, offset, self._options, self._source))

    def add_parquet(self, input: Input) -> None:
        self._options.check_typed()
        offset = self._begin(input.name)
        path = os.path.join(self._folder, f"table{len(self._names)}")
        if input.path:  # under a plain name, as duckdb takes * and [ for patterns
            os.symlink(os.path.abspath(input.path), path)
        else:
            for chunk in iter(lambda: input.read(CHUNK), b""):
                _append(path, chunk)
        schema = self._database.run(f"SELECT name FROM parquet_schema({literal(path)})")
        relation = f"read_parquet({literal(path)}, hive_partitioning = false)"
        self._add_typed(relation, [name for (name,) in schema[1:]], offset)

    def add_frame(self, frame: object, columns: list[str], name: str) -> None:
        offset = self._begin(name)
        self._database.register("frame", frame)
        if not hasattr(frame, "__len__"):  # a stream of batches, which can be read only once
            self._database.run("CREATE TABLE batches AS SELECT * FROM frame")
        self._add_typed("frame" if hasattr(frame, "__len__") else "batches", columns, offset)

    def _select_staged(self, path: str, table: Table) -> Selection:
        fields = "".join(f"field{place}: 'VARCHAR', " for place in range(len(table.fields)))
        names = sorted(table.filtered, key=str.casefold)
        selected = ["place", f"coalesce(items, {literal(JOINT)}) AS items"]
        for stem, places in (
            ("key", table.transaction),
            ("time", table.time),
            ("filter", [table.filtered[name] for name in names]),
        ):
            selected += [f"field{place} AS {stem}{index}" for index, place in enumerate(places)]
        return Selection(
            f"SELECT {', '.join(selected)} FROM read_csv({literal(path)}, auto_detect = false,"
            f" delim = {literal(FIELD_END)}, quote = '', escape = '', header = false,"
            f" hive_partitioning = false, max_line_size = {self._longest_line},"
            f" buffer_size = {4 * self._longest_line},"
            f" columns = {{place: 'BIGINT', {fields}items: 'VARCHAR'}})",
            [table.fields[place] for place in table.transaction],
            [table.fields[place] for place in table.time],
            names,
        )

    # ---- From rows to transactions ----

    def _gather(self) -> Selection:
        """Makes the view `source`."""
        selections = self._typed + [self._select_staged(*each) for each in self._staged.values()]
        others = len(self._names) - 1
        self._database.name = self._names[0] + f" and {others:,} more" * bool(others)
        if len({tuple(map(str.casefold, each.filtered)) for each in selections}) > 1:
            raise InputError("some lack a column that where= mentions", self._database.name)
        union = " UNION ALL ".join(each.query for each in selections)
        self._database.run(f"CREATE VIEW source AS {union}")
        return selections[0]._replace(integers=all(each.integers for each in selections))

    def _keep_rows(self, selection: Selection) -> Clock:
        """Makes the table `kept`, of place, items, ticks and the keys."""
        database, options = self._database, self._options
        reader = TimeReader(database, "source", self._settings)
        columns = [f"time{index}" for index in range(len(selection.time))]
        times, time = Times("0", Clock()), "NULL"
        if columns:
            time, type = columns[0], dict(database.columns("source"))[columns[0]]
            if len(columns) > 1:
                time = " || ' ' || ".join(f"CAST({column} AS VARCHAR)" for column in columns)
                time, type = f"({time})", "VARCHAR"
            times = reader.read(time, type, options.time_format, selection.time[0])
            self._source.tell(f"in order of {' and '.join(selection.time)}")
            if times.manner:
                self._source.tell(times.manner)
        rows = "source"
        if options.where:
            formats: dict[str, str | None] = dict.fromkeys(selection.time, options.time_format)
            filter = Filter(database, options.where, reader, self._error_at)
            rows = f"({filter.query(selection.filtered, formats)})"
            self._source.tell(f"only where {options.where}")
        keys = "".join(f", key{index}" for index in range(len(selection.transaction)))
        database.run(
            f"CREATE TABLE kept AS SELECT place, items, ticks{keys},"
            f" CASE WHEN ticks IS NULL THEN CAST({time} AS VARCHAR) END AS unread"
            f" FROM (SELECT *, {times.ticks} AS ticks FROM {rows})"
        )
        return times.clock

    def _error_at(self, place: int, cause: str) -> InputError:
        name, line = self._names[place // PLACES], place % PLACES
        if self._typed:
            return InputError(f"in row {line:,}, {cause}", name)
        return InputError(cause, name, line)

    def _check_rows(self, selection: Selection) -> None:
        keys = [f"key{index}" for index in range(len(selection.transaction))]
        bad = " OR ".join(f"{column} IS NULL" for column in ["ticks", *keys])
        if self._options.skip_bad_rows:
            self._source.count(self._database.row(f"DELETE FROM kept WHERE {bad}")[0], "bad row")
            return
        empty = "".join(f", {key} IS NULL" for key in keys)
        query = f"SELECT place, unread{empty} FROM kept WHERE {bad} ORDER BY place LIMIT 1"
        if found := self._database.row(query):
            place, unread, *missing = found
            if any(missing):
                cause = f"column {selection.transaction[missing.index(True)]!r} is empty"
            elif unread is None:
                cause = "the time is missing"
            else:
                cause = (
                    f"{unread[:60]!r} is not a time like the others, with a day, a month and a"
                    " year (time_format= takes a pattern such as '%d/%m/%Y %H:%M')"
                )
            raise self._error_at(place, f"{cause}: {SKIP}")

    def _transactions(self, selection: Selection, timed: bool) -> str:
        """A query for pieces of text, in order. A transaction's last ends in a carriage return."""
        keys = [f"key{index}" for index in range(len(selection.transaction))]
        if keys:
            self._source.tell(f"grouped by {' and '.join(selection.transaction)}")

        def pieces(opens: str, closes: str) -> str:
            time = f"CASE WHEN {opens} THEN ticks || {literal(JOINT)} ELSE '' END || " * timed
            return f"SELECT {time}items || CASE WHEN {closes} THEN chr(13) ELSE '' END"

        def differs(neighbour: str) -> str:
            return " OR ".join(f"{key} IS DISTINCT FROM {neighbour}({key}) OVER ()" for key in keys)

        if not keys:
            return f"{pieces('true', 'true')} FROM kept ORDER BY {'ticks, ' * timed}place"
        streamed = f"{pieces(differs('lag'), differs('lead'))} FROM kept"
        # Most exports are in order already, and ids that rise show that none of them comes back.
        size = "strlen(CAST(key0 AS VARCHAR))"
        runs, ordered, rising = self._database.row(
            "SELECT count(*) FILTER (opens), bool_and(follows), bool_and(rises)"
            f" FROM (SELECT {differs('lag')} AS opens,"
            " place > lag(place) OVER () AND ticks >= lag(ticks) OVER () AS follows,"
            f" CASE {size} WHEN lag({size}) OVER () THEN key0 >= lag(key0) OVER ()"
            f" ELSE {size} > lag({size}) OVER () END AS rises FROM kept)"
        )
        if ordered and rising and len(keys) == 1:
            return streamed
        (groups,) = self._database.row(
            "CREATE TABLE groups AS SELECT min(ticks) AS ticks, min(place) AS opening,"
            f" max(place) AS closing, {', '.join(keys)} FROM kept GROUP BY ALL"
        )
        if ordered and runs == groups:
            return streamed
        return (
            f"{pieces('place = opening', 'place = closing')}"
            f" FROM (SELECT * EXCLUDE (ticks) FROM kept) JOIN groups USING ({', '.join(keys)})"
            f" ORDER BY {'ticks, ' * timed}opening, place"
        )

    def _unbroken(self, file: BinaryIO) -> Iterator[bytes]:
        """Without the line feed that duckdb puts after each piece."""
        while chunk := file.read(CHUNK):
            self._source.advance(len(chunk))
            yield chunk.replace(b"\n", b"")

    def parts(self) -> Parts:
        selection = self._gather()
        clock = self._keep_rows(selection)
        for path, _ in self._staged.values():
            os.unlink(path)
        self._check_rows(selection)
        path = os.path.join(self._folder, "transactions")
        (pieces,) = self._database.row(
            f"COPY ({self._transactions(selection, clock.timed)}) TO {literal(path)}"
            " (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')"
        )
        self.close()
        if not pieces:
            return
        dialect = Dialect(
            syntax="joined",
            item_separator=(self._typed and self._options.item_separator) or "",
            roles=bytes([TIME] * clock.timed),
            times="number" if clock.timed else "count",
            allow_late=self._options.allow_late,
            integers=selection.integers,
        )
        size = os.path.getsize(path)
        self._source.position, self._source.size = 0, size
        with open(path, "rb", buffering=0) as file:
            stream = Input.of_chunks(self._database.name, self._unbroken(file))
            yield Text(self._database.name, stream, dialect, None, clock, size)


@contextmanager
def open_grouping(
    source: Source, options: Options, settings: Settings, resources: Resources
) -> Iterator[Grouping]:
    with (
        scratch_folder(resources.spill_dir) as folder,
        closing(Grouping(folder, source, options, settings, resources)) as grouping,
    ):
        yield grouping
