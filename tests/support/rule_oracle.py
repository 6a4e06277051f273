"""Rules by their definition."""

from fractions import Fraction
from itertools import combinations

import oracle


def rules(
    rows,
    k,
    max_gap=None,
    *,
    min_confidence=0.5,
    min_lift=1,
    max_length=3,
    max_consequent=1,
    consequent=None,
    rank="support",
    **regular,
):
    """(antecedent, consequent, support, regularity, confidence, lift) in rank order."""
    supports = {itemset: len(tids) for itemset, tids in oracle.occurrences(rows).items()}
    allowed = consequent and [oracle.as_stored(label, rows) for label in consequent]
    found = []
    for both, support, regularity in oracle.top(
        rows, None, max_gap, max_length=max_length, **regular
    ):
        for length in range(1, min(len(both) - 1, max_consequent or len(both)) + 1):
            for after in combinations(
                [item for item in both if not allowed or item in allowed], length
            ):
                before = tuple(item for item in both if item not in after)
                confidence = Fraction(support, supports[before])
                lift = confidence / Fraction(supports[after], len(rows))
                if confidence >= Fraction(str(min_confidence or 0)) and lift >= Fraction(
                    str(min_lift or 0)
                ):
                    found.append((before, after, support, regularity, confidence, lift))
    field = {"support": 2, "confidence": 4, "lift": 5}[rank]
    return sorted(found, key=lambda rule: -rule[field])[:k]
