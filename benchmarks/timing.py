"""Timing calls side by side, and running commands."""

import subprocess
import sys
from collections.abc import Callable
from math import inf
from time import perf_counter
from typing import Any

from .datasets import ROOT

COMMAND = (sys.executable, "-m", "htkrimp")


def timed(work: Callable[[], Any], clock: Callable[[], float] = perf_counter) -> tuple[float, Any]:
    began = clock()
    outcome = work()
    return clock() - began, outcome


def race(*works: Callable[[], Any], seconds: float, most: int = 30) -> list[float]:
    """The best time of each. They take turns, and each runs until it has used `seconds`.

    A slow one gets up to three times that for a second and a third run, since a first may be
    unlucky. What a call returns is freed off the clock.
    """
    best, used = [inf] * len(works), [0.0] * len(works)
    for turn in range(most):
        for index, work in enumerate(works):
            if used[index] <= seconds * (3 if turn < 3 else 1):
                took = timed(work)[0]
                best[index], used[index] = min(best[index], took), used[index] + took
    return best


def run(*command: object, **options: Any) -> bytes:
    """A command's standard output."""
    done = subprocess.run(list(map(str, command)), capture_output=True, cwd=ROOT, **options)
    if done.returncode:
        raise RuntimeError(f"{done.args} ended with {done.returncode}: {done.stderr.decode()}")
    return bytes(done.stdout)


def flags(**keywords: Any) -> list[str]:
    """The command line's form of Python keywords."""
    words: list[str] = []
    for name, value in keywords.items():
        flag = "-k" if name == "k" else "--" + name.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            words += [flag] if each is True else [flag, "none" if each is None else str(each)]
    return words


def mine_command(*paths: object, **keywords: Any) -> list[object]:
    return [*COMMAND, "mine", *paths, *flags(**{"output_format": "jsonl"} | keywords)]
