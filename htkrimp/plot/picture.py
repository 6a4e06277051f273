"""Holds what all pictures share: a row for each of a result's first, and saving as a file."""

import io
import os
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from typing import Any

from ..model.errors import OptionError
from ..model.names import Names, told_apart
from ..model.parameters import parse_count, plural
from ..output.display import show_items
from ..output.results import Result
from ..util.extras import need
from ..util.files import Path, atomic_write

MOST_ROWS = 500
MOST_PANELS, PANEL_ROWS = 5, 8
LIGHT, DARK, NOTE = "#a9cbe8", "#0b3a66", "#555555"
AS_TEXT = {"parse_math": False, "usetex": False}


def picture_format(path: Path) -> str:
    """Returns the format that a file's name asks for, if it can be drawn."""
    extension = os.path.splitext(path)[1].lower().removeprefix(".")
    if extension not in ("png", "svg", "pdf"):
        problem = f"needs a name that ends in .png, .svg or .pdf, not {str(path)!r}"
        raise OptionError("plot", problem)
    need("matplotlib", "a plot")
    return extension


def row_name(items: Iterable[Hashable], names: Names, length: int) -> str:
    shown = told_apart(names, names)
    text = show_items(tuple(shown.get(item, item) for item in items))
    half = length // 2  # Long itemsets share their first items, and differ in their last.
    return text if len(text) <= length else f"{text[:half]}…{text[1 - half :]}"


def label_rows(axes: Any, names: Sequence[str], figures: Sequence[str]) -> None:
    rows, right = range(len(names)), axes.secondary_yaxis("right")
    axes.set_yticks(rows, names, **AS_TEXT)
    right.set_yticks(rows, figures, color=NOTE)
    for side in (axes, right):
        side.tick_params(axis="y", length=0)


class Picture:
    """A picture owns its data, so it outlives its miner. It shows itself in a notebook."""

    _note = ""

    def __init__(self, found: Sequence[Any], rows: int, noun: str) -> None:
        self.transactions = getattr(found, "transactions", 0)
        self.rows = min(len(found), parse_count(rows, "rows", most=MOST_ROWS))
        self.panels: dict[Hashable, range] = {None: range(self.rows)}
        """Each group has the rows that are drawn for it. Without groups, the one key is None."""
        title = plural(len(found), noun)
        if found and isinstance(found, Result) and "group" in found.columns:
            sizes, start, self.panels = Counter(found.column("group")), 0, {}
            for group, size in islice(sizes.items(), MOST_PANELS):
                self.panels[group] = range(start, start + min(size, self.rows, PANEL_ROWS))
                start += size
            self.rows, left_out = sum(map(len, self.panels.values())), len(sizes) - MOST_PANELS
            self._note = f"; {plural(left_out, 'more group')} left out" if left_out > 0 else ""
        first = "The first " if None in self.panels else ""
        self._title = f"{first}{self.rows} of {title}" if self.rows < len(found) else title

    def draw(self, axes: Any, group: Hashable = None) -> dict[str, Any]:
        """Draws one panel, and returns the legend's marks by their text."""
        raise NotImplementedError

    def figure(self) -> Any:
        """Draws the picture on a new matplotlib Figure, and returns that."""
        make = need("matplotlib.figure", "a plot").Figure
        heights = [len(rows) + 0.2 for rows in self.panels.values()]
        size = 12, 1 + 0.5 * len(heights) + 0.3 * self.rows
        figure = make(figsize=size, dpi=110, layout="constrained")
        panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)
        figure.suptitle(f"{self._title} in {plural(self.transactions, 'transaction')}{self._note}")
        keys: dict[str, Any] = {}
        for group, (axes,) in zip(self.panels, panels, strict=True):
            if group is not None:
                axes.set_title(row_name([group], {}, 80), loc="left", **AS_TEXT)
            if self.rows:
                keys |= self.draw(axes, group)
                axes.label_outer()
            else:
                axes.set_axis_off()
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, frameon=False)
        return figure

    def _rendered(self, extension: str) -> bytes:
        with warnings.catch_warnings():
            # A box is drawn for a character that the font lacks. That says it well enough.
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
            self.figure().savefig(picture := io.BytesIO(), format=extension)
        return picture.getvalue()

    def save(self, path: Path) -> None:
        """Writes a .png, .svg or .pdf file, which is replaced only once the new one is whole."""
        picture = self._rendered(picture_format(path))
        with atomic_write(path) as file:
            file.write(picture)

    def _repr_png_(self) -> bytes:
        return self._rendered("png")
