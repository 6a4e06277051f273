"""A result as a file. Each format serves any table, by the kinds of its columns."""

import io
import os
import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple, cast

from ..model.errors import OptionError
from ..model.parameters import parse_choice
from ..util.extras import need
from .cells import FOR_PEOPLE, Cells, Style, nested_cells
from .columns import Column, Figures, Groups, Itemsets, Nested, Table
from .display import printable, quoted

MEASURED_ROWS = 1000  # These first rows decide how wide a table's columns are.
WIDEST_PADDING = 48
FORMULA_STARTS = ("=", "+", "-", "@")
# Programs would take a file with such a name for what it is not.
MISLEADING = (".json", ".tsv", ".xls", ".xlsx", ".html", ".gz", ".bz2", ".xz", ".zst")


def plain(value: Any) -> Any:
    """Returns a value as files hold it: a duration as seconds, and a datetime as ISO text."""
    if isinstance(value, timedelta):
        return value.total_seconds() if value.microseconds else value.days * 86_400 + value.seconds
    return value.isoformat() if isinstance(value, datetime) else value


def _json_ready(value: Any) -> Any:
    if isinstance(value, float) and value - value:  # JSON has no infinity or NaN
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return list(map(_json_ready, value))
    if isinstance(value, dict):
        return {key: _json_ready(part) for key, part in value.items()}
    if isinstance(value, timedelta | datetime):
        return plain(value)
    if type(value).__module__ == "numpy" and type(value.item()) is not type(value):
        return _json_ready(value.item())
    return str(value)


def to_json(value: Any) -> str:
    """Returns JSON that a terminal can show. What has no JSON form becomes its text."""
    if type(value) is int:
        return str(value)
    if type(value) is str and value.isprintable() and '"' not in value and "\\" not in value:
        return f'"{value}"'
    import json

    text = json.dumps(ready := _json_ready(value), ensure_ascii=False)
    return text if text.isprintable() else json.dumps(ready)


class Lines(NamedTuple):
    """`line` is a %-template that takes one of each of `cells`."""

    head: str
    line: str
    cells: list[Cells]


def _named(table: Table, kind: type) -> list[str]:
    return [name for name, column in table.columns.items() if isinstance(column, kind)]


def _joined(separator: str, parts: list[Cells]) -> Cells:
    """Several itemsets in a row read from left to right, as a rule's do."""
    if len(parts) == 1:
        return parts[0]
    return lambda *rows: map(separator.join, zip(*(part(*rows) for part in parts), strict=True))


def _listing_order(table: Table) -> list[int]:
    keys = [each.places for each in table.columns.values() if isinstance(each, Groups)]
    keys.append(cast(Figures, table.columns[str(table.listed_by)]).numbers)
    return sorted(range(table.size), key=list(zip(*keys, strict=True)).__getitem__)


def _reordered(cells: Cells, order: list[int]) -> Cells:
    every = list(cells(0, len(order)))
    return lambda start, stop: map(every.__getitem__, order[start:stop])


def _table(table: Table) -> Lines:
    if not table.size:
        return Lines("", "", [])
    table = table.for_people()
    cells = {name: FOR_PEOPLE.cells(column) for name, column in table.columns.items()}
    itemsets = _named(table, Itemsets)
    cells[arrow := " → ".join(itemsets)] = _joined(" → ", [cells[name] for name in itemsets])
    names = [*_named(table, Groups), *_named(table, Figures), arrow, *_named(table, Nested)]
    if table.listed_by:
        order = _listing_order(table)
        cells = {name: _reordered(cells[name], order) for name in names}

    def padded(name: str) -> str:
        column, sample = table.columns.get(name), cells[name](0, MEASURED_ROWS)
        if isinstance(column, Figures) and column.are_integers:
            sample = [*sample, max(column.numbers)]
        width = max(len(table.heading(name)), *map(len, map(str, sample)))
        return f"%{width}s" if isinstance(column, Figures) else f"%-{min(width, WIDEST_PADDING)}s"

    line = "  ".join([*map(padded, names[:-1]), "%s\n"])
    return Lines(line % tuple(map(table.heading, names)), line, [cells[name] for name in names])


def _json_objects(column: Nested) -> Cells:
    fields = ", ".join(f'"{name}": %({name})s' for name in column.inner.columns)
    return nested_cells(column, _JSON, f"{{{fields}}}".__mod__, ", ")


_KINDS = ("gap", "time", "flag", "share", "ratio")
_JSON = Style(to_json, ", ", dict.fromkeys(_KINDS, to_json) | {"gap": plain}, _json_objects)
_PLAIN = dict.fromkeys(_KINDS, plain) | {"flag": ("false", "true").__getitem__}


