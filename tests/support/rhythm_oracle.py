"""Periods and overdue itemsets by their definitions, in fractions. It shares no product code."""

from fractions import Fraction
from itertools import combinations, pairwise

from oracle import as_stored, occurrences, ranked


def rhythm(places):
    """The life, period and steadiness, or None where there is no gap."""
    gaps = sorted(later - earlier for earlier, later in pairwise(places) if later != earlier)
    gaps = gaps[:-1] if len(gaps) > 10 else gaps
    if not gaps:
        return None
    life = sum(gaps)
    period = next(p for p in sorted(set(gaps)) if 2 * sum(g for g in gaps if g <= p) >= life)
    steady = sum(gap for gap in gaps if 8 * period <= 10 * gap <= 12 * period)
    return life, period, Fraction(steady, life)


def _share(value):
    return Fraction(value[:-1]) / 100 if isinstance(value, str) else Fraction(str(value))


def _recurring(rows, times, dates, min_support, exclude):
    """Each itemset that has a rhythm, with its times, that rhythm, and its last date."""
    if isinstance(min_support, str):
        min_support = _share(min_support) * len(rows)
    excluded = {as_stored(label, rows) for label in exclude}
    for items, tids in occurrences([set(row) - excluded for row in rows]).items():
        places = [times[tid - 1] for tid in tids]
        if len(tids) >= min_support and (found := rhythm(places)):
            yield items, places, found, (dates or times)[tids[-1] - 1]


def periods(rows, k, times, *, dates=None, min_steadiness="80%", min_support=1, exclude=()):
    """(items, support, period, steadiness, last seen) in rank order."""
    return ranked(
        (items, len(places), period, float(steadiness), last)
        for items, places, (life, period, steadiness), last in _recurring(
            rows, times, dates, min_support, exclude
        )
        if len(items) == 1 and life >= 3 * period and steadiness >= _share(min_steadiness)
    )[:k]


def overdue(
    rows,
    k,
    times,
    now,
    *,
    dates=None,
    max_gap="3x",
    min_steadiness=0,
    min_support=1,
    max_length=1,
    exclude=(),
):
    """(items, support, silence, last seen, period) in rank order."""
    late = {}
    for items, places, (life, period, steadiness), last in _recurring(
        rows, times, dates, min_support, exclude
    ):
        limit = Fraction(max_gap[:-1]) * period if isinstance(max_gap, str) else max_gap
        silence = now - places[-1]
        if period <= limit <= life and silence > limit and steadiness >= _share(min_steadiness):
            late[items] = items, len(places), silence, last, period
    return ranked(
        row
        for items, row in late.items()
        if len(items) <= (max_length or len(items))
        and not any(part in late for n in range(1, len(items)) for part in combinations(items, n))
    )[:k]
