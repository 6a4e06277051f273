"""One algorithm on one question: its time and memory, once its answer is known to be right."""

from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import htkrimp
from htkrimp.util.system import usable_cores

from ..reference import same
from ..report import Report
from ..timing import timed

PRESETS = ("h-tkrimp", "tkrimpe", "tkrimit", "mtkpp")
ALGORITHMS = (*PRESETS, "auto")
WORDS = ("Did not hold", "Held")
SIMILAR = 1.5
"""Two figures count as similar when neither is more than this times the other."""


class Trial(NamedTuple):
    seconds: float
    peak: int


def trial(path: Path, k: int, gap: int, algorithm: str) -> Trial:
    """The best of a few runs if they are short. Processor time, as trials run side by side."""
    mine = partial(htkrimp.mine, path, k, gap, threads=1, memory_limit="8GB")
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.1:
        took, result = timed(partial(mine, algorithm=algorithm), process_time)
        times.append(took)
    same(list(result), list(mine()), f"{algorithm} beside auto on {path.name}, k {k}, gap {gap}")
    return Trial(min(times), result.stats.peak_memory)


def on_every_core(work: Callable[..., Any], cases: Iterable[tuple[Any, ...]]) -> list[Any]:
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
        return list(pool.map(work, *zip(*cases, strict=True)))


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(not line.isspace() for line in file)


def claim(report: Report, held: bool, text: str) -> None:
    report.verdict(held, text, WORDS)


def similar(ratio: float) -> bool:
    return 1 / SIMILAR <= ratio <= SIMILAR
