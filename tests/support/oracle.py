"""The definitions, by brute force. It shares no code with the product."""

from itertools import combinations, pairwise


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


def top(
    rows,
    k,
    max_gap=None,
    *,
    times=None,
    start=None,
    end=None,
    min_support=1,
    min_length=1,
    max_length=None,
    include=(),
    exclude=(),
    closed=False,
    ties=False,
):
    """(items, support, regularity) in rank order. `max_gap` is absolute."""
    start, end = ends(rows, times, start, end)
    found = occurrences([set(row) - set(exclude) for row in rows], times)
    unclosed = {
        itemset[:i] + itemset[i + 1 :]
        for itemset, places in found.items()
        for i in range(len(itemset) if closed else 0)
        if len(found.get(itemset[:i] + itemset[i + 1 :], ())) == len(places)
    }
    answers = ranked(
        (itemset, len(places), max(gaps(places, start, end)))
        for itemset, places in found.items()
        if (max_gap is None or max(gaps(places, start, end)) <= max_gap)
        and len(places) >= min_support
        and min_length <= len(itemset) <= (max_length or len(itemset))
        and set(include) <= set(itemset)
        and itemset not in unclosed
    )
    if ties and k and len(answers) > k:
        return [answer for answer in answers if answer[1] >= answers[k - 1][1]]
    return answers[:k]


def overdue(rows, k, max_gap, *, times=None, start=None, now=None, min_support=1, max_length=None):
    """(items, support, silence, last seen) of the minimal overdue itemsets, in rank order."""
    start, end = ends(rows, times, start, now)
    late = {
        itemset: places
        for itemset, places in occurrences(rows, times).items()
        if max(gaps(places, start, end)[:-1]) <= max_gap < end - places[-1]
    }
    return ranked(
        (itemset, len(places), end - places[-1], places[-1])
        for itemset, places in late.items()
        if not any(set(other) < set(itemset) for other in late)
        and len(places) >= min_support
        and len(itemset) <= (max_length or len(itemset))
    )[:k]
