"""Writes a result as a file. Each format serves any table, by the kinds of its columns."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import chain, count, islice, pairwise
from typing import Any, NamedTuple

from ..model.errors import OptionError
from ..model.parameters import parse_choice
from ..util.extras import need
from .columns import Column, Figures, Groups, Itemsets, Nested, Table, are_plain
from .display import printable, quoted, show_gap, show_label, show_share

MEASURED_ROWS = 1000  # These first rows decide how wide a table's columns are.
WIDEST_PADDING = 48
LINES_AT_ONCE = 1024
FORMULA_STARTS = ("=", "+", "-", "@")
# Programs would take a file with such a name for what it is not.
MISLEADING = (".json", ".tsv", ".xls", ".xlsx", ".html", ".gz", ".bz2", ".xz", ".zst")


def plain(value: Any) -> Any:
    """Returns a value as files hold it: a duration as seconds, and a datetime as ISO text."""
    if isinstance(value, timedelta):
        return value.total_seconds() if value.microseconds else value.days * 86_400 + value.seconds
    return value.isoformat() if isinstance(value, datetime) else value


def _json_ready(value: Any) -> Any:
    if isinstance(value, float) and value - value:  # JSON has no infinity or NaN.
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


class Style(NamedTuple):
    """A style is how a format writes cells. A label is escaped once, however many rows hold it."""

    label: Callable[[Any], str]
    separator: str  # It stands between an itemset's labels.
    figures: Mapping[str, Callable[[Any], Any]]  # Each kind of figure has its function.
    nested: Callable[[Nested], Iterable[str]]

    def cells(self, table: Table, column: Column) -> Iterator[Any]:
        """Gives a cell for each row, of which `%s` makes text."""
        if isinstance(column, Nested):
            return islice(self.nested(column), table.size)
        if isinstance(column, Figures):
            values = table.values(column)
            return values if column.are_integers else map(self.figures[column.kind], values)
        if isinstance(column, Groups) and self is not _JSON and are_plain(column.labels):
            return table.values(column)  # There may be a million of them.
        texts = table.values(column._replace(labels=list(map(self.label, column.labels))))
        return texts if isinstance(column, Groups) else map(self.separator.join, texts)

    def rows(self, table: Table) -> Iterator[tuple[Any, ...]]:
        return zip(*(self.cells(table, each) for each in table.columns.values()), strict=True)


def _nested(column: Nested, inner_texts: Iterator[str], separator: str) -> Iterator[str]:
    for start, stop in pairwise(column.bounds):
        yield separator.join(islice(inner_texts, stop - start))


def _in_words(column: Nested) -> Iterator[str]:
    if not column.template:
        return (str(stop - start) for start, stop in pairwise(column.bounds))
    rows = (dict(zip(column.inner.columns, it, strict=True)) for it in PEOPLE.rows(column.inner))
    return _nested(column, map(column.template.format_map, rows), "; ")


def _json_objects(column: Nested) -> Iterator[str]:
    return _nested(column, _jsonl(column.inner, end=""), ", ")


_SHOWN: dict[str, Callable[[Any], str]] = {
    "gap": show_gap,
    "time": str,
    "flag": ("no", "yes").__getitem__,
    "share": show_share,
    "ratio": "{:.3f}".format,
}
_PLAIN = dict.fromkeys(_SHOWN, plain) | {"flag": ("false", "true").__getitem__}
_JSON = Style(to_json, ", ", dict.fromkeys(_SHOWN, to_json) | {"gap": plain}, _json_objects)
PEOPLE = Style(show_label, ", ", _SHOWN, _in_words)


def _of_kind(table: Table, kind: type) -> list[str]:
    return [name for name, column in table.columns.items() if isinstance(column, kind)]


def _table(table: Table) -> Iterator[str]:
    table = table.for_people()
    cells = {name: PEOPLE.cells(table, column) for name, column in table.columns.items()}
    itemsets = _of_kind(table, Itemsets)
    arrow = [" → ".join(itemsets)] if itemsets else []
    if len(itemsets) > 1:  # They read from left to right, as a rule's do.
        cells[arrow[0]] = map(" → ".join, zip(*(cells[name] for name in itemsets), strict=True))
    names = [*_of_kind(table, Groups), *_of_kind(table, Figures), *arrow, *_of_kind(table, Nested)]
    rows: Iterator[Any] = zip(*(cells[name] for name in names), strict=True)
    if table.listed_by:
        groups = [each.places for each in table.columns.values() if isinstance(each, Groups)]
        figures = table.values(table.columns[table.listed_by])
        rows = (row for *_, row in sorted(zip(*groups, figures, count(), rows)))
    if not (measured := list(islice(rows, MEASURED_ROWS))):
        return iter(())

    def padded(name: str, sample: tuple[Any, ...]) -> str:
        column = table.columns.get(name)
        if isinstance(column, Figures) and column.are_integers:
            sample = *sample, max(column.numbers)
        width = max(len(table.heading(name)), *map(len, map(str, sample)))
        return f"%{width}s" if isinstance(column, Figures) else f"%-{min(width, WIDEST_PADDING)}s"

    line = "  ".join([*map(padded, names[:-1], zip(*measured, strict=True)), "%s\n"])
    return map(line.__mod__, chain([tuple(map(table.heading, names))], measured, rows))


def _jsonl(table: Table, end: str = "\n") -> Iterator[str]:
    fields = (
        f'"{name}": ' + ("[%s]" if isinstance(column, Itemsets | Nested) else "%s")
        for name, column in table.columns.items()
    )
    return map(f"{{{', '.join(fields)}}}{end}".__mod__, _JSON.rows(table))


def _csv_text(label: Any, opens_line: bool) -> str:
    text = printable(label)
    if not opens_line:  # A spreadsheet that splits at semicolons then ignores the quotes.
        text = re.sub(r';(?=[\s"]*[-=+@])', ";'", text)
    return "'" + text if text.lstrip().startswith(FORMULA_STARTS) else text


def _csv_cells(table: Table, column: Column, opens_line: bool) -> Iterator[Any]:
    def label(value: Any) -> str:
        text = _csv_text(value, opens_line)
        return (quoted(text) if isinstance(column, Itemsets) else text).replace('"', '""')

    def as_json(nested: Nested) -> Iterator[str]:
        return ("[" + text.replace('"', '""') + "]" for text in _json_objects(nested))

    return Style(label, ", ", _PLAIN, as_json).cells(table, column)


def _csv(table: Table) -> Iterator[str]:
    table.check_apart(lambda label: _csv_text(label, False), "csv")
    columns = table.columns.values()
    line = ",".join("%s" if isinstance(column, Figures) else '"%s"' for column in columns) + "\n"
    cells = [_csv_cells(table, column, not place) for place, column in enumerate(columns)]
    return chain([",".join(table.columns) + "\n"], map(line.__mod__, zip(*cells, strict=True)))


def _as_peers_do(
    table: Table, form: str, label: Callable[[Any], str], separator: str, arrow: str
) -> tuple[str, list[str], Iterator[tuple[Any, ...]]]:
    """Returns a %-template for the items, the measures' names, and rows. Peers write no times."""
    table = table.for_people()
    table.check_apart(label, form)
    itemsets = _of_kind(table, Itemsets)
    measures = [
        name
        for name, column in table.columns.items()
        if isinstance(column, Groups) or (isinstance(column, Figures) and column.kind != "time")
    ]
    table = table._replace(columns={name: table.columns[name] for name in itemsets + measures})
    rows = Style(label, separator, _PLAIN, _json_objects).rows(table)
    return arrow.join(["%s"] * len(itemsets)), measures, rows


