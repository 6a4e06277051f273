"""Input as users have it: a row for each item, in a file or a frame, and JSON Lines."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import htkrimp

from .datasets import generated
from .forms import LONG_COLUMNS, saved_as
from .limits import run_measured
from .reference import check, from_jsonl, plain
from .report import Report, duration, megabytes, ratio
from .timing import mine_command, race, run

K, GAP = 1000, 100_000


def _group_with_pandas(pandas: Any, path: Path) -> Any:
    table = pandas.read_csv(path, usecols=list(LONG_COLUMNS.values()))
    return table, table.groupby("invoice", sort=False)["product"].agg(list)


def long_table(report: Report) -> None:
    baskets = generated("sparse", report.size(505_000))
    path = saved_as(baskets, "long.csv")
    command = mine_command(path, k=K, max_gap=GAP, memory_limit="512MB", **LONG_COLUMNS)
    output, _, peak = run_measured(command)
    check(from_jsonl(output), baskets, K, GAP)
    ours, theirs = race(
        partial(run, *command),
        partial(_group_with_pandas, import_module("pandas"), path),
        seconds=report.seconds(1),
    )
    report.table("rows", "size", "htkrimp", "its peak RSS", "pandas", "speed-up", labels=0)
    rows, size = path.read_bytes().count(b"\n") - 1, megabytes(path.stat().st_size)
    report.row(rows, size, duration(ours), megabytes(peak), duration(theirs), ratio(theirs / ours))
    report.verdict(theirs >= 5 * ours, f"5x as fast as pandas. It is {ratio(theirs / ours)}.")
    report.verdict(peak <= 512e6, f"within 512 MB. The peak is {megabytes(peak)}.")
    finding = f"{duration(ours)}: {ratio(theirs / ours)} as fast as pandas reads and groups it"
    report.headline(f"The command on a long CSV of {size}", finding)


def _feed(source: Any) -> htkrimp.Miner:
    miner = htkrimp.Miner(GAP)
    miner.update(source)
    return miner


def _sort(database: Any, frame: Any) -> None:
    database.register("frame", frame)
    database.execute("CREATE OR REPLACE TABLE sorted AS FROM frame ORDER BY invoice")


def frames(report: Report) -> None:
    baskets, costs = generated("sparse", report.size(101_000)), {}
    table = import_module("pyarrow.parquet").read_table(saved_as(baskets, "parquet"))
    table, database = table.select(list(LONG_COLUMNS.values())), import_module("duckdb").connect()
    # Each invoice first comes in its turn, so the stream is the same.
    opens = import_module("numpy").diff(table["invoice"].to_numpy(), prepend=0) > 0
    rest = import_module("numpy").random.default_rng(0).permutation((~opens).nonzero()[0])
    scattered = table.take([*opens.nonzero()[0], *rest])
    report.table("table", "its rows", "htkrimp", "ORDER BY", "times as long", labels=2)
    for order, rows in ("together", table), ("scattered", scattered):
        polars = import_module("polars").from_arrow(rows)
        for kind, frame in ("pandas", rows.to_pandas()), ("Polars", polars), ("Arrow", rows):
            feed = partial(_feed, htkrimp.read(frame, **LONG_COLUMNS))
            check(plain(feed().top(K)), baskets, K, GAP)
            ours, theirs = race(feed, partial(_sort, database, frame), seconds=report.seconds(0.5))
            costs[f"{kind} with its rows {order}"] = ours / theirs
            report.row(kind, order, duration(ours), duration(theirs), ratio(ours / theirs))
    finding = report.cost(costs, "duckdb's `ORDER BY`", 4)
    report.headline("Feeding a pandas, Polars or Arrow table", finding)


def json_lines(report: Report) -> None:
    costs = {}
    report.table("baskets", "lines", "text", "JSON Lines", "times as long", labels=2)
    for shape, rows in ("sparse", 500_000), ("dense", 100_000):
        baskets = generated(shape, report.size(rows))
        for lines, form in ("lists", "jsonl"), ("objects", "objects.jsonl"):
            path = saved_as(baskets, form)
            check(plain(_feed(path).top(K)), baskets, K, GAP)
            text, ours = race(
                partial(_feed, baskets), partial(_feed, path), seconds=report.seconds(0.5)
            )
            costs[f"{shape} {lines}"] = ours / text
            report.row(shape, lines, duration(text), duration(ours), ratio(ours / text))
    report.headline("Feeding JSON Lines", report.cost(costs, "the same baskets as text", 6))
