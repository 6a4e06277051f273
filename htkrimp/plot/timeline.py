"""A timeline of itemsets: where along the stream each occurs, its lapses and its spells.

A row is drawn from counts in a fixed number of stretches, so a picture of 100 million
transactions takes no more memory or ink than one of a thousand.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from math import nan
from typing import Any, NamedTuple

from ..miner import Miner
from ..model.clock import Time
from ..model.names import Names, names_of, parse_names, told_apart
from ..model.query import parse_labels
from ..model.rows import Spell
from ..output.display import show_items, show_length, show_share
from ..search.explaining import MOST_GAPS, Absence, Explanation
from .picture import DARK, LIGHT, NOTE, Picture, label_rows, shortened

ROWS = 30
BINS = 500
GAP, LAPSE, SPELL, IDLE = "#e8890c", "#c92a2a", "#2b8a3e", "#dedede"


def _names(accounts: list[Explanation], given: Names) -> Names:
    """Returns the names to show: those that are given, or else the miner's."""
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
    return shortened(text, 48)


def _legend(lines: list[_Line]) -> str:
    marks = "Orange: its longest gap. Right: support / longest gap."
    if any(line.spells for line in lines):
        marks = "Green: its spells. Right: the support in them."
    elif any(line.lapses for line in lines):
        marks = (
            "Red: its lapses, or orange: its longest gap. Right: support / longest gap / coverage."
        )
    idle = " Grey: no transactions." if lines[0].account.silences else ""
    return f"Blue: occurrences, darker where that row has more.{idle} {marks}"


def _position(time: Time) -> float:
    from matplotlib.dates import date2num

    return float(date2num(time)) if isinstance(time, datetime) else time  # type: ignore[no-untyped-call]


def _draw_marks(axes: Any, row: int, line: _Line) -> None:
    stretches = [(start, end) for start, end, _ in line.spells]
    gaps = line.lapses or line.account.gaps[:1]
    stretches = stretches or [(start, end) for _, start, end in gaps]
    colour = SPELL if line.spells else LAPSE if line.lapses else GAP
    # All stretches are one broken line. Its ends are marked, so that a short stretch shows too.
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

    shades = LinearSegmentedColormap.from_list("present", [LIGHT, DARK]).with_extremes(under="none")
    whole = lines[0].account
    left, right = _position(whole.start), _position(whole.end)
    right = right if right > left else left + 1
    shift = 0 if whole.timed else 0.5  # This centres a transaction's cell on its number.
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

    whole = lines[0].account
    label_rows(axes, [line.name for line in lines], [line.figures for line in lines])
    if isinstance(start := whole.start, datetime):
        axes.xaxis_date(start.tzinfo)
        locator = axes.xaxis.get_major_locator()
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, start.tzinfo))  # type: ignore[no-untyped-call]
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter("{x:,.15g}")
        axes.set_xlabel("time" if whole.timed else "transaction")


class Timeline(Picture):
    """A row for each of the first `rows` itemsets.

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
        super().__init__(len(itemsets), rows, "itemset")
        first = itemsets[: self.rows]
        shown = [parse_labels(itemset, "itemsets") for itemset in first]
        terms = {**getattr(itemsets, "terms", {}), **({} if end is None else {"end": end})}
        bins = BINS
        if shown and not (sample := miner.explain(shown[0], gaps=0, **terms)).timed:
            bins = max(min(sample.transactions, BINS), 1)  # Empty bins would look like gaps.
        accounts = [miner.explain(items, gaps=MOST_GAPS, bins=bins, **terms) for items in shown]
        given = getattr(itemsets, "names", {}) if names is None else parse_names(names, "names")
        shown_names = _names(accounts, given)
        self._lines = [
            _Line(_name(account, shown_names), account, getattr(row, "spells", ()))
            for row, account in zip(first, accounts, strict=True)
        ]
        self.transactions = (
            accounts[0].transactions if accounts else getattr(itemsets, "transactions", 0)
        )

    def draw(self, axes: Any) -> None:
        _draw_rows(axes, self._lines)
        _label_axes(axes, self._lines)
        axes.figure.supxlabel(_legend(self._lines), size="small", color=NOTE)