def _jsonl(table: Table) -> Lines:
    fields = (
        f'"{name}": ' + ("[%s]" if isinstance(column, Itemsets | Nested) else "%s")
        for name, column in table.columns.items()
    )
    return Lines("", f"{{{', '.join(fields)}}}\n", list(map(_JSON.cells, table.columns.values())))


def _csv_text(label: Any, opens_line: bool) -> str:
    text = printable(label)
    if not opens_line:  # A spreadsheet that splits at semicolons then ignores the quotes.
        text = re.sub(r';(?=[\s"]*[-=+@])', ";'", text)
    return "'" + text if text.lstrip().startswith(FORMULA_STARTS) else text


def _csv_cells(column: Column, opens_line: bool) -> Cells:
    def label(value: Any) -> str:
        text = _csv_text(value, opens_line)
        return (quoted(text) if isinstance(column, Itemsets) else text).replace('"', '""')

    def as_json(nested: Nested) -> Cells:
        cells = _json_objects(nested)
        return lambda *rows: ("[" + text.replace('"', '""') + "]" for text in cells(*rows))

    return Style(label, ", ", _PLAIN, as_json).cells(column)


def _csv(table: Table) -> Lines:
    table.check_apart(lambda label: _csv_text(label, False), "csv")
    columns = table.columns.values()
    line = ",".join("%s" if isinstance(column, Figures) else '"%s"' for column in columns)
    cells = [_csv_cells(column, not place) for place, column in enumerate(columns)]
    return Lines(",".join(table.columns) + "\n", line + "\n", cells)


def _as_peers_do(
    table: Table, form: str, label: Callable[[Any], str], separator: str, arrow: str
) -> tuple[list[str], list[Cells]]:
    """Returns the measures' names, and the cells of items and measures. Peers write no times."""
    table = table.for_people()
    table.check_apart(label, form)
    cells = Style(label, separator, _PLAIN, _json_objects).cells
    measures = {
        name: cells(column)
        for name, column in table.columns.items()
        if isinstance(column, Groups) or (isinstance(column, Figures) and column.kind != "time")
    }
    items = _joined(arrow, [cells(table.columns[name]) for name in _named(table, Itemsets)])
    return list(measures), [items, *measures.values()]


def _spmf(table: Table) -> Lines:
    def one_word(label: Any) -> str:
        return "_".join(printable(label).split()) or "_"

    names, cells = _as_peers_do(table, "spmf", one_word, " ", " ==> ")
    tags = {"support": "SUP", "regularity": "MAXPER", "confidence": "CONF"}
    measures = "".join(f" #{tags.get(name, name.upper())}: %s" for name in names)
    return Lines("", f"%s{measures}\n", cells)


def _pami(table: Table) -> Lines:
    _, cells = _as_peers_do(table, "pami", printable, "\t", "->")
    return Lines("", ":".join(["%s"] * len(cells)) + " \n", cells)


TEXT_FORMATS = {"table": _table, "csv": _csv, "jsonl": _jsonl, "spmf": _spmf, "pami": _pami}
FORMATS = (*TEXT_FORMATS, "parquet")
EXTENSIONS = {".ndjson": "jsonl"} | {f".{name}": name for name in FORMATS}


def choose_format(output_format: str | None, path: str | None) -> str:
    """Returns the format that was asked for, or else the one that a file's name stands for."""
    extension = os.path.splitext(path or "")[1].lower()
    if output_format is None and extension in MISLEADING:
        raise OptionError(
            "output_format",
            f"is needed, as htkrimp writes no {extension} files:"
            " or end the name in .csv, .jsonl, .parquet or .txt",
        )
    chosen = EXTENSIONS.get(extension, "table") if output_format is None else output_format
    if parse_choice(chosen, "output_format", FORMATS) == "parquet":
        need("pyarrow", "a Parquet file")
    return chosen


def as_text(table: Table, output_format: str) -> Iterator[str]:
    head, line, cells = TEXT_FORMATS[output_format](table)
    yield head
    for chunk in table.chunks():
        yield "".join(map(line.__mod__, zip(*(each(*chunk) for each in cells), strict=True)))


def export(table: Table, output_format: str, file: Any) -> None:
    """Writes to a text or a binary file, some thousands of rows at a time."""
    binary = isinstance(file, io.BufferedIOBase | io.RawIOBase)
    if output_format in TEXT_FORMATS:
        chunks = as_text(table, output_format)
        file.writelines(map(str.encode, chunks) if binary else chunks)
        return
    if not binary and (not hasattr(file, "buffer") or file.isatty()):
        raise OptionError("output_format", "parquet is not text: write it to a file")
    from .arrow import write_parquet

    file.flush()
    write_parquet(table, file if binary else file.buffer)
