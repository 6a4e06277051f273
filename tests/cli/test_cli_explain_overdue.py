"""What explain and overdue do only on the command line."""

import pytest
from command_line import SHOP, records, run, write

import htkrimp


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("more", ["", "--window 25"])
def test_explain_follows_items_that_mining_drops(more):
    (account,) = records("explain", SHOP, "--items pumpkin sweets --max-gap 2 --bins 5", more)
    with htkrimp.Miner(window=25 if more else None) as miner:
        miner.update(SHOP)
        full = miner.explain(["pumpkin", "sweets"], bins=5)
    assert (account["regular"], account["support"], account["untracked"]) == (False, 6, [])
    assert (account["regularity"], account["lift"]) == (full.regularity, full.lift)
    assert account["gaps"] == [gap._asdict() for gap in full.gaps]
    assert account["timeline"] == list(full.timeline)


def test_explain_holds_only_the_named_labels():
    data = write("data", "".join(f"a u{row}\n" for row in range(150_000)))
    assert run("mine", data, "--memory-limit 4MB").status == 1
    assert records("explain", data, "--items a u9 --memory-limit 4MB")[0]["first"] == 10


def test_explain_names_an_item_that_never_occurs():
    status, out, err = run("explain", SHOP, "--items milk Bread")
    assert status == 0 and "never occurs" in out
    assert "No transaction holds Bread.\nDid you mean bread?" in err and "holds milk" not in err


@pytest.mark.parametrize("more", ["", "--window 100"])
def test_overdue(more):
    data = write("data", "a b\n" * 10 + "a\n" * 5)
    late = {"items": ["b"], "support": 10, "regularity": 5, "last_seen": 10, "period": 1}
    assert records("overdue", data, "--max-gap 3", more) == [late]
    assert records("overdue", data, "--max-gap 5", more) == []
    assert records("overdue", data, more) == records("overdue", data, "--max-gap 4x") == [late]
    assert records("overdue", data, "--max-gap 5x", more) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "there are no transactions"), ("\n\n", "no transactions"), ("a\n", "no item could be")],
)
def test_a_log_in_which_nothing_could_be_overdue_is_not_healthy(text, cause):
    log = write("log", text)
    status, _, err = run("overdue", log, "--check -q")
    assert status == 1 and cause in err
    assert run("overdue", log).status == 0


def test_a_state_is_saved_while_it_is_too_young_to_check():
    assert run("overdue", write("monday", "a\n" * 2), "--check --state state").status == 1
    status, _, err = run("overdue", write("tuesday", "a b\n" * 5), "--check --state state")
    assert status == 0 and "from 7 transactions" in err
