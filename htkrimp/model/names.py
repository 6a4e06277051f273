"""Reads and looks up the names to show for items that are mined by id."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import filterfalse
from typing import Annotated, Any, TypedDict

from ..util.extras import need
from .errors import InputError, OptionError, option
from .keywords import Option
from .order import twin_of
from .transactions import is_missing, is_table

Names = Mapping[Hashable, str]


def _text_rows(lines: list[str]) -> list[Any]:
    import csv

    opening = list(filter(str.strip, lines[:100]))
    marks = [mark for mark in "\t,;|" if all(mark in line for line in opening)]
    rows: Iterable[list[str]] = (line.split(None, 1) for line in lines)
    if marks and opening:
        rows = csv.reader(lines, delimiter=min(marks, key=opening[0].index), strict=True)
    return [[cell.strip() for cell in row] for row in rows if len(row) > 1]


def _file_rows(path: str) -> list[Any]:
    import csv
    import json

    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            if not path.lower().endswith(".json"):
                return _text_rows(list(file))
            names = json.load(file)
    except (ValueError, RecursionError, csv.Error) as error:
        cause = f"{option('names')} takes UTF-8 CSV, or in JSON one object of ids and names"
        raise InputError(f"{cause}: {error}", path) from None
    if not isinstance(names, dict) or {dict, list} & set(map(type, names.values())):
        raise InputError(f"JSON for {option('names')} must be one object of ids and names", path)
    return list(names.items())


def _places(header: list[Any], columns: Any) -> list[int]:
    """Finds the column of the ids, and then those of the names."""
    wanted = [columns] if isinstance(columns, str) else list(columns or ())
    for column in wanted:
        if column not in header:
            known = ", ".join(map(repr, header[:30]))
            raise OptionError("names_columns", f"must be among {known}, not {column!r}")
    places = list(map(header.index, wanted)) or [1]
    return places if len(places) > 1 else [0, *places]


def _table_rows(table: Any, columns: Any) -> Iterable[Any]:
    header = list(getattr(table, "column_names", table.columns))
    cells = [table[header[at]] for at in _places(header, columns)] if len(header) > 1 else []
    return zip(*(it.to_pylist() if hasattr(it, "to_pylist") else it for it in cells), strict=True)


def parse_names(given: Any, name: str, columns: Any = None) -> Names:
    """Takes a mapping, or else a table or a file with a column of ids and some of names."""
    path = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    if path and path.lower().endswith(".parquet"):
        given = need("pyarrow.parquet", "a Parquet file of names").read_table(path)
    if is_table(given):
        rows = _table_rows(given, columns)
    elif path is not None:
        whole = _file_rows(path)
        places = _places(list(whole[0]) if whole else [], columns)
        rows = ([row[at] for at in places] for row in whole if len(row) > max(places))
    elif callable(getattr(given, "items", None)):  # A pandas Series is no Mapping.
        rows = given.items()
    else:
        raise TypeError(f"{option(name)} must be a mapping, a table or a path, not {given!r:.60}")
    texts = ((id, " ".join(map(str, filterfalse(is_missing, parts)))) for id, *parts in rows)
    names = {id: tidy for id, text in texts if (tidy := " ".join(text.split()))}
    if not names and (path or is_table(given)):
        raise InputError(f"{option(name)} needs two columns: ids, and their names", path)
    return names


def _check_columns(columns: Any, name: str, names: Any) -> None:
    if names is None:
        raise OptionError(name, f"needs {option('names')}")


_NAMES = "a look-up table of the names to show for items: by default, ids and then names"
_COLUMNS = "the column of names in that table; or that of its ids, and then those of the names"


class NameKeywords(TypedDict, total=False):
    names: Annotated[Any, Option(parse_names, _NAMES, "FILE", needs=("names_columns",))]
    names_columns: Annotated[
        str | Iterable[str] | None,
        Option(_check_columns, _COLUMNS, "NAME", repeated=True, verbatim=True, needs=("names",)),
    ]


def merged(earlier: Names, later: Names) -> Names:
    """The later name wins, also over that of the id's twin."""
    if not (earlier and later):
        return earlier or later
    kept = {label: name for label, name in earlier.items() if twin_of(label) not in later}
    return kept | {**later}


def names_of(labels: Iterable[Hashable], names: Names) -> Names:
    """Returns the names that the labels have. A file's id 7 is text, and also names the number."""
    found = ((label, names.get(label) or names.get(twin_of(label))) for label in labels)
    return {label: name for label, name in found if name}


def told_apart(names: Names, among: Names) -> Names:
    """Returns the names, with the id after each one that several of `among` have."""
    uses = Counter(among.values())
    return {label: f"{name} ({label})" if uses[name] > 1 else name for label, name in names.items()}
