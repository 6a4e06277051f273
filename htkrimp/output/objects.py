"""Where a result's arrays become Python objects.

No Python code runs for each row here: that would cost more than finding the rows did.
"""

from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat, starmap
from operator import getitem, itemgetter, sub
from typing import Any


def cut(flat: Sequence[Any], ends: "array[int]") -> Iterable[Any]:
    """The slices of `flat` between neighbouring ends, the first of which stands for its start."""
    offsets = map(sub, ends, repeat(ends[0])) if ends[0] else ends
    return map(getitem, repeat(flat), starmap(slice, pairwise(offsets)))


def make_tuples(
    ends: "array[int]", items: "array[int]", labels: Sequence[Any]
) -> Iterable[tuple[Any, ...]]:
    """Tuple i has the labels at items[ends[i]:ends[i + 1]]."""
    # Two indexes more, as an itemgetter gives a tuple only for several.
    return cut(itemgetter(*items[ends[0] : ends[-1]], 0, 0)(labels) if labels else (), ends)


def make_rows(row_type: type, fields: Sequence[Iterable[Any]]) -> Iterable[Any]:
    """Named tuples, from the values of each field."""
    return map(tuple.__new__, repeat(row_type), zip(*fields, strict=True))
