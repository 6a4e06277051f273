"""A timeline of itemsets: where along the stream each occurs, and its longest gap.

A row is drawn from counts in a fixed number of stretches, so a picture of 100 million
transactions takes no more memory or ink than one of a thousand.
"""

import io
import os
import warnings
from collections.abc import Iterable, Sequence
from datetime import datetime
from importlib.util import find_spec
from typing import Any

from .miner import Miner
from .model.clock import Time
from .model.errors import OptionError
from .model.names import Names, names_of, parse_names, told_apart
from .model.parameters import parse_count
from .model.query import parse_labels
from .output.display import plural, show_items, show_length
from .search.explaining import Explanation
from .util.files import atomic_write

PICTURE_FORMATS = ("png", "svg", "pdf")
ROWS = 30
MOST_ROWS = 500
BINS = 500
NAME_LENGTH = 48
PRESENT = ["#a9cbe8", "#0b3a66"]
GAP = "#d9480f"
NOTE = "#555555"
LEGEND = (
    "Blue: occurrences, darker where that row has more. Orange: its longest gap."
    " Right: support / longest gap."
)


def _need_matplotlib() -> None:
    if find_spec("matplotlib") is None:
        raise ImportError(
            'a plot needs matplotlib: run `pip install ".[plot]"` in htkrimp\'s folder'
        )


def picture_format(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for, if it can be drawn."""
    extension = os.path.splitext(path)[1].lower().removeprefix(".")
    if extension not in PICTURE_FORMATS:
        raise OptionError(
            "plot", f"needs a name that ends in .png, .svg or .pdf, not {str(path)!r}"
        )
    _need_matplotlib()
    return extension


def _names(accounts: list[Explanation], given: Names) -> Names:
    """As they are shown: those given, or else the miner's."""
    pairs = (pair for each in accounts for pair in zip(each.items, each.names, strict=False))
    names = {label: name for label, name in pairs if name}
    names |= names_of((label for each in accounts for label in each.items), given)
    return told_apart(names, names)


def _name(account: Explanation, names: Names) -> str:
    text = show_items(tuple(names.get(label, label) for label in account.items))
    half = NAME_LENGTH // 2  # long itemsets share their first items, and differ in their last
    return text if len(text) <= NAME_LENGTH else f"{text[:half]}…{text[1 - half :]}"


def _figures(account: Explanation) -> str:
    if account.support is None or account.regularity is None:
        return "not tracked"
    return f"{account.support:,} / {show_length(account.regularity)}"


def _position(time: Time) -> float:
    from matplotlib.dates import date2num

    return float(date2num(time)) if isinstance(time, datetime) else time  # type: ignore[no-untyped-call]


def _draw_rows(axes: Any, accounts: list[Explanation]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    shades = LinearSegmentedColormap.from_list("present", PRESENT).with_extremes(under="white")
    left, right = _position(accounts[0].start), _position(accounts[0].end)
    right += left == right
    shift = 0 if accounts[0].timed else 0.5  # centres a transaction's cell on its number
    for row, account in enumerate(accounts):
        if account.timeline:
            most = max(*account.timeline, 1)
            axes.imshow(
                [[count / most if count else -1 for count in account.timeline]],
                cmap=shades,
                vmin=0,
                vmax=1,
                extent=(left + shift, right + shift, row + 0.2, row - 0.38),
                aspect="auto",
                interpolation="none",
            )
        for _, start, end in account.gaps:
            # Its ends are marked, so that a gap too short to see can still be found.
            places = _position(start), _position(end)
            axes.plot(places, [row + 0.36] * 2, "|-", color=GAP, ms=6, mew=1.4, clip_on=False)
    axes.set(xlim=(left, right + shift), ylim=(len(accounts) - 0.4, -0.6))


def _label_axes(axes: Any, accounts: list[Explanation], names: Names) -> None:
    from matplotlib.dates import ConciseDateFormatter
    from matplotlib.ticker import MaxNLocator

    rows = range(len(accounts))
    axes.set_yticks(rows, [_name(each, names) for each in accounts], parse_math=False, usetex=False)
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(rows, list(map(_figures, accounts)), color=NOTE)
    for side in (axes, figures):
        side.tick_params(axis="y", length=0)
    if isinstance(start := accounts[0].start, datetime):
        axes.xaxis_date(start.tzinfo)
        locator = axes.xaxis.get_major_locator()
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, start.tzinfo))  # type: ignore[no-untyped-call]
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter("{x:,.15g}")
        axes.set_xlabel("time" if accounts[0].timed else "transaction")


class Timeline:
    """A row for each of the first `rows` itemsets. It owns its data, so it outlives its miner.

    `itemsets` is a result of `miner`, or a list of lists of items. `end` and `names` are as in
    `Miner.top`.
    """

    def __init__(
        self,
        miner: Miner,
        itemsets: Sequence[Iterable[Any]],
        *,
        rows: int = ROWS,
        end: Time | str | None = None,
        names: Any = None,
    ) -> None:
        first = itemsets[: parse_count(rows, "rows", most=MOST_ROWS)]
        shown = [parse_labels(itemset, "itemsets") for itemset in first]
        bins = BINS
        if shown and not (sample := miner.explain(shown[0], end=end, gaps=0)).timed:
            bins = max(min(sample.transactions, BINS), 1)  # or empty stretches would look like gaps
        self._accounts = [miner.explain(items, end=end, gaps=1, bins=bins) for items in shown]
        given = getattr(itemsets, "names", {}) if names is None else parse_names(names, "names")
        self._names = _names(self._accounts, given)
        self._title = f"The first {len(shown)} of " * (len(shown) < len(itemsets))
        self._title += plural(len(itemsets), "itemset")

    def figure(self) -> Any:
        """A new matplotlib Figure."""
        _need_matplotlib()
        from matplotlib.figure import Figure

        accounts = self._accounts
        figure = Figure(figsize=(12, 1.5 + 0.3 * len(accounts)), dpi=110, layout="constrained")
        axes = figure.add_subplot()
        if not accounts:
            axes.set_axis_off()
            axes.text(0.5, 0.5, "No itemsets", ha="center", va="center")
            return figure
        _draw_rows(axes, accounts)
        _label_axes(axes, accounts, self._names)
        whole = plural(accounts[0].transactions, "transaction")
        axes.set_title(f"{self._title} in {whole}", loc="left")
        figure.supxlabel(LEGEND, size="small", color=NOTE)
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
