"""A feature's work at one size, and the table of features."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import htkrimp

from ..reference import plain, same
from ..report import Report, duration, ratio
from ..timing import mine_command, race, run

ROWS = 1_000_000
K = 1000
GAP = 20_000
MOST_GROWTH = 15


class Job(NamedTuple):
    """Work whose answer has been checked."""

    call: Callable[[], object]
    command: list[object] | None = None


Feature = Callable[[int], Job]
"""Takes the number of transactions."""


def measure(report: Report, features: Mapping[str, Feature]) -> None:
    steep = []
    heads = "Python", "10 times", "growth", "command", "10 times"
    report.table("", *heads)
    for name, feature in features.items():
        python, shell = [], []
        for rows in report.size(ROWS) // 10, report.size(ROWS):
            call, command = feature(rows)
            python += race(call, seconds=0.1, most=5)
            shell += race(partial(run, *command), seconds=0.1, most=2) if command else []
            del call
        growth = python[1] / python[0]
        if growth > MOST_GROWTH:
            steep.append(f"{name} ({ratio(growth)})")
        commands = map(duration, shell) if shell else ("", "")
        report.row(name, *map(duration, python), ratio(growth), *commands)
    above = f" It is above in: {'; '.join(steep)}." if steep else ""
    report.verdict(not steep, f"no growth above {MOST_GROWTH}x.{above}")


def written(result: Any, output_format: str = "jsonl") -> bytes:
    result.write(text := io.StringIO(newline=""), output_format)
    return text.getvalue().encode()


def mining(path: Path, reading: dict[str, Any], **options: Any) -> tuple[Job, Any]:
    def call() -> Any:
        return htkrimp.mine(htkrimp.read(path, **reading), **options)

    result = call()
    command = mine_command(path, **reading | options | {"k": options["k"] or "all"})
    same(run(*command).splitlines(), written(result).splitlines(), command)
    return Job(call, command), plain(result)
