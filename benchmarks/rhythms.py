"""Periods and overdue items beside pandas, healthy hosts, holes, and a million small groups."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import htkrimp

from .datasets import PUBLIC, cached, public
from .limits import run_measured
from .reference import same
from .report import Report, duration, megabytes, ratio, span
from .timing import COMMAND, flags, race, run

JOBS, STOPPED = 1000, 20
LOG: dict[str, Any] = {"time": "time", "item": "job"}
SALES: dict[str, Any] = {"by": "customer", "time": "day", "item": "product", "every": 1}


def _write_log(rows: int, path: Path) -> None:
    """Each job has a period of its own, with jitter. The first few stop half way."""
    numpy, pandas = import_module("numpy"), import_module("pandas")
    dice = numpy.random.default_rng(1)
    steps = dice.integers(300, 3600, JOBS)
    span = int(rows / (1 / steps).sum())
    times = [numpy.arange(0, span // (1 + (job < STOPPED)), it) for job, it in enumerate(steps)]
    jobs = numpy.arange(JOBS).repeat(list(map(len, times)))
    log = pandas.DataFrame({"time": numpy.concatenate(times) + dice.integers(0, 9, len(jobs))})
    log.assign(job=jobs).sort_values("time").to_csv(path, index=False)


def _write_sales(customers: int, path: Path) -> None:
    """Each customer comes four times, and buys two of four favourites."""
    numpy, pandas = import_module("numpy"), import_module("pandas")
    dice, who = numpy.random.default_rng(2), numpy.arange(customers).repeat(8)
    days = dice.integers(0, 90, 4 * customers) + numpy.tile([0, 90, 180, 270], customers)
    products = (who * 7 + dice.integers(0, 4, len(who)) * 31) % 5000
    sales = pandas.DataFrame({"customer": who, "day": days.repeat(2), "product": products})
    sales.sort_values("day", kind="stable").to_csv(path, index=False)


def _overdue_by_pandas(log: Any) -> set[int]:
    """With the plain median for a period, which is less work."""
    by_job = log.groupby("job")["time"]
    late = log["time"].max() - by_job.max() > 3 * by_job.diff().groupby(log["job"]).median()
    return set(late[late].index)


def periods(report: Report) -> None:
    rows = report.size(5_000_000)
    path = cached(f"jobs-{rows}.csv", partial(_write_log, rows))
    log, miner = import_module("pandas").read_csv(path), htkrimp.Miner()
    miner.update(htkrimp.read(path, **LOG))
    assert {int(row.items[0]) for row in miner.overdue(None)} == _overdue_by_pandas(log)
    healthy = htkrimp.Miner()
    healthy.update([range(300)] * 1000)
    assert not healthy.overdue(max_length=None)

    *ours, theirs, quiet = race(
        partial(miner.periods, None),
        partial(miner.overdue, None),
        partial(_overdue_by_pandas, log),
        partial(healthy.overdue, max_length=None),
        seconds=report.seconds(1),
    )
    report.table("job", "htkrimp", "pandas", "speed-up")
    for name, seconds in zip(("periods", "overdue"), ours, strict=True):
        job = f"`{name}` of {JOBS:,} jobs in {len(log):,} rows"
        report.row(job, duration(seconds), duration(theirs), ratio(theirs / seconds))
    report.row("`overdue`, 300 healthy hosts in 1,000 rows", duration(quiet), "", "")
    report.verdict(theirs >= 2 * max(ours), "2x as fast as a median of each job's gaps in pandas.")
    finding = f"{span([theirs / it for it in ours])} as fast as a median of the gaps in pandas"
    report.headline(f"`periods` and `overdue` on {len(log) / 1e6:.0f} million events", finding)


def _awkward(rows: int) -> dict[str, tuple[Any, int]]:
    """Whether an item is in each row, and how many holes it must have."""
    numpy = import_module("numpy")
    at, luck = numpy.arange(rows), numpy.random.default_rng(3).random(rows)
    return {
        "in every row": (at >= 0, 0),
        "in one row in five, at random": (luck < 0.2, 0),
        "in and out for a fifth of the rows": (at * 5 // rows % 2 == 0, 2),
        "trickling at a tenth for two fifths": ((at * 5 // rows % 2 == 0) | (at % 10 == 0), 2),
        "in for 70 rows and out for 30": (at % 100 < 70, rows // 100 - 1),
    }


def holes(report: Report) -> None:
    year = PUBLIC / "data" / "wild" / "online_retail_year.parquet"
    columns = flags(transaction="InvoiceNo", item="StockCode", time="InvoiceDate")
    report.table("command, file to table", "`mine`", "`holes`", "ratio")
    ratios = []
    for path, words in {public("fruithut"): [], public("retail"): [], year: columns}.items():
        commands = (partial(run, *COMMAND, it, path, *words) for it in ("mine", "holes"))
        mine, ours = race(*commands, seconds=report.seconds(1))
        ratios.append(ours / mine)
        report.row(path.stem, duration(mine), duration(ours), ratio(ratios[-1]))
    report.verdict(max(ratios) <= 2, f"at most twice the time of `mine`. It is {span(ratios)}.")

    small = max(report.size(200_000) // 100, 10) * 100
    times: dict[str, list[float]] = {}
    for rows in small, 10 * small:
        for name, (held, count) in _awkward(rows).items():
            with htkrimp.Miner() as miner:
                miner.update(("item",) if it else () for it in held.tolist())
                same([sum(len(row.holes) for row in miner.holes())], [count], name)
                times.setdefault(name, []).extend(race(miner.holes, seconds=report.seconds(0.2)))
    report.table("`holes` of an item that is", f"{small:,} rows", f"{10 * small:,} rows", "growth")
    for name, (short, long) in times.items():
        report.row(name, duration(short), duration(long), ratio(long / short))
    growth = max(long / short for short, long in times.values())
    report.verdict(
        growth <= 20, f"ten times the rows in at most 20x the time. It is {ratio(growth)}."
    )
    report.headline("`holes` on real sales", f"{span(ratios)} the time of `mine`")


def groups(report: Report) -> None:
    customers = report.size(1_000_000)
    path = cached(f"customers-{customers}.csv", partial(_write_sales, customers))
    report.table(f"{customers:,} customers, file to file", "rows", "time", "peak RSS")
    times, peaks = [], []
    for command, asked in ("mine", {"k": 3, "max_gap": 200}), ("overdue", {"max_gap": "1x"}):
        words = flags(**asked, **SALES, output_format="csv")
        output, seconds, peak = run_measured([*COMMAND, command, path, *words])
        report.row(f"`{command}`", output.count(b"\n") - 1, duration(seconds), megabytes(peak))
        times.append(seconds)
        peaks.append(peak)
    report.verdict(max(times) <= 4, f"at most 4 s. The most is {duration(max(times))}.")
    report.verdict(max(peaks) <= 750e6, f"at most 750 MB. The most is {megabytes(max(peaks))}.")
    finding = f"{span(times, duration)}, in {megabytes(max(peaks))}"
    report.headline(f"`--by`, for each of {customers:,} customers", finding)
