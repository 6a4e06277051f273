"""Finds the columns that the user names, and tells what names and cells look like."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple

from ..core.scanner import FIELD
from ..core.spelling import composed
from ..model.errors import InputError
from .base import Text
from .options import Column, Options, listing

# Patterns are left as text, as compiling them would slow the start of runs that need none.
NUMBER = r"[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]\d+)?"
_TIME_OF_DAY = r"\[?(?:\d\d?:\d\d:\d\d(?:[.,]\d+)?|[0-2]\d:[0-5]\d)\]?"
# The comma in "Juice 1,5 l" or "Size 38,5" parts no items.
DECIMAL_COMMA = r"(?<=[^\W\d] )\d+,\d{1,3}(?![\d,])|(?<![\w,])\d+,\d{1,3} ?(?:[^\W\d]|%)"
DIGITS = "0123456789"
NULLS = (  # These words stand for no value.
    *("NA", "NaN", "nan", "None", "NULL", "null", "Null", "(null)"),
    *("N/A", "n/a", "#N/A", "<NA>", r"\N"),
)


def has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def are_numbers(cells: Iterable[str]) -> bool:
    return all(map(re.compile(NUMBER).fullmatch, filterfalse(str.isdecimal, cells)))


def are_moments(cells: Iterable[str]) -> bool:
    """Tells whether all are dates, or times of day."""
    for cell in cells:
        if cell.isdigit() or not has_digit(cell):
            return False
        from .dates import is_date

        if not (re.fullmatch(_TIME_OF_DAY, cell) or is_date(cell)):
            return False
    return True


def _loosely(name: str) -> str:
    return "".join(composed(name).casefold().replace("_", " ").replace("-", " ").split())


def places_named(column: Column, names: Sequence[str]) -> list[int]:
    """Returns the places that have the name as it is written, or else in any case and spacing."""
    name = str(column)
    return [place for place, other in enumerate(names) if other == name] or [
        place for place, other in enumerate(names) if _loosely(other) == _loosely(name)
    ]


def is_place(column: Column) -> bool:
    return isinstance(column, int) or (column.isascii() and column.isdigit())


def find_columns(
    columns: Iterable[Column], names: Sequence[str], width: int, source: str, kind: str = "column"
) -> list[int]:
    """Returns the places, from 0, of the columns or of another `kind` of thing."""
    found = []
    for column in columns:
        places = [] if isinstance(column, int) else places_named(column, names)
        if len(places) > 1:
            numbers = " and ".join(str(place + 1) for place in places)
            raise InputError(f"{kind}s {numbers} are named {column!r}: give the number", source)
        if not places and not (is_place(column) and 1 <= int(column) <= width):
            known = f"the {kind}s are {listing(names)}" if names else f"they are 1 to {width}"
            raise InputError(f"there is no {kind} {column!r}: {known}", source)
        found.append(places[0] if places else int(column) - 1)
    return found


def roles_of(
    places: Iterable[int], item_role: int, items: Container[int], fields: Container[int]
) -> bytes:
    """Returns these columns' roles, for a Dialect. A column may hold both items and a field."""
    return bytes(
        (item_role if place in items else 0) | (FIELD if place in fields else 0) for place in places
    )


def mentioned_in(where: str | None, names: Sequence[str]) -> list[int]:
    """Returns the places of the columns that a condition may refer to."""
    if not where:
        return []
    code = re.sub(r"'[^']*'", "''", where).replace('""', '"')
    return [
        place
        for place, name in enumerate(names)
        if name and re.search(rf"(?i)(?<![\w.]){re.escape(name)}(?!\w)", code)
    ]


class Chosen(NamedTuple):
    """Each field holds the places of the columns that its option names."""

    transaction: list[int]
    item: list[int]
    time: list[int]
    skip_columns: list[int]
    name: list[int]
    by: list[int]
    where: list[int]

    @classmethod
    def find(cls, options: Options, names: Sequence[str], width: int, source: str) -> "Chosen":
        # pandas heads its index with nothing and the other columns with 0, 1, 2. A command line
        # has only text, but "1" then means the index, which has no other name.
        unnamed = {str(place): place for place, name in enumerate(names, 1) if not name}
        skipped = tuple(unnamed.get(str(column), column) for column in options.skip_columns)
        given = (options.transaction, options.item, options.time, skipped, options.name, options.by)
        found = [find_columns(columns, names, width, source) for columns in given]
        return cls._make([*found, mentioned_in(options.where, names)])

    @property
    def roles(self) -> dict[str, list[int]]:
        """Returns the columns that are read for something other than items, by what that is."""
        roles = "key", "time", "name", "group", "filter"
        places = self.transaction, self.time, self.name, self.by, self.where
        return dict(zip(roles, places, strict=True))

    @property
    def fields(self) -> list[int]:
        return sorted({place for places in self.roles.values() for place in places})

    def others(self, width: int) -> list[int]:
        """Returns the columns that may hold items."""
        taken = {*self.transaction, *self.time, *self.skip_columns, *self.name, *self.by}
        return [place for place in range(width) if place not in taken]

    def table(self, text: Text, names: Sequence[str], stepped: Sequence[int] = ()) -> Text:
        """Returns the text with these columns as its fields, and any that are stepped."""
        fields = sorted({*self.fields, *stepped})
        return text._replace(
            fields=[names[place] if place < len(names) else str(place + 1) for place in fields],
            roles={role: list(map(fields.index, places)) for role, places in self.roles.items()},
            stepped=list(map(fields.index, stepped)),
        )
