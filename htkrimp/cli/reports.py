"""The text around the itemsets: the summary, the statistics, and an explanation."""

from typing import Any

from ..display import plural
from ..parameters import Amount, Share, format_amount
from ..results import Result, Stats


def _aligned(rows: list[tuple[str, str]]) -> list[str]:
    width = max(len(name) for name, _ in rows)
    return [f"{name:{width}}  {value}" for name, value in rows]


def found(result: Result[Any], noun: str, asked_gap: Amount | None) -> str:
    """The summary's opening."""
    gap = "no limit on gaps"
    if result.max_gap is not None:
        gap = f"max gap {format_amount(result.max_gap)}"
        gap += f" ({asked_gap})" * isinstance(asked_gap, Share)
    return f"{plural(len(result), noun)} from {plural(result.transactions, 'transaction')}, {gap}"


def stats_lines(stats: Stats) -> list[str]:
    rows = []
    for name, value in stats._asdict().items():
        if name != "levels":
            text = f"{value:.4f}" if isinstance(value, float) else format_amount(value)
            rows.append((name.replace("_", " "), text + " bytes" * (name == "peak_memory")))
    rows += (
        (f"level {length}", f"{plural(candidates, 'candidate')} in {seconds:.4f} s")
        for length, candidates, seconds in stats.levels
    )
    return _aligned(rows)
