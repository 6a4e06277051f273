"""Python labels to the core's ids, and back.

The core's dictionary is keyed by bytes: text is its UTF-8, and the rest are numbers with a tag byte
that UTF-8 never uses. A batch that is all text or all ints crosses in one piece. Any other goes
label by label through a dict, which is also what gives `==` its say for arbitrary objects.
"""

import struct
import sys
from array import array
from bisect import bisect
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import accumulate, chain, islice
from typing import Any

from ..model.order import whole_number
from .binding import Budget, Pointer, ffi, ints, lib, zeros

IGNORED: int = lib.HTK_IGNORED
FIRST_ID: int = lib.HTK_FIRST_ID
INT_TAG, OBJECT_TAG = 0xFF, 0xFE
UNUSED = 2**32 - 1
PADDING: str = "\0" * lib.HTK_TEXT_PADDING
ENTRY_BYTES = 200  # a label's share of the two dicts

Rows = Sequence[Sequence[Any]]


def _encode(text: str) -> bytes:
    return str.encode(text, "utf-8", "surrogatepass")


def _flatten(rows: Rows) -> list[Any]:
    flat: list[Any] = []
    deque(map(flat.extend, rows), 0)  # the fastest of the ways to do it
    return flat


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
        self._released: tuple[array[int], Pointer] | None = None
        self._out = ffi.new("htk_interned *")

    def _intern(
        self, call: Callable[..., int], count: int, label_at: Callable[[int], Any], *arguments: Any
    ) -> "array[int] | None":
        """Calls the core, and keeps each new label that its key alone would not give back."""
        self._forget()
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
            text = _encode("\0".join([*map("\0".join, filter(None, rows)), PADDING]))
        except TypeError:
            return None
        starts: list[int] = []

        def label_at(position: int) -> Any:
            if not starts:
                starts.extend(accumulate(map(len, rows), initial=0))
            row = bisect(starts, position) - 1
            return next(islice(rows[row], position - starts[row], None))

        arguments = text, len(text) - len(PADDING), ffi.NULL, count, admit
        return self._intern(lib.htk_miner_intern, count, label_at, *arguments)

    def _intern_numbers(
        self, labels: Sequence[Any], numbers: Sequence[Any], tag: int, admit: bool
    ) -> "array[int] | None":
        count = len(numbers)
        try:
            packed = struct.Struct(f"{count}q").pack(*numbers)
        except (TypeError, struct.error):
            return None
        arguments = ffi.from_buffer("int64_t[]", packed), count, tag, admit
        return self._intern(lib.htk_miner_intern_numbers, count, labels.__getitem__, *arguments)

    def _intern_strangers(self, labels: Iterable[Any], admit: bool) -> dict[Hashable, int]:
        """The ids of distinct labels that are not in the dict. Those that are admitted enter it."""
        texts, numbers, objects = {}, {}, []
        for label in labels:
            if isinstance(label, str) and len(text := _encode(label)) <= lib.HTK_MAX_LABEL:
                texts[label] = text
            elif (number := whole_number(label)) is not None and -(2**63) <= number < 2**63:
                numbers[label] = number
            else:
                objects.append(label)
        serials = range(self._serial, self._serial + len(objects))
        self._serial = serials.stop

        text, sizes = b"".join([*texts.values(), PADDING.encode()]), list(map(len, texts.values()))
        arguments = text, sum(sizes), sizes, len(sizes), admit
        groups = (
            self._intern(lib.htk_miner_intern, len(texts), list(texts).__getitem__, *arguments),
            self._intern_numbers(list(numbers), list(numbers.values()), INT_TAG, admit),
            self._intern_numbers(serials, serials, OBJECT_TAG, admit),
        )
        ids = array("I", chain.from_iterable(filter(None, groups)))
        found = dict(zip([*texts, *numbers, *objects], ids, strict=True))
        # A twin that came in a batch is the label that went in first.
        twins = self.decode(ids[: len(ids) - len(objects)]) if admit else []
        for id, label in zip(ids, [*twins, *objects] if admit else [], strict=False):
            if id != IGNORED:
                self._budget.charge(_footprint(label))
                self._objects[id], self._ids[label] = label, id
        return found

    def intern_alike(self, rows: Rows, count: int, admit: bool = True) -> "array[int] | None":
        """The ids of `count` labels in rows, if they are all text or all ints."""
        if not count:
            return zeros("I", 0)
        first = next(chain.from_iterable(rows))
        if isinstance(first, str):
            return self._intern_text(rows, count, admit)
        if not hasattr(first, "__index__"):
            return None
        flat = _flatten(rows)
        return self._intern_numbers(flat, flat, INT_TAG, admit)

    def intern(self, rows: Rows, count: int, admit: bool = True) -> "array[int]":
        if (alike := self.intern_alike(rows, count, admit)) is not None:
            return alike
        self._forget()
        flat = _flatten(rows)
        ids: list[Any] = list(map(self._ids.get, flat))
        if not all(ids):
            missing = [place for place, id in enumerate(ids) if not id]
            found = self._intern_strangers(dict.fromkeys(map(flat.__getitem__, missing)), admit)
            for place in missing:
                ids[place] = found[flat[place]]
        return array("I", ids)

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
        starts = accumulate((size % UNUSED + 1 for size in sizes), initial=0)
        return [
            text[start : start + size % UNUSED] for start, size in zip(starts, sizes, strict=False)
        ]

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
        self._forget()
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

    def sweep(self, id_limit: int) -> None:
        """Frees the ids of labels that left the window."""
        self._forget()
        self._released = ids, count = zeros("I", id_limit + 1), ffi.new("size_t *")
        self._budget.check(lib.htk_miner_sweep(self._miner, ints(ids), count))
        self._forget()

    def _forget(self) -> None:
        """Ctrl-C may cut this short, so every use of the dicts starts by finishing it."""
        if self._released and self._objects:
            ids, count = self._released
            for id in filter(self._objects.__contains__, ids[: count[0]]):
                if self._ids.pop(label := self._objects[id], None):
                    self._budget.charge(-_footprint(label))
                del self._objects[id]
        self._released = None