def _spmf(table: Table) -> Iterator[str]:
    def one_word(label: Any) -> str:
        return "_".join(printable(label).split()) or "_"

    items, names, rows = _as_peers_do(table, "spmf", one_word, " ", " ==> ")
    tags = {"support": "SUP", "regularity": "MAXPER", "confidence": "CONF"}
    measures = "".join(f" #{tags.get(name, name.upper())}: %s" for name in names)
    return map(f"{items}{measures}\n".__mod__, rows)


def _pami(table: Table) -> Iterator[str]:
    items, names, rows = _as_peers_do(table, "pami", printable, "\t", "->")
    return map(f"{items}{':%s' * len(names)} \n".__mod__, rows)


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


def export(table: Table, output_format: str, file: Any) -> None:
    """Writes to a text or a binary file, some rows at a time."""
    binary = isinstance(file, io.BufferedIOBase | io.RawIOBase)
    if output_format in TEXT_FORMATS:
        lines = TEXT_FORMATS[output_format](table)
        chunks = iter(lambda: "".join(islice(lines, LINES_AT_ONCE)), "")
        file.writelines(map(str.encode, chunks) if binary else chunks)
        return
    if not binary and (not hasattr(file, "buffer") or file.isatty()):
        raise OptionError("output_format", "parquet is not text: write it to a file")
    from .arrow import to_arrow

    file.flush()
    parquet = need("pyarrow.parquet", "a Parquet file")
    parquet.write_table(to_arrow(table, for_file=True), file if binary else file.buffer)
