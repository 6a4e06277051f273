"""JSON Lines, whose reader in the core is held to Python's own."""

import json
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import sets, text, transactions

from htkrimp import InputError, mine
from htkrimp.core.scanner import ITEMS, SINGLE, Rewriter

WORDS = st.text(st.characters(codec="utf-8"), max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


def rewritten(line, kind, path, optional=False):
    return Rewriter([(kind, path)], optional, False).rewrite(line.encode() + b"\n")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(WORDS, max_size=4), VALUES, st.booleans())
def test_text_is_what_python_reads(items, other, escaped):
    line = json.dumps({"x": other, "é": {"of": items}, "y": other}, ensure_ascii=escaped)
    spaced = dict.fromkeys(b"\r\n\x02\x1e", " ")
    cells = [item.replace("\r\n", " ").translate(spaced) for item in items]
    assert rewritten(line, ITEMS, "é.of").text.decode() == "\x1e".join(cells) + "\x1e\n"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(VALUES, st.integers(0, 40), st.integers(0, 2), st.sampled_from([*'",:[]{}\\-.e0u\t', ""]))
def test_a_line_is_valid_when_python_says_so(value, place, removed, added):
    line = json.dumps({"x": value})
    line = line[: place + 1] + added + line[place + 1 + removed :]
    try:
        json.loads(line)
    except ValueError:
        assert rewritten(line, SINGLE, "absent", optional=True).fault == "HTK_JSON_INVALID"
    else:
        assert rewritten(line, SINGLE, "absent", optional=True).text == b"\x1e\n"


def lines(*values, **options):
    return text("".join(json.dumps(value) + "\n" for value in values), **options)


def test_missing_values_are_no_items():
    assert transactions(lines(["a", None, float("nan"), "", " "], [None])) == sets("a", "")


def test_nested_fields():
    events = {"event": {"action": "in"}}, {"event.action": "out", "event": "x"}, {"event": None}
    assert transactions(lines(*events, item="event.action")) == sets("in", "out", "")
    orders = {"lines": []}, {"lines": [{"sku": 1, "tags": ["a", "b"]}, {"sku": 2, "tags": []}]}
    assert transactions(lines(*orders, item="lines.sku")) == sets("", "1 2")
    assert transactions(lines(*orders, item="lines.tags")) == sets("", "a b")
    with pytest.raises(InputError, match=r"lines\.sku"):
        mine(lines(*orders, item="lines"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"of": ["a"}', "not valid JSON"),
        ('{"of": [["a"]]}', "the field 'of' holds a list or an object"),
        ('["a"]', "expected an object"),
        ("{}", "the field 'of' is missing"),
        ('{"x": ' + "[" * 300 + "]" * 300 + "}", "the JSON is nested too deeply"),
    ],
)
def test_bad_lines(line, cause):
    content = '{"of": ["a"]}\r\n' * 10_000 + line + '\r\n{"of": ["b"]}'
    with pytest.raises(InputError, match=f"line 10001: {cause}"):
        mine(text(content))
    assert mine(text(content, skip_bad_rows=True)).transactions == 10_001


def test_a_bad_first_line_is_a_bad_line():
    content = 'f": ["a"]}\n{"of": ["b"]}\n'
    with pytest.raises(InputError, match="line 1: not valid JSON"):
        mine(text(content, format="jsonl"))
    assert transactions(text(content, format="jsonl", skip_bad_rows=True)) == sets("b")


def test_times_as_python_s_logging_writes_them():
    pytest.importorskip("duckdb")
    ticks = ({"at": f"2024-03-01 10:00:0{n},{n}25", "of": ["a"]} for n in range(2))
    assert mine(lines(*ticks, time="at"))[0].regularity == timedelta(seconds=1.1)
    spaced = ({"at": f"2024-03-01 10:00:0{n} +0100", "of": ["a"]} for n in range(2))
    assert mine(lines(*spaced, time="at"))[0].regularity == timedelta(seconds=1)


ORDERS = [
    {
        "shop": {"land": "UK"},
        "lines": [{"sku": "a", "qty": 1, "title": "A"}, {"sku": "b", "qty": -1}],
    },
    {"kind": "ping"},
    {"shop": {"land": "FR"}, "lines": [{"sku": "c"}, {"sku": "b", "qty": 2, "title": "B"}]},
]


def test_conditions_and_names():
    pytest.importorskip("duckdb")
    assert transactions(lines(*ORDERS, item="lines.sku", where="shop.land = 'UK'")) == sets("a b")
    source = lines(*ORDERS, item="lines.sku", name="lines.title", where="lines.qty > 0")
    assert transactions(source) == sets("a", "b")
    assert source.names == {"a": "A", "b": "B"}
    source = lines(*ORDERS, item="lines.sku", where="\"lines.sku\" <> 'a' AND kind IS NULL")
    assert transactions(source) == sets("b", "b c")
