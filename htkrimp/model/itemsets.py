"""Itemsets in the core's compact arrays. They become Python objects only when they are read."""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat, starmap
from operator import add, getitem, itemgetter, sub
from typing import Any, NamedTuple

from .clock import Clock, Gap, Time

CHUNK = 16_384  # itemsets that are made at a time


class Itemset(NamedTuple):
    """Items in label order, how many transactions hold them all, and their longest absence."""

    items: tuple[Any, ...]
    support: int
    regularity: Gap


class Overdue(NamedTuple):
    """An itemset that was regular until `last_seen`. Its regularity is its present silence."""

    items: tuple[Any, ...]
    support: int
    regularity: Gap
    last_seen: Time


class Columns(NamedTuple):
    """Itemset i has the labels at items[bounds[i]:bounds[i + 1]]. Regularities are in ticks."""

    supports: "array[int]"
    regularities: "array[int]"
    bounds: "array[int]"
    items: "array[int]"
    links: "tuple[array[int], array[int]] | None" = None
    """If each itemset of the first chunk is an earlier one and an item: which, from 1, and that."""


class Listing:
    """Columns with what gives them meaning.

    No Python code runs for each itemset here: that would cost more than finding them did.
    """

    def __init__(
        self, columns: Columns, labels: Sequence[Hashable], clock: Clock, overdue_at: int | None
    ) -> None:
        self.columns = columns
        self.labels = labels
        self.clock = clock
        self._overdue_at = overdue_at
        self.row_type: Any = Itemset if overdue_at is None else Overdue

    def __len__(self) -> int:
        return len(self.columns.supports)

    def _items(self, start: int, stop: int, labels: Sequence[Any]) -> Iterable[tuple[Any, ...]]:
        """Each itemgetter gets two indexes more, as it gives a tuple only for several."""
        _, _, bounds, items, links = self.columns
        # In a third of the time that slices take.
        if links and not start and min(stop, len(self)) == len(links[0]):
            made: list[tuple[Any, ...]] = [()]
            tips = zip(itemgetter(*links[1], 0, 0)(labels))
            made.extend(map(add, map(made.__getitem__, links[0]), tips))
            return made[1:]
        ends = bounds[start : stop + 1]
        flat: Any = itemgetter(*items[ends[0] : ends[-1]], 0, 0)(labels) if labels else ()
        offsets = map(sub, ends, repeat(ends[0])) if start else ends
        return map(getitem, repeat(flat), starmap(slice, pairwise(offsets)))

    def fields(self, start: int, stop: int, labels: Sequence[Any]) -> list[Iterable[Any]]:
        """The values of each field for some rows, with `labels` standing in for the real ones."""
        gaps = self.columns.regularities[start:stop]
        fields: list[Iterable[Any]] = [
            self._items(start, stop, labels),
            self.columns.supports[start:stop],
            gaps if self.clock.gaps_are_ticks else map(self.clock.gap, gaps),
        ]
        if self._overdue_at is not None:
            fields.append(map(self.clock.time, map(sub, repeat(self._overdue_at), gaps)))
        return fields

    def chunks(self, labels: Sequence[Any]) -> Iterator[list[Iterable[Any]]]:
        return (self.fields(start, start + CHUNK, labels) for start in range(0, len(self), CHUNK))

    def _rows(self, fields: list[Iterable[Any]]) -> Iterator[Any]:
        # Unlike map, this makes no tuple of arguments for each call: zip re-uses its own.
        arguments = zip(repeat(self.row_type), zip(*fields, strict=True))
        return starmap(tuple.__new__, arguments)

    def rows(self, start: int, stop: int) -> Iterator[Any]:
        return self._rows(self.fields(start, stop, self.labels))

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(map(self._rows, self.chunks(self.labels)))
