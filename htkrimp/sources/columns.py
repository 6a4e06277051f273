"""Columns: finding the ones that the user names, and what names and cells look like."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model.errors import InputError, advice
from .options import Column, Options, as_typed, listing

# Patterns are left as text, as compiling them would slow the start of runs that need none.
NUMBER = r"[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]\d+)?"
MOMENT = (
    r"\[?(?:(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)"
    r"|(?:\d\d?[-/ ][A-Za-z]{3,9}[-/ ]|[A-Za-z]{3,9} \d\d?,? )\d{2,4})(?:[ T:].*)?"
    r"|\d\d?:\d\d:\d\d(?:[.,]\d+)?|[0-2]\d:[0-5]\d)\]?"
)

# The words in column names, best first, that suggest each option.
_SUGGESTIVE = {
    "transaction": "transaction transactions tid trans txn invoice order basket receipt bill"
    " ticket cart session visit member customer user id",
    "item": "item items description product products sku article stock event page name code",
    "time": "timestamp datetime date time day ts",
}
_PEOPLE = {"member", "customer", "user"}
_OTHER_WORDS = "s no nr num number list count quantity qty price unit amount total index unnamed"
_COLUMN_WORDS = frozenset(" ".join([*_SUGGESTIVE.values(), _OTHER_WORDS]).split())


def words_in(name: str) -> list[str]:
    return [
        word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\0-\x7f]+", name)
    ]


def is_column_name(cell: str) -> bool:
    """Whether it is made only of words such as `order` and `id`."""
    words = words_in(cell)
    return bool(words) and _COLUMN_WORDS.issuperset(words) and words not in (["s"], ["no"])


def are_numbers(cells: Iterable[str]) -> bool:
    return all(map(re.compile(NUMBER).fullmatch, cells))


def are_moments(cells: Iterable[str]) -> bool:
    return all(
        cell[-1:] and re.search(r"\d", cell) and re.fullmatch(MOMENT, cell) for cell in cells
    )


def _loosely(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def places_named(column: Column, names: Sequence[str]) -> list[int]:
    """Where that name is: as it is written, or else in any case and spacing."""
    name = str(column)
    return [place for place, other in enumerate(names) if other == name] or [
        place for place, other in enumerate(names) if _loosely(other) == _loosely(name)
    ]


def is_place(column: Column) -> bool:
    return isinstance(column, int) or (column.isascii() and column.isdigit())


def find_columns(
    columns: Iterable[Column], names: Sequence[str], width: int, source: str
) -> list[int]:
    """The columns' places, from 0."""
    found = []
    for column in columns:
        places = [] if isinstance(column, int) else places_named(column, names)
        if len(places) > 1:
            numbers = " and ".join(str(place + 1) for place in places)
            raise InputError(f"columns {numbers} are named {column!r}: give the number", source)
        if not places and not (is_place(column) and 1 <= int(column) <= width):
            known = f"the columns are {listing(names)}" if names else f"they are 1 to {width}"
            raise InputError(f"there is no column {column!r}: {known}", source)
        found.append(places[0] if places else int(column) - 1)
    return found


class Chosen(NamedTuple):
    """The places of the columns that the options name."""

    transaction: list[int]
    item: list[int]
    time: list[int]
    skip_columns: list[int]

    @classmethod
    def find(cls, options: Options, names: Sequence[str], width: int, source: str) -> "Chosen":
        # pandas heads its index with nothing and the other columns with 0, 1, 2. A command line
        # has only text, but "1" then means the index, which has no other name.
        unnamed = {str(place): place for place, name in enumerate(names, 1) if not name}
        skipped = tuple(unnamed.get(str(column), column) for column in options.skip_columns)
        given = (options.transaction, options.item, options.time, skipped)
        return cls(*(find_columns(columns, names, width, source) for columns in given))

    def others(self, width: int) -> list[int]:
        """The columns that may hold items."""
        taken = {*self.transaction, *self.time, *self.skip_columns}
        return [place for place in range(width) if place not in taken]


def _suggest_columns(names: Sequence[str], taken: Iterable[int] = ()) -> dict[str, list[Column]]:
    """A guess at `transaction`, `item` and `time`, for a message."""
    free = {place: words_in(name) for place, name in enumerate(names) if place not in taken}
    chosen: dict[str, list[int]] = {}
    for option in ("time", "item", "transaction"):
        hits = (
            place for word in _SUGGESTIVE[option].split() for place in free if word in free[place]
        )
        if (place := next(hits, None)) is not None:
            chosen[option] = [place]
            if free.pop(place) == ["date"] and ["time"] in free.values():
                chosen[option] += [place for place in free if free[place] == ["time"]]
    for option in ("transaction", "item"):
        if option not in chosen and free:
            chosen[option] = [min(free)]
            del free[min(free)]
    # A customer comes back, so each visit is a transaction.
    if any(_PEOPLE.intersection(words_in(names[place])) for place in chosen.get("transaction", ())):
        chosen["transaction"] += chosen.get("time", [])
    return {
        option: [names[place] or place + 1 for place in chosen[option]]
        for option in _SUGGESTIVE
        if option in chosen
    }


def unnamed_columns(names: Sequence[str], source: str, options: Options) -> InputError:
    """For a table of whose columns too few have been named."""
    known = {name: [*getattr(options, name)] for name in _SUGGESTIVE if getattr(options, name)}
    taken = find_columns(options.columns, names, len(names), source)
    guess = _suggest_columns(names, taken) | known
    ordered = {option: as_typed(guess[option]) for option in _SUGGESTIVE if option in guess}
    return InputError(
        f"this is a table with the columns {listing(names)}. Say which are which, such as"
        f" {advice(**ordered)}; or, if every cell is an item, give format='basket'",
        source,
    )
