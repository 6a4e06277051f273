"""Periods, overdue itemsets and holes by their definitions. It shares no product code."""

from fractions import Fraction
from itertools import combinations, pairwise
from math import comb

from oracle import as_stored, occurrences, ranked


def _gaps(places):
    gaps = sorted(later - earlier for earlier, later in pairwise(places) if later != earlier)
    return gaps[:-1] if len(gaps) > 10 else gaps


def rhythm(places):
    """The life, period and steadiness, or None where there is no gap."""
    if not (gaps := _gaps(places)):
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


def census(rows, times):
    """How many items have three gaps or more, and how many have fewer."""
    judged = [
        len(_gaps([time for time, row in zip(times, rows, strict=True) if item in row])) >= 3
        for item in set().union(*rows)
    ]
    return judged.count(True), judged.count(False)


def _is_chance(places, items, times, span):
    gaps, (life, period, _) = _gaps(places), rhythm(places)
    tick = min(later - earlier for earlier, later in pairwise(times) if later != earlier)
    if period == tick and life >= Fraction(span, 2):
        return False
    steady = [gap for gap in gaps if 8 * period <= 10 * gap <= 12 * period]
    w, m = min(1, Fraction(max(steady) - min(steady) + tick, 2 * period)), len(steady)
    return items * comb(len(gaps), m) * m * w ** (m - 1) > 1


def periods(
    rows,
    k,
    times,
    *,
    dates=None,
    span=None,
    whole=None,
    min_steadiness="80%",
    min_support=1,
    exclude=(),
    keep_chance=False,
):
    """(items, support, period, steadiness, last seen) in rank order.

    For one group, `whole` has the number of judged items in all groups, and the times of all rows.
    """
    whole = whole or (census(rows, times)[0], times)
    return ranked(
        (items, len(places), period, float(steadiness), last)
        for items, places, (life, period, steadiness), last in _recurring(
            rows, times, dates, min_support, exclude
        )
        if len(items) == 1 and life >= 3 * period and steadiness >= _share(min_steadiness)
        if keep_chance or not _is_chance(places, *whole, span)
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


def holes_of(rows, items, dates=None, *, min_depth=20, max_share="33%"):
    """An itemset's (start, end, seen, expected) in time order."""
    held = [set(items) <= set(row) for row in rows]
    longest = len(rows) * (1 if max_share is None else _share(max_share))
    pairs, taken = [], []
    for a, b in combinations([at for at, there in enumerate(held) if there], 2):
        length, seen = b - a - 1, sum(held[a + 1 : b])
        expected = min(sum(held[max(a + 1 - length, 0) : a + 1]), sum(held[b : b + length]))
        if expected - 5 * seen >= min_depth and length <= longest:
            pairs.append((5 * seen - expected, a, b, seen, expected))
    for _, a, b, seen, expected in sorted(pairs):
        if all(b <= start or end <= a for start, end, _, _ in taken):
            taken.append((a, b, seen, expected))
    dates = dates or range(1, len(rows) + 1)
    return tuple((dates[a], dates[b], seen, expected) for a, b, seen, expected in sorted(taken))


def holes(rows, k, dates=None, *, min_support=1, exclude=(), **limits):
    """(items, depth, holes) in rank order."""
    if isinstance(min_support, str):
        min_support = _share(min_support) * len(rows)
    items = set().union(*rows) - {as_stored(label, rows) for label in exclude}
    return ranked(
        ((item,), max(expected - 5 * seen for _, _, seen, expected in found), found)
        for item in items
        if sum(item in row for row in rows) >= min_support
        if (found := holes_of(rows, [item], dates, **limits))
    )[:k]
