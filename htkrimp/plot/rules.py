"""A chart of rules: how far each antecedent raises the chance of its consequent."""

from typing import Any

from ..model.rows import Rule
from ..output.results import Result
from .picture import DARK, LIGHT, Picture, label_rows, row_name

ROWS = 15


class RuleChart(Picture):
    """A bar for each of the first `rows` rules, from the consequent's share to the confidence."""

    def __init__(self, rules: Result[Rule], *, rows: int = ROWS) -> None:
        super().__init__(len(rules), rows, "rule", rules.transactions)
        self._rules = rules[: self.rows]
        supports = rules.column("consequent_support")[: self.rows]
        self._shares = [support / rules.transactions for support in supports]
        self._names = rules.names

    def draw(self, axes: Any) -> None:
        rules, rows = self._rules, range(self.rows)
        confidences = [rule.confidence for rule in rules]
        axes.hlines(rows, self._shares, confidences, color=LIGHT, linewidth=5, zorder=1)
        marks = {"s": 60, "clip_on": False, "edgecolors": DARK, "zorder": 2}
        axes.scatter(self._shares, rows, c="white", label="of all transactions", **marks)
        axes.scatter(confidences, rows, c=DARK, label="of those with the left side", **marks)
        texts = [" → ".join(row_name(side, self._names, 36) for side in it[:2]) for it in rules]
        figures = [f"{it.confidence:.0%}   {it.lift:.3g}x   {it.support:,}" for it in rules]
        label_rows(axes, texts, figures)
        right = min(1.08 * max(*confidences, *self._shares), 1)
        axes.set(xlim=(0, right), ylim=(self.rows - 0.4, -0.6))
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.set_xlabel("share that holds the right side. Right: confidence, lift, support")
        axes.figure.legend(loc="outside lower center", ncols=2, frameon=False)
