"""Beside PAMI, the one Python library that answers the same questions. It runs in a process of its
own, under the interpreter that HTKRIMP_PAMI_PYTHON names, and its import is not timed."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import htkrimp

from .datasets import WHOLE_SETS, Missing, public
from .forms import saved_as
from .peers import listed
from .reference import Answer, check, plain, same_set
from .report import Report, duration, ratio
from .timing import race

PYTHON = os.environ.get("HTKRIMP_PAMI_PYTHON", sys.executable)
NOT_INSTALLED = 3
MINERS = {
    "TopkPFP": "periodicFrequentPattern.topk.TopkPFP.TopkPFP:TopkPFPGrowth",
    "PFECLAT": "periodicFrequentPattern.basic.PFECLAT:PFECLAT",
    "SPPGrowth": "stablePeriodicFrequentPattern.basic.SPPGrowth:SPPGrowth",
    "SPPEclat": "stablePeriodicFrequentPattern.basic.SPPEclat:SPPEclat",
    "PPPGrowth": "partialPeriodicPattern.basic.PPPGrowth:PPPGrowth",
    "RPGrowth": "recurringPattern.basic.RPGrowth:RPGrowth",
}
RUNNER = f"""
import importlib.util, json, pkgutil, signal, sys, time
if not importlib.util.find_spec("PAMI"):
    sys.exit({NOT_INSTALLED})
name, path, patience, *numbers = sys.argv[1:]
miner = pkgutil.resolve_name("PAMI." + name)(path, *map(int, numbers), "\\t")
signal.alarm(int(patience))
began = time.perf_counter()
miner.mine()
seconds = time.perf_counter() - began
signal.alarm(0)
patterns = miner.getPatterns().items()
found = [(key.split() if isinstance(key, str) else key, value) for key, value in patterns]
print(json.dumps([seconds, found], default=str))
"""


def _pami(miner: str, path: Path, patience: int, *numbers: int) -> tuple[float, Any]:
    """Its seconds, and each pattern's items and figures: None if the patience ran out first."""
    command = [PYTHON, "-c", RUNNER, MINERS[miner], *map(str, (path, patience, *numbers))]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode == NOT_INSTALLED:
        raise Missing(f"PAMI is not installed for {PYTHON}: see docs/performance.md")
    if done.returncode == -signal.SIGALRM:
        return patience, None
    done.check_returncode()
    seconds, found = json.loads(done.stdout.splitlines()[-1])
    return seconds, [(tuple(sorted(map(int, items))), figures) for items, figures in found]


def _cells(ours: float, theirs: float, finished: bool) -> list[str]:
    bound = "" if finished else "> "
    return [bound + cell for cell in (duration(theirs), ratio(theirs / ours))]


def _difference(patterns: Any, with_ties: Answer, wanted: int) -> str:
    """Any choice among the itemsets that tie with the k-th is right."""
    found = {(items, *figures[:2]) for items, figures in patterns}
    absent = {row for row in with_ties if row[1] > with_ties[-1][1]} - found
    right = len(found & set(with_ties))
    return f"{right:,} of {wanted:,} right" if absent or right < wanted else "right"


def top(report: Report) -> None:
    k, patience, speedups = 100, 3, {}
    heads = [head for miner in ("TopkPFP", "PFECLAT") for head in (miner, "speed-up", "answer")]
    report.table("data", "htkrimp", *heads)
    for name, gap in list(WHOLE_SETS.items())[: 1 if report.quick else None]:
        truth = plain(htkrimp.mine(public(name), k, gap, ties=True))
        check(truth, public(name), len(truth), gap)
        path = saved_as(public(name), "pami")
        job = partial(listed, htkrimp.read(path, format="pami"), k, gap, start=0)
        check(plain(job()), public(name), k, gap)
        [ours] = race(job, seconds=0.1)
        cells, times = [], []
        for miner, bound, wanted in ("TopkPFP", k, k), ("PFECLAT", truth[-1][1], len(truth)):
            theirs, found = _pami(miner, path, patience, bound, gap)
            times.append(theirs)
            cells += _cells(ours, theirs, found is not None)
            cells.append("" if found is None else _difference(found, truth, wanted))
        speedups[name] = min(times) / ours
        report.row(name, duration(ours), *cells)
    report.headline("The top 100 from a file with times", report.lead(speedups, "PAMI", least=2))


def tolerant(report: Report) -> None:
    path = saved_as(public("retail"), "pami")
    source = htkrimp.read(path, format="pami")
    mine = partial(htkrimp.mine, source, None, start=0)
    unlimited: dict[str, Any] = {"min_duration": 0, "max_share": None, "max_length": None}
    spells = partial(htkrimp.spells, source, None, start=0, min_support=1, **unlimited)
    stable = partial(mine, 1000, slack=1000, min_support=100)
    speedups: dict[str, float] = {}
    report.table("query", "PAMI's", "itemsets", "htkrimp", "PAMI", "speed-up", labels=2)
    for name, job, miner, numbers in (
        ("`slack`", stable, "SPPGrowth", (100, 1000, 1000)),
        ("`slack`", stable, "SPPEclat", (100, 1000, 1000)),
        (
            "`min_on_time`",
            partial(mine, 500, min_on_time=100, min_support=1),
            "PPPGrowth",
            (100, 500),
        ),
        ("`spells`", partial(spells, 100, min_count=20, min_spells=2), "RPGrowth", (100, 20, 2)),
    )[: 1 if report.quick else None]:
        [ours] = race(lambda job=job: list(job()), seconds=0.3)  # type: ignore[misc]
        theirs, found = _pami(miner, path, 60, *numbers)
        itemsets = [tuple(map(int, row.items)) for row in job()]
        if found is not None:
            same_set(itemsets, (items for items, _ in found), miner)
        speedups[name] = min(theirs / ours, speedups.get(name, theirs / ours))
        cells = _cells(ours, theirs, found is not None)
        report.row(name, miner, len(itemsets), duration(ours), *cells)
    report.headline("Tolerance and spells", report.lead(speedups, "PAMI", least=100))
