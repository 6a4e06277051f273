"""A result is shown here for notebooks: as a DataFrame, as mlxtend's frames, and as HTML."""

import gc
from typing import Any

from ..util.extras import need
from .columns import Column, Figures, Table
from .exports import PEOPLE

_RULE_COLUMNS = {
    **{"antecedent": "antecedents", "consequent": "consequents"},
    **{"antecedent_support": "antecedent support", "consequent_support": "consequent support"},
}
_RULE_ORDER = (*_RULE_COLUMNS.values(), "support", "confidence", "lift", "representativity")


def _series(pandas: Any, table: Table, column: Column) -> Any:
    if not isinstance(column, Figures):
        return pandas.Series(list(table.values(column)), dtype=object)
    kind, numbers, clock = column
    series = pandas.Series(need("numpy", "a DataFrame").array(numbers))
    if column.are_integers or kind in ("share", "ratio"):
        return series
    if kind == "gap":
        return series.astype("timedelta64[us]") if clock.dated else series / clock.scale
    return pandas.Series(list(table.values(column)))


def to_pandas(table: Table) -> Any:
    pandas = need("pandas", "a DataFrame")
    return pandas.DataFrame({name: _series(pandas, table, c) for name, c in table.columns.items()})


def to_html(table: Table, notes: list[str]) -> str:
    from html import escape

    def tagged(tag: str, texts: Any) -> str:
        return "".join(f"<{tag}>{escape(str(text))}</{tag}>" for text in texts)

    rows = "".join(f"<tr>{tagged('td', row)}</tr>" for row in PEOPLE.rows(table))
    head = tagged("th", map(table.heading, table.columns))
    # The classes keep a notebook's MathJax from reading $...$ in a label as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{rows}</tbody></table>{tagged('p', notes)}</div>"
    )


def _frozensets(series: Any) -> Any:
    """The collector is paused, as it would go through all the sets so far again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return series.map(frozenset)
    finally:
        if was_enabled:
            gc.enable()


def itemset_frame(table: Table, transactions: int) -> Any:
    frame = to_pandas(table)
    frame["support"] /= max(transactions, 1)
    frame.insert(1, "itemsets", _frozensets(frame.pop("items")))
    return frame


def rule_frame(table: Table, transactions: int) -> Any:
    frame = to_pandas(table.with_columns(table.derived)).rename(columns=_RULE_COLUMNS)
    frame["representativity"] = 1.0  # This is the share of transactions with no missing value.
    for name in _RULE_ORDER[:2]:
        frame[name] = _frozensets(frame[name])
    for name in _RULE_ORDER[2:5]:
        frame[name] /= max(transactions, 1)
    return frame[[*_RULE_ORDER, *(name for name in table.derived if name not in _RULE_COLUMNS)]]
