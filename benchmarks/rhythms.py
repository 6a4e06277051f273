"""Periods and overdue items beside pandas, healthy hosts, and a million small groups."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import htkrimp

from .datasets import cached
from .limits import run_measured
from .report import Report, duration, megabytes, ratio, span
from .timing import COMMAND, flags, race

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
    report.verdict(max(times) < 20 and max(peaks) < 2**30, "under 20 s and 1 GiB.")
    finding = f"{span(times, duration)}, in {megabytes(max(peaks))}"
    report.headline(f"`--by`, for each of {customers:,} customers", finding)
