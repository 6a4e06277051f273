"""Statements, logs and shop exports that could be taken for baskets, or be split wrongly."""

import random
import re
from functools import partial

import pytest
from advice import advised
from reading import sets, text, transactions

from htkrimp import InputError, mine, read
from htkrimp.sources.formats.pattern import _without_retries

PAYEES = ["Corner Shop", "City Bus", "Book Barn"]
ENTRIES = "Day,Payee,Amount\n" + "".join(
    f"2024-03-{day + 1:02},{PAYEES[day % 3]},{day}.50\n" for day in range(12)
)
PREAMBLES = {
    "long": "".join(f"Note {number}: read it,,\n" for number in range(45)),
    "in pairs": "Account,123\nPayee,all\n\nEntries\n",
    "ruled": "-----\nStatement\n-----\n" + "Page\n" * 12,
    "empty": ",,\n" * 100,
    "with a payee": "Corner Shop\n",
}


@pytest.mark.parametrize("form", PREAMBLES)
def test_a_table_below_a_preamble(form):
    content = PREAMBLES[form] + ENTRIES
    with pytest.raises(InputError, match=r"this is a table.*\n.*\n +1  Day"):
        mine(text(content))
    source = text(content, item="Payee", format="basket")
    assert transactions(source) == [{payee} for payee in PAYEES] * 4


@pytest.mark.parametrize("length", [63, 100])
def test_a_preamble_that_fills_the_sample(length):
    content = "".join(f"Note {number},,\n" for number in range(length)) + ENTRIES
    with pytest.raises(InputError, match="may open a header or a title"):
        mine(text(content))
    options = {"skip_rows": length} if length > 63 else {}
    assert mine(text(content, item="Payee", format="basket", **options)).transactions == 12


def test_a_title_that_is_only_partly_skipped_is_asked_about_again():
    content = "Sales\nMade by Ann\nFor Bob\n\n" + "milk,jam\ntea\n" * 6
    found = advised(partial(text, content), {"skip_rows": 1}, {"skip_rows": 3})
    assert found == sets("milk jam", "tea") * 6


def test_a_title_is_not_taken_for_the_header_that_the_user_means():
    content = "Sales\n\nItems\n" + "milk,jam\ntea\n" * 6
    assert (
        advised(partial(text, content, header=True), {"skip_rows": 2})
        == sets("milk jam", "tea") * 6
    )


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("<orders>\n<order><item>jam</item></order>\n", "XML"),
        ("\n<!DOCTYPE html>\n<html>\n", "HTML"),
        ("---\n- milk\n- jam\n", "YAML"),
        ("CREATE TABLE sales (id int);\nINSERT INTO sales VALUES (1);\n", "SQL"),
        ("%PDF-1.4\n1 0 obj\n", "PDF"),
    ],
)
def test_other_formats_are_named(content, kind):
    with pytest.raises(InputError, match=f"this is .*{kind}"):
        mine(text(content))


def test_angle_brackets_alone_are_no_markup():
    assert transactions(text("<unk> jam\njam\n")) == sets("<unk> jam", "jam")


LINED_UP = "ann\t\t\tlogin\t\tok\nbartholomew\tcheckout\tfailed\nconstance\t\tlogin\t\tok\n"


def test_columns_that_runs_of_tabs_line_up_are_no_baskets():
    rows = advised(partial(text, LINED_UP * 4), {"pattern": r"\t+(?P<item>\w+)"})
    assert rows == sets("login", "checkout", "login") * 4


def test_lined_up_rows_of_several_lengths_are_no_baskets():
    content = "ann\t\t\tlogin\nbob\t\t\tsearch\t\tjam\ncyd\t\t\tpay\t\tjam\t\tcard\n"
    with pytest.raises(InputError, match="runs of tabs"):
        mine(text(content * 4))


def test_empty_cells_between_tabs_keep_their_columns():
    content = "day\tin\tout\n" + "1\t\tjam\n2\ttea\t\n" * 4
    assert transactions(text(content, item="out", format="basket")) == sets("jam", "") * 4


def test_a_time_anywhere_in_the_rows_makes_them_a_log():
    content = "".join(f"{'very ' * (row % 4)}late at=10:00:{row:02} again\n" for row in range(12))
    with pytest.raises(InputError, match=r"each row holds a date or time.*pattern"):
        mine(text(content))
    assert mine(text("00:11:22:33:44:55 up\n10:11:22:33:44:56 up a\n" * 6)).transactions == 12


@pytest.mark.parametrize("cell", ["[tea, [jam, oats]]", "Array(tea, jam)", "tea {a, b}, jam"])
def test_a_split_that_leaves_a_bracket_open_is_an_error(cell):
    content = "id,items\n" + '1,"tea, jam"\n' * 99 + f'2,"{cell}"\n'
    with pytest.raises(InputError, match=r"line 101: .* with an open bracket"):
        mine(text(content, item="items", item_separator=","))


def test_brackets_that_no_split_cuts_are_text():
    content = "id,items\n1,\"tea (green), jam (re\"\n2,\"['a (b, c)', 'd']\"\n"
    found = transactions(text(content, item="items", item_separator=","))
    assert found == [{"tea (green)", "jam (re"}, {"a (b, c)", "d"}]


def test_baskets_whose_delimiter_cuts_brackets():
    with pytest.raises(InputError, match="open bracket"):
        mine(text("Set(tea, jam)\nSet(tea)\nSet(jam, oats, tea)\n" * 4))


