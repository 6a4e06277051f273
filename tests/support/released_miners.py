"""How htkrimp 0.1.0 made released/miners.tar.xz, which is never to be made again.

Each case is a checkpoint, a pickle, and in answers.json what 0.1.0 answered: as it was saved,
and after it was fed the rest of the case's transactions.
"""

import gzip
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

import htkrimp

SAVED = 200  # transactions of each case; the rest follow once it is loaded
MONDAY = datetime(2024, 3, 4, 8)
SYDNEY = timezone(timedelta(hours=10))
ODD_LABELS = ["", float("nan"), "e\u0301", "\xe9", "no\xa0break", 7, "7"]

# The settings, and the time of transaction n.
CASES = {
    "odd-labels": ({}, lambda n: None),
    "dropped": ({"max_gap": 6, "algorithm": "h-tkrimp"}, lambda n: None),
    "window": ({"max_gap": "12.5%", "window": 50, "threads": 1}, lambda n: None),
    "fractions": ({"max_gap": "9s", "start": -0.5, "history": True}, lambda n: n * 1.25),
    "timed-window": ({"window": "2d"}, lambda n: MONDAY + timedelta(hours=n)),
    "zoned-days": (
        {"every": "1d"},
        lambda n: MONDAY.replace(tzinfo=SYDNEY) + timedelta(hours=5 * n),
    ),
    "weeks": ({"every": "1w"}, lambda n: MONDAY + timedelta(hours=20 * n)),
    "epoch-weeks": ({"every": "1w"}, lambda n: 1_709_539_200 + 72_000 * n),
    "spilled": ({"memory_limit": "2MB"}, lambda n: None),
}


def feed(miner, case, numbers):
    for n in numbers:
        items = [f"every{step}" for step in (1, 2, 3, 5, 11, 17) if n % step == 0]
        if case == "odd-labels" and n < SAVED:
            items += ODD_LABELS[: n % 9]
        miner.add(items, CASES[case][1](n))


def answer(miner):
    rows = [[ascii(row.items), row.support, str(row.regularity)] for row in miner.top(25)]
    return {"transactions": miner.transactions, "top": rows}


def make_state():
    """A --state file that has had a plain file, a compressed one and a pipe."""
    Path("app.log").write_text("a b\na\nb c\n")
    Path("old.log.gz").write_bytes(gzip.compress(b"a c\nc\n", mtime=0))
    command = [sys.executable, "-m", "htkrimp", "mine", "--state", "ledger.state"]
    subprocess.run([*command, "old.log.gz", "app.log"], check=True)
    subprocess.run([*command, "-"], input=b"a d\n", check=True)


def main():
    assert htkrimp.__version__ == "0.1.0"
    archive = Path(__file__).resolve().parents[1] / "released" / "miners"
    os.chdir(tempfile.mkdtemp())
    answers = {}
    for case, (settings, _) in CASES.items():
        miner = htkrimp.Miner(**settings)
        while case == "spilled" and not miner.top(1).stats.spilled_bytes:
            miner.update([["every1", f"one in 50, {n % 50}"] for n in range(50_000)])
        feed(miner, case, range(SAVED))
        miner.save(f"{case}.htk")
        Path(f"{case}.pickle").write_bytes(pickle.dumps(miner))
        answers[case] = [answer(miner)]
        feed(miner, case, range(SAVED, SAVED + 60))
        answers[case].append(answer(miner))
    Path("answers.json").write_text(json.dumps(answers) + "\n")
    make_state()
    shutil.make_archive(str(archive), "xztar")


if __name__ == "__main__":
    main()
