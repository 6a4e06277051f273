"""Streams that are far larger than the memory limit, and how soon Ctrl-C is answered."""

import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter

import htkrimp

from .datasets import ROWS_IN_400_MB, generated
from .forms import LONG_COLUMNS, saved_as
from .reference import from_jsonl, same
from .report import Report, duration, megabytes
from .timing import mine_command, run, timed

LIMIT, ALLOWANCE, NO_LIMIT = 64 * 10**6, 48 * 10**6, 64 * 10**9

# A process's peak RSS starts at its parent's, so this small one stands between.
WATCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


def run_measured(command: Sequence[object], piped: Sequence[Path] = ()) -> tuple[bytes, float, int]:
    """A command's output, seconds and peak RSS, with these files on its standard input."""
    with subprocess.Popen(["cat", "/dev/null", *piped], stdout=subprocess.PIPE) as cat:
        printed = run(sys.executable, "-S", "-c", WATCHER, *command, stdin=cat.stdout)
    output, _, usage = printed.rstrip().rpartition(b"\n")
    seconds, peak = usage.split()
    return output, float(seconds), int(peak)


def memory(report: Report) -> None:
    piped = [generated("sparse", report.size(ROWS_IN_400_MB["sparse"]))] * 2
    size = megabytes(sum(path.stat().st_size for path in piped))
    peaks, costs = [], {}
    report.table("`max_gap`", "stream", "limited", "peak RSS", "unlimited", "peak RSS")
    for gap in "100000", "1%":
        (output, took, peak), (expected, free_took, free_peak) = (
            run_measured(mine_command("-", k=1000, max_gap=gap, memory_limit=limit), piped)
            for limit in (LIMIT, NO_LIMIT)
        )
        same(from_jsonl(output), from_jsonl(expected), "under a limit")
        peaks.append(peak)
        costs[f"a gap of {gap}"] = took / free_took
        cells = duration(took), megabytes(peak), duration(free_took), megabytes(free_peak)
        report.row(gap, size, *cells)
    most = megabytes(max(peaks))
    report.verdict(
        max(peaks) <= LIMIT + ALLOWANCE, f"peak RSS within the limit plus 48 MB. It is {most}."
    )
    finding = f"{most} of memory, and {report.cost(costs, 'a run with no limit', 2)}"
    report.headline(f"A pipe of {size} under a limit of 64 MB", finding)


def _latency(work: Callable[[], object], delay: float) -> float | None:
    """None if the work ended first. The timer is the kernel's, so it needs no turn of Python's."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    due = perf_counter() + delay
    try:
        signal.setitimer(signal.ITIMER_REAL, delay)
        work()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        return perf_counter() - due
    return None


def interrupts(report: Report) -> None:
    sparse, dense = (generated(shape, report.size(1_000_000)) for shape in ("sparse", "dense"))
    packed = saved_as(sparse, "bz2")
    table = saved_as(generated("sparse", report.size(505_000)), "long.csv")

    def feed(source: Callable[[], object]) -> None:
        with htkrimp.Miner("5%") as miner:
            miner.update(source())

    miners = {path: htkrimp.Miner("5%") for path in (sparse, dense)}
    for path, miner in miners.items():
        miner.update(path)
    expected = {path: miner.top(100) for path, miner in miners.items()}
    works: dict[str, Callable[[], object]] = {
        "reading text": partial(feed, lambda: htkrimp.read([sparse] * 10)),
        "reading bzip2": partial(feed, lambda: packed),
        "reading a long table": partial(feed, lambda: htkrimp.read(table, **LONG_COLUMNS)),
        "reading a generator": partial(feed, lambda: map(str.split, sparse.open())),
        "searching dense data, k = 200,000": partial(miners[dense].top, 200_000),
        "searching sparse data, k = 50,000": partial(miners[sparse].top, 50_000),
    }
    worst = 0.0
    report.table("while", "which takes", "interrupts", "slowest answer")
    for name, work in works.items():
        whole = timed(work)[0]
        waits = list(filter(None, (_latency(work, whole * part) for part in (0.1, 0.3, 0.5, 0.8))))
        worst = max(worst, *waits)
        report.row(name, duration(whole), len(waits), duration(max(waits)))
    for path, miner in miners.items():
        same(miner.top(100), expected[path], "after interrupts")
    report.verdict(worst <= 0.5, f"within half a second. The slowest is {duration(worst)}.")
    report.headline("Ctrl-C", f"answered within {duration(worst)}")
