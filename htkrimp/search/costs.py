"""What a query cost."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

from ..output.results import Level, Stats
from .view import StreamView


def work_of(done: Any) -> tuple[int, ...]:
    """Of an htk_search_stats."""
    pruned = done.pruned_by_support, done.pruned_by_gap, done.pruned_by_bound
    return done.rounds, done.counted, done.verified, *pruned


def stats_of(
    view: StreamView, work: Sequence[int], began: float, levels: tuple[Level, ...] = ()
) -> Stats:
    """`work` is the six counts from `rounds` on."""
    rest = *view.storage(), view.budget.peak, view.seconds_reading, perf_counter() - began, levels
    return Stats._make((str(view.resources.algorithm), *work, *rest))
