"""The pictures. Each function gives a matplotlib figure."""

from collections.abc import Mapping
from typing import Any


def _figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def speedups(found: Mapping[tuple[str, int], float]) -> Any:
    names, ks = (list(dict.fromkeys(column)) for column in zip(*found, strict=True))
    figure = _figure(9, 3.4)
    axes = figure.subplots()
    width = 0.84 / len(ks)
    shades = "#b5d3ea", "#6fa8d6", "#2f76b5", "#123f6e"
    for index, k in enumerate(ks):
        places = [place + (index + 0.5) * width - 0.42 for place in range(len(names))]
        heights = [found[name, k] for name in names]
        bars = axes.bar(places, heights, width, label=f"k = {k:,}", color=shades[index])
        axes.bar_label(bars, [f"{h:.0f}" if h >= 10 else f"{h:.1f}" for h in heights], fontsize=8)
    axes.axhline(1, color="black", linewidth=0.8, linestyle=":")
    axes.set_xticks(range(len(names)), names)
    axes.set_ylabel("times as fast as pyfim")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(ks), frameon=False)
    return figure
