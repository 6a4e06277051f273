"""The benchmarks' own tools. Nothing here is timed."""

import argparse
import random
import sys

import oracle
import pytest

import htkrimp

pytest.importorskip("numpy")
pytest.importorskip(
    "fim", reason="pyfim, of the extra `bench`, is missing; under wine it won't build"
)

from benchmarks import __main__ as benchmarks
from benchmarks import datasets, generate, reference, report
from benchmarks.experiments import __main__ as experiments
from benchmarks.experiments.tidsets import ints_held


@pytest.fixture
def baskets(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "CACHE", tmp_path)
    dice = random.Random(0)
    odds = {1: 1, 2: 0.9, 3: 0.7, 4: 0.5, 10: 0.3}
    rows = [[item for item, p in odds.items() if dice.random() < p] for _ in range(80)]
    path = tmp_path / "baskets.dat"
    path.write_text("\n".join(" ".join(map(str, row)) for row in rows))
    return rows, path


@pytest.mark.parametrize("shape", ["sparse", "clicks", "dense", "T20I6"])
def test_generated_text_is_seeded_and_a_prefix_of_a_longer_one(shape):
    short, longer, other = (
        b"".join(generate.text(shape, rows, seed)) for rows, seed in [(50, 0), (20_001, 0), (50, 1)]
    )
    assert longer.startswith(short) and short != other and longer.count(b"\n") == 20_001
    for line in short.splitlines():
        items = list(map(int, line.split(b" ")))
        assert items == sorted(set(items))


@pytest.mark.parametrize("k", [10, 99])
@pytest.mark.parametrize(
    "options",
    [
        *({}, {"closed": True}, {"include": [3], "min_length": 2}, {"exclude": [2]}),
        *({"slack": 3}, {"min_on_time": 12}, {"min_coverage": 0.9}),
    ],
)
def test_the_check_takes_the_right_answer_and_no_other(baskets, k, options):
    rows, path = baskets
    right = oracle.top(rows, k, 9, **options)
    reference.check(right, path, k, 9, **options)
    (items, support, regularity), *rest = right
    for wrong in rest, right[:-1], right[::-1], [(items, support, regularity + 1), *rest]:
        with pytest.raises(reference.WrongAnswer):
            reference.check(wrong, path, k, 9, **options)


def test_sets_are_the_same_in_any_order_but_not_with_a_row_more_or_less():
    reference.same_set("abc", "cab", "letters")
    for wrong in "ab", "abd", "abcc":
        with pytest.raises(reference.WrongAnswer):
            reference.same_set(wrong, "abc", "letters")


def test_ints_of_the_top_k_list_are_those_of_the_hybrid_tidsets(baskets):
    rows, path = baskets
    with htkrimp.Miner(12, algorithm="h-tkrimp") as miner:
        miner.update(rows)
        for items, support, _ in miner.top(20):
            held = ints_held(reference.Occurrences(path).tids(items), 12)
            assert held["h-tkrimp"] == sum(map(len, miner.tidsets(items)))
            assert held["tkrimit"] <= held["h-tkrimp"] <= held["mtkpp"] == support


@pytest.mark.parametrize(
    ("path", "sections"),
    [
        (benchmarks.PAGE, benchmarks.SECTIONS),
        (report.DOCS / "experiments.md", experiments.SECTIONS),
    ],
)
def test_each_section_rewrites_only_its_own_part_of_the_page(path, sections):
    page = path.read_text("utf-8")
    for section in ["summary", *sections]:
        before, rest = page.split(f"<!-- begin {section} -->")
        after = rest.split(f"<!-- end {section} -->")[1]
        rewritten = report.replace_block(page, section, ["- **Met**: new"])
        assert rewritten.startswith(before) and rewritten.endswith(after)
        assert rewritten.count("- **Met**: new") == 1


def _failing(section):
    raise reference.WrongAnswer


def _leading(section):
    section.table("data")
    section.headline("Mining", section.lead({"a": 1, "b": 9}, "a peer", mean=2, least=2))


def test_a_failed_section_loses_its_old_figures_and_no_other_section(tmp_path, monkeypatch):
    page, manual = tmp_path / "results.md", tmp_path / "manual.md"
    sections = {"bad": _failing, "good": _leading, "slow": _failing}
    block = "# {0}\n<!-- begin {0} -->\n> **{0}**: old\n<!-- end {0} -->\n".format
    page.write_text("".join(map(block, ["summary", *sections])))
    manual.write_text(block("headlines"))
    monkeypatch.setattr(sys, "argv", ["benchmarks"])
    monkeypatch.setattr(report, "_in_new_process", report._measure)
    with pytest.raises(SystemExit, match=r"failed: bad$"):
        report.main(argparse.ArgumentParser(), sections, page, slow=["slow"], manual=manual)
    assert "| `good` | 1 | 1 |" in page.read_text()
    assert [line for line in manual.read_text().splitlines() if line.startswith("| [")] == [
        "| [Mining](results.md#good) | 3.00x as fast as a peer (1.00x to 9.00x) |",
        "| [slow](results.md#slow) | old |",
    ]
