"""A chart of rules: how far each antecedent raises the chance of its consequent."""

from collections.abc import Hashable
from typing import Any

from ..model.names import told_apart
from ..model.rows import Rule
from ..output.display import show_items
from ..output.results import Result
from .picture import DARK, LIGHT, NOTE, Picture, label_rows, shortened

ROWS = 15


class RuleChart(Picture):
    """A bar for each of the first `rows` rules, from the consequent's share to the confidence."""

    def __init__(self, rules: Result[Rule], *, rows: int = ROWS) -> None:
        super().__init__(len(rules), rows, "rule", rules.transactions)
        self._rules = rules[: self.rows]
        supports = rules.column("consequent_support")[: self.rows]
        self._shares = [support / rules.transactions for support in supports]
        self._names = told_apart(rules.names, rules.names)

    def _side(self, items: tuple[Hashable, ...]) -> str:
        return shortened(show_items(tuple(self._names.get(item, item) for item in items)), 36)

    def draw(self, axes: Any) -> None:
        from matplotlib.ticker import PercentFormatter

        rules, rows = self._rules, range(self.rows)
        confidences = [rule.confidence for rule in rules]
        axes.hlines(rows, self._shares, confidences, color=LIGHT, linewidth=5, zorder=1)
        marks = {"s": 60, "clip_on": False, "edgecolors": DARK, "zorder": 2}
        axes.scatter(self._shares, rows, c="white", label="of all transactions", **marks)
        axes.scatter(confidences, rows, c=DARK, label="of those with the left side", **marks)
        label_rows(
            axes,
            [f"{self._side(rule.antecedent)} → {self._side(rule.consequent)}" for rule in rules],
            [
                f"{rule.confidence:.0%}   {rule.lift:.3g}\N{MULTIPLICATION SIGN}   {rule.support:,}"
                for rule in rules
            ],
        )
        right = min(1.08 * max(*confidences, *self._shares), 1)
        axes.set(xlim=(0, right), ylim=(self.rows - 0.4, -0.6))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="x", color="#eeeeee")
        axes.set_axisbelow(True)
        axes.set_xlabel("share that holds the right side")
        axes.annotate(
            "confidence, lift, support", (1, 1), (4, 6), "axes fraction", "offset points",
            color=NOTE, size="small",
        )  # fmt: skip
        axes.figure.legend(loc="outside lower center", ncols=2, frameon=False)
