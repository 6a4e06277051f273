"""Python labels to the core's ids, and back.

The core's dictionary is keyed by bytes: text is its UTF-8, and the rest are numbers with a tag byte
that UTF-8 never uses. A batch that is all text or all ints crosses in one piece. Any other goes
label by label through a dict, which is also what gives `==` its say for arbitrary objects.
"""

import sys
from array import array
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate, chain
from typing import Any

from ..order import whole_number
from .binding import Budget, Pointer, ffi, ints, lib, zeros

IGNORED: int = lib.HTK_IGNORED
FIRST_ID: int = lib.HTK_FIRST_ID
INT_TAG, OBJECT_TAG = 0xFF, 0xFE
UNUSED = 2**32 - 1
PADDING = bytes(8)
ENTRY_BYTES = 200  # a label's share of the two dicts

Rows = Sequence[Sequence[Any]]


def _encode(text: str) -> bytes:
    return str.encode(text, "utf-8", "surrogatepass")


def _footprint(label: object) -> int:
    parts = label if isinstance(label, tuple | frozenset) else ()
    return ENTRY_BYTES + sys.getsizeof(label) + sum(map(sys.getsizeof, parts))


class Labels:
    def __init__(self, miner: Pointer, budget: Budget) -> None:
        self._miner = miner
        self._budget = budget
        self._ids: dict[Hashable, int] = {}
        self._objects: dict[int, Hashable] = {}  # by id: labels as they went in
        self._serial = 0
        self._out = ffi.new("htk_interned *")

    def _intern(
        self, call: Callable[..., int], count: int, label_at: Callable[[int], Any], *arguments: Any
    ) -> "array[int] | None":
        """Calls the core, and keeps each new label that its key alone would not give back."""
        ids, fresh = zeros("I", count), zeros("I", count)
        self._out.ids, self._out.fresh = _pinned = ints(ids), ints(fresh)
        status = call(self._miner, *arguments, self._out)
        for position in fresh[: self._out.fresh_count]:
            label = label_at(position)
            if type(label) is not str and type(label) is not int:
                self._objects[ids[position]] = label
        if status == lib.HTK_INVALID:
            return None
        self._budget.check(status)
        return ids

    def _intern_text(self, rows: Rows, count: int, admit: bool) -> "array[int] | None":
        try:
            text = _encode("\0".join([*map("\0".join, filter(None, rows)), "\0" * len(PADDING)]))
        except TypeError:
            return None
        flat: list[Any] = []

        def label_at(position: int) -> Any:
            if not flat:
                deque(map(flat.extend, rows), 0)
            return flat[position]

        size = len(text) - len(PADDING)
        return self._intern(
            lib.htk_miner_intern, count, label_at, text, size, ffi.NULL, count, admit
        )

    def _intern_numbers(
        self, labels: list[Any], numbers: list[Any], tag: int, admit: bool
    ) -> "array[int] | None":
        packed = array("q")
        try:
            packed.fromlist(numbers)
        except (TypeError, OverflowError):
            return None
        call, count = lib.htk_miner_intern_numbers, len(packed)
        return self._intern(call, count, labels.__getitem__, ints(packed), count, tag, admit)

    def _intern_one(self, label: Any, admit: bool) -> int:
        if label in self._ids:
            return self._ids[label]
        ids = None
        if isinstance(label, str):
            text = _encode(label)
            arguments = text + PADDING, len(text), [len(text)], 1, admit
            ids = self._intern(lib.htk_miner_intern, 1, [label].__getitem__, *arguments)
        elif (number := whole_number(label)) is not None:
            ids = self._intern_numbers([label], [number], INT_TAG, admit)
        if ids is None:  # also text or an int that is too long for a key
            self._serial += 1
            ids = self._intern_numbers([self._serial], [self._serial], OBJECT_TAG, admit)
        assert ids is not None
        if ids[0] != IGNORED and admit:
            # A twin that came in a batch is the label that went in first.
            known = self._objects.get(ids[0], self._decode_key(ids[0], label))
            self._budget.charge(_footprint(known))
            self._objects[ids[0]], self._ids[known] = known, ids[0]
        return ids[0]

    def _decode_key(self, id: int, otherwise: Hashable) -> Hashable:
        key = self._keys(array("I", [id]))[0]
        return otherwise if key[-1:] == bytes([OBJECT_TAG]) else self._label_of(key)

    def intern_alike(self, rows: Rows, count: int, admit: bool = True) -> "array[int] | None":
        """The ids of `count` labels in rows, if they are all text or all ints."""
        if not count:
            return zeros("I", 0)
        if isinstance(next(chain.from_iterable(rows)), str):
            return self._intern_text(rows, count, admit)
        flat: list[Any] = []
        deque(map(flat.extend, rows), 0)
        return self._intern_numbers(flat, flat, INT_TAG, admit)

    def intern(self, rows: Rows, count: int, admit: bool = True) -> "array[int]":
        ids = self.intern_alike(rows, count, admit)
        if ids is not None:
            return ids
        known = self._ids.get
        labels = chain.from_iterable(rows)
        return array("I", [known(label) or self._intern_one(label, admit) for label in labels])

    def find(self, labels: Sequence[Hashable]) -> "array[int]":
        """Ids, or IGNORED, without admitting anything."""
        return self.intern([labels], len(labels), admit=False)

    def _read(self, ids: "array[int]") -> tuple[bytearray, "array[int]"]:
        sizes = zeros("I", len(ids))
        arguments = self._miner, ints(ids), len(ids)
        text = bytearray(lib.htk_miner_labels(*arguments, ffi.NULL, ffi.NULL))
        lib.htk_miner_labels(*arguments, ffi.from_buffer(text), ints(sizes))
        return text, sizes

    def _keys(self, ids: "array[int]") -> list[bytearray]:
        text, sizes = self._read(ids)
        starts = accumulate((size + 1 for size in sizes), initial=0)
        return [text[start : start + size] for start, size in zip(starts, sizes, strict=False)]

    @staticmethod
    def _label_of(key: bytearray) -> Hashable:
        if key[-1:] == bytes([INT_TAG]):
            return int.from_bytes(key[:-1], "little", signed=len(key) > 8)
        if key[-1:] == bytes([OBJECT_TAG]):  # a failure left it with no object, and in no row
            return bytes(key)
        return key.decode("utf-8", "surrogatepass")

    def in_use(self, ids: range) -> "array[int]":
        sizes = self._read(array("I", ids))[1]
        return array("I", [id for id, size in zip(ids, sizes, strict=True) if size != UNUSED])

    def decode(self, ids: "array[int]") -> list[Any]:
        objects = self._objects
        if not objects:
            text = self._read(ids)[0]
            if INT_TAG not in text and OBJECT_TAG not in text and text.count(0) == len(ids):
                return text.decode("utf-8", "surrogatepass").split("\0")[:-1]
        return [
            objects[id] if id in objects else self._label_of(key)
            for id, key in zip(ids, self._keys(ids), strict=True)
        ]

    def text_size(self, ids: "array[int]") -> int:
        return int(lib.htk_miner_labels(self._miner, ints(ids), len(ids), ffi.NULL, ffi.NULL))

    def forget(self, ids: "array[int]") -> None:
        for id in filter(self._objects.__contains__, ids if self._objects else ()):
            label = self._objects.pop(id)
            if self._ids.pop(label, None):
                self._budget.charge(-_footprint(label))
