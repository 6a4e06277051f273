"""The core's maker of rules."""

import os
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple

from ..model.parameters import Share
from .binding import Budget, Handle, Pointer, ffi, ints, lib, zeros
from .criterion import Tallies
from .search import Answers
from .tracer import GivenItemsets

RANKS = {
    "support": lib.HTK_BY_SUPPORT,
    "confidence": lib.HTK_BY_CONFIDENCE,
    "lift": lib.HTK_BY_LIFT,
}


class RuleLimits(NamedTuple):
    rank: str = "support"
    min_confidence: Share = Share(0, 1)
    min_lift: Share = Share(0, 1)
    max_consequent: int = 2**32 - 1


class Side(NamedTuple):
    """The rules' antecedents, or their consequents."""

    bounds: "array[int]"
    items: "array[int]"
    supports: "array[int]"


def _threshold(share: Share) -> list[tuple[int, int]]:
    return [divmod(part, 2**64)[::-1] for part in share]


class RuleMaker(Handle):
    def __init__(
        self,
        budget: Budget,
        k: int | None,
        limits: RuleLimits,
        transactions: int,
        unions: Answers,
        seed_supports: "array[int]",
        consequents: bytes,
    ) -> None:
        """`consequents` has a byte for each seed: whether a consequent may hold it."""
        self._budget = budget
        allowed = ffi.from_buffer("uint8_t[]", consequents)
        query = {
            "k": k or lib.HTK_ALL,
            "transactions": transactions,
            "min_confidence": _threshold(limits.min_confidence),
            "min_lift": _threshold(limits.min_lift),
            "rank": RANKS[limits.rank],
            "max_consequent": limits.max_consequent,
            "consequents": allowed,
            "hash_seed": int.from_bytes(os.urandom(8)),
        }
        given = GivenItemsets(unions.bounds, unions.items)
        arguments = ffi.new("htk_rule_query *", query), given.pointer(0, given.size)
        supports = ints(unions.supports), ints(seed_supports), len(seed_supports)
        self._create(
            "rules", budget, budget.pointer, *arguments, *supports, needed=(budget, allowed)
        )
        self.state: Any = lib.htk_rules_progress(self.pointer)

    def run(self, count: Callable[[GivenItemsets], Tallies]) -> None:
        """`count` is asked for the subsets that are not among the unions."""
        while True:
            while not self.state.done:
                self._budget.check(lib.htk_rules_step(self.pointer))
            if not (wanted := self.state.wanted).count:
                return
            bounds = array("q", ffi.buffer(wanted.bounds, 8 * (wanted.count + 1))[:])
            items = array("I", ffi.buffer(wanted.items, 4 * bounds[-1])[:])
            tallies = count(GivenItemsets(bounds, items))
            lib.htk_rules_supply(self.pointer, tallies.pointer, tallies.criterion.width)

    @property
    def result_bytes(self) -> int:
        state = self.state
        return int(64 * state.count + 4 * (state.antecedent_items + state.consequent_items))

    def side(self, consequent: bool) -> Side:
        count = self.state.count
        items = self.state.consequent_items if consequent else self.state.antecedent_items
        side = Side(zeros("q", count + 1), zeros("I", items), zeros("q", count))
        lib.htk_rules_side(self.pointer, consequent, *map(ints, side))
        return side

    def ratios(self) -> tuple["array[float]", "array[float]"]:
        """Returns the rules' confidences and their lifts."""
        ratios = array("d", [0]) * self.state.count, array("d", [0]) * self.state.count
        pointers: list[Pointer] = [ffi.from_buffer("double[]", each) for each in ratios]
        lib.htk_rules_ratios(self.pointer, *pointers)
        return ratios

    def pick(self, by_union: "array[int]") -> "array[int]":
        by_rule = zeros("q", self.state.count)
        lib.htk_rules_pick(self.pointer, ints(by_union), ints(by_rule))
        return by_rule
