"""Time and memory against the length of the stream."""

from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import plots
from ..datasets import generated
from ..report import Report, duration, ratio
from .trials import ALGORITHMS, PRESETS, SIMILAR, Trial, claim, count_lines, on_every_core, trial

SHARES = (100, 200, 400, 600, 800, 990)  # of 990
KS = (10_000, 500)


def _growing(paths: dict[int, Path], k: int, algorithm: str, patience: float) -> list[Trial]:
    """Stops before a size that, at the rate so far, would take longer than `patience`."""
    trials: list[Trial] = []
    rate = 0.0
    for rows, path in paths.items():
        if rate * rows > patience:
            break
        trials.append(trial(path, k, max(rows * 6 // 100, 1), algorithm))
        rate = trials[-1].seconds / rows
    return trials


def _prefixes(path: Path, folder: Path) -> dict[int, Path]:
    whole = count_lines(path)
    paths = {max(whole * share // SHARES[-1], 1): folder / f"{share}.dat" for share in SHARES}
    for rows, prefix in paths.items():
        with path.open("rb") as file:
            prefix.write_bytes(b"".join(islice((line for line in file if line.strip()), rows)))
    return paths


def run(report: Report) -> None:
    path = report.options.file or generated("clicks", report.size(990_000))
    cases = [(k, algorithm) for k in KS for algorithm in ALGORITHMS]
    with TemporaryDirectory() as folder:
        paths = _prefixes(path, Path(folder))
        patience = report.seconds(report.options.patience)
        found = on_every_core(_growing, [(paths, *case, patience) for case in cases])
    trials: dict[tuple[int, str], list[Trial]] = dict(zip(cases, found, strict=True))
    sizes = list(paths)

    report.table("k", "transactions", *ALGORITHMS, labels=0)
    wins = []
    for k in sorted(KS):
        for at, rows in enumerate(sizes):
            times = {a: trials[k, a][at].seconds for a in ALGORITHMS if at < len(trials[k, a])}
            report.row(k, rows, *(duration(times[a]) if a in times else "" for a in ALGORITHMS))
            if len(rivals := [a for a in PRESETS if a in times]) > 1:
                wins.append(min(rivals, key=times.__getitem__) == "h-tkrimp")
    text = "H-TKRIMP is the fastest of the four in every test"
    claim(report, all(wins), f"{text}. It is in {sum(wins)} of {len(wins)}.")
    for k in sorted(KS):
        if len(ours := trials[k, "h-tkrimp"]) > 1:
            longer = sizes[len(ours) - 1] / sizes[0]
            slower, larger = ours[-1].seconds / ours[0].seconds, ours[-1].peak / ours[0].peak
            claim(
                report,
                max(slower, larger) <= SIMILAR * longer,
                f"at k = {k:,} H-TKRIMP's time and memory grow no faster than the stream."
                f" {ratio(longer)} the stream takes {ratio(slower)} the time and"
                f" {ratio(larger)} the memory.",
            )
    panels = [
        plots.Panel(
            f"k = {k:,}: {unit}",
            [rows / 1000 for rows in sizes],
            {name: [found[field] / scale for found in trials[k, name]] for name in ALGORITHMS},
        )
        for field, unit, scale in ((0, "seconds", 1), (1, "peak MB", 1e6))
        for k in sorted(KS)
    ]
    draw = partial(plots.panels, panels, "thousands of transactions", "", 4, log="")
    report.picture("scalability", "Time and memory against the stream's length", draw)
