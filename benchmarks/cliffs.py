"""Queries that tempt a search into work that is out of all proportion."""

import random
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import htkrimp

from .datasets import generated, public
from .reference import Occurrences, WrongAnswer, plain, same
from .report import Report, duration, ratio
from .timing import race, timed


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


def _crowded(report: Report) -> None:
    """Very many items, and an answer of one row."""
    items, rows = report.size(30_000), report.size(2_000_000)
    streams: dict[str, tuple[Any, ...]] = {
        f"two rows of {items:,} items": (
            [range(items)] * 2 + [[-1]] * 8,
            *((0, 1), (0, 1, 2), (-1,)),
        ),
        f"{rows:,} rows of rare items": (
            (["a", f"u{row}", f"v{row // 4}"] for row in range(rows)),
            *(("a", "v0"), ("a", "u0", "v0"), ("a", "u0", "v0")),
        ),
    }
    for name, (stream, pair, triple, maximal) in streams.items():
        with htkrimp.Miner() as miner:
            miner.update(stream)
            for asked, job, expected in (
                ("`min_length=2`", partial(miner.top, 1, min_length=2), pair),
                ("`maximal`", partial(miner.top, 1, maximal=True, min_support=1), maximal),
                ("`min_length=3`", partial(miner.top, 1, min_length=3), triple),
                ("`rules`", partial(miner.rules, 1), pair[1:]),
            ):
                took, result = timed(job)
                same([result[0][0]], [expected], f"{asked} on {name}")
                report.row(f"{asked} on {name}", duration(took))


def _spells_of_pairs(count: int) -> float:
    path, gap = generated("long-rows", count), count // 100
    job = partial(htkrimp.spells, path, 100, gap, max_length=2)
    occurrences = Occurrences(path)
    for items, support, _ in job():
        tids = occurrences.tids(map(int, items))
        runs = np.split(tids, np.flatnonzero(np.diff(tids) > gap) + 1)
        same([support], [sum(len(run) for run in runs if run[-1] - run[0] >= 7 * gap)], items)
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
    _crowded(report)
    lengths = report.size(2000), report.size(20_000)
    spells = list(map(_spells_of_pairs, lengths))
    for count, took in zip(lengths, spells, strict=True):
        report.row(f"spells of pairs on {count:,} long rows", duration(took))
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
    for what, (small, large) in ("visits", times), ("rows for spells", spells):
        growth = large / small
        report.verdict(
            growth <= 15, f"ten times the {what} in at most 15x the time. It is {ratio(growth)}."
        )
    report.verdict(
        max(waits) <= 0.5, f"refused within half a second. It takes {duration(max(waits))}."
    )
    report.headline("`min_length=10` on sparse baskets", f"up to {duration(max(longest))}")
    report.headline("A query with billions of answers", f"refused within {duration(max(waits))}")
