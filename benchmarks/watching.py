"""`watch` on a generated fleet: what it finds, and how many events it takes a second."""

import json
import random
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import htkrimp

from .report import Report
from .timing import COMMAND, run, timed

PERIODS = {"heartbeat": 30, "metrics": 300, "backup": 3600}
START, LENGTH = 1_700_000_000, 8 * 3600
STOPS = 24

Row = tuple[int, str, str]
Stop = tuple[str, str, int]  # a host, a job, and when that last ran


class Fleet(NamedTuple):
    rows: list[Row]
    stops: set[Stop]


def fleet(hosts: int, seed: int = 0) -> Fleet:
    """Jobs that lose 0.5% of their rows, and 20 logins a host. On the first hosts one job stops,
    late enough to have been watched; the very first comes back and stops again."""
    chance = random.Random(seed)
    rows: list[Row] = []
    stops: set[Stop] = set()
    for number in range(hosts):
        host = f"host{number}"
        rows += [(START + chance.randrange(LENGTH), host, "login") for _ in range(20)]
        for place, (job, period) in enumerate(PERIODS.items()):
            times = list(range(START + chance.randrange(period), START + LENGTH, period))
            if number < STOPS and number % len(PERIODS) == place:
                runs = [times[: 4 + chance.randint(1, len(times) // 5)]]
                if number == 0:
                    runs.append(times[-len(times) // 3 : -len(times) // 6])
                stops.update((host, job, each[-1]) for each in runs)
                times = [time for each in runs for time in each]
            else:
                times = [time for time in times if chance.random() >= 0.005]
            rows += [(time, host, job) for time in times]
    return Fleet(sorted(rows), stops)


def score(made: Fleet, events: Iterable[dict[str, Any]]) -> tuple[int, int, int]:
    """How many stops, logins and other things were reported silent."""
    silent = [event for event in events if event["event"] == "silent"]
    stops = sum((it["group"], *it["items"], it["last_seen"]) in made.stops for it in silent)
    logins = sum("login" in it["items"] for it in silent)
    return stops, logins, len(silent) - stops - logins


def watching(report: Report) -> None:
    hosts = report.size(1000)
    made = fleet(hosts)
    report.table(
        f"{hosts:,} hosts, {len(made.rows):,} rows", "events a second", "stops", "logins", "others"
    )

    speeds: dict[str, float] = {}
    scores = set()

    def row(name: str, seconds: float, events: Iterable[dict[str, Any]]) -> None:
        stops, logins, others = score(made, events)
        speeds[name] = round(len(made.rows) / seconds, -4)
        scores.add((stops, logins <= 15))
        report.row(
            name, f"{speeds[name]:,.0f}", f"{stops} of {len(made.stops)}", str(logins), str(others)
        )

    with TemporaryDirectory() as folder:
        text = "ts,host,job\n" + "".join(f"{time},{host},{job}\n" for time, host, job in made.rows)
        (path := Path(folder, "fleet.csv")).write_text(text)
        columns = ["--time", "ts", "--by", "host", "--item", "job", "--output-format", "jsonl"]
        ways: dict[str, list[object]] = {
            "a file": [path],
            "a pipe, `--reorder 10s`": ["-", "--reorder", "10s"],
        }
        for name, words in ways.items():
            piped = text.encode() * ("-" in words)
            watch = partial(run, *COMMAND, "watch", *words, *columns, input=piped)
            seconds, out = min(timed(watch) for _ in range(2))
            row(name, seconds, map(json.loads, out.splitlines()))

    add = htkrimp.Monitor().add
    seconds, found = timed(lambda: [add([job], time, host) for time, host, job in made.rows])
    row("`Monitor.add`", seconds, (event._asdict() for events in found for event in events))
    report.verdict(speeds["a file"] >= 500_000, "at least 500,000 events a second from a file")
    report.verdict(scores == {(len(made.stops), True)}, "every stop, and at most 15 logins")
    report.headline("Watching a fleet", f"{speeds['a file']:,.0f} events a second from a file")
