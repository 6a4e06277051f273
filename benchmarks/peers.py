"""Beside pyfim, which is handed the k-th support and spared the regularity check."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import fim  # type: ignore[import-not-found]

import htkrimp

from . import plots
from .datasets import WHOLE_SETS, public, read_lists
from .reference import check, plain, same
from .report import Report, duration, ratio
from .timing import race

PYFIM = (fim.eclat, fim.fpgrowth)


def mine_and_read(source: Any, k: int | None, gap: int | None, **options: Any) -> list[Any]:
    return [itemset.items for itemset in htkrimp.mine(source, k, gap, **options)]


def _pyfim_on_file(miner: Callable[..., Any], path: Path, support: int, **options: Any) -> Any:
    rows = read_lists(path)
    return rows, miner(rows, supp=-support, **options)


def pyfim_on_file(path: Path, support: int, **options: Any) -> list[Callable[[], Any]]:
    return [partial(_pyfim_on_file, miner, path, support, **options) for miner in PYFIM]


def checked_support(source: Any, name: str, k: int, **options: Any) -> int:
    """The last support in a whole set's top k, from an answer that has been checked."""
    answer = plain(htkrimp.mine(source, k, WHOLE_SETS[name], **options))
    check(answer, public(name), k, WHOLE_SETS[name], **options)
    return answer[-1][1]


def files(report: Report) -> None:
    ks = (100, 1000, 10_000) if report.quick else (100, 1000, 5000, 10_000)
    speedups = {}
    report.table("data", "k", "htkrimp", "on one thread", "pyfim", "speed-up")
    for name, gap in WHOLE_SETS.items():
        for k in ks:
            path = public(name)
            ours, alone, *theirs = race(
                partial(mine_and_read, path, k, gap),
                partial(mine_and_read, path, k, gap, threads=1),
                *pyfim_on_file(path, checked_support(path, name, k)),
                seconds=report.seconds(0.25),
            )
            speedups[name, k] = speedup = min(theirs) / ours
            report.row(name, k, *map(duration, (ours, alone, min(theirs))), ratio(speedup))
    mean = geometric_mean(speedups.values())
    report.verdict(mean >= 10, f"10x in geometric mean. It is {ratio(mean)}.")
    mean = geometric_mean(speedup for (_, k), speedup in speedups.items() if k != 5000)
    report.verdict(mean >= 5, f"5x over k = 100, 1,000 and 10,000. It is {ratio(mean)}.")
    least, name, k = min((s, *case) for case, s in speedups.items() if case != ("chess", 10_000))
    report.verdict(
        least >= 2,
        f"2x in every case but chess past k = 5,000. The least is {ratio(least)},"
        f" on {name} at k = {k:,}.",
    )
    chess = speedups["chess", 10_000]
    report.verdict(chess > 1, f"faster on chess at k = 10,000. It is {ratio(chess)}.")
    report.picture("speed-up", "Speed-up over pyfim", partial(plots.speedups, speedups))


def lists(report: Report) -> None:
    speedups: dict[type, list[float]] = {str: [], int: []}
    report.table("data", "k", "str", "pyfim", "speed-up", "int", "pyfim", "speed-up")
    for name, gap in WHOLE_SETS.items():
        text = read_lists(public(name))
        forms: dict[type, Any] = {str: text, int: [list(map(int, row)) for row in text]}
        for k in (1000,) if report.quick else (100, 1000, 10_000):
            cells: list[str] = []
            for kind, rows in forms.items():
                support = checked_support(rows, name, k)
                ours, *theirs = race(
                    partial(mine_and_read, rows, k, gap),
                    *(partial(miner, rows, supp=-support) for miner in PYFIM),
                    seconds=report.seconds(0.15),
                )
                speedups[kind].append(min(theirs) / ours)
                cells += duration(ours), duration(min(theirs)), ratio(min(theirs) / ours)
            report.row(name, k, *cells)
    for kind, found in speedups.items():
        mean = geometric_mean(found)
        report.verdict(
            mean >= 2, f"2x in geometric mean from lists of {kind.__name__}. It is {ratio(mean)}."
        )


def _check_all_frequent(path: Path, support: int) -> int:
    """Returns how many itemsets there are."""
    result = htkrimp.mine(path, None, min_support=support)
    rows = read_lists(path)
    theirs = fim.fpgrowth(rows, supp=-support)
    same(  # pyfim leaves out an itemset that is in every row
        sorted((items, count) for items, count, _ in plain(result) if count < len(rows)),
        sorted((tuple(sorted(map(int, items))), count) for items, count in theirs),
        "all frequent itemsets",
    )
    return len(result)


def all_frequent(report: Report) -> None:
    cases = [
        ("T10I4D100K", 10),
        ("T10I4D100K", 50),
        ("retail", 10),
        ("fruithut", 10),
        ("mushroom", 800),
        ("chess", 1900),
    ]
    heads = "`mine`", "on one thread", "with every itemset read", "pyfim", "`mine` / pyfim"
    report.table("data", "support", "itemsets", *heads)
    shares = []
    for name, support in cases[:1] if report.quick else cases:
        path = public(name)
        itemsets = _check_all_frequent(path, support)
        mined, alone, read, *peers = race(
            partial(htkrimp.mine, path, None, min_support=support),
            partial(htkrimp.mine, path, None, min_support=support, threads=1),
            partial(mine_and_read, path, None, None, min_support=support),
            *pyfim_on_file(path, support),
            seconds=report.seconds(1.5),
        )
        shares.append(mined / min(peers))
        times = map(duration, (mined, alone, read, min(peers)))
        report.row(name, support, itemsets, *times, f"{shares[-1]:.0%}")
    report.verdict(
        shares[0] <= 0.5,
        f"`mine` in half of pyfim's time on T10I4D100K at support 10. It takes {shares[0]:.0%}.",
    )


def constraints(report: Report) -> None:
    k, speedups = 1000, {}
    heads = "plain", "`min_length=3`", "`include`", "`closed`", "pyfim, closed", "speed-up"
    report.table("data", *heads)
    for name, gap in WHOLE_SETS.items():
        path = public(name)
        items = [row.items[0] for row in htkrimp.mine(path, k, gap) if len(row.items) == 1]
        cases: list[dict[str, Any]] = [
            *({}, {"min_length": 3}, {"include": [items[len(items) // 2]]}, {"closed": True})
        ]
        for options in cases:
            support = checked_support(path, name, k, **options)
        *ours, eclat, fpgrowth = race(
            *(partial(mine_and_read, path, k, gap, **options) for options in cases),
            *pyfim_on_file(path, support, target="c"),
            seconds=report.seconds(0.25),
        )
        theirs = min(eclat, fpgrowth)
        speedups[name] = theirs / ours[-1]
        report.row(name, *map(duration, (*ours, theirs)), ratio(speedups[name]))
    least, name = min((speedup, name) for name, speedup in speedups.items())
    report.verdict(
        least > 1, f"closed search beats pyfim's. The least lead is {ratio(least)}, on {name}."
    )
