"""Feeding from Python, asking again, starting up, and large files: each beside a yardstick."""

import os
import sys
from collections import Counter
from collections.abc import Iterable
from compileall import compile_dir
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import htkrimp

from .datasets import ROWS_IN_400_MB, WHOLE_SETS, generated, public, read_lists, repeated
from .reference import check, from_jsonl, plain, same
from .report import Report, duration, megabytes, ratio, span
from .timing import mine_command, race, run, timed

PAIRS = 20


def _count(rows: Iterable[Any]) -> object:
    return Counter(chain.from_iterable(row for row in rows))


def _update(rows: Iterable[Any], gap: int | None) -> htkrimp.Miner:
    miner = htkrimp.Miner(gap)
    miner.update(row for row in rows)
    return miner


def _add(rows: Iterable[Any], gap: int | None) -> htkrimp.Miner:
    miner = htkrimp.Miner(gap)
    for row in rows:
        miner.add(row)
    return miner


def feeding(report: Report) -> None:
    updates, adds = {}, {}
    report.table(
        "data", "labels", "`Counter`", "`update`", "its time", "`add`", "its time", labels=2
    )
    for name, gap in WHOLE_SETS.items():
        text = read_lists(public(name))
        for kind, rows in ("str", text), ("int", [list(map(int, row)) for row in text]):
            feeds = partial(_update, rows, gap), partial(_add, rows, gap)
            for feed in feeds:
                check(plain(feed().top(100)), public(name), 100, gap)
            count, update, add = race(partial(_count, rows), *feeds, seconds=report.seconds(0.15))
            case = f"{name} as {kind}"
            updates[case], adds[case] = update / count, add / count
            cells = duration(update), ratio(updates[case]), duration(add), ratio(adds[case])
            report.row(name, kind, duration(count), *cells)
    by_update = report.cost(updates, "`collections.Counter`", 0.5)
    report.headline("Feeding a generator", f"{by_update}; `add` takes {span(adds.values())}")


def _update_timed(pairs: Iterable[Any]) -> htkrimp.Miner:
    miner = htkrimp.Miner()
    miner.update((pair for pair in pairs), timed=True)
    return miner


def _add_timed(pairs: Iterable[Any]) -> htkrimp.Miner:
    miner = htkrimp.Miner()
    for time, row in pairs:
        miner.add(row, time)
    return miner


def datetimes(report: Report) -> None:
    """A transaction every half minute, beside the same with no times."""
    shares = {}
    report.table("data", "zone", "`update`", "over untimed", "`add`", "over untimed", labels=2)
    for name in WHOLE_SETS:
        rows = read_lists(public(name))
        start = datetime(2024, 3, 1, tzinfo=UTC)
        instants = [start + timedelta(seconds=30 * row) for row in range(len(rows))]
        for zone in None, ZoneInfo("Europe/London"):
            times = (at.astimezone(zone) if zone else at.replace(tzinfo=None) for at in instants)
            pairs = list(zip(times, rows, strict=True))
            feeds = partial(_update_timed, pairs), partial(_add_timed, pairs)
            untimed = partial(_update, rows, None), partial(_add, rows, None)
            for feed, twin in zip(feeds, untimed, strict=True):
                ours, expected = ([row[:2] for row in each().top(100)] for each in (feed, twin))
                same(ours, expected, f"{name} with times")
            update, add, *bare = race(*feeds, *untimed, seconds=report.seconds(0.1))
            by_update, by_add = update / bare[0], add / bare[1]
            shares[f"{name} by `update` in zone {zone}"] = by_update
            shares[f"{name} by `add` in zone {zone}"] = by_add
            cells = duration(update), ratio(by_update), duration(add), ratio(by_add)
            report.row(name, str(zone or "none"), *cells)
    report.headline("Feeding with datetimes", report.cost(shares, "feeding without", 1.5))


def large_files(report: Report) -> None:
    k, gap, shares, times = 1000, 100_000, {}, []
    report.table("data", "size", "htkrimp", "on one thread", "`wc -w`", "its time")
    for shape, rows in ROWS_IN_400_MB.items():
        # Two copies have every gap that more have, and take far less time to check.
        twice = repeated(generated(shape, report.size(rows) // (2 * PAIRS)), 2)
        path = repeated(twice, PAIRS)
        command = mine_command(path, k=k, max_gap=gap)
        found = from_jsonl(run(*command))
        check(answer := plain(htkrimp.mine(twice, k, gap)), twice, k, gap)
        same(found, [(items, PAIRS * support, most) for items, support, most in answer], shape)
        ours, alone, words = race(
            partial(run, *command),
            partial(run, *command, "--threads", 1),
            partial(run, "wc", "-w", path, env=os.environ | {"LC_ALL": "C"}),
            seconds=report.seconds(0.8),
        )
        shares[f"{shape} data"] = ours / words
        times.append(ours)
        size = megabytes(path.stat().st_size)
        report.row(shape, size, *map(duration, (ours, alone, words)), ratio(ours / words))
    finding = f"{span(times, duration)}, which is {report.cost(shares, '`wc -w`', 1)}"
    report.headline("The command on a file of 400 MB", finding)


def asking_again(report: Report) -> None:
    gap, speedups = 100_000, {}
    report.table("data", "transactions", "first `top(100)`", "after 1,000 more", "speed-up")
    for shape, rows in ROWS_IN_400_MB.items():
        path = generated(shape, report.size(rows))
        more = generated(shape, 1000)
        expected = plain(htkrimp.mine(htkrimp.read([path, more]), 100, gap))
        firsts, seconds = [], []
        for _ in range(3):
            with htkrimp.Miner(gap) as miner:
                miner.update(path)
                firsts.append(timed(partial(miner.top, 100))[0])
                miner.update(read_lists(more))
                took, result = timed(partial(miner.top, 100))
                same(plain(result), expected, f"asking {shape} again")
                seconds.append(took)
        first, again = min(firsts), min(seconds)
        speedups[f"{shape} data"] = first / again
        report.row(
            shape, result.transactions, duration(first), duration(again), ratio(first / again)
        )
    finding = report.lead(speedups, "the first query", least=10)
    report.headline("Asking again after 1,000 more rows", finding)


def start_up(report: Report) -> None:
    path = generated("sparse", 100)
    compile_dir(Path(htkrimp.__file__).parent, quiet=1)  # as pip does when it installs
    check(from_jsonl(run(*mine_command(path, k=10, max_gap=100))), path, 10, 100)
    ours, bare = race(
        partial(run, *mine_command(path, k=10, max_gap=100, output_format="table")),
        partial(run, sys.executable, "-c", "pass"),
        seconds=report.seconds(1),
    )
    report.table("`htkrimp mine`, 100 transactions", "`python -c pass`", labels=0)
    report.row(duration(ours), duration(bare))
    report.verdict(ours - bare <= 0.04, f"at most 40 ms more. It is {duration(ours - bare)} more.")
    report.headline("A small command", f"{duration(ours)}, of which {duration(bare)} is Python's")
