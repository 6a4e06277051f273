"""Turns Python's labels into the core's ids, and back.

The core's dictionary is keyed by bytes: text is its UTF-8, and the rest are numbers with a tag byte
that UTF-8 never uses. csrc/python/labels.c deals with text and whole numbers. Any other label gets
a serial number here, and is found again through a dict.
"""

import sys
from array import array
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, cast

from ..model.order import twin_of, whole_number
from ..model.transactions import is_missing
from .binding import Budget, Pointer, ffi, ints, lib, native, zeros

GROUP_MARK = chr(lib.HTK_GROUP_MARK)  # A row's group is one more of its items, with this mark.
INTEGER_MARK = "\ufdd1"  # It follows GROUP_MARK, as the groups 7 and "7" are two.
STREAM: int = lib.HTK_END
"""STREAM is the id of an item that every transaction holds."""
IGNORED: int = lib.HTK_IGNORED
FIRST_ID: int = lib.HTK_FIRST_ID
MISSING: int = lib.HTK_END
INT_TAG, OBJECT_TAG = 0xFF, 0xFE
UNUSED = 2**32 - 1
ENTRY_BYTES = 200  # A label takes about this much of the two dicts.


def as_text(group: Hashable) -> str | None:
    """Returns the label that a reader would give a group, if that equals a text or an integer."""
    if isinstance(group, str):
        return GROUP_MARK + group
    return GROUP_MARK + INTEGER_MARK + text if isinstance(text := twin_of(group), str) else None


def group_label(group: Any) -> Hashable:
    """Returns text for a str or an int, else a pair. `Labels` finds 7.0 under the text for 7."""
    if not isinstance(group, Hashable):
        raise TypeError(f"a group must be hashable, and a {type(group).__name__} is not")
    return (type(group) in (str, int) and as_text(group)) or (GROUP_MARK, group)


def is_group(label: Any) -> bool:
    start = label[0] if type(label) is tuple and len(label) == 2 else label
    return type(start) is str and start.startswith(GROUP_MARK)


def group_of(label: Any) -> Any:
    if type(label) is tuple:
        return label[1]
    return twin_of(label[2:]) if label[1:2] == INTEGER_MARK else label[1:]


def _footprint(label: object) -> int:
    parts = label if isinstance(label, tuple | frozenset) else ()
    return ENTRY_BYTES + sys.getsizeof(label) + sum(map(sys.getsizeof, parts))


class Labels:
    def __init__(self, miner: Pointer, budget: Budget) -> None:
        self._miner = miner
        self._address = int(ffi.cast("uintptr_t", miner))
        self._budget = budget
        self._ids: dict[Hashable, int] = {}
        self._objects: dict[int, Hashable] = {}  # Their keys do not give these labels back.
        self._serial = 0
        self._released: tuple[array[int], Pointer] | None = None

    def vocabulary(self) -> tuple[Any, ...]:
        """Returns the fields of an htk_vocabulary, which are valid until the next sweep."""
        self._forget()
        pandas = sys.modules.get("pandas")
        missing = getattr(pandas, "NA", None), getattr(pandas, "NaT", None)
        return self._address, self._ids, self._objects, self._resolve, *missing

    def _resolve(self, label: Hashable, admit: bool, verbatim: bool) -> int:
        """Returns the id of an object that is not in `_ids`, and adds it there if admitted."""
        key: str | int | None = None  # It is set if the label is stored under a text or an int.
        if type(label) is not tuple:  # Tuples are common, and are neither missing nor numbers.
            if not verbatim and is_missing(label):
                return MISSING
            if (number := whole_number(label)) is not None and -(2**63) <= number < 2**63:
                key = number
        elif is_group(label):
            if is_missing(label[1]):
                return MISSING
            key = as_text(label[1])
        id = IGNORED if key is None else self.find([key])[0]
        if not admit:
            return id
        if id != IGNORED:  # It comes back as it first went in.
            plain = (GROUP_MARK, group_of(key)) if isinstance(key, str) else key
            label = self._objects.get(id, plain)
        else:
            id = self._new_serial_id() if key is None else self.intern([key])[0]
        if id != IGNORED:
            self._budget.charge(_footprint(label))
            self._objects[id], self._ids[label] = label, id
        return id

    def _new_serial_id(self) -> int:
        self._serial += 1
        id = ffi.new("uint32_t *")
        self._budget.check(lib.htk_miner_intern_number(self._miner, self._serial, OBJECT_TAG, id))
        return int(id[0])

    def intern(self, labels: Iterable[Hashable], admit: bool = True) -> "array[int]":
        """Returns the labels' ids. Missing values get one too, as old checkpoints hold such."""
        listed = tuple(labels)
        ids = zeros("I", len(listed))
        self._budget.check(native.intern(self.vocabulary(), listed, admit, ids))
        return ids

    def find(self, labels: Iterable[Hashable]) -> "array[int]":
        """Returns the labels' ids, with IGNORED for an unknown one."""
        return self.intern(labels, admit=False)

    def in_use(self, ids: range) -> "array[int]":
        listed, sizes = array("I", ids), zeros("I", len(ids))
        lib.htk_miner_labels(self._miner, ints(listed), len(ids), ints(sizes))
        return array("I", [id for id, size in zip(ids, sizes, strict=True) if size != UNUSED])

    def decode(self, ids: "array[int]") -> list[Any]:
        plain: list[Any] = native.decode(self.vocabulary(), ids)
        return list(map(self._objects.get, ids, plain)) if self._objects else plain

    def presort(self, ids: "array[int]") -> None:
        with self._budget.holding(size := 48 * len(ids)):
            lib.htk_miner_presort(self._miner, ints(ids), len(ids), ints(zeros("q", size // 8)))

    def text_size(self, ids: "array[int]") -> int:
        return int(lib.htk_miner_labels(self._miner, ints(ids), len(ids), ffi.NULL))

    def sweep(self, id_limit: int) -> None:
        """Frees the ids of labels that left the window."""
        self._forget()
        self._released = ids, count = zeros("I", id_limit + 1), ffi.new("size_t *")
        self._budget.check(lib.htk_miner_sweep(self._miner, ints(ids), count))
        self._forget()

    def _forget(self) -> None:
        """Drops swept labels from the dicts. Ctrl-C may cut it short, so each use calls it."""
        if self._released and self._objects:
            ids, count = self._released
            for id in filter(self._objects.__contains__, ids[: count[0]]):
                if self._ids.pop(label := self._objects[id], None):
                    self._budget.charge(-_footprint(label))
                del self._objects[id]
        self._released = None


def _as_list(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, array):
        return values.tolist()
    return values if isinstance(values, list) else list(values)


def make_tuples(ends: "array[int]", items: "array[int]", labels: Sequence[Any]) -> Iterable[Any]:
    """Tuple i has the labels at items[ends[i]:ends[i + 1]]. Ends are int64, and items uint32."""
    return cast(list[Any], native.make_tuples(ends, items, _as_list(labels)))


def make_rows(row_type: type, fields: Sequence[Iterable[Any]]) -> Iterable[Any]:
    """Makes named tuples, given the values of each field."""
    assert not row_type.__dictoffset__  # They are made as plain tuples, then given their type.
    return cast(list[Any], native.make_rows(row_type, tuple(map(_as_list, fields))))
