"""The top k beside pyfim, which is handed the k-th support and spared the regularity check."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fim  # type: ignore[import-not-found]

import htkrimp

from .datasets import WHOLE_SETS, public, read_lists
from .reference import Occurrences, check, plain, same
from .report import Report, duration, ratio
from .timing import race

PYFIM = (fim.eclat, fim.fpgrowth)
KS = (100, 1000, 5000, 10_000)


def listed(source: Any, k: int | None, gap: int | None, **options: Any) -> list[Any]:
    return list(htkrimp.mine(source, k, gap, **options))


def _from_generator(rows: list[Any], k: int, gap: int) -> list[Any]:
    return listed((row for row in rows), k, gap)


def _pyfim_on_file(miner: Callable[..., Any], path: Path, support: int, **options: Any) -> Any:
    rows = read_lists(path)
    return rows, miner(rows, supp=-support, **options)


def pyfim_on_file(path: Path, support: int, **options: Any) -> list[Callable[[], Any]]:
    return [partial(_pyfim_on_file, miner, path, support, **options) for miner in PYFIM]


def checked_support(result: list[Any], name: str, k: int, **options: Any) -> int:
    """The last support in a whole set's top k, once that has been checked."""
    answer = plain(result)
    check(answer, public(name), k, WHOLE_SETS[name], **options)
    return answer[-1][1]


def files(report: Report) -> None:
    speedups = {}
    report.table("data", "k", "htkrimp", "on one thread", "pyfim", "speed-up")
    for name, gap in WHOLE_SETS.items():
        for k in KS[1:2] if report.quick else KS:
            job = partial(listed, public(name), k, gap)
            ours, alone, *theirs = race(
                job,
                partial(job, threads=1),
                *pyfim_on_file(public(name), checked_support(job(), name, k)),
                seconds=report.seconds(0.15),
            )
            speedups[f"{name} at k = {k:,}"] = speedup = min(theirs) / ours
            report.row(name, k, *map(duration, (ours, alone, min(theirs))), ratio(speedup))
    finding = report.lead(speedups, "pyfim", mean=20, least=2)
    report.headline("The top 100 to 10,000 from a file", finding)


def lists(report: Report) -> None:
    speedups = {}
    heads = "lists", "generator", "pyfim", "speed-up", "from the generator"
    report.table("data", "labels", "k", *heads, labels=2)
    for name, gap in WHOLE_SETS.items():
        text = read_lists(public(name))
        for kind, rows in ("str", text), ("int", [list(map(int, row)) for row in text]):
            for k in (1000,) if report.quick else (100, 1000, 10_000):
                jobs = [partial(job, rows, k, gap) for job in (listed, _from_generator)]
                [support] = {checked_support(job(), name, k) for job in jobs}
                *ours, eclat, fpgrowth = race(
                    *jobs,
                    *(partial(miner, rows, supp=-support) for miner in PYFIM),
                    seconds=report.seconds(0.08),
                )
                theirs = min(eclat, fpgrowth)
                for source, took in zip(("lists", "a generator"), ours, strict=True):
                    speedups[f"{name} at k = {k:,}, from {source} of {kind}"] = theirs / took
                gains = (ratio(theirs / took) for took in ours)
                report.row(name, kind, k, *map(duration, (*ours, theirs)), *gains)
    finding = report.lead(speedups, "pyfim", mean=3, least=1)
    report.headline("The top 100 to 10,000 from lists or a generator", finding)


def constraints(report: Report) -> None:
    k, speedups = 1000, {}
    heads = "plain", "`min_length=3`", "`include`", "`closed`", "pyfim, closed", "speed-up"
    report.table("data", *heads)
    for name, gap in WHOLE_SETS.items():
        job = partial(listed, public(name), k, gap)
        items = [row.items[0] for row in job() if len(row.items) == 1]
        cases: list[dict[str, Any]] = [
            *({}, {"min_length": 3}, {"include": [items[len(items) // 2]]}, {"closed": True})
        ]
        for options in cases:
            support = checked_support(job(**options), name, k, **options)
        *ours, eclat, fpgrowth = race(
            *(partial(job, **options) for options in cases),
            *pyfim_on_file(public(name), support, target="c"),
            seconds=report.seconds(0.15),
        )
        theirs = min(eclat, fpgrowth)
        speedups[name] = theirs / ours[-1]
        report.row(name, *map(duration, (*ours, theirs)), ratio(speedups[name]))
    finding = report.lead(speedups, "pyfim", least=2)
    report.headline("The top 1,000 closed itemsets from a file", finding)


def tolerance(report: Report) -> None:
    k, costs = 1000, {}
    heads = "`min_coverage`", "`slack`", "`min_on_time`", "`rank`"
    report.table("data", "strict", *heads)
    for name, gap in WHOLE_SETS.items():
        job = partial(listed, public(name), k, gap)
        cases: list[dict[str, Any]] = [
            *({}, {"min_coverage": 0.95}, {"slack": gap}, {"min_on_time": 100})
        ]
        for options in cases:
            checked_support(job(**options), name, k, **options)
        cases.append({"rank": "regularity"})
        steadiest = plain(job(**cases[-1]))
        Occurrences(public(name)).confirm(steadiest, name)
        same(steadiest, sorted(steadiest, key=lambda row: (row[2], -row[1])), f"{name}'s order")
        strict, *others = race(
            *(partial(job, **options) for options in cases), seconds=report.seconds(0.1)
        )
        for head, took in zip(heads, others, strict=True):
            costs[f"{name} with {head}"] = took / strict
        report.row(name, *map(duration, (strict, *others)))
    finding = report.cost(costs, "the strict query", 3)
    report.headline("The top 1,000 with a tolerance, or by regularity", finding)
