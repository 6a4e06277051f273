"""Decides, in this one place, how a table is read, be it text, Parquet or a data frame."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import NamedTuple

from ...model.errors import InputError, advice, option
from ..choosing import DECIMAL_COMMA, Chosen
from ..options import WHITESPACE, Column, Options
from .onehot import are_totals, may_be_counts

_PANDAS_INDEX = "__index_level_"
MOST_SHOWN = 30


class _Placeholder(str):
    """A placeholder stands in advice, without quotes, for a value that the user fills in."""

    __repr__ = str.__str__


class Preview(NamedTuple):
    """A preview shows a table's first rows to a user who has to say what its columns are."""

    source: str
    names: Sequence[str]  # Each column has one, which may be empty.
    rows: Sequence[Sequence[str]]  # The cells are text, and a missing value is empty.

    def column(self, place: int) -> list[str]:
        return [row[place] if place < len(row) else "" for row in self.rows]

    def called(self, place: int) -> Column:
        """Returns the column's name if an option can find it by that, or else its number."""
        name = self.names[place]
        return name if name and not name.isdigit() and self.names.count(name) == 1 else place + 1

    def _lines(self) -> list[str]:
        rows = [["column", "name", "distinct", "first rows"]]
        for place, name in enumerate(self.names[:MOST_SHOWN]):
            cells = self.column(place)
            first = ", ".join(repr(cell[:24]) for cell in cells[:3])
            rows.append([str(place + 1), repr(name[:40])[1:-1], str(len({*cells} - {""})), first])
        width = max(len(row[1]) for row in rows)
        lines = [f"{a:>6}  {b:{width}}  {c:>8}  {d}" for a, b, c, d in rows]
        if len(self.names) > MOST_SHOWN:
            lines.append(f"and {len(self.names) - MOST_SHOWN:,} more columns")
        return lines

    def ask(self, chosen: Chosen, formats: bool = True) -> InputError:
        """Makes the error that asks the user to name the columns. JSON has no other `formats`."""
        id, item, time = (
            self.called(places[0]) if len(places) == 1 else _Placeholder("COLUMN")
            for places in (chosen.transaction, chosen.item, chosen.time)
        )
        ways = [
            f"rows that share an id: {advice(transaction=id, item=item)}",
            f"an event in each row: {advice(item=item, time=time)}",
        ]
        if formats and not chosen.item:
            columns = map(self.column, chosen.others(len(self.names)))
            if len(list(filter(may_be_counts, columns))) >= max(2, len(self.names) - 3):
                ways.append(f"a column for each item, below a header: {advice(format='onehot')}")
            ways.append(f"items such as column=value: {advice(format='attributes')}")
            ways.append(f"an item in every cell: {advice(format='basket')}")
        lines = [
            f"this is a table, so say what its columns are (rows looked at: {len(self.rows)})",
            *(f"  {line}" for line in self._lines()),
            f"A COLUMN is a name or a number, and {option('skip_columns')} leaves one out. For",
            *(f"  {way}" for way in ways),
        ]
        return InputError("\n".join(lines), self.source)


def is_bracketed(cell: str) -> bool:
    """Says whether the cell looks like a list or a set as Python, numpy or R prints one."""
    return cell[:1] + cell[-1:] in ("[]", "{}") or (cell[:2] + cell[-1:] in ("(')", '(")'))


def check_for_lists(table: Preview, place: int, keys: Sequence[int] = ()) -> None:
    """Raises if the cells of the only item column look like lists of items."""
    cells = table.column(place)
    written = {re.sub(DECIMAL_COMMA, "0", cell): cell for cell in cells if cell}
    distinct = written.keys()
    for separator in "\n,;|" + WHITESPACE:
        lists = [cell.split(separator) for cell in distinct if separator in cell]
        pieces = Counter(piece.strip() for cell in distinct for piece in cell.split(separator))
        recurring = [piece for piece, count in pieces.items() if count > 1]
        likely = 3 * len(lists) >= len(distinct) and 8 * len(recurring) >= len(lists)
        if separator == WHITESPACE:  # Most names of things have spaces, so it takes more.
            alone = [words for words in lists if distinct >= set(words)]
            row_each = len(set(zip(*map(table.column, keys), strict=True))) == len(cells)
            varied = row_each and len(set(map(len, lists))) > 1 and 2 * len(distinct) > len(cells)
            likely = likely and (varied or 2 * len(alone) > len(lists) or len(pieces) < len(lists))
        if lists and (likely or all(map(is_bracketed, distinct))):
            raise InputError(
                f"cells such as {written[separator.join(lists[0])][:60]!r} look like lists: give"
                f" {option('item_separator')} and what parts their items (a character,"
                f" whitespace or newline), or {advice(item_separator='none')} if each is one item",
                table.source,
            )


def choose_shape(
    table: Preview,
    options: Options,
    chosen: Chosen,
    flags_among: Callable[[list[int]], Collection[int]],
    lists: Collection[int] = (),
) -> tuple[str, list[int]]:
    """Returns the format, and the columns that hold items. `lists` are those of a list type.

    `flags_among` gives those that are true or false; or, where the format is one-hot, counts too.
    """
    names, format = table.names, options.format
    free = [p for p in chosen.others(len(names)) if not names[p].startswith(_PANDAS_INDEX)]
    # Under a header, a column without a name is the index that pandas writes.
    named = chosen.item or ([place for place in free if names[place]] if any(names) else free)
    if format == "onehot":
        readable = set(flags_among(named))
        for place in named:
            if place not in readable or not (chosen.item or may_be_counts(table.column(place))):
                cause = f"column {table.called(place)!r} holds neither flags nor counts"
                remedy = f"leave it out with {option('skip_columns')}, or write it as 0 and 1"
                raise InputError(f"{cause}: {remedy}", table.source)
        columns = list(map(table.column, named))
        if columns and not chosen.item and are_totals(columns[-1], columns[:-1], exact=True):
            cause = f"column {table.called(named[-1])!r} adds up the others"
            raise InputError(f"{cause}: leave it out with {option('skip_columns')}", table.source)
    if format in ("onehot", "attributes"):
        return format, named
    if not (format or chosen.item) and named and len(flags_among(named)) == len(named):
        return "onehot", named

    listed = [place for place in free if place in lists]
    items = chosen.item or (free if format == "basket" or len(free) == 1 else listed)
    if not (chosen.item or format == "basket" or len(items) == 1):
        raise table.ask(chosen)
    filled = list(islice((place for place in items if any(table.column(place))), 2))
    if len(filled) == 1 and filled[0] not in lists and options.item_separator is None:
        check_for_lists(table, filled[0], chosen.transaction)
    whole = chosen.transaction or chosen.time or options.item_separator or format == "basket"
    if len(items) == 1 < len(names) and items[0] not in lists and not whole:
        raise table.ask(chosen)
    return format or "long", items
