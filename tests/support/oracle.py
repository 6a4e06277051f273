"""The definitions, by brute force. It shares no code with the product."""

from collections import Counter
from fractions import Fraction
from itertools import accumulate, chain, combinations, pairwise


def label_key(label):
    """Label order, for ints and text."""
    if isinstance(label, int):
        return (0, label, 0)
    if label.isascii() and label.isdigit() and str(int(label)) == label:
        return (0, int(label), 1)
    return (1, label, 0)


def occurrences(rows, times=None):
    """Every itemset that occurs, with the times (or tids) at which it does."""
    found = {}
    for time, row in zip(times or range(1, len(rows) + 1), rows, strict=True):
        items = sorted(set(row), key=label_key)
        for length in range(1, len(items) + 1):
            for itemset in combinations(items, length):
                found.setdefault(itemset, []).append(time)
    return found


def ends(rows, times, start, end):
    first, last = (times[0], times[-1]) if times else (0, len(rows))
    return first if start is None else start, last if end is None else end


def gaps(places, start, end):
    return [later - earlier for earlier, later in pairwise([start, *places, end])]


def ranked(answers):
    return sorted(answers, key=lambda row: (-row[1], len(row[0]), list(map(label_key, row[0]))))


def stepped(times, step):
    """Each time as its step's number, among the steps that have one, times the step."""
    numbers = {each: at for at, each in enumerate(sorted({time // step for time in times}), 1)}
    return [numbers[time // step] * step for time in times]


def clock(rows, times, start, end, skip_idle):
    """The times that gaps are measured in, with the start and the end."""
    if skip_idle and rows:
        times = stepped(times, skip_idle)
        return times, 0, times[-1]
    return times, *ends(rows, times, start, end)


def measures(places, start, end, max_gap):
    lengths = gaps(places, start, end)
    overtime = sum(max(0, gap - max_gap) for gap in lengths)
    return {
        "coverage": 1 - Fraction(overtime, end - start or 1),
        "lateness": max(accumulate(lengths, lambda by, gap: max(0, by + gap - max_gap), initial=0)),
        "on_time": sum(gap <= max_gap for gap in lengths[1:-1]),
    }


def is_regular(places, start, end, max_gap, min_coverage=None, slack=None, min_on_time=None):
    if min_coverage is None and slack is None and min_on_time is None:
        return max_gap is None or max(gaps(places, start, end)) <= max_gap
    found = measures(places, start, end, max_gap)
    return (
        (min_coverage is None or found["coverage"] >= Fraction(str(min_coverage)))
        and (slack is None or found["lateness"] <= slack)
        and (min_on_time is None or found["on_time"] >= min_on_time)
    )


def as_stored(label, rows):
    """A label that the rows lack finds its twin."""
    present = set().union(*rows)
    twins = (other for other in present if str(other) == str(label))
    return label if label in present else next(twins, label)


def constrained(rows, times, min_length=1, max_length=None, include=(), exclude=(), closed=False):
    """The occurrences of the itemsets that these allow."""
    include, exclude = ([as_stored(label, rows) for label in each] for each in (include, exclude))
    found = occurrences([set(row) - set(exclude) for row in rows], times)
    unclosed = {
        itemset[:i] + itemset[i + 1 :]
        for itemset, places in found.items()
        for i in range(len(itemset) if closed else 0)
        if len(found.get(itemset[:i] + itemset[i + 1 :], ())) == len(places)
    }
    return {
        itemset: places
        for itemset, places in found.items()
        if min_length <= len(itemset) <= (max_length or len(itemset))
        and set(include) <= set(itemset)
        and itemset not in unclosed
    }


def first(answers, k, ties, field=1):
    if ties and k:
        return answers[:k] + [row for row in answers[k:] if row[field] == answers[k - 1][field]]
    return answers[:k]


def top(
    rows,
    k,
    max_gap=None,
    *,
    times=None,
    start=None,
    end=None,
    skip_idle=None,
    min_coverage=None,
    slack=None,
    min_on_time=None,
    min_support=1,
    ties=False,
    rank="support",
    maximal=False,
    min_all_confidence=None,
    **constraints,
):
    """(items, support, regularity) in rank order. `max_gap` is absolute."""
    times, start, end = clock(rows, times, start, end, skip_idle)

    def passing(**limits):
        return {
            itemset: places
            for itemset, places in constrained(rows, times, **limits).items()
            if len(places) >= min_support
            and is_regular(places, start, end, max_gap, min_coverage, slack, min_on_time)
        }

    found = passing(**constraints)
    if maximal:
        limits = {
            name: constraints[name] for name in ("max_length", "exclude") & constraints.keys()
        }
        for itemset in passing(**limits):
            for length in range(1, len(itemset)):
                for subset in combinations(itemset, length):
                    found.pop(subset, None)
    if min_all_confidence is not None:
        supports, least = Counter(chain(*map(set, rows))), Fraction(str(min_all_confidence))
        found = {
            itemset: places
            for itemset, places in found.items()
            if len(places) >= least * max(map(supports.get, itemset))
        }
    answers = ranked(
        (itemset, len(places), max(gaps(places, start, end))) for itemset, places in found.items()
    )
    if rank == "regularity":
        return first(sorted(answers, key=lambda row: row[2]), k, ties, 2)
    return first(answers, k, ties)


def spells_of(tids, times, dates, max_gap, min_count=2, min_duration=None):
    """((start, end, count), duration) of each qualifying spell."""
    runs = []
    for tid in tids:
        if not runs or times[tid - 1] - times[runs[-1][-1]] > max_gap:
            runs.append([])
        runs[-1].append(tid - 1)
    return [
        ((dates[run[0]], dates[run[-1]], len(run)), duration)
        for run in runs
        if (duration := times[run[-1]] - times[run[0]])
        >= (7 * max_gap if min_duration is None else min_duration)
        and len(run) >= min_count
    ]


def spells(
    rows,
    k,
    max_gap,
    *,
    times=None,
    start=None,
    end=None,
    skip_idle=None,
    min_count=2,
    min_duration=None,
    min_spells=1,
    max_share=0.5,
    min_support=1,
    ties=False,
    **constraints,
):
    """(items, support, spells) in rank order."""
    dates = times or range(1, len(rows) + 1)
    times, start, end = clock(rows, times, start, end, skip_idle)
    most = Fraction(str(1 if max_share is None else max_share)) * (end - start)
    answers = []
    for itemset, tids in constrained(rows, None, **{"max_length": 1} | constraints).items():
        found = spells_of(tids, times or dates, dates, max_gap, min_count, min_duration)
        support = sum(spell[2] for spell, _ in found)
        short = sum(duration for _, duration in found) <= most
        if len(found) >= min_spells and support >= min_support and short:
            answers.append((itemset, support, tuple(spell for spell, _ in found)))
    return first(ranked(answers), k, ties)
