"""A timeline shows where along the stream each itemset occurs, and its lapses, spells or holes.

A row is drawn from counts in a fixed number of stretches, so a picture of 100 million
transactions takes no more memory or ink than one of a thousand.
"""

from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from math import nan
from typing import Any, NamedTuple

from ..miner import Miner
from ..model.clock import Time
from ..model.names import names_of, parse_names
from ..model.parameters import MAX_COUNT
from ..model.rows import Hole, Interrupted, Recurring
from ..output.display import show_length
from ..search.explaining import MOST_GAPS, Explanation
from .picture import DARK, LIGHT, Picture, label_rows, row_name

BINS = 500
IDLE = "#dedede"
HOLE = {"facecolor": "#c92a2a30", "edgecolor": "#c92a2a"}
COLOURS = {"spell": "#2b8a3e", "lapse": "#c92a2a", "longest gap": "#e8890c"}


class Marks(NamedTuple):
    """Marks are what a row shows beside its occurrences."""

    kind: str
    stretches: Sequence[Any]
    figures: str


def _position(time: Time) -> float:
    from matplotlib.dates import date2num

    return float(date2num(time)) if isinstance(time, datetime) else time  # type: ignore[no-untyped-call]


def _boxes(stretches: Iterable[Any]) -> list[tuple[float, float]]:
    return [(left := _position(it.start), _position(it.end) - left) for it in stretches]


def _marks(account: Explanation, row: Any) -> Marks:
    if account.support is None or account.regularity is None:
        return Marks("lapse", (), "not tracked")
    if isinstance(row, Recurring):
        return Marks("spell", row.spells, f"{row.support:,} in spells")
    if isinstance(row, Interrupted):
        deepest = max(row.holes, key=lambda hole: hole.expected - 5 * hole.seen)
        holes: Any = row.holes
        if not account.timed:  # A window numbers them from 1.
            holes = [Hole(a + account.start, b + account.start, *rest) for a, b, *rest in holes]
        return Marks("hole", holes, f"{deepest.seen:,} seen, {deepest.expected:,} expected")
    most: Any = account.max_gap
    lapses = [gap for gap in account.gaps if most is not None and gap.length > most]
    figures = f"{account.support:,} times, longest gap {show_length(account.regularity)}"
    return Marks("lapse" if lapses else "longest gap", lapses or account.gaps[:1], figures)


def _draw_marks(axes: Any, row: int, marks: Marks) -> Any:
    if marks.kind == "hole":  # A box shows which few occurrences are in it.
        return axes.broken_barh(_boxes(marks.stretches), (row - 0.38, 0.58), **HOLE)
    # All stretches are one broken line. Its ends are marked, so that a short stretch shows too.
    places = [at for it in marks.stretches for at in (_position(it.start), _position(it.end), nan)]
    style = {"linewidth": 2, "mew": 1.4, "solid_capstyle": "butt", "color": COLOURS[marks.kind]}
    return axes.plot(places, [row + 0.36] * len(places), "|-", clip_on=False, **style)[0]


def _draw_rows(axes: Any, accounts: Sequence[Explanation]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    shades = LinearSegmentedColormap.from_list("present", [LIGHT, DARK]).with_extremes(under="none")
    whole = accounts[0]
    left, right = _position(whole.start), _position(whole.end)
    right = right if right > left else left + 1
    shift = 0 if whole.timed else 0.5  # This centres a transaction's cell on its number.
    idle = _boxes(whole.silences)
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
    """A timeline has a row for each of the first `rows` itemsets.

    `itemsets` is a result of `miner`, whose gap and idle step are then used, or a list of lists of
    items. `end` and `names` are as in `Miner.top`, and the lists are those of a `group`.
    """

    def __init__(
        self,
        miner: Miner,
        itemsets: Sequence[Iterable[Any]],
        *,
        rows: int = 30,
        end: Time | str | None = None,
        names: Any = None,
        group: Hashable = None,
    ) -> None:
        holes = itemsets and isinstance(itemsets[0], Interrupted)
        super().__init__(itemsets, rows, "interrupted item" if holes else "itemset")
        terms = {**getattr(itemsets, "terms", {}), **({} if end is None else {"end": end})}
        terms["min_depth"] = MAX_COUNT  # This spares the search for holes.
        given = getattr(itemsets, "names", {}) if names is None else parse_names(names, "names")
        self._rows: dict[Hashable, list[tuple[Explanation, Marks]]] = {}
        for panel, places in self.panels.items():
            explain: Any = partial(miner.explain, group=group if panel is None else panel, **terms)
            for row in itemsets[places.start : places.stop]:
                if not self._rows:
                    sample = explain(row, gaps=0)
                    self.transactions = self.transactions or sample.transactions
                    # Without times, more bins than transactions would look like gaps.
                    bins = BINS if sample.timed else max(min(sample.end - sample.start, BINS), 1)
                account = explain(row, gaps=MOST_GAPS, bins=bins)
                self._rows.setdefault(panel, []).append((account, _marks(account, row)))
        shown = (it for account, _ in chain(*self._rows.values()) for it in account.items)
        self._names = names_of(shown, given)

    def draw(self, axes: Any, group: Hashable = None) -> dict[str, Any]:
        from matplotlib.patches import Patch

        accounts, marks = zip(*self._rows[group], strict=True)
        _draw_rows(axes, accounts)
        keys = {"occurrences (darker: more)": Patch(color=DARK)}
        if accounts[0].silences:
            keys["no transactions"] = Patch(color=IDLE)
        keys |= {it.kind: _draw_marks(axes, row, it) for row, it in enumerate(marks)}
        pairs = (pair for each in accounts for pair in zip(each.items, each.names, strict=False))
        names = {label: name for label, name in pairs if name} | dict(self._names)
        texts = [row_name(account.items, names, 48) for account in accounts]
        label_rows(axes, texts, [it.figures for it in marks])
        _label_time(axes, accounts[0])
        return keys
