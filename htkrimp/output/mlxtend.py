"""A result as the frames that mlxtend's functions give."""

import gc
from typing import Any

from .columns import Table
from .dataframes import to_pandas

_RULE_COLUMNS = {
    **{"antecedent": "antecedents", "consequent": "consequents"},
    **{"antecedent_support": "antecedent support", "consequent_support": "consequent support"},
}
_RULE_ORDER = (*_RULE_COLUMNS.values(), "support", "confidence", "lift", "representativity")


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
    frame["representativity"] = 1.0  # the share of transactions with no missing value
    for name in _RULE_ORDER[:2]:
        frame[name] = _frozensets(frame[name])
    for name in _RULE_ORDER[2:5]:
        frame[name] /= max(transactions, 1)
    return frame[[*_RULE_ORDER, *(name for name in table.derived if name not in _RULE_COLUMNS)]]
