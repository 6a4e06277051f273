"""A chart of rules shows how far each antecedent raises the chance of its consequent."""

from collections.abc import Hashable
from itertools import chain
from typing import Any

from ..model.rows import Rule
from ..output.results import Result
from .picture import DARK, LIGHT, Picture, label_rows, row_name


class RuleChart(Picture):
    """Each of the first `rows` rules gets a bar, from the consequent's share to the confidence."""

    def __init__(self, rules: Result[Rule], *, rows: int = 15) -> None:
        super().__init__(rules, rows, "rule")
        self._rules = {group: rules[it.start : it.stop] for group, it in self.panels.items()}
        self._names = rules.names

    def draw(self, axes: Any, group: Hashable = None) -> dict[str, Any]:
        rules = self._rules[group]
        rows, shares = range(len(rules)), [rule.confidence / rule.lift for rule in rules]
        confidences = [rule.confidence for rule in rules]
        axes.hlines(rows, shares, confidences, color=LIGHT, linewidth=5, zorder=1)
        marks = {"s": 60, "clip_on": False, "edgecolors": DARK, "zorder": 2}
        axes.scatter(shares, rows, c="white", label="of all transactions", **marks)
        axes.scatter(confidences, rows, c=DARK, label="of those with the left side", **marks)
        texts = [" → ".join(row_name(side, self._names, 36) for side in it[:2]) for it in rules]
        figures = [f"{it.confidence:.0%}   {it.lift:.3g}x   {it.support:,}" for it in rules]
        label_rows(axes, texts, figures)
        shown = (max(it.confidence, it.confidence / it.lift) for it in chain(*self._rules.values()))
        axes.set(xlim=(0, min(1.08 * max(shown), 1)), ylim=(len(rules) - 0.4, -0.6))
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.set_xlabel("share that holds the right side. Right: confidence, lift, support")
        handles, labels = axes.get_legend_handles_labels()
        return dict(zip(labels, handles, strict=True))
