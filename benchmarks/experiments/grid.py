"""Time and memory against k."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from .. import plots
from ..datasets import generated, public
from ..report import Report, duration, ratio
from .tidsets import list_ints
from .trials import ALGORITHMS, PRESETS, Trial, claim, count_lines, on_every_core, similar, trial

DENSE_KS = (50, 200, 500, 1000, 3000, 10_000)
SPARSE_KS = (50, 500, 1000, 10_000)
DENSE = {
    "chess": (2, 4, 6),
    "connect": (1, 2, 3),
    "mushroom": (4, 6, 8),
    "accidents_head": (3,),
    "pumsb_head": (6,),
}
SPARSE = {
    "retail": (6, 8, 10),
    "T10I4D100K": (4, 6, 8),
    "T20I6D100K": (6,),
    "T40I10D100K_head": (6,),
    "kosarak_head": (6,),
}
NOISE = 1.1


class Series(NamedTuple):
    """A file at one gap."""

    name: str
    percent: float
    path: Path
    gap: int
    ks: tuple[int, ...]
    dense: bool | None

    @property
    def title(self) -> str:
        return f"{self.name}, {self.percent:g}%"


Trials = dict[tuple[Series, int, str], Trial]


def _series(report: Report) -> list[Series]:
    sets: list[tuple[str, Path, tuple[float, ...], bool | None]] = []
    if file := report.options.file:
        sets.append((file.name, file, report.options.gap or (6,), None))
    for name, percents in {} if file else (DENSE | SPARSE).items():
        path = generated("T20I6", 100_000) if name == "T20I6D100K" else public(name)
        label = name.replace("_head", " (part)")
        if name == "T20I6D100K":
            label += " (generated)"
        sets.append((label, path, percents[-1:] if report.quick else percents, name in DENSE))
    found = []
    for name, path, gaps, dense in sets:
        ks = (50, 1000) if report.quick else SPARSE_KS if dense is False else DENSE_KS
        rows = count_lines(path)
        found += [Series(name, p, path, max(int(rows * p // 100), 1), ks, dense) for p in gaps]
    return found


def _ratios(
    trials: Trials, slower: str, faster: str, dense: bool | None = None, large: bool | None = None
) -> list[float]:
    return [
        found.seconds / trials[series, k, faster].seconds
        for (series, k, algorithm), found in trials.items()
        if algorithm == slower and dense in (None, series.dense) and large in (None, k >= 1000)
    ]


def _time_claims(report: Report, trials: Trials) -> None:
    def beats(winner: str, losers: tuple[str, ...], text: str, **where: bool) -> None:
        each = {loser: _ratios(trials, loser, winner, **where) for loser in losers}
        wins = [min(case) > 1 for case in zip(*each.values(), strict=True)]
        means = " and ".join(ratio(geometric_mean(found)) for found in each.values())
        figures = f"It is in {sum(wins)} of {len(wins)} cases, and {means} as fast on average."
        claim(report, 2 * sum(wins) > len(wins), f"{text}. {figures}")

    def matches(other: str, text: str, **where: bool) -> None:
        mean = geometric_mean(_ratios(trials, other, "h-tkrimp", **where))
        claim(report, similar(mean), f"{text}. It is {ratio(mean)} as fast.")

    ours = "h-tkrimp"
    text = "on dense data H-TKRIMP is mostly faster than MTKPP and TKRIMPE"
    beats(ours, ("mtkpp", "tkrimpe"), text, dense=True)
    small, large = (geometric_mean(_ratios(trials, "mtkpp", ours, True, s)) for s in (False, True))
    figures = f"Over MTKPP it goes from {ratio(small)} to {ratio(large)}."
    claim(report, large > small, f"that lead grows with k. {figures}")
    matches("tkrimit", "on dense data H-TKRIMP is similar to TKRIMIT", dense=True)
    for size, is_large in ("small", False), ("large", True):
        text = f"on sparse data at {size} k H-TKRIMP is faster than MTKPP and TKRIMIT"
        beats(ours, ("mtkpp", "tkrimit"), text, dense=False, large=is_large)
    text = "on sparse data at small k TKRIMPE is faster than H-TKRIMP"
    beats("tkrimpe", (ours,), text, dense=False, large=False)
    text = "on sparse data at large k H-TKRIMP is similar to TKRIMPE"
    matches("tkrimpe", text, dense=False, large=True)


def _auto_claims(report: Report, trials: Trials) -> None:
    mean = geometric_mean(_ratios(trials, "h-tkrimp", "auto", large=True))
    text = "(our own) `auto` is at least 10x as fast as `h-tkrimp` at large k"
    claim(report, mean >= 10, f"{text}. It is {ratio(mean)}.")
    least = min(min(_ratios(trials, preset, "auto")) for preset in PRESETS)
    text = "(our own) `auto` is never more than 10% slower than a preset"
    claim(report, least * NOISE >= 1, f"{text}. At worst it is {ratio(least)} as fast.")


def _panel(series: Series, trials: Trials, value: Callable[[Trial], float]) -> plots.Panel:
    lines = {name: [value(trials[series, k, name]) for k in series.ks] for name in ALGORITHMS}
    return plots.Panel(series.title, series.ks, lines)


def _memory(report: Report, widest: list[Series], trials: Trials) -> None:
    ints = dict(
        zip(widest, on_every_core(list_ints, [(s.path, s.ks, s.gap) for s in widest]), strict=True)
    )
    report.text(
        "Ints in the tidsets of the top-k list, and the engine's real peak, at the largest k:"
    )
    report.table("data, gap", "h-tkrimp", "tkrimit", "mtkpp, tkrimpe", "h-tkrimp's peak, bytes")
    for series, held in ints.items():
        cells = (held[preset][-1] for preset in ("h-tkrimp", "tkrimit", "mtkpp"))
        report.row(series.title, *cells, trials[series, series.ks[-1], "h-tkrimp"].peak)
    if report.options.file:
        return

    def share(other: str, dense: bool) -> float:
        shares = (h["h-tkrimp"][-1] / h[other][-1] for s, h in ints.items() if s.dense == dense)
        return geometric_mean(shares)

    for held_up, text, times in (
        (similar, "on dense data H-TKRIMP's list is as large as TKRIMIT's", share("tkrimit", True)),
        (
            (1.0).__gt__,
            "on dense data it is smaller than MTKPP's and TKRIMPE's",
            share("mtkpp", True),
        ),
        (similar, "on sparse data it is similar to MTKPP's and TKRIMPE's", share("mtkpp", False)),
        (similar, "on sparse data it is similar to TKRIMIT's", share("tkrimit", False)),
    ):
        claim(report, held_up(times), f"{text}. It is {ratio(times)} the size.")
    panels = [
        plots.Panel(s.title, s.ks, {name: [n / 1e6 for n in held[name]] for name in PRESETS})
        for s, held in ints.items()
    ]
    draw = partial(plots.panels, panels, "k", "millions of ints in the top-k list", 5, log="x")
    report.picture("list-ints", "Ints in the top-k list against k", draw)
    panels = [_panel(series, trials, lambda found: found.peak / 1e6) for series in widest]
    draw = partial(plots.panels, panels, "k", "peak memory, MB", 5, log="x")
    report.picture("peak-memory", "Peak memory against k", draw)


def run(report: Report) -> None:
    grid = _series(report)
    cases = [(series, k, name) for series in grid for k in series.ks for name in ALGORITHMS]
    cases.sort(key=lambda case: -case[1])  # long ones first, so that the cores finish together
    found = on_every_core(trial, [(series.path, k, series.gap, name) for series, k, name in cases])
    trials: Trials = dict(zip(cases, found, strict=True))
    widest = list({series.name: series for series in grid}.values())

    report.table("data, gap", "k", *ALGORITHMS)
    for series in grid if report.options.file else widest:
        for k in series.ks if report.options.file else series.ks[-1:]:
            times = (duration(trials[series, k, name].seconds) for name in ALGORITHMS)
            report.row(series.title, k, *times)
    if not report.options.file:
        _time_claims(report, trials)
    _auto_claims(report, trials)
    for kind, dense in ("dense", True), ("sparse", False):
        chosen = [series for series in grid if series.dense == dense]
        panels = [_panel(series, trials, lambda found: found.seconds) for series in chosen]
        draw = partial(plots.panels, panels, "k", "seconds", 3)
        report.picture(f"time-{kind}", f"Time against k on {kind} data", draw)
    _memory(report, widest, trials)
