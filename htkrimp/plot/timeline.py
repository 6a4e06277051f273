"""A timeline of itemsets: where along the stream each occurs, its lapses and its spells.

A row is drawn from counts in a fixed number of stretches, so a picture of 100 million
transactions takes no more memory or ink than one of a thousand.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from math import nan
from typing import Any

from ..miner import Miner
from ..model.clock import Time
from ..model.names import names_of, parse_names
from ..model.query import parse_labels
from ..model.rows import Spell
from ..output.display import show_length
from ..search.explaining import MOST_GAPS, Explanation
from .picture import DARK, LIGHT, NOTE, Picture, label_rows, row_name

ROWS = 30
BINS = 500
GAP, LAPSE, SPELL, IDLE = "#e8890c", "#c92a2a", "#2b8a3e", "#dedede"
LEGEND = (
    "Blue: occurrences, darker where that row has more. Grey: no transactions. Green: spells."
    " Red: lapses, or orange: the longest gap. Right: support / longest gap."
)


def _position(time: Time) -> float:
    from matplotlib.dates import date2num

    return float(date2num(time)) if isinstance(time, datetime) else time  # type: ignore[no-untyped-call]


def _figures(account: Explanation, spells: Sequence[Spell]) -> str:
    if account.support is None or account.regularity is None:
        return "not tracked"
    if spells:
        return f"{sum(spell.count for spell in spells):,} in spells"
    return f"{account.support:,} / {show_length(account.regularity)}"


def _draw_marks(axes: Any, row: int, account: Explanation, spells: Sequence[Spell]) -> None:
    most = account.max_gap
    lapses = [gap for gap in account.gaps if most is not None and gap.length > most]  # type: ignore[operator]
    stretches = [(it.start, it.end) for it in spells or lapses or account.gaps[:1]]
    colour = SPELL if spells else LAPSE if lapses else GAP
    # All stretches are one broken line. Its ends are marked, so that a short stretch shows too.
    places = [place for ends in stretches for place in (*map(_position, ends), nan)]
    style = {"linewidth": 2, "mew": 1.4, "solid_capstyle": "butt"}
    axes.plot(places, [row + 0.36] * len(places), "|-", color=colour, clip_on=False, **style)


def _draw_rows(axes: Any, accounts: list[Explanation]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    shades = LinearSegmentedColormap.from_list("present", [LIGHT, DARK]).with_extremes(under="none")
    whole = accounts[0]
    left, right = _position(whole.start), _position(whole.end)
    right = right if right > left else left + 1
    shift = 0 if whole.timed else 0.5  # This centres a transaction's cell on its number.
    idle = [
        (_position(start), _position(end) - _position(start)) for _, start, end in whole.silences
    ]
    axes.broken_barh(idle, (-0.6, len(accounts) + 0.2), color=IDLE, linewidth=0, zorder=0.5)
    for row, account in enumerate(accounts):
        if timeline := account.timeline:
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
    axes.set(xlim=(left, right + shift), ylim=(len(accounts) - 0.4, -0.6))


def _label_time(axes: Any, whole: Explanation) -> None:
    from matplotlib.dates import ConciseDateFormatter
    from matplotlib.ticker import MaxNLocator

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
        super().__init__(len(itemsets), rows, "itemset", getattr(itemsets, "transactions", 0))
        first = itemsets[: self.rows]
        shown = [parse_labels(itemset, "itemsets") for itemset in first]
        terms = {**getattr(itemsets, "terms", {}), **({} if end is None else {"end": end})}
        given = getattr(itemsets, "names", {}) if names is None else parse_names(names, "names")
        self._names = names_of((label for items in shown for label in items), given)
        bins = BINS
        if shown:
            sample = miner.explain(shown[0], gaps=0, **terms)
            self.transactions = sample.transactions
            if not sample.timed:
                bins = max(min(sample.transactions, BINS), 1)  # Empty bins would look like gaps.
        self._accounts = [miner.explain(it, gaps=MOST_GAPS, bins=bins, **terms) for it in shown]
        self._spells = [getattr(row, "spells", ()) for row in first]

    def draw(self, axes: Any) -> None:
        accounts = self._accounts
        _draw_rows(axes, accounts)
        for row, account in enumerate(accounts):
            _draw_marks(axes, row, account, self._spells[row])
        pairs = (pair for each in accounts for pair in zip(each.items, each.names, strict=False))
        names = {label: name for label, name in pairs if name} | dict(self._names)
        texts = [row_name(account.items, names, 48) for account in accounts]
        label_rows(axes, texts, list(map(_figures, accounts, self._spells)))
        _label_time(axes, accounts[0])
        axes.figure.supxlabel(LEGEND, size="small", color=NOTE)
