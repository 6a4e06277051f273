"""What all pictures share: a row for each of a result's first, and saving as a file."""

import io
import os
import warnings
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from ..model.errors import OptionError
from ..model.names import Names, told_apart
from ..model.parameters import parse_count
from ..output.display import plural, show_items
from ..util.extras import need
from ..util.files import atomic_write

PICTURE_FORMATS = ("png", "svg", "pdf")
MOST_ROWS = 500
LIGHT, DARK, NOTE = "#a9cbe8", "#0b3a66", "#555555"


def picture_format(path: str | os.PathLike[str]) -> str:
    """Returns the format that a file's name asks for, if it can be drawn."""
    extension = os.path.splitext(path)[1].lower().removeprefix(".")
    if extension not in PICTURE_FORMATS:
        raise OptionError(
            "plot", f"needs a name that ends in .png, .svg or .pdf, not {str(path)!r}"
        )
    need("matplotlib", "a plot")
    return extension


def row_name(items: Iterable[Hashable], names: Names, length: int) -> str:
    shown = told_apart(names, names)
    text = show_items(tuple(shown.get(item, item) for item in items))
    half = length // 2  # Long itemsets share their first items, and differ in their last.
    return text if len(text) <= length else f"{text[:half]}…{text[1 - half :]}"


def label_rows(axes: Any, names: Sequence[str], figures: Sequence[str]) -> None:
    rows, right = range(len(names)), axes.secondary_yaxis("right")
    axes.set_yticks(rows, names, parse_math=False, usetex=False)
    right.set_yticks(rows, figures, color=NOTE)
    for side in (axes, right):
        side.tick_params(axis="y", length=0)


class Picture:
    """A picture owns its data, so it outlives its miner. It shows itself in a notebook."""

    def __init__(self, found: int, rows: int, noun: str, transactions: int) -> None:
        self.rows = min(found, parse_count(rows, "rows", most=MOST_ROWS))
        self.transactions = transactions
        total = plural(found, noun)
        self._title = f"The first {self.rows} of {total}" if self.rows < found else total

    def draw(self, axes: Any) -> None:
        raise NotImplementedError

    def figure(self) -> Any:
        """Draws the picture on a new matplotlib Figure, and returns that."""
        make = need("matplotlib.figure", "a plot").Figure
        figure = make(figsize=(12, 1.5 + 0.3 * self.rows), dpi=110, layout="constrained")
        axes = figure.add_subplot()
        axes.set_title(f"{self._title} in {plural(self.transactions, 'transaction')}", loc="left")
        if self.rows:
            self.draw(axes)
        else:
            axes.set_axis_off()
        return figure

    def _picture(self, extension: str) -> bytes:
        with warnings.catch_warnings():
            # A box is drawn for a character that the font lacks. That says it well enough.
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
            self.figure().savefig(picture := io.BytesIO(), format=extension)
        return picture.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .png, .svg or .pdf file, which is replaced only once the new one is whole."""
        picture = self._picture(picture_format(path))
        with atomic_write(path) as file:
            file.write(picture)

    def _repr_png_(self) -> bytes:
        return self._picture("png")
