"""Why a query found fewer than k itemsets, and which gap would help."""

from datetime import timedelta

from .clock import Clock
from .core.binding import Budget
from .core.search import Summaries
from .core.store import Summary
from .parameters import DURATION_UNITS, format_amount
from .query import NO_GAP_LIMIT, Extent, Query
from .results import Shortfall
from .settings import Meaning


def _round_up(number: int) -> int:
    """To two significant digits."""
    step: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // step) * step


def _typeable_gap(ticks: int, clock: Clock, as_duration: bool) -> int | str:
    if not as_duration:
        return _round_up(-(-ticks // clock.scale))
    microseconds = ticks * 10**6 // clock.scale if clock.kind == "number" else ticks
    units = [(unit, size) for unit, size in DURATION_UNITS.items() if unit != "w"]
    unit, size = next((unit for unit in units if 2 * unit[1] <= microseconds), units[-1])
    return f"{_round_up(-(-microseconds // size))}{unit}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def explain_shortfall(
    budget: Budget,
    meaning: Meaning,
    clock: Clock,
    query: Query,
    extent: Extent,
    found: int,
    everything: Summary,
    items: Summaries,
    closed_at: int | None,
) -> Shortfall:
    """`everything` is the stream's own summary, and labels were admitted until `closed_at`."""
    if not extent.transactions:
        return Shortfall("There are no transactions.")
    assert query.k is not None
    needed_gap, occurring, irregular = items.survey(budget, query, extent)
    constraints = [
        name
        for name, default in Query._field_defaults.items()
        if name not in ("k", "max_gap", "ties", "end") and getattr(query, name) != default
    ]
    under = f" under {' and '.join(constraints)}" if constraints else ""
    opening = f"Only {_count(found, 'itemset')}" if found else "No itemset"
    if extent.max_gap == NO_GAP_LIMIT or extent.max_gap >= extent.end - extent.start:
        return Shortfall(f"{opening} occur{'s' * (found < 2)}{under}.")

    def shown(ticks: int) -> str:
        return format_amount(clock.gap(ticks))

    verb = "is" if found < 2 else "are"
    sentences = [f"{opening} {verb} regular at a gap of {shown(extent.max_gap)}{under}."]
    silence = max(everything.longest, everything.first - extent.start, extent.end - everything.last)
    if silence > extent.max_gap:
        sentences.append(f"The stream itself is silent for {shown(silence)} at its longest.")
    if irregular:
        sentences.append(
            f"{irregular:,} of {_count(occurring, 'tracked item')} stayed away too long."
        )
    if closed_at is not None:
        place = clock.time(closed_at) if clock.timed else f"transaction {closed_at:,}"
        sentences.append(f"Items that first came after {place} were not tracked.")

    suggestion = None
    if needed_gap > extent.max_gap:
        in_seconds = isinstance(query.max_gap or meaning.max_gap, timedelta)
        suggestion = _typeable_gap(
            needed_gap, clock, in_seconds or clock.kind in ("naive", "aware")
        )
        meeting = f"{query.k:,}" if occurring >= query.k else f"all {occurring:,}"
        sentences.append(f"At a gap of {suggestion}, {meeting} of them are regular.")
    if irregular and meaning.window is None and silence <= extent.max_gap:
        sentences.append("A window would forgive old lapses and admit late items.")
    return Shortfall(" ".join(sentences), suggestion)
