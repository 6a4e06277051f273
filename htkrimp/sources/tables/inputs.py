"""Gathers text, Parquet files and frames into one view, `source`, with a row for each of theirs."""

import base64
import json
import os
import struct
from collections.abc import Mapping
from contextlib import suppress
from glob import has_magic
from typing import Any, NamedTuple

from ...core.binding import Budget
from ...core.scanner import FIELD_END, JOINT, STEP, TableReader
from ...model.errors import InputError, option
from ..base import Request, Source, Text
from ..io.blocks import CACHED_BLOCK, Blocks
from ..io.compression import CHUNK
from ..io.opening import Input
from .database import Database, append, literal
from .typed import Excerpt, Field, Selection, Typed, needed_places, plain, select_typed

_TIMESTAMP = 10  # This is its number in the union Type of Arrow's Schema.fbs.
USUAL_LINE = 1 << 20


def column_names(database: Database, path: str) -> list[str]:
    """Returns the names as they are written: duckdb renames those that differ only in case."""
    names, inner = [], 0
    query = f"SELECT name, coalesce(num_children, 0) FROM parquet_schema({literal(path)})"
    for name, children in database.run(query)[1:]:
        if inner:
            inner -= 1
        else:
            names.append(name)
        inner += children
    return names


def _arrow_zones(message: bytes) -> dict[str, str]:
    """Reads the zones from a schema in Arrow's IPC format: a FlatBuffer after eight bytes."""

    def number(kind: str, at: int) -> int:
        return int(struct.unpack_from(f"<{kind}", message, at)[0])

    def follow(at: int) -> int:
        return at + number("I", at)

    def member(table: int, index: int) -> int:
        """Returns where a member of the table is, or 0 if it is left out."""
        slots, slot = table - number("i", table), 4 + 2 * index
        offset = number("H", slots + slot) if slot < number("H", slots) else 0
        return offset and table + offset

    def text(at: int) -> str:
        return message[follow(at) + 4 :][: number("I", follow(at))].decode() if at else ""

    zones = {}
    fields = follow(member(follow(member(follow(8), 2)), 1))  # See Message.header, Schema.fields.
    for index in range(number("I", fields)):
        field = follow(fields + 4 + 4 * index)
        if number("B", member(field, 2)) == _TIMESTAMP:  # See Field.type and Timestamp.timezone.
            zones[text(member(field, 0))] = text(member(follow(member(field, 3)), 1))
    return zones


def column_zones(database: Database, path: str) -> dict[str, str]:
    """Maps names to zones. Parquet holds instants, but Arrow and pandas note their zone."""
    notes = dict(database.run(f"SELECT key, value FROM parquet_kv_metadata({literal(path)})"))
    with suppress(KeyError, ValueError, struct.error):
        return _arrow_zones(base64.b64decode(notes[b"ARROW:schema"]))
    with suppress(KeyError, ValueError):
        columns = json.loads(notes[b"pandas"])["columns"]
        return {it["field_name"]: (it["metadata"] or {}).get("timezone", "") for it in columns}
    return {}


class Rows(NamedTuple):
    """The view `source` has place, items, and for each role's fields key0, key1 and so on."""

    fields: dict[str, list[Field]]
    integers: bool
    typed: bool  # Some rows came from Parquet or a frame.
    verbatim: bool  # All rows did, so their labels stay as they are.

    def id(self, *more: str, joint: str = JOINT) -> str:
        """Returns SQL for a transaction's id as one text."""
        texts = [*(field.text for field in self.fields["key"]), *more]
        return f"concat_ws({literal(joint)}, {', '.join(texts)})"

    @property
    def merged(self) -> str:
        """Returns SQL for how many of the input's rows a row stands for."""
        if self.verbatim:
            return "1"
        # The TableReader merges neighbours, and leaves an empty item for each.
        return f"greatest(1, len([x FOR x IN string_split(items, {literal(JOINT)}) IF x = '']))"