def test_lists_that_are_parted_by_line_breaks():
    pytest.importorskip("duckdb")
    content = 'id,items\n"a\nb","oat milk\r\njam"\nc,jam\n"a\nb",tea\n'
    source = partial(text, content, transaction="id", item="items")
    assert advised(source, {"item_separator": "newline"}) == [{"oat milk", "jam", "tea"}, {"jam"}]


def test_decimal_commas_part_nothing():
    names = ["Saft 1,5 l", "Saft 0,5 l", "Milch 1,5%", "Schuh 38,5", "Saft 0,5l"]
    content = "id;item\n" + "".join(f"{row};{name}\n" for row, name in enumerate(names))
    assert transactions(text(content, item="item", format="basket")) == [{it} for it in names]
    baskets = "Saft 1,5 l;Brezel\nSaft 0,5 l\nSaft 1,5 l\n"
    assert transactions(text(baskets))[:2] == [{"Saft 1,5 l", "Brezel"}, {"Saft 0,5 l"}]
    found = advised(partial(text, "\n".join(names)), {"delimiter": "tab"})
    assert found == [{name} for name in names]


def test_lists_of_numbers_are_still_lists():
    with pytest.raises(InputError, match="look like lists"):
        mine(text("id;items\n1;3,5\n2;5,7\n3;3,5,7\n", item="items", format="basket"))


def test_a_row_that_is_cut_inside_a_quote_is_a_bad_row():
    rows = [f'{row},"item {row % 2}","a note"\r\n' for row in range(200)]
    rows[100], rows[199] = '100,"ite\r\n', '199,"item 1","a n'
    options = {"item": "item", "format": "basket"}
    with pytest.raises(InputError, match=r"line 102: .*cut short: skip_bad_rows"):
        mine(text("id,item,note\r\n" + "".join(rows), **options))
    source = text("id,item,note\r\n" + "".join(rows), **options, skip_bad_rows=True)
    assert transactions(source) == [{f"item {row % 2}"} for row in range(199) if row != 100]
    assert "2 bad rows" in source.summary()


def test_a_long_quoted_cell_among_the_opening_rows():
    content = f'item,note\ntea,"{"long " * 40_000}"\njam,short\n'
    assert transactions(text(content, item="item", format="basket")) == sets("tea", "jam")


@pytest.mark.parametrize("length", [2, 20, 30_000])
@pytest.mark.parametrize(
    ("yes", "no", "options"), [(1, 0, {}), ("TRUE", "FALSE", {}), (1, "", {"format": "onehot"})]
)
def test_a_row_of_totals_is_no_basket(tmp_path, length, yes, no, options):
    rows = f"{yes},{yes},{no}\n{yes},{no},{no}\n" * length
    (path := tmp_path / "a.csv").write_text(f"tea,jam,oats\n{rows}{2 * length},{length},0\n,,\n")
    for source in (read(path, **options), text(path.read_text(), **options)):
        assert transactions(source) == sets("tea jam", "tea") * length
        assert "1 row of totals skipped" in source.summary()


def test_a_last_basket_of_new_items_is_no_row_of_totals():
    content = "tea,jam,oats,rye\n" + "1,2,,\n" * 20 + ",,2,3\n"
    assert transactions(text(content, format="onehot"))[-1] == {"oats", "rye"}


def test_a_column_of_totals_is_no_item():
    content = "tea,jam,oats,All\n2,1,0,3\n1,0,0,1\n0,1,1,2\n3,2,1,6\n"
    found = advised(partial(text, content, format="onehot"), {"skip_columns": "All"})
    assert found == sets("tea jam", "tea", "jam oats")


def test_line_breaks_part_no_list_where_they_are_read_as_spaces():
    with pytest.raises(ValueError, match="newline is for CSV"):
        mine(text('{"items": "tea\\njam"}\n', item="items", item_separator="newline"))


def test_a_last_row_of_large_counts_is_a_basket():
    content = "tea,jam\n2,1\n1,0\n0,2\n9,9\n"
    assert transactions(text(content, format="onehot")) == sets("tea jam", "tea", "jam", "tea jam")


def test_a_sparse_arff_row_has_the_first_value_of_what_it_omits():
    header = "@relation r\n@attribute a {t,f}\n@attribute b {0,1}\n@attribute c {t}\n"
    assert transactions(text(header + "@data\n{}\n{0 f, 1 1}\n{2 t}\n")) == sets("a", "b", "a c")
    header = "@relation r\n@attribute a {x,y}\n@attribute note string\n"
    assert transactions(text(header + "@data\n{}\n")) == sets("a=x")


@pytest.mark.parametrize("content", ["[" * 100_000, '{"1": {"name": "jam"}}', '["jam"]'], ids=len)
def test_names_in_json_that_is_not_flat(tmp_path, content):
    (path := tmp_path / "names.json").write_text(content)
    with pytest.raises(InputError, match="one object of ids and names"):
        mine(text("1 2\n", names=path))


@pytest.mark.parametrize(
    ("pattern", "changed"),
    [
        (r"(?P<item>\S+) b", True),
        (r".*a(?P<item>\w)", True),
        (r"(?P<item>[^ ,]*?,\w+)b|a", True),
        (r"(?P<item>\w+,)?b", False),
        (r"(?P<item>a|\w+)b", False),
        (r"(?P<item>\w+) (?P=item)", False),
    ],
)
def test_a_pattern_is_not_tried_again_inside_a_run_and_finds_the_same(pattern, changed):
    plain, chance = re.compile(pattern), random.Random(1)
    quick = _without_retries(plain)
    assert (quick != plain) == changed
    for _ in range(2000):
        line = "".join(chance.choices("aab ,", k=9))
        assert repr(quick.search(line)) == repr(plain.search(line))
