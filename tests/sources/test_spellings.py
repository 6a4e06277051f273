"""Labels that look alike: Unicode forms, no-break spaces, letter case and spacing."""

import sys
import unicodedata

import pytest
from reading import held, sets, text, transactions

from htkrimp import Miner, Monitor, mine, read
from htkrimp.core.binding import lib
from htkrimp.core.spelling import composed
from htkrimp.model.engines import Engine

ONE, TWO = "caf\xe9", "cafe\u0301"
ROUTES = {
    "words": ("{} jam\n{}\n", {}),
    "cells": ('{},jam\n"{}"\n', {}),
    "lists": ("['{}', 'jam']\n['{}']\n", {}),
    "json": ('["{}", "jam"]\n["{}"]\n', {}),
    "spmf": ("@ITEM=1={}\n@ITEM=2={}\n@ITEM=3=jam\n1 3\n2\n", {}),
    "pami": ("1 {} jam\n2 {}\n", {"format": "pami"}),
    "one-hot": ("{},{},jam\n1,0,1\n0,1,0\n", {}),
    "arff": (
        "@relation r\n@attribute {} {{t}}\n@attribute {} {{t}}\n"
        "@attribute jam {{t}}\n@data\nt,?,t\n?,t,?",
        {},
    ),
    "long": (f"{TWO},item\n1,{{}}\n1,jam\n2,{{}}\n", {"transaction": ONE, "item": "item"}),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("second", "fold"), [(TWO, False), ("CAFE\u0301", True)])
def test_one_label_by_every_route(route, second, fold):
    if route == "long":
        pytest.importorskip("duckdb")
    template, options = ROUTES[route]
    source = text(template.format(ONE, second), fold=fold, **options)
    assert transactions(source) == [{ONE, "jam"}, {ONE}]


def test_no_break_spaces_are_plain_ones():
    assert transactions(text("oat\xa0milk,\u202fjam\noat milk\n")) == [
        {"oat milk", "jam"},
        {"oat milk"},
    ]
    assert transactions(text('["a\\u00a0b", "e\\u0301"]\n')) == [{"a b", "\xe9"}]


def test_what_the_core_calls_settled_is_so():
    def settled(data):
        return lib.htk_text_is_settled(data, len(data))

    points = map(chr, range(min(sys.maxunicode, 0x10100)))
    found = [each for each in points if settled(each.encode("utf-8", "surrogatepass"))]
    assert {"a", "é", "я", "€", "中"} <= set(found)
    assert not any(
        unicodedata.category(each)[0] == "M" or unicodedata.combining(each) for each in found
    )
    assert composed(joined := "".join(found)) == joined
    for bad in (b"\xc3", b"\xc3a", b"\xc1\xa9", b"\xe0\x83\xa9", b"\xa9", b"\xed\xa0\x80"):
        assert not any(settled(b"a" * shift + bad + b"a" * 70) for shift in range(60, 70))


def test_a_first_fraction_in_text_that_was_composed():
    source = text(f"1 {TWO} {TWO}\n2 {TWO}\n2.5 {ONE}\n3 {TWO}\n", format="pami")
    assert list(mine(source)) == [((ONE,), 4, 1)]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("max_gap", [None, 2])
def test_new_text_meets_stored_labels_in_their_old_form(threads, max_gap):
    engine = Engine(scan_threads_from=0, largest_block=1 << 15)
    with Miner(max_gap, threads=threads, algorithm=engine) as miner:
        miner.update([[TWO, "oat\xa0milk"]] * 5)
        miner.update(text(f"{ONE},oat milk\n{TWO},oat\xa0milk\n" * 5000, format="basket"))
        assert miner.top(3)[2] == ((TWO, "oat\xa0milk"), 10_005, 1)


