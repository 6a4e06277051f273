"""The names to show for items that are mined by id."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Annotated, Any, TypedDict

from ..util.extras import need
from .errors import InputError, option
from .keywords import Option
from .order import twin_of
from .transactions import is_missing, is_table

Names = Mapping[Hashable, str]


def _text_pairs(lines: list[str]) -> Iterable[Any]:
    import csv

    opening = list(filter(str.strip, lines[:100]))
    marks = [mark for mark in "\t,;|" if all(mark in line for line in opening)]
    rows: Iterable[list[str]] = (line.split(None, 1) for line in lines)
    if marks and opening:
        rows = csv.reader(lines, delimiter=min(marks, key=opening[0].index), strict=True)
    return [(row[0].strip(), row[1]) for row in rows if len(row) > 1]


def _table_pairs(table: Any) -> Iterable[Any]:
    first_two = list(getattr(table, "column_names", table.columns))[:2]
    columns = [table[name] for name in first_two]
    lists = [each.to_pylist() if hasattr(each, "to_pylist") else list(each) for each in columns]
    return zip(*lists, strict=True) if len(lists) == 2 else ()


def _file_pairs(path: str) -> Iterable[Any]:
    if path.lower().endswith(".parquet"):
        return _table_pairs(need("pyarrow.parquet", "a Parquet file of names").read_table(path))
    import csv
    import json

    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            if not path.lower().endswith(".json"):
                return _text_pairs(list(file))
            names = json.load(file)
    except (ValueError, RecursionError, csv.Error) as error:
        cause = f"{option('names')} takes UTF-8 CSV, or in JSON one object of ids and names"
        raise InputError(f"{cause}: {error}", path) from None
    if not isinstance(names, dict) or {dict, list} & set(map(type, names.values())):
        raise InputError(f"JSON for {option('names')} must be one object of ids and names", path)
    return names.items()


def parse_names(given: Any, name: str) -> Names:
    """From a mapping; or from the first two columns of a table or a file, an id and its name."""
    if is_file := isinstance(given, str | os.PathLike):
        pairs = _file_pairs(os.fspath(given))
    elif is_table(given):
        pairs = _table_pairs(given)
    elif callable(getattr(given, "items", None)):  # a pandas Series is no Mapping
        pairs = given.items()
    else:
        raise TypeError(f"{option(name)} must be a mapping, a table or a path, not {given!r:.60}")
    texts = ((label, str(text)) for label, text in pairs if not is_missing(text))
    names = {label: tidy for label, text in texts if (tidy := " ".join(text.split()))}
    if not names and (is_file or is_table(given)):
        cause = f"{option(name)} needs two columns: ids, and their names"
        raise InputError(cause, os.fspath(given) if is_file else None)
    return names


class NameKeywords(TypedDict, total=False):
    names: Annotated[
        Any,
        Option(
            parse_names,
            "a look-up table of the names to show for items: ids in its first column, and names"
            " in its second",
            "FILE",
        ),
    ]


def merged(earlier: Names, later: Names) -> Names:
    """The later name wins, also over that of the id's twin."""
    if not (earlier and later):
        return earlier or later
    kept = {label: name for label, name in earlier.items() if twin_of(label) not in later}
    return kept | {**later}


def names_of(labels: Iterable[Hashable], names: Names) -> Names:
    """The names of the labels that have one. A file's id 7 is text, and also names the number."""
    found = ((label, names.get(label) or names.get(twin_of(label))) for label in labels)
    return {label: name for label, name in found if name}


def told_apart(names: Names, among: Names) -> Names:
    """The names, with the id after each one that several of `among` have."""
    uses = Counter(among.values())
    return {label: f"{name} ({label})" if uses[name] > 1 else name for label, name in names.items()}
