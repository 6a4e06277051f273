"""kDCI's experiment: the time of each level, with and without direct counting of triples."""

from functools import partial

import htkrimp

from .. import plots
from ..datasets import public
from ..reference import same
from ..report import Report, duration
from .trials import claim

ALGORITHMS = ("kdci", "kdci-dc2")
LAST_LEVEL = 8  # the longer itemsets' time is added to this one's


def run(report: Report) -> None:
    path = report.options.file or public("T10I4D100K")
    mine = partial(htkrimp.mine, path, None, min_support=report.options.support, threads=1)
    expected = list(mine())
    levels: dict[str, list[float]] = {}
    for algorithm in ALGORITHMS:
        same(list(mine(algorithm=algorithm)), expected, algorithm)
        runs = []
        for _ in range(1 if report.quick else 5):
            stats = mine(algorithm=algorithm).stats
            runs.append(seconds := [stats.seconds_reading] + [0.0] * (LAST_LEVEL - 1))
            for level in stats.levels:
                seconds[min(level.length, LAST_LEVEL) - 1] += level.seconds
        levels[algorithm] = min(runs, key=sum)

    report.table("length", "DC3 on (`kdci`)", "DC3 off (`kdci-dc2`)")
    names = ["1 (reading)", *map(str, range(2, LAST_LEVEL)), f"{LAST_LEVEL} and up"]
    for name, *times in zip(names, *levels.values(), strict=True):
        report.row(name, *map(duration, times))
    report.row("all", *(duration(sum(times)) for times in levels.values()))
    on, off = levels["kdci"], levels["kdci-dc2"]
    third, whole = on[2] / (off[2] or on[2] or 1), sum(on) / sum(off)
    claim(report, third <= 0.55, f"DC3 halves the third level. It takes {third:.0%} of the time.")
    claim(report, whole <= 0.85, f"DC3 saves about a fifth overall. It takes {whole:.0%}.")
    panel = plots.Panel(f"{path.stem}", range(1, LAST_LEVEL + 1), levels)
    draw = partial(plots.panels, [panel], "length", "seconds", 1, log="")
    report.picture("kdci", "Time of each level with and without DC3", draw)
