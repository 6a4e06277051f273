"""Miners with held rows and with times that have no zone, which release 0.2.0 saved.

Run under that release, this writes tests/released/timed-0.2.0.pickle.
"""

import pickle
import sys
from datetime import datetime, timedelta
from io import StringIO

from htkrimp import Miner, Monitor, read

SPRING = [datetime(2024, 3, 31) + timedelta(minutes=30 * n) for n in (0, 1, 4, 5, 6, 7)]


def text(content):
    return read(StringIO(content), format="pami")


def made():
    held, unbegun = Miner(reorder=10), Miner(reorder=10)
    held.update(text("0 a\n20 a\n25 text\n"))
    held.add([("object",), 7, None], 22.5)
    unbegun.add(["a"], 3)
    naive, monitor = Miner(timezone="Europe/London"), Monitor(timezone="Europe/London")
    for time in SPRING[:3]:
        naive.add(["a"], time)
        monitor.add(["a"], time)
    counted = Miner()
    counted.update(text("20240120 a\n20240131 a\n"))
    return held, unbegun, naive, monitor, counted


def answers(held, unbegun, naive, monitor, counted):
    """Goes on feeding them first."""
    held.add(["a", 7], 21)
    unbegun.update(text("1 b\n40 a\n"))
    naive.update(text("".join(f"{time.isoformat()} a\n" for time in SPRING[3:5])))
    naive.add(["a"], SPRING[5])
    counted.update(text("20240201 a\n"))
    for time in SPRING[3:]:
        monitor.add(["a"], time)
    found = [list(map(tuple, monitor.check(SPRING[-1] + timedelta(1))))]
    for miner in held, unbegun, naive, counted:
        miner.flush()
        result = miner.top(max_gap="90%")
        found.append((list(map(tuple, result)), result.max_gap, miner.explain(["a"]).last))
    return found


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as file:
        pickle.dump((pickle.dumps(made()), answers(*made())), file)
