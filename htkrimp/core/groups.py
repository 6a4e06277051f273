"""Wraps the core's loop that loads each group of a stream, and can answer the small ones."""

from array import array
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from ..model.parameters import Share
from .binding import Handle, Pointer, ffi, fraction, ints, lib, zeros
from .criterion import MEASURES
from .rhythms import RHYTHM_BYTES, RhythmRows
from .search import Answers
from .store import Span, Store

MOST_ROOM = 16_384
_ARRAYS = (
    *((name, "I", 1) for name in ("groups", "items")),
    *((name, "q", 1) for name in ("bounds", "supports", "regularities")),
    *((name, "d", 1) for name in ("lifts", "confidences")),
    *(("measures", "q", MEASURES), ("rhythms", "B", RHYTHM_BYTES)),
)


class Members(NamedTuple):
    """The members are some groups of a stream and the items that matter, in label order."""

    group_ids: "array[int]"
    item_ids: "array[int]"
    items: list[Hashable]
    first: int = 0
    min_support: int | Share = 1
    include: Sequence[int] = ()
    """The included items are given as ascending places in `items`."""


class GroupLoader(Handle):
    """A loader puts groups of the prepared store `whole` into the empty `part`. See htk_groups."""

    def __init__(self, whole: Store, span: Span, part: Store, members: Members) -> None:
        groups, items, _, first, least, include = members
        self._include = ffi.new("uint32_t[]", include)
        self._part, ids = part, ints(items + groups)
        support = (1, fraction(least)) if isinstance(least, Share) else (least,)
        fields = ids, len(groups), len(items), first, *support
        selection = ffi.new("htk_group_selection *", fields)
        arguments = whole.pointer, ffi.new("htk_span *", span), selection, part.pointer
        self._create("groups", part.budget, *arguments, needed=(whole, part))
        self.progress: Any = lib.htk_groups_progress(self.pointer)
        room = min(MOST_ROOM, part.budget.limit // 4096)
        self._arrays = {name: zeros(code, (room + 1) * width) for name, code, width in _ARRAYS}
        self.answers = ffi.new("htk_group_answers *", [room])
        for name, values in self._arrays.items():
            setattr(self.answers, name, ffi.cast("void *", values.buffer_info()[0]))

    def step(self, search: Pointer = ffi.NULL, rhythms: Pointer = ffi.NULL) -> None:
        status = lib.htk_groups_step(self.pointer, search, rhythms, self.answers)
        if status == lib.HTK_NEEDS_SPILL:
            self._part.settle()
        else:
            self._budget.check(status)

    def rows(self, name: str, width: int = 1) -> "array[Any]":
        """Returns the last step's part of an array of htk_group_answers."""
        return self._arrays[name][: width * self.progress.rows]

    def _itemsets(self) -> tuple["array[int]", "array[int]"]:
        bounds = self._arrays["bounds"][: self.progress.rows + 1]
        return bounds, self._arrays["items"][: bounds[-1]]

    def search(self, asked: Pointer) -> Answers:
        """Takes a step with this htk_query. The answers' items are places."""
        asked.include, asked.include_count = self._include, len(self._include)
        asked.tally_limit = self._budget.limit // 80  # Words of 8 bytes take a tenth of it.
        self.step(search=asked)
        measures = self.rows("measures", MEASURES)
        columns = [measures[at::MEASURES] for at in range(MEASURES)]
        return Answers(self.rows("supports"), self.rows("regularities"), *self._itemsets(), columns)

    def rhythms(self, asked: Pointer) -> RhythmRows:
        """Takes a step with this htk_rhythm_query."""
        self.step(rhythms=asked)
        return RhythmRows(memoryview(self.rows("rhythms", RHYTHM_BYTES)), *self._itemsets())

    def ratios(self) -> tuple["array[float]", "array[float]"]:
        return self.rows("lifts"), self.rows("confidences")
