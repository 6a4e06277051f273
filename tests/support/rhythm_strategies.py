"""Random streams of items that recur and stop, and the keywords of the questions on them."""

import random

from hypothesis import strategies as st
from strategies import LABELS, short_streams


def rhythmic_rows(seed, length):
    """Each item has a period, loses some beats, and may stop, or go on out of step."""
    dice, rows = random.Random(seed), [[] for _ in range(length)]
    for label in LABELS:
        period, loss = dice.choice([1, 1, 2, 2, 3, 5, 6]), dice.choice([0, 0, 0.1, 0.4])
        change, fate = dice.randrange(length // 2, length), dice.choice(["stop", "shift", "", ""])
        for tid in range(change if fate == "stop" else length):
            if (tid + (fate == "shift" and tid > change)) % period == 0 and dice.random() >= loss:
                rows[tid].append(label)
    return rows


_long = st.builds(rhythmic_rows, st.integers(0, 10**6), st.sampled_from([14, 40, 130, 600]))
rhythmic_streams = st.integers(0, 5).flatmap(lambda choice: _long if choice else short_streams)


def patchy_rows(seed, length):
    """Each item has stretches in which it is common, trickles or is away."""
    dice, rows = random.Random(seed), [[] for _ in range(length)]
    for label in LABELS:
        rates, rate = dice.choice([(1, 0), (1, 1, 0.1), (0.7, 0.4, 0.05), (1, 0.5, 0.1, 0)]), 1
        change = dice.choice([0.03, 0.1, 0.4])
        for row in rows:
            rate = dice.choice(rates) if dice.random() < change else rate
            if dice.random() < rate:
                row.append(label)
    return rows


patchy_streams = st.builds(
    patchy_rows, st.integers(0, 10**6), st.sampled_from([0, 9, 60, 150, 250])
)

_k = {"k": st.sampled_from([None, 1, 2, 5, 40])}
_shared = {
    "min_steadiness": st.sampled_from([0, 0, "30%", 0.5, "80%", 1]),
    "min_support": st.sampled_from([1, 5, 12, "25%"]),
    "exclude": st.lists(st.sampled_from([*LABELS, "absent"]), max_size=2),
}
periods_keywords = st.fixed_dictionaries(_k, optional=_shared | {"keep_chance": st.booleans()})
hole_limits = st.fixed_dictionaries(
    {"min_depth": st.sampled_from([1, 2, 3, 6, 20])},
    optional={"max_share": st.sampled_from([None, None, "5%", 0.15, 1])},
)
holes_keywords = st.fixed_dictionaries(
    _k, optional={name: _shared[name] for name in ("min_support", "exclude")}
)
overdue_keywords = st.fixed_dictionaries(
    _k | {"max_length": st.sampled_from([None, None, 1, 2, 3])},
    optional=_shared | {"max_gap": st.sampled_from(["1x", "1.5x", "2x", "3x", "7x", 1, 4, 11, 40])},
)
