"""Queries whose results are kept in tests/released, as each release pickled them.

Run with a release on the path, this prints its pickle.
"""

import pickle
import sys
from datetime import UTC, datetime, timedelta

import htkrimp

ROWS = [["tea", 7, ("a", 1)], ["tea", 7], ["tea"], ["tea", 7], ["tea"], ["tea"], ["tea"]]


def ask():
    start = datetime(2024, 3, 1, tzinfo=UTC)
    miner = htkrimp.Miner("2d", history=True)
    miner.update([(start + timedelta(day), row) for day, row in enumerate(ROWS)], timed=True)
    return {
        "all": htkrimp.mine(ROWS, None, min_support=1),
        "short": htkrimp.mine(ROWS, 3, 1),
        "empty": htkrimp.mine([]),
        "fractions": htkrimp.mine([(0.5, ["a"]), (2, ["a"])], timed=True),
        "overdue": miner.overdue(min_support=2),
        "rows": [miner.top(1)[0], miner.overdue(min_support=2)[0]],
        "explanation": miner.explain([7], gaps=1, bins=2),
    }


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(ask()))
