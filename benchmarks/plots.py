"""The pictures. Each function gives a matplotlib figure."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

STYLES = {
    "h-tkrimp": ("#d55e00", "o"),
    "tkrimpe": ("#0072b2", "s"),
    "tkrimit": ("#009e73", "^"),
    "mtkpp": ("#cc79a7", "x"),
    "kdci": ("#d55e00", "o"),
    "kdci-dc2": ("#0072b2", "s"),
    "auto": ("black", "."),
}


def _figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


class Panel(NamedTuple):
    title: str
    places: Sequence[float]
    lines: Mapping[str, Sequence[float]]
    """A line may stop before the last place."""


def panels(shown: Sequence[Panel], across: str, upward: str, columns: int, log: str = "xy") -> Any:
    """`log` names the axes that are logarithmic."""
    rows = -(-len(shown) // columns)
    figure = _figure(10, 0.8 + 2 * rows) if columns > 1 else _figure(6, 3.2)
    for index, panel in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, index)
        for name, heights in panel.lines.items():
            colour, marker = STYLES[name]
            look = {"color": colour, "marker": marker, "markersize": 5, "fillstyle": "none"}
            axes.plot(panel.places[: len(heights)], heights, label=name, linewidth=1.2, **look)
        if "x" in log:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.0f}")
        if "y" in log:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.tick_params(which="minor", labelleft=False)
        else:
            axes.set_ylim(bottom=0)
        axes.set_title(panel.title, fontsize=9)
        axes.tick_params(which="both", labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    legend = axes.get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=5, frameon=False)
    figure.supxlabel(across, fontsize=10)
    figure.supylabel(upward, fontsize=10)
    return figure
