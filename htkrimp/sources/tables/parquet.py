"""What a Parquet file says of its columns, and duckdb does not pass on."""

import base64
import json
import struct
from contextlib import suppress

from .database import Database, literal

_TIMESTAMP = 10  # in the union Type of Arrow's Schema.fbs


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
    fields = follow(member(follow(member(follow(8), 2)), 1))  # Message.header, Schema.fields
    for index in range(number("I", fields)):
        field = follow(fields + 4 + 4 * index)
        if number("B", member(field, 2)) == _TIMESTAMP:  # Field.type, Timestamp.timezone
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
