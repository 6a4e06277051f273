"""Queries that tempt a search into work that is out of all proportion."""

import random
from collections import Counter
from collections.abc import Callable
from functools import partial

import htkrimp

from .datasets import public
from .reference import Occurrences, WrongAnswer, plain, same
from .report import Report, duration, ratio
from .timing import race


def _visits(count: int) -> list[tuple[int, int, int]]:
    """Rows of a visit, a user and a page. A visit has about four rows, and a user five visits."""
    dice = random.Random(0)
    users = [count + dice.randrange(count // 20) for _ in range(count // 4)]
    visits = sorted(dice.randrange(len(users)) for _ in range(count))
    return [(visit, users[visit], 2 * count + dice.randrange(500)) for visit in visits]


def _triples(count: int) -> float:
    rows = _visits(count)
    job = partial(htkrimp.mine, rows, 100, min_length=3)
    expected = sorted(Counter(rows).items(), key=lambda row: (-row[1], row[0]))[:100]
    same([row[:2] for row in job()], expected, "visits")
    return race(job, seconds=0.5)[0]


def _refuse(job: Callable[[], object]) -> None:
    try:
        job()
    except MemoryError:
        return
    raise WrongAnswer("a hopeless query was answered")


def cliffs(report: Report) -> None:
    report.table("query", "time")
    counts = report.size(30_000), report.size(300_000)
    times = list(map(_triples, counts))
    for count, took in zip(counts, times, strict=True):
        report.row(f"`min_length=3` on {count:,} rows of visit, user and page", duration(took))
    longest = []
    for name in "retail", "T10I4D100K", "fruithut":
        job = partial(htkrimp.mine, public(name), 100, min_length=10)
        Occurrences(public(name)).confirm(plain(job()), name)
        longest += race(job, seconds=0.3)
        report.row(f"`min_length=10` on {name}", duration(longest[-1]))
    hopeless = {
        "`ties=True` with 45 ever-present items": partial(
            htkrimp.mine, [range(45)] * 1000, 10, ties=True
        ),
        "`min_support=100` on connect": partial(
            htkrimp.mine, public("connect"), None, min_support=100
        ),
    }
    waits = race(*(partial(_refuse, job) for job in hopeless.values()), seconds=0.3)
    for name, took in zip(hopeless, waits, strict=True):
        report.row(f"refusing {name}", duration(took))
    growth = times[1] / times[0]
    report.verdict(
        growth <= 15, f"ten times the visits in at most 15x the time. It is {ratio(growth)}."
    )
    report.verdict(
        max(waits) <= 0.5, f"refused within half a second. It takes {duration(max(waits))}."
    )
    report.headline("`min_length=10` on sparse baskets", f"up to {duration(max(longest))}")
    report.headline("A query with billions of answers", f"refused within {duration(max(waits))}")
