"""Wraps the core's maker of rules."""

import os
from array import array
from collections.abc import Callable
from typing import Any

from ..model.parameters import Share
from ..model.query import NO_LENGTH_LIMIT, Query
from .binding import Budget, Handle, copied, ffi, ints, lib, zeros
from .criterion import Tallies
from .search import Answers
from .tracer import GivenItemsets

RANKS = ("support", "confidence", "lift")


def _threshold(share: Share | None) -> list[tuple[int, int]]:
    return [divmod(part, 2**64)[::-1] for part in share or (0, 1)]


class RuleMaker(Handle):
    def __init__(
        self,
        budget: Budget,
        query: Query,
        transactions: int,
        unions: Answers,
        seed_supports: "array[int]",
        consequents: bytes,
    ) -> None:
        """`consequents` has a byte for each seed: whether a consequent may hold it."""
        allowed = ffi.from_buffer("uint8_t[]", consequents)
        fields = {
            "k": query.k or lib.HTK_ALL,
            "transactions": transactions,
            "min_confidence": _threshold(query.own.get("min_confidence")),
            "min_lift": _threshold(query.own.get("min_lift")),
            "rank": getattr(lib, f"HTK_BY_{query.rank.upper()}"),
            "max_consequent": query.own.get("max_consequent", NO_LENGTH_LIMIT),
            "consequents": allowed,
            "hash_seed": int.from_bytes(os.urandom(8)),
        }
        given = GivenItemsets(unions.bounds, unions.items)
        arguments = ffi.new("htk_rule_query *", fields), given.pointer(0, given.size)
        supports = ints(unions.supports), ints(seed_supports), len(seed_supports)
        self._create("rules", budget, budget.pointer, *arguments, *supports, needed=allowed)
        self.state: Any = lib.htk_rules_progress(self.pointer)

    def run(self, count: Callable[[GivenItemsets], Tallies]) -> None:
        """`count` is asked for the subsets that are not among the unions."""
        while True:
            while not self.state.done:
                self._budget.check(lib.htk_rules_step(self.pointer))
            if not (wanted := self.state.wanted).count:
                return
            bounds = copied("q", wanted.bounds, wanted.count + 1)
            items = copied("I", wanted.items, bounds[-1])
            tallies = count(GivenItemsets(bounds, items))
            lib.htk_rules_supply(self.pointer, tallies.pointer, tallies.criterion.width)

    @property
    def result_bytes(self) -> int:
        state = self.state
        return int(64 * state.count + 4 * (state.antecedent_items + state.consequent_items))

    def side(self, consequent: bool) -> "tuple[array[int], array[int], array[int]]":
        """Returns the bounds, items and supports of the antecedents, or of the consequents."""
        count = self.state.count
        items = self.state.consequent_items if consequent else self.state.antecedent_items
        side = zeros("q", count + 1), zeros("I", items), zeros("q", count)
        lib.htk_rules_side(self.pointer, consequent, *map(ints, side))
        return side

    def ratios(self) -> tuple["array[float]", "array[float]"]:
        """Returns the rules' confidences and their lifts."""
        ratios = zeros("d", self.state.count), zeros("d", self.state.count)
        lib.htk_rules_ratios(self.pointer, *(ffi.from_buffer("double[]", each) for each in ratios))
        return ratios

    def pick(self, by_union: "array[int]") -> "array[int]":
        by_rule = zeros("q", self.state.count)
        lib.htk_rules_pick(self.pointer, ints(by_union), ints(by_rule))
        return by_rule
