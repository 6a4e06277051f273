"""Small streams, and the answers of a miner that nothing disturbed, for the tests of faults."""

import random
from functools import cache

from htkrimp import Miner
from htkrimp.model.engines import Engine

SHORT_PARTITIONS = Engine(partitions=64)


def baskets(rows, label=str, rare=300, seed=0):
    """Dense, bursty, sparse and rare items, so that every container is made."""
    pick = random.Random(seed)
    return [
        [label(item) for item in range(4) if pick.random() < 0.7]
        + [label(item) for item in (4, 5) if (row // 40 + item) % 3]
        + [label(6 + pick.randrange(20)), label(100 + pick.randrange(rare))]
        for row in range(rows)
    ]


def as_text(rows):
    return "".join(" ".join(row) + "\n" for row in rows)


def view(miner):
    return miner.transactions, list(miner.top(60))


def fed(rows, **settings):
    miner = Miner(**settings)
    miner.update(rows, timed=bool(rows) and isinstance(rows[0], tuple))
    return miner


def viewer(rows, **settings):
    """The view of the first n rows, from a miner that met no fault."""

    @cache
    def view_of(n):
        with fed(rows[:n], **settings) as miner:
            return view(miner)

    return view_of


def with_times(rows, time=lambda row: row * 2 // 3):
    return [(time(row), items) for row, items in enumerate(rows)]
