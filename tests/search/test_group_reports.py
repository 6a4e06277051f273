"""`by` as a user meets it: tables with groups, empty answers, explain, pictures and misuse."""

import io
import pickle

import pytest
from command_line import records, run
from grouped import fed, with_groups

import htkrimp
from htkrimp import Miner, read

pytest.importorskip("duckdb")

SALES = """\
shop,till,day,item
10,1,1,tea
9,1,1,tea
9,1,1,jam
,1,2,tea
,1,2,jam
9,2,2,tea
10,2,3,jam
"""
COLUMNS = {"by": "shop", "transaction": "till", "item": "item", "time": "day"}
TOP = [(9, ("tea",), 2, 1), (9, ("jam",), 1, 2), (10, ("jam",), 1, 2), (10, ("tea",), 1, 2)]


def test_a_transaction_s_id_is_its_group_s_own_and_rows_with_no_group_are_counted(tmp_path):
    (path := tmp_path / "sales.csv").write_text(SALES)
    source = read(path, **COLUMNS)
    result = pickle.loads(pickle.dumps(htkrimp.mine(source, 2)))
    assert with_groups(result) == [(str(group), *row) for group, *row in TOP]
    assert "2 rows with no group skipped" in source.summary()
    assert repr(result).splitlines()[2].split()[0] == "9"
    flags = [f"--{name} {column}" for name, column in COLUMNS.items()]
    assert records("mine", path, *flags, "--min-support 100% -k 1") == [
        {"group": "9", "items": ["tea"], "support": 2, "regularity": 1}
    ]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_s_integer_groups_stay_integers(library, tmp_path):
    frame = pytest.importorskip(library).read_csv(io.StringIO(SALES))
    assert with_groups(htkrimp.mine(read(frame, **COLUMNS), 2)) == TOP


# ---- Empty answers, explain and pictures ----

VISITS = sorted(
    [(day, ["tea", "jam"], "ann") for day in (0, 1, 2, 3, 4, 5, 6, 7, 30)]
    + [(day, ["tea", "bun"], "bob") for day in (0, 7, 15, 20, 30)]
    + [(12, ["tea"], "cy")],
    key=lambda event: event[0],
)


@pytest.mark.parametrize("question", ["top", "rules"])
def test_an_empty_answer_says_why_for_the_nearest_group(question):
    miner = Miner(5)
    miner.update(VISITS, timed=True)
    result = getattr(miner, question)(1)
    assert result.why.startswith(
        "No group has any, so here is why for 'bob', which came nearest. No "
    )
    assert result.suggestion == {"skip_idle": 1, "max_gap": 7} and result.column("group") == []
    assert "bob" in getattr(fed(VISITS), question)(1, **result.suggestion).column("group")


def test_the_largest_group_says_why_if_none_comes_near():
    why = fed(VISITS).top(min_support=10).why
    assert why.endswith("for 'ann', which is the largest. No itemset meets min_support.")


def test_nothing_overdue_needs_no_reason_if_any_group_could_be():
    events = [(day, ["backup"], "db") for day in range(9)] + [(8, [it], "web") for it in range(20)]
    assert fed(events).overdue().why is None
    assert "No item could be overdue" in fed(events[7:]).overdue().why


@pytest.mark.parametrize("question", [htkrimp.mine, htkrimp.rules, htkrimp.periods, htkrimp.holes])
def test_a_table_with_no_rows_has_no_groups(question):
    result = question(read(io.StringIO("shop,till,day,item\n,1,1,tea\n"), **COLUMNS))
    assert result.column("group") == [] and result.transactions == 0 and result.why


def test_explain_needs_a_group_that_the_stream_has():
    miner = fed(VISITS)
    with pytest.raises(ValueError, match=r"^group is needed"):
        miner.explain(["tea"])
    with pytest.raises(ValueError, match="'dee' has no transactions"):
        miner.explain(["tea"], group="dee")
    with pytest.raises(ValueError, match=r"^group needs a stream that has groups"):
        Miner().explain(["tea"], group="ann")


def test_explain_counts_the_idle_steps_of_the_whole_input():
    account = fed(VISITS).explain(["bun"], group="bob", skip_idle=1, bins=3)
    assert (account.regularity, account.transactions) == (7, 5)
    assert [silence[1:] for silence in account.silences] == [(20, 30), (7, 15), (0, 7), (15, 20)]


def test_the_commands_take_groups(tmp_path):
    (path := tmp_path / "sales.csv").write_text(SALES)
    flags = [f"--{name} {column}" for name, column in COLUMNS.items()]
    (account,) = records("explain", path, *flags, "--items tea --group 9")
    assert (account["support"], account["transactions"], account["last"]) == (2, 2, 2)
    assert [it["group"] for it in records("rules", path, *flags)] == ["9", "9"]
    assert run("explain", path, *flags, "--items tea")[0] == 2


@pytest.mark.parametrize("question", ["top", "rules"])
def test_a_picture_has_a_panel_for_each_of_the_first_groups(question):
    plot = pytest.importorskip("htkrimp.plot")
    pytest.importorskip("matplotlib")
    miner = fed([(day, ["tea", f"own {who}"], who) for day in range(3) for who in range(7)])
    result = getattr(miner, question)(1)
    picture = plot.Timeline(miner, result) if question == "top" else plot.RuleChart(result)
    figure = picture.figure()
    assert [axes.get_title("left") for axes in figure.axes] == list("01234")
    assert "own 4" in figure.axes[4].get_yticklabels()[0].get_text()
    assert figure.get_suptitle().endswith("; 2 more groups left out")


def test_an_item_cannot_pass_for_a_group():
    with pytest.raises(htkrimp.InputError, match="FDD0"):
        htkrimp.mine(read(io.StringIO(SALES.replace("jam", "\ufdd0jam")), **COLUMNS))


def sales(**more):
    return read(io.StringIO(SALES), **COLUMNS | more)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda miner: miner.add(["tea"], 9),
        lambda miner: miner.update(sales(by=None)),
    ],
)
def test_a_miner_of_groups_refuses_what_would_mix_them(misuse):
    miner = Miner(2)
    miner.update(sales())
    with pytest.raises(ValueError, match=r"^by "):
        misuse(miner)
    assert len(miner.top(2)) == 4


def test_a_group_is_found_as_it_was_written_before_folding():
    miner = Miner()
    miner.update(read(io.StringIO("g,i,t\nNew York,a,1\n"), by="g", item="i", time="t", fold=True))
    assert miner.explain(["a"], group="New York").support == 1
    with pytest.raises(TypeError, match="hashable"):
        miner.explain(["a"], group=["New York"])