def test_a_released_state_gets_no_second_form(released):
    with Miner.load(released / "odd-labels.htk") as miner:
        before = miner.explain(["no\xa0break"]).support
        miner.update(text("no\xa0break,jam\nno break\n"))
        assert miner.explain(["no\xa0break"]).support == before + 2


def test_a_state_with_both_forms_keeps_both():
    with Miner() as miner:
        miner.update([[TWO], [ONE]])
        miner.update(text(f"{TWO}\n"))
        assert held(miner) == sets(TWO, ONE, ONE)


def test_twins_are_named_and_can_be_folded():
    content = "Oat Milk,jam,Tea\noat  milk,JAM,jam\n\xc9clair\n\xe9clair\n"
    assert mine(source := text(content))[0] == (("jam",), 2, 2)
    assert source.summary().endswith(
        "'JAM' and 'jam' differ only in case or spacing, as do 2 more sets of labels"
        " (fold=True merges them)"
    )
    source = text(content, fold=True)
    assert transactions(source) == [
        {"oat milk", "jam", "tea"},
        {"oat milk", "jam"},
        *sets("éclair") * 2,
    ]
    assert "differ" not in source.summary()
    assert "differ" not in mine(text("Milk,Jam\ntea\n")).reading


def test_folding_leaves_times_and_headers_alone():
    content = "2024-03-01T09:00Z,Tea\n2024-03-01T10:00Z,TEA\n"
    assert mine(text(content, format="pami", fold=True))[0][:2] == (("tea",), 2)
    assert transactions(text("A,B\n1,0\nA,B\n0,1\n", fold=True)) == sets("a", "b")


@pytest.mark.parametrize("route", ROUTES)
def test_masking_by_every_route(route):
    if route == "long":
        pytest.importorskip("duckdb")
    template, options = ROUTES[route]
    source = text(template.format("job7", "a-19f"), mask=True, **options)
    assert transactions(source) == [{"*", "jam"}, {"*"}]


def test_each_word_with_a_digit_is_masked():
    content = 'Took 0.3s for [req-9f],Took 12s for x1\n"GET /v2/a  HTTP/1.1",caf\xe9 \u0663,m\xb2\n'
    options = {"format": "basket", "delimiter": ",", "mask": True}
    second = {"GET *  *", "caf\xe9 *", "m\xb2"}
    assert transactions(text(content, **options)) == [{"Took * for *"}, second]
    assert transactions(text(content, **options, fold=True))[0] == {"took * for *"}


@pytest.mark.parametrize("order", [{}, {"sorted": True}])
def test_masking_leaves_groups_and_times_alone(order):
    pytest.importorskip("duckdb")
    rows = "".join(f"{n},db{n % 2 + 1},job {n} done\n" for n in range(40))
    rows += "".join(f"{n},db1,job {n} done\n" for n in range(40, 50))
    options = {"time": "at", "by": "host", "item": "line", "mask": True, **order}
    result = mine(text("at,host,line\n" + rows, **options))
    assert [row[:2] for row in result] == [(("job * done",), 30), (("job * done",), 20)]
    assert result.column("group") == ["db1", "db2"]
    events = Monitor(max_gap=8).run(text("at,host,line\n" + rows, **options))
    assert [event[:4] for event in events] == [("silent", ("job * done",), "db2", 47)]


def test_masking_a_frame():
    pandas, _ = pytest.importorskip("pandas"), pytest.importorskip("duckdb")
    frame = pandas.DataFrame({"id": [1, 2], "text": ["REF 1", "REF 2"], "code": [5, 6]})
    for item, label in ("text", "REF *"), ("code", "*"):
        assert transactions(read(frame, transaction="id", item=item, mask=True)) == [{label}] * 2
    flags = pandas.DataFrame({"a 1": [True, False], "a 2": [False, True]})
    assert transactions(read(flags, mask=True)) == [{"a *"}] * 2
    with pytest.raises(ValueError, match="name does not go with mask"):
        read(frame, item="code", name="text", mask=True)
