"""Itemsets as lines of text. A label is escaped once, however many itemsets hold it."""

import os
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ..model.itemsets import Listing, Overdue
from .display import printable, quoted, show_gap, show_label, show_time

FORMULA_STARTS = ("=", "+", "-", "@")
EXTENSIONS = {".ndjson": "jsonl"} | {f".{name}": name for name in ("csv", "jsonl", "spmf", "pami")}
# Programs would take a file with such a name for what it is not.
MISLEADING = (".json", ".tsv", ".xls", ".xlsx", ".parquet", ".html", ".gz", ".bz2", ".xz", ".zst")


def plain(value: Any) -> Any:
    """A gap or a time as files hold it: a number, of seconds for a duration, or ISO text."""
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
    """JSON that a terminal can show. What has no JSON form becomes its text."""
    if type(value) is int:
        return str(value)
    if type(value) is str and value.isprintable() and '"' not in value and "\\" not in value:
        return f'"{value}"'
    import json

    text = json.dumps(ready := _json_ready(value), ensure_ascii=False)
    return text if text.isprintable() else json.dumps(ready)


class Layout(NamedTuple):
    """`line` is a %-template for the joined items, the support, the gap and the time last seen."""

    head: str
    line: str
    separator: str
    label: Callable[[Any], str]
    gap: Callable[[Any], Any] = plain
    time: Callable[[Any], Any] | None = None  # None leaves out when it was last seen
    items_last: bool = False


def _table(listing: Listing) -> Layout:
    if not listing:
        return Layout("", "", "", str)
    clock, ticks = listing.clock, listing.columns.regularities
    support = max(len("support"), len(str(listing.columns.supports[0])))
    gaps = [max(ticks)] if clock.gaps_are_ticks else ticks[:1000]
    gap = max(len("regularity"), *(len(show_gap(clock.gap(length))) for length in gaps))
    line = f"%{support}s  %{gap}s  "
    names = ["support", "regularity"]
    if listing.row_type is Overdue:
        seen = max(len("last seen"), *(len(show_time(row[3])) for row in listing.rows(0, 1000)))
        line, names = f"{line}%{seen}s  ", ["support", "silent for", "last seen"]
    line += "%s\n"
    return Layout(line % (*names, "items"), line, ", ", show_label, show_gap, show_time, True)


def _csv_label(label: Any) -> str:
    text = printable(label)
    guard = "'" * text.lstrip().startswith(FORMULA_STARTS)
    return quoted(guard + text).replace('"', '""')


def _csv(listing: Listing) -> Layout:
    # The items come first and in quotes, so that they stay one cell even for a spreadsheet that
    # splits at semicolons, where the rest of a label could otherwise start a formula.
    names = listing.row_type._fields
    line = '"%s"' + ",%s" * (len(names) - 1) + "\n"
    return Layout(",".join(names) + "\n", line, ", ", _csv_label, time=plain)


def _jsonl(listing: Listing) -> Layout:
    figures = "".join(f', "{name}": %s' for name in listing.row_type._fields[1:])
    return Layout("", '{"items": [%s]' + figures + "}\n", ", ", to_json, time=to_json)


def _spmf(listing: Listing) -> Layout:
    def one_word(label: Any) -> str:
        return "_".join(printable(label).split()) or "_"

    return Layout("", "%s #SUP: %s #MAXPER: %s\n", " ", one_word)


def _pami(listing: Listing) -> Layout:
    return Layout("", "%s:%s:%s \n", "\t", printable)


FORMATS = {"table": _table, "csv": _csv, "jsonl": _jsonl, "spmf": _spmf, "pami": _pami}


def choose_format(output_format: str | None, path: str | None) -> str:
    """The format that was asked for, or else the one that a file's name stands for."""
    if output_format is not None and output_format not in FORMATS:
        raise ValueError(
            f"output_format must be one of {', '.join(FORMATS)}, not {output_format!r}"
        )
    extension = os.path.splitext(path or "")[1].lower()
    if output_format is None and extension in MISLEADING:
        raise ValueError(
            f"htkrimp writes no {extension} files: end the name in .csv, .jsonl or .txt,"
            " or set output_format"
        )
    return output_format or EXTENSIONS.get(extension, "table")


def export(listing: Listing, output_format: str) -> Iterator[str]:
    """The text, some thousands of lines at a time."""
    layout = FORMATS[output_format](listing)
    yield layout.head
    for items, supports, gaps, *seen in listing.chunks(list(map(layout.label, listing.labels))):
        figures = [supports, gaps if listing.clock.gaps_are_ticks else map(layout.gap, gaps)]
        if seen and layout.time:
            figures.append(map(layout.time, *seen))
        joined = map(layout.separator.join, items)
        fields = [*figures, joined] if layout.items_last else [joined, *figures]
        yield "".join(map(layout.line.__mod__, zip(*fields, strict=True)))
