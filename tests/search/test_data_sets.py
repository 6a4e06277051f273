"""Public data sets against an independent implementation's answers."""

import random
from collections import Counter
from datetime import date
from functools import cache

import pytest

from htkrimp import holes, mine, periods, read
from htkrimp.core.store import supported_isas
from htkrimp.model.engines import ALGORITHMS

WHOLE = ["chess", "connect", "mushroom", "retail", "T10I4D100K", "fruithut"]
NAMES = [*WHOLE, "accidents_head", "kosarak_head", "pumsb_head", "T40I10D100K_head"]


@cache
def case(shared, name):
    (answers,) = (shared / "expected/fimi").glob(f"{name}.gap*.tsv")
    lines = map(str.split, answers.read_text().splitlines())
    expected = [(tuple(items), int(support), int(gap)) for support, gap, *items in lines]
    return shared / f"data/fimi/{name}.dat", int(answers.stem.split(".gap")[1]), expected


@pytest.mark.parametrize("isa", supported_isas())
@pytest.mark.parametrize("name", NAMES)
def test_from_a_file(shared, name, isa, monkeypatch):
    monkeypatch.setenv("HTKRIMP_ISA", isa)
    path, gap, expected = case(shared, name)
    assert list(mine(path, 10_000, gap)) == expected


@pytest.mark.parametrize("name", NAMES)
def test_from_a_generator(shared, name):
    path, gap, expected = case(shared, name)
    with path.open() as lines:
        assert list(mine((line.split() for line in lines), 10_000, gap)) == expected


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != "auto"])
@pytest.mark.parametrize("name", NAMES)
def test_every_preset(shared, name, algorithm):
    path, gap, expected = case(shared, name)
    assert list(mine(path, 1000, gap, algorithm=algorithm)) == expected[:1000]


@pytest.mark.parametrize("name", ["retail", "connect"])
def test_spilled(shared, name):
    path, gap, expected = case(shared, name)
    result = mine(path, 300, gap, memory_limit="5MB" if name == "retail" else "2MB")
    assert list(result) == expected[:300]
    assert result.stats.spilled_bytes > 0


@pytest.mark.parametrize("algorithm", ["auto", "kdci", "kdci-dc2"])
def test_all_frequent_itemsets(shared, algorithm):
    result = mine(shared / "data/fimi/T10I4D100K.dat", None, min_support=10, algorithm=algorithm)
    lengths = Counter(len(itemset.items) for itemset in result)
    assert (len(result), sum(itemset.support for itemset in result)) == (411_365, 14_180_121)
    assert [lengths[length] for length in (1, 2, 3, 4)] == [867, 110_793, 152_805, 80_710]
    levels = [level.length for level in result.stats.levels]
    assert levels[:3] == ([] if algorithm == "auto" else [2, 3, 4])


def test_the_holes_of_a_retailer_s_year(shared):
    pytest.importorskip("duckdb")
    path, sold = shared / "data/wild/online_retail_year.parquet", "Quantity > 0 AND UnitPrice > 0"
    columns = {"transaction": "InvoiceNo", "item": "StockCode", "time": "InvoiceDate"}
    found = holes(read(path, **columns, where=sold), None)
    assert (found.column("items")[:3], len(found)) == ([("21181",), ("23284",), ("22722",)], 109)
    start, end, *counts = found[0].holes[0]
    assert (start.date(), end.date(), *counts) == (date(2011, 5, 25), date(2011, 9, 4), 2, 242)

    sales = pytest.importorskip("pandas").read_parquet(path).query(sold.replace("AND", "and"))
    invoices = list(sales.groupby("InvoiceNo")["StockCode"].agg(list))
    random.Random(0).shuffle(invoices)
    assert len(invoices) == found.transactions and holes(invoices) == []


def test_the_holes_of_a_bakery(shared):
    pytest.importorskip("duckdb")
    sales = read(shared / "data/wild/BreadBasket_DMS.csv", transaction="Transaction", item="Item")
    assert holes(sales)[0][:2] == (("Soup",), 106)


def test_a_log_s_periods_are_not_chance(shared):
    pytest.importorskip("duckdb")
    log = read(shared / "data/logs/openstack.csv", time=["Date", "Time"], item="EventId")
    assert len(periods(log, None)) == 34
