"""Itemsets for notebooks: as DataFrames, and as HTML."""

from html import escape
from importlib import import_module
from itertools import chain
from typing import Any

from ..model.itemsets import Listing
from .display import printable, show_gap, show_items, show_time


def _pandas() -> Any:
    try:
        return import_module("pandas")
    except ImportError:
        raise ImportError("a DataFrame needs pandas: run `pip install pandas`") from None


def to_pandas(listing: Listing) -> Any:
    pandas, clock = _pandas(), listing.clock
    items = chain.from_iterable(fields[0] for fields in listing.chunks(listing.labels))
    supports, ticks = (pandas.Series(column, dtype="int64") for column in listing.columns[:2])
    if clock.kind in ("naive", "aware"):
        gaps = ticks.astype("timedelta64[us]")
    else:
        gaps = ticks if clock.gaps_are_ticks else ticks / clock.scale
    columns = {"items": pandas.Series(list(items), dtype=object), "support": supports}
    frame = pandas.DataFrame(columns | {"regularity": gaps})
    if "last_seen" in listing.row_type._fields:
        frame["last_seen"] = [row.last_seen for row in listing]
    return frame


def to_mlxtend(listing: Listing, transactions: int) -> Any:
    frame = to_pandas(listing)
    frame["support"] /= max(transactions, 1)
    frame.insert(1, "itemsets", frame.pop("items").map(frozenset))
    return frame


def to_html(listing: Listing, shown: int, notes: list[str]) -> str:
    def line(tag: str, cells: list[str]) -> str:
        items, *figures = map(escape, cells)
        rest = "".join(f"<{tag}>{figure}</{tag}>" for figure in figures)
        return f'<tr><{tag} style="text-align: left">{items}</{tag}>{rest}</tr>'

    rows = (
        line("td", [show_items(items), f"{support:,}", show_gap(gap), *map(show_time, seen)])
        for items, support, gap, *seen in listing.rows(0, shown)
    )
    return "\n".join(
        [
            # The classes keep a notebook's MathJax from reading $...$ in a label as a formula.
            '<div class="tex2jax_ignore mathjax_ignore"><table>',
            f"<thead>{line('th', listing.row_type._fields)}</thead><tbody>",
            *rows,
            "</tbody></table>",
            *(f"<p>{escape(printable(note))}</p>" for note in notes),
            "</div>",
        ]
    )
