"""Random streams, engines and constraints."""

import random

from hypothesis import strategies as st

from htkrimp.core.store import supported_isas
from htkrimp.model.engines import ALGORITHMS, BY_COST, Engine

LABELS = ["a", "b", "c", 1, 2, "2", "10", "007"]

_mixed_engines = st.builds(
    lambda **fields: Engine(**fields),  # of a NamedTuple, builds would draw every other field too
    forms=st.sampled_from([1, 2, 3, 5, 6, 7]),
    partitions=st.sampled_from([1, 2, 3, 7, 64, 300, 511, 512, "default", "gap"]),
    direct_length=st.sampled_from([BY_COST, 0, 2, 3, 9]),
    early_stop=st.booleans(),
    deep_from=st.sampled_from([0, 0, 5, 20]),
    keep_share=st.sampled_from([0, 0, 1e-5, 1 / 16]),
    isa=st.sampled_from(supported_isas()),
)
_deep_engines = _mixed_engines.map(lambda engine: engine._replace(deep_from=1))
engines = _deep_engines | _mixed_engines | st.sampled_from(list(ALGORITHMS))


def generated_rows(seed, length):
    """Items that are rare, common, bursty or tied to another: long enough for every container."""
    dice = random.Random(seed)
    columns = []
    for _ in LABELS:
        density = dice.choice([0.01, 0.05, 0.3, 0.6, 0.95, 1])
        inertia, present, column = dice.choice([0, 0, 0.9, 0.99]), True, []
        for _ in range(length):
            present = present if dice.random() < inertia else dice.random() < density
            column.append(present)
        if columns and dice.random() < 0.25:
            column = [
                a and (b or seed % 2) for a, b in zip(dice.choice(columns), column, strict=True)
            ]
        columns.append(column)
    return [
        [label for label, column in zip(LABELS, columns, strict=True) if column[row]]
        for row in range(length)
    ]


short_streams = st.lists(st.lists(st.sampled_from(LABELS), max_size=7), max_size=25)
long_streams = st.builds(
    generated_rows, st.integers(0, 10**6), st.sampled_from([30, 130, 700, 1500])
)
streams = short_streams | long_streams
gaps = st.none() | st.sampled_from([1, 2, 3, 5, 9, 20, 70, 200, 600])


@st.composite
def constraints(draw):
    labels = draw(st.permutations([*LABELS, "absent"]))
    include = labels[: draw(st.sampled_from([0, 0, 1, 2]))]
    others = [label for label in labels[5:] if str(label) not in map(str, include)]  # nor twins
    min_length = draw(st.sampled_from([1, 1, 2, 3, 5]))
    return {
        "include": include,
        "exclude": others[: draw(st.sampled_from([0, 0, 1, 3]))],
        "min_length": min_length,
        "max_length": draw(st.none() | st.integers(max(min_length, len(include)), 6)),
        "min_support": draw(st.sampled_from([1, 1, 2, 10])),
        "closed": draw(st.booleans()),
        "ties": draw(st.booleans()),
    }


@st.composite
def top_constraints(draw):
    """With those that spells lack."""
    return draw(constraints()) | {
        "maximal": draw(st.sampled_from([False, False, True])),
        "min_all_confidence": draw(st.sampled_from([None, None, None, 0, 0.05, 0.5, 0.9, 1])),
    }


def _some_of(**values):
    return st.fixed_dictionaries({}, optional={n: st.sampled_from(v) for n, v in values.items()})


tolerances = _some_of(
    min_coverage=[0, 0.5, 0.9, 0.99, 1], slack=[0, 1, 4, 30, 300], min_on_time=[0, 1, 5, 50, 400]
)
spell_limits = _some_of(
    min_count=[1, 2, 3, 20],
    min_duration=[0, 0, 1, 4, 50],
    min_spells=[1, 2, 5],
    max_share=[None, None, 0, 0.3, 0.9],
)
idle_steps = st.sampled_from([None, None, 1, 3, 10])
ranks = st.sampled_from(["support", "regularity"])


def rising_times(seed, count, steps=(0, 1, 1, 2, 9), first=-5):
    dice, times = random.Random(seed), []
    for _ in range(count):
        times.append((times[-1] if times else first) + dice.choice(steps))
    return times
