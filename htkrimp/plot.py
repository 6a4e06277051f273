"""A timeline of itemsets: where along the stream each occurs, its lapses and its spells.

A row is drawn from counts in a fixed number of stretches, so a picture of 100 million
transactions takes no more memory or ink than one of a thousand.
"""

import io
import os
import warnings
from collections.abc import Iterable, Sequence
from datetime import datetime
from importlib.util import find_spec
from math import nan
from typing import Any, NamedTuple

from .miner import Miner
from .model.clock import Time
from .model.errors import OptionError
from .model.names import Names, names_of, parse_names, told_apart
from .model.parameters import parse_count
from .model.query import parse_labels
from .model.rows import Spell
from .output.display import plural, show_items, show_length, show_share
from .search.explaining import MOST_GAPS, Absence, Explanation
from .util.files import atomic_write

PICTURE_FORMATS = ("png", "svg", "pdf")
ROWS = 30
MOST_ROWS = 500
BINS = 500
NAME_LENGTH = 48
PRESENT = ["#a9cbe8", "#0b3a66"]
GAP = "#e8890c"
LAPSE = "#c92a2a"
NOTE = "#555555"
SPELL = "#2b8a3e"
IDLE = "#dedede"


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


class _Line(NamedTuple):
    """One itemset's row of the picture."""

    name: str
    account: Explanation
    spells: Sequence[Spell]

    @property
    def lapses(self) -> list[Absence]:
        most = self.account.max_gap
        return [gap for gap in self.account.gaps if most is not None and gap.length > most]  # type: ignore[operator]

    @property
    def figures(self) -> str:
        regularity, coverage = self.account.regularity, self.account.coverage
        if self.account.support is None or regularity is None:
            return "not tracked"
        if self.spells:
            return f"{sum(spell.count for spell in self.spells):,}"
        figures = f"{self.account.support:,} / {show_length(regularity)}"
        return f"{figures} / {show_share(coverage)}" if coverage and self.lapses else figures


def _name(account: Explanation, names: Names) -> str:
    text = show_items(tuple(names.get(label, label) for label in account.items))
    half = NAME_LENGTH // 2  # long itemsets share their first items, and differ in their last
    return text if len(text) <= NAME_LENGTH else f"{text[:half]}…{text[1 - half :]}"


def _legend(lines: list[_Line]) -> str:
    marks = "Orange: its longest gap. Right: support / longest gap."
    if any(line.spells for line in lines):
        marks = "Green: its spells. Right: the support in them."
    elif any(line.lapses for line in lines):
        marks = (
            "Red: its lapses, or orange: its longest gap. Right: support / longest gap / coverage."
        )
    idle = " Grey: no transactions." * bool(lines[0].account.silences)
    return f"Blue: occurrences, darker where that row has more.{idle} {marks}"


def _position(time: Time) -> float:
    from matplotlib.dates import date2num

    return float(date2num(time)) if isinstance(time, datetime) else time  # type: ignore[no-untyped-call]


def _draw_marks(axes: Any, row: int, line: _Line) -> None:
    stretches = [(start, end) for start, end, _ in line.spells]
    gaps = line.lapses or line.account.gaps[:1]
    stretches = stretches or [(start, end) for _, start, end in gaps]
    colour = SPELL if line.spells else LAPSE if line.lapses else GAP
    # One broken line. The ends are marked, so that a stretch too short to see can still be found.
    places = [place for ends in stretches for place in (*map(_position, ends), nan)]
    style = {
        "linewidth": 3.5 if line.spells else 1.5,
        "ms": 6,
        "mew": 1.4,
        "solid_capstyle": "butt",
    }
    axes.plot(places, [row + 0.36] * len(places), "|-", color=colour, clip_on=False, **style)


def _draw_rows(axes: Any, lines: list[_Line]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    shades = LinearSegmentedColormap.from_list("present", PRESENT).with_extremes(under="none")
    whole = lines[0].account
    left, right = _position(whole.start), _position(whole.end)
    right += left == right
    shift = 0 if whole.timed else 0.5  # centres a transaction's cell on its number
    idle = [
        (_position(start), _position(end) - _position(start)) for _, start, end in whole.silences
    ]
    axes.broken_barh(idle, (-0.6, len(lines) + 0.2), color=IDLE, linewidth=0, zorder=0.5)
    for row, line in enumerate(lines):
        if timeline := line.account.timeline:
            most = max(*timeline, 1)
            axes.imshow(
                [[count / most if count else -1 for count in timeline]],
                cmap=shades,
                vmin=0,
                vmax=1,
                extent=(left + shift, right + shift, row + 0.2, row - 0.38),
                aspect="auto",
                interpolation="none",
            )
        _draw_marks(axes, row, line)
    axes.set(xlim=(left, right + shift), ylim=(len(lines) - 0.4, -0.6))


def _label_axes(axes: Any, lines: list[_Line]) -> None:
    from matplotlib.dates import ConciseDateFormatter
    from matplotlib.ticker import MaxNLocator

    rows, whole = range(len(lines)), lines[0].account
    axes.set_yticks(rows, [line.name for line in lines], parse_math=False, usetex=False)
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(rows, [line.figures for line in lines], color=NOTE)
    for side in (axes, figures):
        side.tick_params(axis="y", length=0)
    if isinstance(start := whole.start, datetime):
        axes.xaxis_date(start.tzinfo)
        locator = axes.xaxis.get_major_locator()
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, start.tzinfo))  # type: ignore[no-untyped-call]
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter("{x:,.15g}")
        axes.set_xlabel("time" if whole.timed else "transaction")


class Timeline:
    """A row for each of the first `rows` itemsets. It owns its data, so it outlives its miner.

    `itemsets` is a result of `miner`, whose gap and idle step are then used, or a list of lists of
    items. `end` and `names` are as in `Miner.top`.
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
        terms = {**getattr(itemsets, "terms", {}), **({} if end is None else {"end": end})}
        bins = BINS
        if shown and not (sample := miner.explain(shown[0], gaps=0, **terms)).timed:
            bins = max(min(sample.transactions, BINS), 1)  # or empty stretches would look like gaps
        accounts = [miner.explain(items, gaps=MOST_GAPS, bins=bins, **terms) for items in shown]
        given = getattr(itemsets, "names", {}) if names is None else parse_names(names, "names")
        shown_names = _names(accounts, given)
        self._lines = [
            _Line(_name(account, shown_names), account, getattr(row, "spells", ()))
            for row, account in zip(first, accounts, strict=True)
        ]
        self._title = f"The first {len(shown)} of " * (len(shown) < len(itemsets))
        self._title += plural(len(itemsets), "itemset")

    def figure(self) -> Any:
        """A new matplotlib Figure."""
        _need_matplotlib()
        from matplotlib.figure import Figure

        lines = self._lines
        figure = Figure(figsize=(12, 1.5 + 0.3 * len(lines)), dpi=110, layout="constrained")
        axes = figure.add_subplot()
        if not lines:
            axes.set_axis_off()
            axes.text(0.5, 0.5, "No itemsets", ha="center", va="center")
            return figure
        _draw_rows(axes, lines)
        _label_axes(axes, lines)
        whole = plural(lines[0].account.transactions, "transaction")
        axes.set_title(f"{self._title} in {whole}", loc="left")
        figure.supxlabel(_legend(lines), size="small", color=NOTE)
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
