"""A timeline of itemsets: where along the stream each occurs, its lapses, spells or holes.

A row is drawn from counts in a fixed number of stretches, so a picture of 100 million
transactions takes no more memory or ink than one of a thousand.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from math import nan
from typing import Any, NamedTuple

from ..miner import Miner
from ..model.clock import Time
from ..model.names import names_of, parse_names
from ..model.parameters import MAX_COUNT
from ..model.query import parse_labels
from ..model.rows import Interrupted, Recurring
from ..output.display import show_length
from ..search.explaining import MOST_GAPS, Explanation
from .picture import DARK, LIGHT, Picture, label_rows, row_name

ROWS = 30
BINS = 500
IDLE = "#dedede"
COLOURS = {"spell": "#2b8a3e", "hole": "#c92a2a", "lapse": "#c92a2a", "longest gap": "#e8890c"}


class Marks(NamedTuple):
    """What a row shows beside its occurrences."""

    kind: str
    stretches: Sequence[Any]
    figures: str


def _position(time: Time) -> float:
    from matplotlib.dates import date2num

    return float(date2num(time)) if isinstance(time, datetime) else time  # type: ignore[no-untyped-call]


def _marks(account: Explanation, row: Any) -> Marks:
    if account.support is None or account.regularity is None:
        return Marks("lapse", (), "not tracked")
    if isinstance(row, Recurring):
        return Marks("spell", row.spells, f"{row.support:,} in spells")
    if isinstance(row, Interrupted):
        deepest = max(row.holes, key=lambda hole: hole.expected - 5 * hole.seen)
        shift: Any = 0 if account.timed else account.start  # A window numbers them from 1.
        holes = [
            it._replace(start=it.start + shift, end=it.end + shift) if shift else it
            for it in row.holes
        ]
        return Marks("hole", holes, f"{deepest.seen:,} seen, {deepest.expected:,} expected")
    most: Any = account.max_gap
    lapses = [gap for gap in account.gaps if most is not None and gap.length > most]
    figures = f"{account.support:,} times, longest gap {show_length(account.regularity)}"
    return Marks("lapse" if lapses else "longest gap", lapses or account.gaps[:1], figures)


def _draw_marks(axes: Any, row: int, marks: Marks) -> Any:
    if marks.kind == "hole":  # A box shows which few occurrences are in it.
        ends = [(_position(it.start), _position(it.end)) for it in marks.stretches]
        boxes = [(start, end - start) for start, end in ends]
        return axes.broken_barh(
            boxes, (row - 0.38, 0.58), facecolor="#c92a2a30", edgecolor=COLOURS["hole"]
        )
    # All stretches are one broken line. Its ends are marked, so that a short stretch shows too.
    places = [at for it in marks.stretches for at in (_position(it.start), _position(it.end), nan)]
    style = {"linewidth": 2, "mew": 1.4, "solid_capstyle": "butt", "color": COLOURS[marks.kind]}
    return axes.plot(places, [row + 0.36] * len(places), "|-", clip_on=False, **style)[0]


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
        noun = (
            "interrupted item" if itemsets and isinstance(itemsets[0], Interrupted) else "itemset"
        )
        super().__init__(len(itemsets), rows, noun, getattr(itemsets, "transactions", 0))
        first = itemsets[: self.rows]
        shown = [parse_labels(itemset, "itemsets") for itemset in first]
        terms = {**getattr(itemsets, "terms", {}), **({} if end is None else {"end": end})}
        given = getattr(itemsets, "names", {}) if names is None else parse_names(names, "names")
        self._names = names_of((label for items in shown for label in items), given)
        terms["min_depth"] = MAX_COUNT  # This spares the search for holes.
        bins = BINS
        if shown:
            sample = miner.explain(shown[0], gaps=0, **terms)
            self.transactions = sample.transactions
            if not sample.timed:
                bins = max(min(sample.transactions, BINS), 1)  # Empty bins would look like gaps.
        self._accounts = [miner.explain(it, gaps=MOST_GAPS, bins=bins, **terms) for it in shown]
        self._marks = list(map(_marks, self._accounts, first))

    def draw(self, axes: Any) -> None:
        from matplotlib.patches import Patch

        accounts = self._accounts
        _draw_rows(axes, accounts)
        keys = {"occurrences (darker: more)": Patch(color=DARK)}
        if accounts[0].silences:
            keys["no transactions"] = Patch(color=IDLE)
        keys |= {it.kind: _draw_marks(axes, row, it) for row, it in enumerate(self._marks)}
        pairs = (pair for each in accounts for pair in zip(each.items, each.names, strict=False))
        names = {label: name for label, name in pairs if name} | dict(self._names)
        texts = [row_name(account.items, names, 48) for account in accounts]
        label_rows(axes, texts, [marks.figures for marks in self._marks])
        _label_time(axes, accounts[0])
        axes.figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, frameon=False)
