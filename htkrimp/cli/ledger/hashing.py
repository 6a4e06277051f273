"""The hashes of a table with ids: SQL for them, and moving them between a database and a state.

They are saved, so they never change.
"""

import os
from collections.abc import Callable

from ...core.scanner import JOINT
from ...sources.tables.database import append, literal
from ...sources.tables.kept import Kept
from ...stream.fed import IDS, ROWS, Chunk, Fed, moment

CHUNK_TEXT = 1 << 19  # bytes of items whose hashes make a chunk
SQL_JOINT = literal(JOINT)


def _with_hash(query: str, text: str) -> str:
    """Adds a column with the hash of a text. MD5 is slow, so it is taken once for each text."""
    texts = f"SELECT DISTINCT {text} FROM {text}s"
    hashes = f"SELECT {text}, md5_number_lower({text}) AS {text}_hash FROM ({texts})"
    return f"WITH {text}s AS MATERIALIZED ({query}) FROM {text}s JOIN ({hashes}) USING ({text})"


def items_of(rows: str, columns: str) -> str:
    """A relation with those columns, `item` and `item_hash`. An empty item stands for its row."""
    items = f"unnest(string_split(concat(items, {SQL_JOINT}), {SQL_JOINT})) AS item"
    return f"({_with_hash(f'SELECT {columns}, {items} FROM ({rows})', 'item')})"


def in_hex(number: str, digits: int = 16) -> str:
    return f"lpad(hex({number}), {digits}, '0')"


class HashedTable:
    """`half_lines` has the keys of the half-written lines, by place."""

    def __init__(self, fed: Fed, kept: Kept, half_lines: dict[int, str]) -> None:
        self.fed, self.kept, self.half_lines = fed, kept, half_lines
        self.run, self.row = kept.database.run, kept.database.row
        self.tick = moment(1, kept.clock)
        self.id = f"md5_number_lower({kept.id})"

    def half(self, place: str) -> str:
        """SQL for the place if it is that of a half-written line, or else 0."""
        places = ", ".join(map(str, [-1, *self.half_lines]))
        return f"CASE WHEN {place} IN ({places}) THEN {place} ELSE 0 END"

    def half_lines_with_rows(self) -> list[str]:
        found = self.run(f"SELECT DISTINCT {self.half('place')} FROM kept")
        return [self.half_lines[place] for (place,) in found if place]

    def span(self) -> tuple[int, int] | None:
        """The first and last moments."""
        first, last = self.row("SELECT min(ticks), max(ticks) FROM kept")
        return None if first is None else (first * self.tick, last * self.tick)

    def has_moment(self, time: int) -> bool:
        return bool(self.row(f"FROM kept WHERE ticks::HUGEINT * {self.tick} = {time} LIMIT 1"))

    # ---- Chunks ----

    def load(self, table: str, columns: list[str], chunks: list[Chunk]) -> None:
        path = os.path.join(self.kept.database.folder, table)
        for chunk in chunks:
            append(path, self.fed.read(chunk).hex("\n", 8 * len(columns)).encode() + b"\n")
        cells = (
            f"('0x' || substr(words, {16 * place + 1}, 16))::UBIGINT AS {column}"
            for place, column in enumerate(columns)
        )
        self.run(
            f"CREATE TABLE {table} AS SELECT {', '.join(cells)} FROM read_csv({literal(path)},"
            " auto_detect = false, header = false, hive_partitioning = false,"
            " columns = {words: 'VARCHAR'})"
        )
        os.unlink(path)

    def record(self, kind: str, table: str, step: int, rows: Callable[[str], str]) -> None:
        """`rows` gives a query of half, key and words, for a condition on the table's rows."""
        unit = 1 if kind == IDS else self.tick
        (last_row,) = self.row(f"SELECT coalesce(max(rowid), -1) FROM {table}")
        for start in range(0, last_row + 1, step):
            some = rows(f"rowid >= {start} AND rowid < {start + step}")
            query = f"SELECT half, min(key), max(key), string_agg(words, '') FROM ({some})"
            for half, first, last, words in self.run(f"{query} GROUP BY half"):
                chunk = Chunk(kind, first * unit, last * unit, self.half_lines.get(half, ""))
                self.fed.add(chunk, bytes.fromhex(words))

    # ---- Rows ----

    def _items(self, condition: str, columns: str) -> str:
        """A relation of those rows' items, each with the `hash` of its id, its time and itself."""
        time = "ticks" if self.tick == 1 else f"ticks::HUGEINT * {self.tick}"
        stamp = f"concat({self.kept.id}, {SQL_JOINT}, {time}) AS stamp"
        rows = _with_hash(f"SELECT *, rowid AS row, {stamp} FROM kept WHERE {condition}", "stamp")
        items = items_of(rows, f"{columns}, stamp_hash")
        return f"(SELECT {columns}, item, xor(stamp_hash, item_hash) AS hash FROM {items})"

    def pass_over(self, first: int, last: int) -> int:
        """Deletes the items that were fed between these moments, and counts them."""
        if not (chunks := self.fed.between(ROWS, first, last)):
            return 0
        self.load("fed", ["hash"], chunks)
        reach = max(chunk.last for chunk in chunks) // self.tick
        old = self._items(f"ticks <= {reach}", "row")
        self.run(
            f"CREATE TABLE old AS SELECT row, item, hash IN (FROM fed) AS was_fed FROM {old};"
            " CREATE TABLE touched AS SELECT DISTINCT row FROM old WHERE was_fed;"
            f" INSERT INTO kept SELECT kept.* REPLACE (item || {SQL_JOINT} AS items) FROM kept"
            " JOIN old ON kept.rowid = row WHERE NOT was_fed AND row IN (FROM touched);"
            " DELETE FROM kept WHERE rowid IN (FROM touched)"
        )
        (passed,) = self.row("SELECT count(*) FROM old WHERE was_fed AND item <> ''")
        self.run("DROP TABLE old; DROP TABLE touched; DROP TABLE fed")
        return int(passed)

    def record_rows(self) -> None:
        def rows(condition: str) -> str:
            half, items = self.half("place"), self._items(condition, "place, ticks")
            distinct = f"SELECT DISTINCT {half} AS half, ticks AS key, hash FROM {items}"
            return f"SELECT *, {in_hex('hash')} AS words FROM ({distinct})"

        (size,) = self.row("SELECT coalesce(avg(strlen(items)), 0) FROM kept")
        self.record(ROWS, "kept", max(CHUNK_TEXT // int(size + 2), 1), rows)
