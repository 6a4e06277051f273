"""A table's first rows, and how they are shown to a user who has to say what its columns are."""

from collections.abc import Sequence
from typing import NamedTuple

from ...model.errors import InputError, advice, option
from ..choosing import Chosen
from ..options import Column
from .onehot import may_be_counts

MOST_SHOWN = 30


class _Placeholder(str):
    """Stands in advice, without quotes, for a value that the user has to fill in."""

    __repr__ = str.__str__


class Preview(NamedTuple):
    source: str
    names: Sequence[str]  # one for each column, and empty where it has none
    rows: Sequence[Sequence[str]]  # as text, in which a missing value is empty

    def column(self, place: int) -> list[str]:
        return [row[place] if place < len(row) else "" for row in self.rows]

    def called(self, place: int) -> Column:
        """The column's name if an option can find it by that, or else its number."""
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
        """The error for a table whose columns the user has to name. JSON has no other `formats`."""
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
