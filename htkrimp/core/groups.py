"""The binding of the core's loop that asks each group of a stream one question."""

from array import array
from collections.abc import Sequence
from typing import Any

from ..model.parameters import Share
from ..model.query import Query
from .binding import Handle, Pointer, ffi, ints, lib
from .criterion import MEASURES
from .rhythms import fraction, raise_if_given_up
from .search import Answers
from .store import Span, Store


class GroupRows:
    """The answers of all groups: an array for each htk_output, under its name.

    `items` and `groups` are places in label order.
    """

    def __init__(self) -> None:
        self.groups, self.bounds, self.items = array("I"), array("q", [0]), array("I")
        self.scores, self.regularities, self.measures = array("q"), array("q"), array("q")
        self.lifts, self.confidences = array("d"), array("d")
        self.spells, self.rhythms = array("q"), array("B")

    def answers(self) -> Answers:
        measures = [self.measures[at::MEASURES] for at in range(MEASURES)]
        return Answers(self.scores, self.regularities, self.bounds, self.items, measures)


def _included(whole: Store, items: "array[int]", query: Query) -> list[int]:
    """Finds the query's `include` among the items. An absent one gets a place that no item has."""
    ids = set(whole.labels.find(query.include))
    places = [place for place, id in enumerate(items) if id in ids] if ids else []
    return places + [len(items)] * (len(query.include) - len(places))


class GroupRun(Handle):
    """Answers for each group of `whole`, a prepared store, by loading it into the empty `part`."""

    def __init__(
        self,
        whole: Store,
        span: Span,
        part: Store,
        ids: Sequence["array[int]"],
        query: Query,
        asked: Pointer,
    ) -> None:
        """`ids` are the groups' and the items'. `asked` is an htk_query or an htk_rhythm_query."""
        self._whole, self._part = whole, part
        order = ints(ids[0] + ids[1])
        fields = {"ids": order, "groups": len(ids[0]), "items": len(ids[1])}
        include = ffi.new("uint32_t[]", _included(whole, ids[1], query))
        if ffi.typeof(asked) is ffi.typeof("htk_query *"):
            asked.include, asked.include_count = include, len(include)
            asked.tally_limit = whole.budget.limit // 80  # words: a tenth of the budget
            fields |= {
                "search": asked,
                "best": (query.items_are_answers and query.k) or lib.HTK_ALL,
            }
        else:
            fields["rhythms"] = asked
        if isinstance(query.min_support, Share):
            fields["share"] = fraction(query.min_support)
        if query.min_all_confidence is not None:
            fields["confidence"] = fraction(query.min_all_confidence)
        arguments = whole.pointer, ffi.new("htk_span *", span), ffi.new("htk_group_query *", fields)
        needed = whole, part, fields, include
        self._create("groups", whole.budget, *arguments, part.pointer, needed=needed)
        self.progress: Any = lib.htk_groups_progress(self.pointer)
        self.rows = GroupRows()
        self._charged = 0

    def step(self) -> bool:
        """Works for a moment, and returns whether there is more to do."""
        budget, size = self._budget, ffi.new("size_t *")
        if (status := lib.htk_groups_step(self.pointer)) == lib.HTK_NEEDS_SPILL:
            self._part.settle()
        else:
            budget.check(status)
        raise_if_given_up(self.progress.gave_up_at)
        for name, values in vars(self.rows).items():
            data = lib.htk_groups_take(self.pointer, getattr(lib, f"HTK_OF_{name.upper()}"), size)
            budget.charge(size[0])
            self._charged += size[0]
            values.frombytes(ffi.buffer(data, size[0]))
        self._whole.settle()  # The answers have grown, so partitions may have to be spilled.
        return not self.progress.done

    def __exit__(self, *exception: object) -> None:
        self._budget.charge(-self._charged)
        super().__exit__()
