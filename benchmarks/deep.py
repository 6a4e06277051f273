"""Searches that take seconds: the top 100,000 and 1,000,000 beside pyfim, on one thread and two."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import htkrimp

from .datasets import PUBLIC, Missing, cached, generated, public
from .peers import PYFIM
from .reference import Occurrences, WrongAnswer, plain, same
from .report import Report, duration, figure, megabytes, ratio, span
from .timing import race, timed

GAP = "10%"
SHAPES = {"clicks": 1_000_000, "T20I6": 1_000_000, "T40I10": 200_000, "dense": 1_000_000}
SAMPLE = 200
MOST_BYTES = 250 * 10**6


def _invoices() -> Path:
    source = PUBLIC / "data" / "wild" / "online_retail_year.parquet"
    if not source.exists():
        raise Missing(f"there is no {source}: set HTKRIMP_DATA")

    def write(path: Path) -> None:
        table = import_module("pyarrow.parquet").read_table(source).to_pydict()
        numbers: dict[str, int] = {}
        invoices: dict[str, set[int]] = {}
        for invoice, code in zip(table["InvoiceNo"], table["StockCode"], strict=True):
            invoices.setdefault(invoice, set()).add(numbers.setdefault(code, len(numbers)))
        lines = (" ".join(map(str, sorted(items))) + "\n" for items in invoices.values())
        path.write_text("".join(lines))

    return cached("online-retail.dat", write)


def _grid(report: Report) -> Iterator[tuple[str, Path, list[int]]]:
    """Fewer than a million of the invoices' itemsets are regular, among billions that are not."""
    ks = [10_000] if report.quick else [100_000, 1_000_000]
    yield "Online Retail's invoices", _invoices(), ks[:1]
    for shape, rows in SHAPES.items():
        yield f"`{shape}`, {report.size(rows):,} rows", generated(shape, report.size(rows)), ks


def _rank(row: tuple[Any, ...]) -> tuple[Any, ...]:
    return -row[1], len(row[0]), row[0]


def _check(result: Any, k: int, frequent: list[Any], occurrences: Occurrences, name: str) -> None:
    """Every itemset has pyfim's support and is in its place. Gaps are checked in samples, of the
    answer and of what pyfim has that it leaves out."""
    answer = plain(result)
    same([len(answer)], [k], f"the length of {name}")
    if any(before >= after for before, after in pairwise(map(_rank, answer))):
        raise WrongAnswer(f"{name} is out of order")
    supports = {tuple(sorted(items)): support for items, support in frequent}
    same([row[1] for row in answer], [supports.pop(row[0], None) for row in answer], name)
    occurrences.confirm(answer[:: k // SAMPLE + 1], name)
    if max(row[2] for row in answer) > result.max_gap:
        raise WrongAnswer(f"{name} has an itemset that is not regular")
    last = _rank(answer[-1])
    left_out = [row[0] for row in supports.items() if _rank(row) < last]
    for items in left_out[:: len(left_out) // SAMPLE + 1]:
        if occurrences.regularity(items) <= result.max_gap:
            raise WrongAnswer(f"{name} lacks {items}")


def _as_arrow(path: Path, k: int | None, **options: Any) -> Any:
    return htkrimp.mine(path, k, GAP, **options).to_arrow()


def _bytes_of_search(stats: htkrimp.Stats) -> int:
    return stats.peak_memory - 4 * (stats.normal_ints + stats.interval_ints) - stats.bitmap_bytes


def deep(report: Report) -> None:
    speedups, costs, memory = {}, {}, {}
    heads = "htkrimp", "pyfim", "speed-up", "with the support given", "over that", "memory"
    report.table("data", "k", *heads)
    for name, path, ks in _grid(report):
        occurrences, numbers = Occurrences(path), dict[str, int]()
        with path.open() as file:  # pyfim borrows its items, so they are kept alive in `numbers`
            rows = [[numbers.setdefault(word, int(word)) for word in line.split()] for line in file]
        for k in ks:
            case, result = f"{name} at k = {k:,}", htkrimp.mine(path, k, GAP)
            support, used = result[-1].support, _bytes_of_search(result.stats)
            theirs = []
            for miner in PYFIM:
                took, frequent = timed(partial(miner, rows, supp=-support))
                theirs.append(took)
            _check(result, k, frequent, occurrences, case)
            del frequent, result
            given = partial(_as_arrow, path, None, min_support=support)
            if not given().slice(0, k)["support"].equals(_as_arrow(path, k)["support"]):
                raise WrongAnswer(f"{case} is another with its support given")
            ours, floored = race(partial(_as_arrow, path, k), given, seconds=report.seconds(1))
            speedups[case], costs[case], memory[case] = min(theirs) / ours, ours / floored, used
            figures = duration(ours), duration(min(theirs)), ratio(speedups[case])
            report.row(name, k, *figures, duration(floored), ratio(costs[case]), megabytes(used))
    finding = report.lead(speedups, "pyfim's mining alone", mean=10, least=3)
    report.cost(costs, "the same answer with its support given", 1.5)
    most, case = max((used, case) for case, used in memory.items())
    report.verdict(
        most <= MOST_BYTES,
        f"at most {megabytes(MOST_BYTES)} beyond the stored data."
        f" The most is {megabytes(most)}, on {case}.",
    )
    report.headline("The top 100,000 to 1,000,000 from a file", finding)


def _searches(report: Report) -> Iterator[tuple[str, Path, dict[str, Any]]]:
    support = 10 if report.quick else 5
    yield (
        f"retail, all from a support of {support}",
        public("retail"),
        {"k": None, "min_support": support},
    )
    for name, path, ks in _grid(report):
        for k in ks:
            yield f"{name}, k = {k:,}", path, {"k": k, "max_gap": GAP}


def threads(report: Report) -> None:
    gains, serial = {}, {}
    report.table("search", "one thread", "two", "gain", "serial share")
    for name, path, asked in _searches(report):
        with htkrimp.Miner(threads=1) as one, htkrimp.Miner(threads=2) as two:
            one.update(path)
            two.update(path)
            jobs = [partial(miner.top, **asked) for miner in (one, two)]
            if not jobs[0]().to_arrow().equals(jobs[1]().to_arrow()):
                raise WrongAnswer(f"{name} is another on two threads")
            alone, together = race(*jobs, seconds=report.seconds(1))
        gains[name] = gain = alone / together
        serial[name] = 100 * min(max(2 / gain - 1, 0), 1)  # by Amdahl's law
        times = duration(alone), duration(together)
        report.row(name, *times, ratio(gain), f"{figure(serial[name])}%")
    finding = report.lead(gains, "one thread", mean=1.7, least=1)
    shares = span(serial.values(), lambda share: f"{figure(share)}%")
    report.headline("Deep searches on two threads", f"{finding}; {shares} is serial")
