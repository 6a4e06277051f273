"""A table's first rows, and how they are shown to a user who has to say what its columns are."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ...model.errors import InputError, advice, option
from ..choosing import Chosen, are_moments, are_numbers, runs_of
from ..options import Column, as_typed
from .onehot import are_counts

MOST_SHOWN = 30
NAMES_NEEDED = "a one-hot table needs a line above it with a name for every column"
_NOTHING = ("NA", "NaN", "nan", "None", "NULL", "null", "N/A", "#N/A")


class _Blank(str):
    """Stands in advice for a column that the user has to fill in."""

    __repr__ = str.__str__


class Preview(NamedTuple):
    source: str
    names: Sequence[str]  # one for each column, and empty where it has none
    rows: Sequence[Sequence[str]]  # as text, in which a missing value is empty

    def column(self, place: int) -> list[str]:
        return [row[place] if place < len(row) else "" for row in self.rows]

    @property
    def padding(self) -> str | None:
        """A word for nothing with which rows are filled up."""
        ends = (row[-1] for row in self.rows if row[1:] and row[-2] == row[-1])
        return next((end for end in ends if end in _NOTHING), None)

    def called(self, places: Sequence[int]) -> Column | list[Column]:
        """As an option names these columns."""
        names = [self.names[place] for place in places]
        plain = all(name and not name.isdigit() and self.names.count(name) == 1 for name in names)
        return as_typed(names if plain else [place + 1 for place in places])

    def times(self, places: Sequence[int]) -> list[int]:
        """Those that hold the time, if only one does, or a date and then a time of day."""
        found = [p for p in places if (cells := {*self.column(p)} - {""}) and are_moments(cells)]
        of_day = [":" in max(self.column(place))[:3] for place in found]
        dated = found and ":" not in max(self.column(found[0]))
        return found if of_day == [False] or (dated and of_day == [False, True]) else []

    def _is_id_and_item(self, places: Sequence[int], times: Sequence[int]) -> bool:
        """Whether these are a code that comes in runs of one time each, and words that do not."""
        if len(places) != 2:
            return False
        ids, items = map(self.column, places)
        return (
            4 <= runs_of(ids) == len({*zip(ids, *map(self.column, times), strict=True)})
            and all(cell[-1:].isdigit() for cell in ids)
            and len(set(items)) < len(list(groupby(items)))
            and not any(are_numbers([cell]) for cell in items)
        )

    def _ways(self, chosen: Chosen, formats: bool) -> list[str]:
        """To read it. A column is filled in only if it cannot be another."""
        free = [place for place in chosen.others(len(self.names)) if place not in chosen.item]
        times = chosen.time or self.times(free)
        rest = [place for place in free if place not in times]
        key, item = chosen.transaction, chosen.item
        if not (key or item) and self._is_id_and_item(rest, times):
            key, item = rest[:1], rest[1:]
        elif not item and times and len(rest) == 1:
            item = rest

        def flags(**columns: Sequence[int]) -> str:
            filled: dict[str, Any] = {
                name: self.called(places) if places else _Blank("COLUMN")
                for name, places in columns.items()
            }
            return advice(**filled)

        ways = []
        others = [place for place in free if not are_counts(self.column(place))]
        if formats and len(free) - len(others) >= max(2, len(others)):
            skip = f" {flags(skip_columns=others)}" if others else ""
            way = f"{advice(format='onehot')}{skip}" if any(self.names) else NAMES_NEEDED
            ways.append(f"a column for each item: {way}")
        timed = {"time": times} if times else {}
        if key or len(rest) + len(chosen.item) > 1:
            ways.append(f"rows that share an id: {flags(transaction=key, item=item, **timed)}")
        if not chosen.transaction:
            ways.append(f"an event in each row: {flags(item=item, time=times)}")
        if formats and not chosen.transaction:
            time = f" {flags(time=times)}" if times else ""
            ways.append(f"items such as column=value: {advice(format='attributes')}{time}")
            unpadded = f", and {advice(exclude=[self.padding])}" if self.padding else ""
            ways.append(f"an item in every cell: {advice(format='basket')}{time}{unpadded}")
        return ways

    def _lines(self) -> list[str]:
        rows = [["column", "name", "distinct", "first rows"]]
        for place, name in enumerate(self.names[:MOST_SHOWN]):
            cells = self.column(place)
            first = ", ".join(repr(cell[:24]) for cell in cells[:3])
            rows.append([str(place + 1), repr(name[:40])[1:-1], str(len({*cells} - {""})), first])
        if not any(self.names):
            rows[0][1] = ""
        width = max(len(row[1]) for row in rows)
        lines = [f"{a:>6}  {b:{width}}  {c:>8}  {d}" for a, b, c, d in rows]
        more = len(self.names) - MOST_SHOWN
        return lines + [f"and {more:,} more columns"] * (more > 0)

    def ask(self, chosen: Chosen, formats: bool = True) -> InputError:
        """For a table of whose columns too few have been named. JSON has no other `formats`."""
        lines = [
            f"this is a table, so say what its columns are (rows looked at: {len(self.rows)})",
            *(f"  {line}" for line in self._lines()),
            f"A COLUMN is a name or a number, and {option('skip_columns')} leaves one out. For",
            *(f"  {way}" for way in self._ways(chosen, formats and not chosen.item)),
        ]
        return InputError("\n".join(lines), self.source)