def _unite(selections: list[Selection]) -> tuple[str, dict[str, list[Field]]]:
    """A field that differs in its type is text in all, or duckdb would cast one to the other."""
    selected = [["place", f"{each.items} AS items"] for each in selections]
    united: dict[str, list[Field]] = {role: [] for role in selections[0].fields}
    for role in united:
        for index, fields in enumerate(zip(*(it.fields[role] for it in selections), strict=True)):
            column, alike = f"{role}{index}", len({(it.type, it.zone) for it in fields}) == 1
            for columns, field in zip(selected, fields, strict=True):
                columns.append(f"{field.cell if alike else field.text} AS {column}")
            first = fields[0]
            united[role].append(first._replace(cell=column) if alike else Field(first.name, column))
    queries = (
        f"SELECT {', '.join(columns)} FROM {each.relation}"
        for columns, each in zip(selected, selections, strict=True)
    )
    return " UNION ALL ".join(queries), united


class Inputs:
    def __init__(self, database: Database, source: Source, request: Request) -> None:
        self._database, self._source, self._options = database, source, source.options
        self._settings = request.settings
        self._budget = Budget(request.resources.memory_limit // 2)
        # Both are by shape, as inputs may differ in theirs.
        self._staged: dict[str, tuple[str, Text]] = {}
        self._typed: dict[str, tuple[str, Excerpt, str]] = {}
        self._longest_line = USUAL_LINE

    def _begin(self, name: str) -> int:
        self._database.name = name
        return self._source.places.begin(name, lined=False)

    # ---- Text ----

    def add_text(self, table: Text) -> None:
        path = os.path.join(self._database.folder, f"rows{len(self._staged)}")
        shape = repr((table.fields, table.roles, table.stepped))
        path, _ = self._staged.setdefault(shape, (path, table))
        apart = bool(self._options.fill_ids or table.roles["name"] or table.stepped)
        if self._source.hooks.raw_rows:  # It needs rows without ids apart, and a half-written line.
            as_written = table.stream.listener and not table.stream.original
            apart = apart or not (table.roles["key"] and as_written)
        merge = bool(table.roles["key"] or self._settings.every) and not apart
        blocks = Blocks(table, CACHED_BLOCK, self._source.hooks.skips_any_line)
        with TableReader(self._budget, table.dialect, merge=merge) as reader:
            for block in blocks.read_by(reader, self._source):
                self._longest_line = max(self._longest_line, len(block.text))
                append(path, block.text)

    def _select_staged(self, path: str, table: Text) -> Selection:
        columns = "".join(f"field{place}: 'VARCHAR', " for place in range(len(table.fields)))
        relation = (
            f"read_csv({literal(path)}, auto_detect = false, delim = {literal(FIELD_END)},"
            " quote = '', escape = '', header = false, hive_partitioning = false,"
            f" max_line_size = {self._longest_line}, buffer_size = {4 * self._longest_line},"
            f" columns = {{place: 'BIGINT', {columns}items: 'VARCHAR'}})"
        )
        fields = [Field(name, f"field{place}") for place, name in enumerate(table.fields)]
        items = "items"
        if table.stepped:
            split = ", ".join(
                f"nullif(trim(unnest(string_split(concat(field{place}), {literal(STEP)}))), '')"
                f" AS field{place}"
                for place in table.stepped
            )
            relation = f"(SELECT * REPLACE ({split}) FROM {relation})"
            items = fields[table.stepped[-1]].cell
        chosen = {role: [fields[it] for it in places] for role, places in table.roles.items()}
        if table.stepped and not chosen["key"]:
            chosen["key"] = [Field("line", "place", "BIGINT")]
        return Selection(relation, items, chosen)

    # ---- Tables with types ----

    def _add_typed(self, relation: str, part: Excerpt, offset: int, copy: bool = True) -> int:
        """Gives the number of rows that were copied into the database."""
        database = self._database
        cells = ", ".join(f"{cell} AS c{place}" for place, cell in part.columns.items())
        relation = f"(SELECT {cells} FROM {relation})"
        types = database.columns(relation)
        cells = ", ".join(f"{plain(column, type)} AS {column}" for column, type in types.items())
        query = f"SELECT {offset} + row_number() OVER () AS place, {cells} FROM {relation}"
        if not copy:
            self._typed[""] = f"({query})", part, database.name
            return 0
        shape = repr((part.names, part.zones, [it.partition("('")[0] for it in types.values()]))
        verb = "INSERT INTO {}" if shape in self._typed else "CREATE TABLE {} AS"
        table = self._typed.setdefault(shape, (f"typed{len(self._typed)}", part, database.name))[0]
        return int(database.row(f"{verb.format(table)} {query}")[0])

    def add_parquet(self, input: Input, partition: Mapping[str, str]) -> None:
        """`partition` holds further columns, each with one value."""
        self._options.check_typed()
        database, offset = self._database, self._begin(input.name)
        path = os.path.realpath(input.path) if input.path else ""
        # duckdb takes * and [ for patterns, so a file with an odd name is copied, as a pipe is.
        if copied := not path or has_magic(path) or not path.isprintable():
            path = os.path.join(database.folder, f"table{len(self._source.places.inputs)}")
            for chunk in iter(lambda: input.read(CHUNK), b""):
                append(path, chunk)
        own, zones = column_names(database, path), column_zones(database, path)
        extra = {name: value for name, value in partition.items() if name not in own}
        cells = [f"#{number}" for number in range(1, len(own) + 1)]
        cells += [f"nullif({literal(value)}, '')" for value in extra.values()]
        names = [*own, *extra]
        places = needed_places(self._options, names, input.name)
        part = Excerpt(names, {at: cells[at] for at in places}, list(map(zones.get, names)))
        # A query over thousands of files would be too deep, so only the first stays where it is.
        relation = f"read_parquet({literal(path)}, hive_partitioning = false)"
        self._add_typed(relation, part, offset, copy=bool(offset))
        if not offset:
            database.files.append(path)
        elif copied:
            os.unlink(path)

    def add_frames(self, frames: Any, name: str) -> None:
        """Adds tables that follow each other, as one input."""
        from .frames import chunks

        offset = self._begin(name)
        for frame in frames:
            for chunk, part in chunks(frame, lambda it: needed_places(self._options, it, name)):
                self._database.register("chunk", chunk)
                offset += self._add_typed("chunk", part, offset)

    # ---- All together ----

    def gather(self) -> Rows | None:
        """Makes the view `source`, unless there was no input."""
        database, selections = self._database, []
        for relation, part, database.name in self._typed.values():
            table = Typed(database, relation, part)
            selections.append(select_typed(table, self._options, self._source))
        selections += [self._select_staged(*each) for each in self._staged.values()]
        if not selections:
            return None
        database.name = self._source.places.name
        for each in selections:
            each.fields["filter"].sort(key=lambda field: field.name.casefold())
        mentioned = {tuple(it.name.casefold() for it in one.fields["filter"]) for one in selections}
        if len(mentioned) > 1:
            raise InputError(f"some lack a column that {option('where')} mentions", database.name)
        query, fields = _unite(selections)
        database.run(f"CREATE VIEW source AS {query}")
        if self._options.by and all(each.integer_groups for each in selections):
            self._source.note_group_type(int)
        integers = all(each.integers for each in selections)
        return Rows(fields, integers, bool(self._typed), not self._staged)

    def discard(self) -> None:
        """Frees the room that `source` takes."""
        for path, _ in self._staged.values():
            os.unlink(path)
        for shape, (table, *_) in self._typed.items():
            if shape:
                self._database.run(f"DROP TABLE {table}")
