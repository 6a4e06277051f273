"""Beside PAMI, the one Python library that answers the same question. It runs in a process of its
own, under the interpreter that HTKRIMP_PAMI_PYTHON names, and its import is not timed."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import htkrimp

from .datasets import CACHE, WHOLE_SETS, Missing, public
from .forms import saved_as
from .peers import mine_and_read
from .reference import Answer, check, plain
from .report import Report, duration, ratio
from .timing import race, run

LEAST_PATIENCE, MOST_PATIENCE = 8, 60  # seconds
RUNNER = """
import gc, json, signal, sys, time
from PAMI.periodicFrequentPattern.basic.PFECLAT import PFECLAT
from PAMI.periodicFrequentPattern.topk.TopkPFP.TopkPFP import TopkPFPGrowth as TopkPFP
name, path, bound, gap, patience = sys.argv[1:]
miner = globals()[name](path, int(bound), int(gap), "\\t")
gc.disable()
signal.alarm(int(patience))
began = time.perf_counter()
miner.mine()
seconds = time.perf_counter() - began
signal.alarm(0)
found = [(key.split(), *value[:2]) for key, value in miner.getPatterns().items()]
print(json.dumps([seconds, found]))
"""


def _interpreter() -> str:
    beside_data = CACHE / "pami-env" / "bin" / "python"
    python = str(beside_data) if beside_data.exists() else sys.executable
    python = os.environ.get("HTKRIMP_PAMI_PYTHON", python)
    try:
        run(python, "-c", "import PAMI")
    except RuntimeError:
        raise Missing(f"PAMI is not installed for {python}: see docs/performance.md") from None
    return python


def _pami(python: str, *arguments: object) -> tuple[float, Answer] | None:
    """None if it ran out of patience."""
    command = [python, "-c", RUNNER, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode == -signal.SIGALRM:
        return None
    done.check_returncode()
    seconds, found = json.loads(done.stdout.splitlines()[-1])
    return seconds, [(tuple(sorted(items)), *rest) for items, *rest in plain(found)]  # type: ignore[misc]


def _difference(found: Answer, with_ties: Answer, wanted: int) -> str:
    """Any choice among the itemsets that tie with the k-th is right."""
    absent = {row for row in with_ties if row[1] > with_ties[-1][1]} - set(found)
    right = len(set(found) & set(with_ties))
    return f"{right:,} of {wanted:,} right" if absent or right < wanted else "right"


def _question(path: Path, k: int, gap: int) -> Answer:
    with_ties = plain(htkrimp.mine(path, k, gap, ties=True))
    check(with_ties, path, len(with_ties), gap)
    return with_ties


def compare(report: Report) -> None:
    python = _interpreter()
    speedups: dict[str, dict[str, float]] = {"TopkPFP": {}, "PFECLAT": {}}
    heads = [head for miner in speedups for head in (miner, "speed-up", "answer")]
    report.table("data", "k", "htkrimp", *heads)
    for name, gap in list(WHOLE_SETS.items())[: 1 if report.quick else None]:
        path, waited = saved_as(public(name), "pami"), dict.fromkeys(speedups, 0)
        source = partial(htkrimp.read, path, format="pami")
        for k in 100, 1000:
            truth = _question(public(name), k, gap)
            check(plain(htkrimp.mine(source(), k, gap, start=0)), public(name), k, gap)
            [ours] = race(partial(mine_and_read, source(), k, gap, start=0), seconds=0.2)
            # Long enough that a run which is stopped has settled the verdict.
            patience = min(max(LEAST_PATIENCE, ceil(100 * ours)), MOST_PATIENCE)
            cells: list[Any] = []
            for miner, bound, wanted in ("TopkPFP", k, k), ("PFECLAT", truth[-1][1], len(truth)):
                hopeless = waited[miner] >= patience
                outcome = None if hopeless else _pami(python, miner, path, bound, gap, patience)
                theirs = outcome[0] if outcome else patience
                speedups[miner][f"{name} at k = {k:,}"] = theirs / ours
                if outcome:
                    verdict = _difference(outcome[1], truth, wanted)
                    cells += duration(theirs), ratio(theirs / ours), verdict
                else:
                    waited[miner] = patience
                    cells += f"> {patience} s", f"> {ratio(theirs / ours)}", ""
            report.row(name, k, duration(ours), *cells)
    for miner, found in speedups.items():
        least, case = min((speedup, case) for case, speedup in found.items())
        report.verdict(
            least >= 100,
            f"100x as fast as {miner}. That holds in {sum(s >= 100 for s in found.values())} of"
            f" {len(found)} cases. The least is {ratio(least)}, on {case}.",
        )
