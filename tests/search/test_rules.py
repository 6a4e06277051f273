"""Rules against brute force, and against mlxtend."""

import pickle

import pytest
import rule_oracle
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import (
    LABELS,
    engines,
    gaps,
    generated_rows,
    idle_steps,
    rising_times,
    streams,
    tolerances,
)

from htkrimp import Miner, mine, read, rules
from htkrimp.model.settings import Resources

BASKETS = [["tea", "milk"]] * 4 + [["tea"]] * 2 + [["jam", "bread", "milk"]] * 3 + [["bread"]]
ALL = {"k": None, "min_lift": 0, "max_length": None}


@st.composite
def limits(draw):
    labels = draw(st.permutations([label for label in LABELS if label != "2"] + ["absent"]))
    choices = {
        "min_confidence": [None, 0, 0.3, 2 / 3, 0.9, 1],
        "min_lift": [None, 0, 0.9, 1.05, 3],
        "max_length": [None, 2, 4],
        "max_consequent": [None, 2],
        "consequent": [labels[:1], labels[1:4]],
        "include": [labels[3:4], labels[3:5]],
        "exclude": [labels[6:]],
        "rank": ["confidence", "lift"],
    }
    chosen = st.fixed_dictionaries({}, optional={n: st.sampled_from(v) for n, v in choices.items()})
    return draw(chosen) | {"min_support": draw(st.sampled_from([1, 1, 2, 10]))}


def same(result, expected):
    assert [row[:4] for row in result] == [row[:4] for row in expected]
    ratios = [float(ratio) for row in expected for ratio in row[4:]]
    assert [ratio for row in result for ratio in row[4:]] == pytest.approx(ratios, rel=1e-12)


@settings(max_examples=max(settings().max_examples, 300))
@given(
    streams, st.sampled_from([None, 1, 3, 20, 400]), gaps, engines, limits(), tolerances, idle_steps
)
def test_any_mix_of_keywords(rows, k, gap, engine, asked, tolerance, step):
    times = rising_times(len(rows), len(rows)) if step else None
    asked |= (tolerance if gap else {}) | {"skip_idle": step}
    source = zip(times, rows, strict=True) if step else rows
    # With one union at first, eight labels take several passes.
    engine = Resources.parse(algorithm=engine).engine._replace(first_unions=1)
    result = rules(source, k, gap, timed=bool(step), algorithm=engine, **asked)
    same(result, rule_oracle.rules(rows, k, gap, times=times, **asked))
    assert (result.why is None) == (len(result) >= (k or 1))


def test_thresholds_are_exact():
    rows = [["a", "b"]] * 29 + [["a"]] * 71
    asked = {"consequent": ["b"], "min_lift": 0}
    assert len(rules(rows, min_confidence=0.29, **asked)) == 1
    assert not rules(rows, min_confidence="0.29" + "0" * 30 + "1", **asked)
    assert len(rules(rows, min_confidence="0.28" + "9" * 30, **asked)) == 1
    assert len(rules(rows, min_confidence=0, min_lift=1)) == 2
    assert not rules(rows, min_confidence=0, min_lift="1." + "0" * 30 + "1")


def test_the_frame_is_that_of_mlxtend():
    pandas, patterns = (
        pytest.importorskip("pandas"),
        pytest.importorskip("mlxtend.frequent_patterns"),
    )
    rows = [["all", *map(repr, row)] for row in generated_rows(3, 130)]
    ours = rules(rows, min_support=5, max_consequent=None, **ALL).to_mlxtend()
    frequent = mine(rows, None, min_support=5).to_mlxtend()
    theirs = patterns.association_rules(frequent, min_threshold=0.5 - 1e-9)

    def ordered(frame):
        key = [
            (sorted(x), sorted(y))
            for x, y in zip(frame.antecedents, frame.consequents, strict=True)
        ]
        return frame.iloc[sorted(range(len(key)), key=key.__getitem__)].reset_index(drop=True)

    assert len(ours) > 100
    pandas.testing.assert_frame_equal(ordered(ours), ordered(theirs), atol=1e-9)


def test_itemsets_that_lack_their_subsets_point_to_rules(recwarn):
    pytest.importorskip("pandas")
    mine(BASKETS).to_mlxtend()
    assert not recwarn
    with pytest.warns(UserWarning, match=r"htkrimp\.rules"):
        mine(BASKETS, min_length=2).to_mlxtend()


def test_a_rule_has_its_counts_and_outlives_its_miner():
    with Miner() as miner:
        miner.update(BASKETS)
        result = pickle.loads(pickle.dumps(miner.rules(1, consequent=["jam"], max_length=2)))
    assert result == [(("bread",), ("jam",), 3, 7, 0.75, 2.5)]
    assert (result.column("antecedent_support"), result.column("consequent_support")) == ([4], [3])
    assert result.column("leverage") == [pytest.approx(0.18)]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"min_confidence": "120%"}, "min_confidence must be a share from 0 to 100%"),
        ({"min_confidence": 80}, "min_confidence must be a share from 0 to 100%"),
        ({"min_lift": -1}, "min_lift must be a number from 0"),
        ({"rank": "lift"}, "give max_gap or min_support"),
        ({"k": None}, "min_support is needed"),
        ({"max_length": 1}, "max_length must be at least 2"),
        ({"consequent": []}, "consequent must name"),
    ],
)
def test_keywords_that_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        rules(BASKETS, **keywords)
    with pytest.raises(ValueError, match=message):
        Miner().rules(**keywords)


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        (
            {"consequent": ["Jam"]},
            "No rule meets max_length, consequent, min_confidence and min_lift.",
        ),
        (
            {"consequent": ["tea"], "min_confidence": 0.9},
            "short of min_confidence, the best at 57.1%",
        ),
        ({"min_lift": 9}, "short of min_lift, the best at 3.33"),
        ({"max_gap": 2}, "No rule meets max_gap, max_length, min_confidence and min_lift."),
    ],
)
def test_why_names_the_limit(keywords, reason):
    assert reason in rules(BASKETS, **keywords).why


def test_a_hopeless_query_names_the_keyword_to_set():
    rows = [range(40)] * 3
    with pytest.raises(ValueError, match="min_support is needed to say how far"):
        rules(rows, min_lift=2, max_length=None)
    with pytest.raises(MemoryError, match="set max_length lower"):
        rules(rows, rank="lift", min_support=1, max_length=None, memory_limit="20MB")
    assert len(rules(rows, 50, rank="confidence", min_support=1, max_length=None)) == 50


@pytest.mark.parametrize(
    ("name", "support", "longest", "count"),
    [("retail", 44, 1, 15_825), ("T10I4D100K", 100, 1, 72_054), ("mushroom", 2438, None, 79_437)],
)
def test_known_counts(shared, name, support, longest, count):
    path = shared / f"data/fimi/{name}.dat"
    assert len(rules(path, min_support=support, max_consequent=longest, **ALL)) == count


def test_the_bakery_has_no_chance_pairs(shared):
    pytest.importorskip("duckdb")
    sales = read(shared / "data/wild/BreadBasket_DMS.csv", transaction="Transaction", item="Item")
    result = rules(sales, 200)
    assert result[0][:2] == (("Cake",), ("Coffee",))
    assert {"Bread", "Coffee"} not in [{*rule.antecedent, *rule.consequent} for rule in result]


def test_a_rule_is_explained_as_its_items():
    miner = Miner()
    miner.update(BASKETS)
    rule = miner.rules(1)[0]
    told = miner.explain(rule)
    assert (set(told.items), told.support) == ({*rule.antecedent, *rule.consequent}, rule.support)
