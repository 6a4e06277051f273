"""Everything above a least support, beside pyfim and rusket: itemsets and rules."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import chain
from math import inf
from typing import Any

import fim  # type: ignore[import-not-found]
import numpy as np

import htkrimp

from .datasets import public, read_lists
from .peers import PYFIM, listed
from .reference import Occurrences, plain, same, same_set
from .report import Report, duration, ratio
from .timing import race

ITEMSET_SUPPORTS = {
    "mushroom": 813,
    "connect": 54_046,
    "chess": 1900,
    "retail": 10,
    "T10I4D100K": 10,
    "fruithut": 10,
}
RULE_SUPPORTS = {
    "mushroom": 2438,
    "connect": 65_000,
    "chess": 2700,
    "retail": 44,
    "T10I4D100K": 100,
    "fruithut": 50,
}
MOST_COLUMNS = 200  # for a full matrix

Rows = list[list[str]]


def _cases(report: Report, supports: dict[str, int]) -> Iterator[tuple[str, Rows, int]]:
    for name, support in list(supports.items())[: 1 if report.quick else None]:
        yield name, read_lists(public(name)), support


def _rusket_jobs(rows: Rows, support: int) -> list[Callable[[], Any]]:
    """Its FP-growth from each input that may be its best. The items are the columns' numbers."""
    items = np.array(list(chain.from_iterable(rows)), np.int32)
    owners = np.arange(len(rows)).repeat(list(map(len, rows)))
    matrices = [
        import_module("scipy.sparse").csr_matrix((np.ones(len(items), bool), (owners, items)))
    ]
    if items.max() < MOST_COLUMNS:
        full = matrices[0].toarray()
        matrices += full, import_module("pandas").DataFrame(full)
    share, miner = (support - 0.5) / len(rows), import_module("rusket").fpgrowth
    return [partial(miner, matrix, share, use_colnames=False) for matrix in matrices]


def _check_itemsets(result: Any, name: str, rows: Rows, support: int, target: str) -> None:
    """Every itemset and support is pyfim's, and a sample has its regularity and its rank."""
    # Without a blank row, pyfim leaves out the itemsets that every transaction holds.
    theirs = fim.fpgrowth([*rows, []], supp=-support, target=target)
    ours, expected = (((frozenset(row[0]), row[1]) for row in each) for each in (result, theirs))
    same_set(ours, expected, name)
    sample = plain(result[index] for index in range(0, len(result), len(result) // 200 + 1))
    Occurrences(public(name)).confirm(sample, name)
    same(sample, sorted(sample, key=lambda row: (-row[1], len(row[0]), row[0])), f"{name}'s order")


def _as_arrow(question: Callable[..., Any], source: Any, **options: Any) -> Any:
    return question(source, None, **options).to_arrow()


def all_frequent(report: Report) -> None:
    speedups = {}
    report.table(
        "data", "support", "itemsets", "htkrimp", "from lists", "pyfim", "rusket", "speed-up"
    )
    for name, rows, support in _cases(report, ITEMSET_SUPPORTS):
        result = htkrimp.mine(rows, None, min_support=support)
        _check_itemsets(result, name, rows, support, "s")
        count, rusket = len(result), _rusket_jobs(rows, support)
        same([count], [len(rusket[0]())], f"the count of {name}")
        same(htkrimp.mine(public(name), None, min_support=support), result, f"{name}'s file")
        del result
        ours, from_lists, eclat, fpgrowth, *others = race(
            partial(_as_arrow, htkrimp.mine, public(name), min_support=support),
            partial(_as_arrow, htkrimp.mine, rows, min_support=support),
            *(partial(miner, rows, supp=-support) for miner in PYFIM),
            *rusket,
            seconds=report.seconds(0.3),
        )
        theirs = min(eclat, fpgrowth), min(others)
        speedups[name] = min(theirs) / ours
        report.row(
            name, support, count, *map(duration, (ours, from_lists, *theirs)), ratio(speedups[name])
        )
    finding = report.lead(speedups, "the faster of pyfim and rusket", mean=2, least=1)
    report.headline("All frequent itemsets, to Arrow", finding)


def maximal(report: Report) -> None:
    speedups = {}
    report.table("data", "support", "itemsets", "htkrimp", "pyfim", "speed-up")
    for name, rows, support in _cases(report, ITEMSET_SUPPORTS):
        job = partial(_as_arrow, htkrimp.mine, rows, min_support=support, maximal=True)
        _check_itemsets(
            listed(rows, None, None, min_support=support, maximal=True), name, rows, support, "m"
        )
        ours, *theirs = race(
            job,
            *(partial(miner, rows, supp=-support, target="m") for miner in PYFIM),
            seconds=report.seconds(0.25),
        )
        speedups[name] = min(theirs) / ours
        times = map(duration, (ours, min(theirs)))
        report.row(name, support, len(job()), *times, ratio(speedups[name]))
    report.headline("All maximal itemsets", report.lead(speedups, "pyfim", least=1))


def _rusket_rules(itemsets: Callable[[], Any], transactions: int) -> Any:
    measures = ["support", "confidence", "lift"]
    return import_module("rusket").association_rules(
        itemsets(), transactions, min_threshold=0.5, return_metrics=measures
    )


def _rule_key(antecedent: Any, consequent: Any, support: float) -> tuple[Any, ...]:
    return frozenset(map(int, antecedent)), frozenset(map(int, consequent)), round(support)


def rules(report: Report) -> None:
    speedups = {}
    heads = "support", "rules", "htkrimp", "pyfim", "rusket", "speed-up"
    report.table("data", "consequents", *heads, labels=2)
    for name, rows, support in _cases(report, RULE_SUPPORTS):
        asked: dict[str, Any] = {"min_support": support, "min_lift": 0, "max_length": None}
        pyfim = partial(fim.arules, rows, supp=-support, conf=50, zmin=2, mode="o", report="a")
        rusket = [partial(_rusket_rules, job, len(rows)) for job in _rusket_jobs(rows, support)]
        frame = rusket[0]()
        columns = frame["antecedents"], frame["consequents"], frame["support"] * len(rows)
        counts = []
        for most, expected in (
            (1, (_rule_key(body, [head], count) for head, body, count in pyfim())),
            (None, map(_rule_key, *columns)),
        ):
            result = htkrimp.rules(rows, None, max_consequent=most, **asked)
            same_set((_rule_key(*rule[:3]) for rule in result), expected, f"rules of {name}")
            counts.append(len(result))
        del result, frame, columns, expected
        job = partial(_as_arrow, htkrimp.rules, rows, **asked)
        one, any_, by_pyfim, *others = race(
            job, partial(job, max_consequent=None), pyfim, *rusket, seconds=report.seconds(0.3)
        )
        for kind, count, ours, peer in (
            ("one item", counts[0], one, by_pyfim),
            ("any", counts[1], any_, inf),
        ):
            speedups[f"{name}, {kind}"] = speedup = min(peer, *others) / ours
            times = ("" if took == inf else duration(took) for took in (ours, peer, min(others)))
            report.row(name, kind, support, count, *times, ratio(speedup))
    finding = report.lead(speedups, "the faster of pyfim and rusket", mean=2)
    report.headline("All rules, from lists to Arrow", finding)
