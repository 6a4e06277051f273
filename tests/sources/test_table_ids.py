"""Which rows make a transaction, what items are called, and what `where` may see."""

import io
import random

import pytest
from reading import sets, text, transactions

from htkrimp import InputError, mine, read
from htkrimp.sources.tables import grouping

pytest.importorskip("duckdb")
COLUMNS = {"transaction": "id", "item": "item"}


@pytest.fixture(params=["in memory", "out of core"])
def either_way(request, monkeypatch):
    if request.param == "out of core":
        monkeypatch.setattr(grouping, "MEMORY_PER_ROW", 10**15)


@pytest.mark.parametrize("order", ["rising", "in runs", "shuffled"])
def test_grouping_in_memory_and_out_of_it(order, either_way):
    chance = random.Random(1)
    ids = list(range(300)) if order == "rising" else chance.sample(range(300), 300)
    rows = [(id, chance.choice("abc "), at // 3) for at, id in enumerate(ids) for _ in range(3)]
    rows = chance.sample(rows, len(rows)) if order == "shuffled" else rows
    found = {}
    for id, item, _ in sorted(rows, key=lambda row: row[2]):
        found.setdefault(id, set()).update(item.split())
    content = "id,item,at\n" + "".join(f"{id},{item},{at}\n" for id, item, at in rows)
    source = text(content, **COLUMNS, time="at", fill_ids=True)  # which keeps rows apart
    assert transactions(source) == list(found.values())


RECEIPTS = (
    "id,item,at\n1,a,2024-03-04 09:00\n1,b,2024-03-04 09:01\n1,c,2024-03-05 09:00\n"
    "2,d,2024-03-05 10:00\n2,e,2024-03-06 10:00\n"
)


def test_ids_that_come_again_on_another_day(either_way):
    def source(content=RECEIPTS, **options):
        return text(content, **COLUMNS, time="at", **options)

    with pytest.raises(InputError, match=r"line 4: '1' in transaction='id' .* daily_ids=True"):
        mine(source())
    assert transactions(source(daily_ids=True)) == sets("a b", "c", "d", "e")
    assert transactions(source(daily_ids=False)) == sets("a b c", "d e")
    once = RECEIPTS.replace("03-06", "03-05")
    with pytest.raises(InputError, match="comes on several days: give"):
        mine(source(once))
    lone = source(once.replace("c,2024-03-05", "c,2024-03-01"))
    assert len(transactions(lone)) == 2
    assert "1 id on several days" in lone.summary()
    night = "".join(f"{id},a,2024-03-04 23:50\n{id},b,2024-03-05 00:10\n" for id in "12")
    assert transactions(source("id,item,at\n" + night)) == sets("a b", "a b")


def test_ids_only_on_a_transaction_s_first_row():
    content = (
        "id,item,at,land,qty\n2,a,2024-03-02,UK,1\n,b,,,\n,c,,,1\n"
        "1,d,2024-03-01,UK,1\n,e,,,1\n3,f,2024-03-03,,1\n,g,,,1\n"
    )
    with pytest.raises(InputError, match="line 3: column 'id' is empty: fill_ids=True"):
        mine(text(content, **COLUMNS))
    options = COLUMNS | {"time": "at", "fill_ids": True}
    assert transactions(text(content, **options)) == sets("d e", "a b c", "f g")
    assert transactions(text(content, **options, where="land = 'UK' AND qty > 0")) == sets(
        "d e", "a c"
    )
    files = [io.StringIO(content), io.StringIO("id,item,at\n,h,\n")]
    with pytest.raises(InputError, match="line 2: column 'id' is empty"):
        mine(read(files, **options))


def test_bad_rows_are_counted_one_by_one():
    source = text("id,item\n1,a\n,b\n,c\n,d\n2,\n", **COLUMNS, skip_bad_rows=True)
    assert transactions(source) == sets("a", "")
    assert "3 bad rows skipped" in source.summary()
    with pytest.raises(InputError, match="no row is good"):
        mine(text("id,item\n,b\n,c\n", **COLUMNS, skip_bad_rows=True))


def test_long_ids_are_compared_exactly():
    rows = "".join(f"{1234567890123456788 + n},{item}\n" for n, item in enumerate("abc"))
    source = text("id,item\n" + rows, **COLUMNS, where="id = 1234567890123456789")
    assert transactions(source) == sets("b")


def test_a_condition_reads_no_files(tmp_path):
    (path := tmp_path / "note").write_text("a")
    where = f"item IN (SELECT content FROM read_text('{path}'))"
    with pytest.raises(ValueError, match="disabled"):
        mine(text("id,item\n1,a\n", **COLUMNS, where=where))


NAMED = [
    *[(7, "OLD  MUG")] * 9,
    *[(7, " NEW MUG ")] * 5,
    *[(7, "damaged"), (7, "damaged"), (7, None)],
    *[(8, "JUG"), (8, "JUG"), (8, "?"), (9, None), (None, "NOTHING")],
]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "pandas", "parquet"])
def test_an_item_s_name_is_its_latest_that_is_in_real_use(kind, tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(NAMED, columns=["sku", "title"]).astype({"sku": "Int64"})
    table = frame = frame.rename_axis("at").reset_index()[::-1]
    if kind == "parquet":
        frame.to_parquet(table := tmp_path / "sales.parquet")
    elif kind != "pandas":
        lines = frame.to_json(orient="records", lines=True)
        table = io.StringIO(frame.to_csv(index=False) if kind == "csv" else lines)
    source = read(table, item="sku", name="title", time="at")
    label = int if kind in ("pandas", "parquet") else str
    assert mine(source)[0][:2] == ((label(7),), 17)
    assert source.names == {label(7): "NEW MUG", label(8): "JUG"}


def test_ids_of_several_groups_that_lie_apart(either_way):
    rows = "shop,id,item\nn,2,a\ns,2,b\nn,1,a\nn,2,c\ns,2,d\n"
    found = mine(text(rows, transaction="id", item="item", by="shop"), min_length=2)
    assert list(zip(found.column("group"), found.column("items"), strict=True)) == [
        ("n", ("a", "c")),
        ("s", ("b", "d")),
    ]
