"""Each text format that streams, as people save it, and the layouts that must not be guessed."""

import io
import pickle
import random
import re
import tarfile
from datetime import timedelta
from functools import partial

import pytest
from advice import advised
from reading import sets, text, transactions

from htkrimp import InputError, Miner, mine, read

chance = random.Random(3)
GOODS = ["whole milk", "rye bread", "jam", "eggs", "café", "tea"]
BASKETS = [chance.sample(GOODS, chance.randint(1, 4)) for _ in range(30)]
NUMBERS = [[str(GOODS.index(item) * 7 + 2) for item in basket] for basket in BASKETS]
PADDED = [(basket + [""] * 4)[:4] for basket in BASKETS]
FLAGS = [[item in basket for item in GOODS] for basket in BASKETS]
EXPECTED = list(map(set, BASKETS))


def table(rows, delimiter=",", end="\n", cell="{}"):
    return "".join(delimiter.join(map(cell.format, row)) + end for row in rows)


def beside(first, rows):
    return [[cell, *row] for cell, row in zip(first, rows, strict=False)]


SAVED = {
    **{f"delimiter {mark!r}": table(BASKETS, mark) for mark in (",", ";", "\t", "|", " , ")},
    "windows": "\ufeff" + table(BASKETS, end="\r\n"),
    "old mac": table(BASKETS, end="\r"),
    "declared": "sep=;\n" + table(BASKETS, ";"),
    "quoted": table(BASKETS, cell='"{}"'),
    "quoted words": table(BASKETS, " ", cell='"{}"'),
    "empty rows": "\n" + table(PADDED, end="\n,,,\n\n"),
    "numbered header": "Item 1,Item 2,Item 3,Item 4\n" + table(PADDED),
    "joined exports": "".join("I1,I2,I3,I4\n" + table(rows) for rows in (PADDED[:9], PADDED[9:])),
    "pandas header": "0,1,2,3\n" + table(PADDED),
    "title": "Sales in March,,,\n,,,\nitem1,item2,item3,item4\n" + table(PADDED),
    "comments": "# Exported 2024-03-01\n" + table(BASKETS),
    "one-hot": table([GOODS, *FLAGS]),
    "one-hot digits": table([GOODS], ";") + table(FLAGS, ";", cell="{:d}"),
    "one-hot floats": table([GOODS]) + table(FLAGS, cell="{:.3e}"),
    "one-hot marks": table([GOODS, *(["x" * flag for flag in row] for row in FLAGS)]),
    "one-hot in German": table([GOODS, *([["nein", "Ja"][on] for on in row] for row in FLAGS)]),
    "one-hot with an index": table([["", *GOODS], *beside(range(30), FLAGS)]),
    "one-hot joined": table([GOODS, *FLAGS[:9], GOODS, *FLAGS[9:]]),
    "printed lists": table([basket] for basket in BASKETS),
    "printed tuples": table([tuple(basket)] for basket in BASKETS),
    "printed arrays": "items\n"
    + table([repr(basket).replace("', '", "' '")] for basket in BASKETS),
    "printed sets": table(["{" + ",".join(basket) + "}"] for basket in BASKETS),
    "json": "".join(f"{basket}\n" for basket in BASKETS).replace("'", '"'),
    "json objects": "".join(f"{ {'id': 1, 'of': basket} }\n" for basket in BASKETS).replace(
        "'", '"'
    ),
    "spmf names": "".join(f"@ITEM={i * 7 + 2}={item}\r\n" for i, item in enumerate(GOODS))
    + table(NUMBERS, " "),
}


@pytest.mark.parametrize("form", SAVED)
def test_needs_no_options(form):
    assert transactions(text(SAVED[form])) == EXPECTED


SKIP_FIRST, HEADER, COMMAS = {"skip_columns": 1}, {"header": True}, {"item_separator": ","}
IDS = {"transaction": 1, "item": 2}
AMBIGUOUS = {
    "ids": (table(beside(range(1, 31), BASKETS)), SKIP_FIRST),
    "lettered ids": (table(beside((f"T{i}" for i in range(1, 31)), BASKETS)), SKIP_FIRST),
    "ids under a header": (
        "TID,Items\n" + table(beside(range(1, 31), BASKETS)),
        HEADER,
        SKIP_FIRST,
    ),
    "tagged": (
        "".join(f"T{i}: {', '.join(basket)}\n" for i, basket in enumerate(BASKETS)),
        {"delimiter": ":", **SKIP_FIRST, **COMMAS},
    ),
    "counts": (table(beside(map(len, BASKETS), PADDED)), SKIP_FIRST),
    "dates": (table(beside(["01/03/2024"] * 30, BASKETS), ";"), SKIP_FIRST),
    "ids and dates": (
        table(beside(range(30), beside(["2024-03-01 09:30"] * 30, BASKETS))),
        SKIP_FIRST,
        {"skip_columns": [1, 2]},
    ),
    "title without a header": ("Sales in March\n\n" + table(BASKETS), {"skip_rows": 1}),
    "lists in a cell": (table([[",".join(basket)] for basket in BASKETS], cell='"{}"'), COMMAS),
    "python lists": (
        table([["items"], *([basket] for basket in BASKETS)], cell='"{}"'),
        HEADER,
        COMMAS,
    ),
    "a header of words": ("first,second,third,fourth\n" + table(PADDED), HEADER),
    "a header of two words": ("order,product\n" + table(BASKETS), HEADER),
    "a header of two other words": ("Kunde,Waren\n" + table(BASKETS), HEADER),
    "Chinese commas": (table(BASKETS, "\uff0c"), {"delimiter": "\uff0c"}),
    "Arabic commas": (table(BASKETS, "\u060c "), {"delimiter": "\u060c"}),
    "lone header": ("Items\n" + table(BASKETS), HEADER),
    "arrays in a cell": (
        table([[repr(basket).replace(",", "")] for basket in BASKETS], cell='"{}"'),
        {"item_separator": "whitespace"},
    ),
}
LONG = [(i, item) for i, basket in enumerate(BASKETS) for item in basket]
TABLES = {
    "long": ("Order,Product\n" + table(LONG), IDS),
    "long without a header": (table(LONG, "\t"), IDS),
    "long with words for ids": (
        "Bon;Ware\n" + table(((chr(0x410 + i), x) for i, x in LONG), ";"),
        IDS,
        HEADER,
    ),
    "long with times": (
        table((f"2024-03-{i + 1:02}", "09:30", i, x) for i, x in LONG),
        {"transaction": 3, "item": 4, "time": [1, 2]},
    ),
    "long with line numbers": (
        table((i, n, x) for n, (i, x) in enumerate(LONG)),
        {"transaction": 1, "item": 3},
    ),
    "long with few notes": (table((i, x, "gift" * (i == 3)) for i, x in LONG), IDS),
    "sorted by item": (table(sorted((x, i) for i, x in LONG)), {"transaction": 2, "item": 1}),
    "tildes": (table(LONG, "~"), {"delimiter": "~"}, IDS),
    "ragged, with codes": (
        table((f"A{i}", x, *[x] * (i % 2)) for i, x in LONG),
        {"transaction": 1},
    ),
    "double colons": (table(LONG, "::"), {"delimiter": "::"}, IDS),
    "ids and lists": (
        "Order,Items\n" + table(enumerate(map("|".join, BASKETS))),
        IDS,
        {"item_separator": "|"},
    ),
    "one-hot with ids": (
        table([["Receipt", *GOODS], *beside(range(30), FLAGS)]),
        {"format": "onehot"},
        SKIP_FIRST,
    ),
    "counts": (
        table([GOODS, *([3 * flag for flag in row] for row in FLAGS)]),
        {"format": "onehot"},
    ),
}


@pytest.mark.parametrize("form", AMBIGUOUS)
def test_is_refused_with_advice_that_works(form):
    content, *answers = AMBIGUOUS[form]
    assert advised(partial(text, content), *answers) == EXPECTED


@pytest.mark.parametrize("form", TABLES)
def test_a_table_is_shown_with_advice_that_works(form):
    pytest.importorskip("duckdb")
    content, *answers = TABLES[form]
    found = advised(partial(text, content), *answers)
    assert sorted(map(sorted, found)) == sorted(map(sorted, EXPECTED))


def test_how_a_table_is_shown():
    with pytest.raises(InputError) as refusal:
        mine(text("order,line,product\na1,1,milk\na1,2,\x1b[2J\na2,1,milk\na2,2,jam\n"))
    assert refusal.value.cause.splitlines()[:7] == [
        "this is a table, so say what its columns are (rows looked at: 4)",
        "  column  name     distinct  first rows",
        "       1  order           2  'a1', 'a1', 'a2'",
        "       2  line            2  '1', '2', '1'",
        "       3  product         3  'milk', '\\x1b[2J', 'milk'",
        "A COLUMN is a name or a number, and skip_columns leaves one out. For",
        "  rows that share an id: transaction=COLUMN item=COLUMN",
    ]


@pytest.mark.parametrize("content", ["a,b\nc,d\ne,f", "7\t2\n3\t9\n1\t2\n", "7;2;5\n3;;9\n1;2;4\n"])
def test_full_rows_are_a_table_until_the_user_says_otherwise(content):
    with pytest.raises(InputError, match="this is a table"):
        mine(text(content))
    expected = [set(re.findall(r"\w", line)) for line in content.splitlines()]
    assert transactions(text(content, format="basket")) == expected


@pytest.mark.parametrize(
    ("opening", "later", "line"),
    [("jam\n", "a,b\n", 9001), ("17 4\n4\n", "1;2\n", 18001), ("a,b\nc\n", "a;b\n", 18001)],
)
def test_a_delimiter_that_starts_late_is_named(opening, later, line):
    content = opening * 9000 + later * 3
    with pytest.raises(InputError, match=f"line {line}: .* seems to part the items"):
        mine(text(content))
    found = advised(partial(text, content), {"delimiter": later[1]})
    assert found[-1] == set(re.findall(r"\w", later))


@pytest.mark.parametrize(
    ("opening", "later"), [("jam\n", "tea\toat milk\n"), ("a,b\nc\n", "a b\n")]
)
def test_tabs_or_spaces_that_start_late_are_named(opening, later):
    with pytest.raises(InputError, match="seems to part the items"):
        mine(text(opening * 99 + later * 3))


@pytest.mark.parametrize("mark", ":^#")
def test_a_mark_that_labels_may_hold_is_asked_about_where_nothing_else_parts_them(mark):
    found = advised(partial(text, table(NUMBERS, mark)), {"delimiter": mark})
    assert found == list(map(set, NUMBERS))
    assert mine(text(f"host{mark}a rack{mark}1\n" * 9)).transactions == 9


@pytest.mark.parametrize(("delimiter", "values"), [(" ", "00023"), (",", ["a", "b", "b", ""])])
def test_rows_that_repeat_their_values_are_no_baskets(delimiter, values):
    with pytest.raises(InputError, match="this is a table"):
        mine(text(table((random.Random(i).choices(values, k=8) for i in range(30)), delimiter)))


def test_ratings_parted_by_spaces_are_a_table():
    with pytest.raises(InputError, match="this is a table"):
        mine(text(table(((9 + i % 7, 50 + i, 3, 881250949 - i) for i in range(30)), " ")))


def test_joined_exports_whose_columns_have_moved():
    content = "id,item\n" + table(LONG) + "item,id\n" + table(row[::-1] for row in LONG)
    with pytest.raises(InputError, match=f"line {len(LONG) + 2}: the header comes again"):
        mine(text(content, item="item", format="basket", skip_bad_rows=True))


def test_a_dirty_cell_among_the_first_flags_is_named():
    rows = [GOODS, *FLAGS[:3], ["oops", *FLAGS[3][1:]], *FLAGS[4:]]
    with pytest.raises(InputError, match="line 5: column 'whole milk' holds 'oops'"):
        mine(text(table(rows)))
    assert transactions(text(table(rows), skip_bad_rows=True)) == EXPECTED[:3] + EXPECTED[4:]


def test_arff_with_tabs_and_comments_after_rows():
    header = "@relation r\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n"
    assert transactions(text(header + "1\t0\n0,1 % why, b\n")) == sets("a", "b")


def test_numbers_beside_words_and_more_numbers():
    with pytest.raises(InputError, match=r"column 1 holds numbers.*transaction"):
        mine(text(table(((i, x[-3:], 1) for i, x in LONG), " ")))


def test_a_first_row_with_1_and_2_is_no_header():
    rows = [(1, f"thing {chr(97 + row % 26)}{chr(97 + row // 26)}", 2) for row in range(50)]
    assert mine(text(table(rows), item=2, format="basket")).transactions == 50


def test_a_late_mark_in_a_label_is_no_delimiter():
    assert transactions(text("a,b\nc\n" * 99 + "x; y\nc\nx; y,a\n"))[-1] == {"x; y", "a"}


@pytest.mark.parametrize(
    ("row", "options"), [("{}\na,b\n", {}), ("1,{},z\n", {"item": 2, "item_separator": "|"})]
)
def test_stray_quotes_do_not_swallow_rows(row, options):
    content = "".join(map(row.format, ["a"] * 70 + ['"12 inch'] + ["a"] * 2000 + ['nail 3"']))
    with pytest.raises(InputError, match=r"line (141|71): a quote opens here.*quotes=False"):
        mine(text(content, skip_bad_rows=True, **options))
    assert mine(text(content, quotes=False, **options)).transactions == content.count("\n")
    assert mine(text(content, quotes=True, **options)).transactions < 150


@pytest.mark.parametrize("delimiter", " ,")
def test_a_zero_byte_spoils_only_its_row(delimiter):
    content = "a b\nc\n\0a b\nd\n".replace(" ", delimiter)
    with pytest.raises(InputError, match="line 3: the row holds a zero byte: skip_bad_rows"):
        mine(text(content))
    assert transactions(source := text(content, skip_bad_rows=True)) == sets("a b", "c", "d")
    assert "1 bad row" in source.summary()


def test_skipping_every_row_is_an_error():
    with pytest.raises(InputError, match="all 2 rows are bad"):
        mine(text("a,b\n1\n0\n", format="onehot", skip_bad_rows=True))


@pytest.mark.parametrize("delimiter", " ,")
@pytest.mark.parametrize(
    ("above", "first"), [("", range(100, 130)), ("", [*map(len, NUMBERS)]), ("My data\n", None)]
)
def test_numbers_that_are_no_items(delimiter, above, first):
    content = above + table(beside(first, NUMBERS) if first else NUMBERS, delimiter)
    found = advised(partial(text, content), SKIP_FIRST if first else {"skip_rows": 1})
    assert found == list(map(set, NUMBERS))


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n2 3\n3 4",
        "0 1 2\n1 0\n0 1\n",
        "1,2,3\n1,2\n2,3\n",
        "a,b\nc,d",
        "user session\nlogin search\nlogin\n",
        "a b c\nx y\ny x\n",
        "milk,bread\n",
        "date,fig\nplum,pear\nfig,date,plum\n",
        "item1 item2\nitem2 item3\nitem1\n",
        "#cats #dogs\n#cats\n",
        "@ann @bob\n@bob\n",
        "x 1\nx 2\nx 3\n",
        "[sale] milk\nmilk\n",
    ],
)
def test_typed_samples_are_taken_as_they_are(content):
    assert transactions(text(content)) == sets(*content.replace(",", " ").splitlines())


@pytest.mark.parametrize("format", [None, "basket"])
@pytest.mark.parametrize("column", [1, "1"])
def test_skipping_the_index_that_pandas_writes(column, format):
    content = ",0,1,2,3\n" + table(beside(range(30), PADDED))
    assert transactions(text(content, skip_columns=column, format=format)) == EXPECTED


def test_the_format_settles_doubts():
    content = table(beside(range(30), BASKETS))
    assert transactions(text(content, format="basket"))[7] == {"7", *BASKETS[7]}


@pytest.mark.parametrize(
    "stamp", ["2024-03-01 09:30:00", "2024-03-01 09:30:00,123", "[2024-03-01 09:30:00]"]
)
def test_a_log_s_date_and_time_of_day_are_no_items(stamp):
    content = table(beside([stamp] * 30, NUMBERS), " ")
    with pytest.raises(InputError, match=r"column 1 holds dates or times.*as the time"):
        mine(text(content))
    found = advised(partial(text, content), SKIP_FIRST, {"skip_columns": [1, 2]})
    assert found == list(map(set, NUMBERS))


def test_spaces_in_a_csv_file_without_commas(tmp_path):
    (path := tmp_path / "a.csv").write_text("whole milk\nrye bread\n")
    with pytest.raises(InputError, match="delimiter='whitespace' or delimiter='comma'"):
        mine(path)
    assert transactions(read(path, delimiter="comma")) == [{"whole milk"}, {"rye bread"}]


def test_blank_lines_and_the_summary():
    source = text("Report\nItem 1;Item 2;Item 3\na;b;\n;;\n\nb;;\n")
    assert transactions(source) == sets("a b", "b")
    assert source.summary() == (
        "read as semicolon-separated baskets below a header, 1 title line skipped,"
        " 2 blank lines skipped"
    )
    assert transactions(text("a,b\n\nb\n", keep_blank=True)) == sets("a b", "", "b")


def test_a_result_says_how_its_input_was_read():
    with Miner() as miner:
        for content in ("a b\n\nc\n", "a\n\n\nb c\n"):
            miner.update(text(content))
        result = miner.top()
    reading = "read as whitespace-separated baskets, 3 blank lines skipped"
    assert result.reading == pickle.loads(pickle.dumps(result)).reading == reading
    assert reading in repr(result)
    assert reading in result._repr_html_()
    assert mine([["a"]]).reading == ""


def test_bad_one_hot_rows():
    content = "a,b\n1,0\n0,0\n1\n1,2x\n0,1\n"
    with pytest.raises(InputError, match="line 4: the row is cut short, with 1 of 2 cells"):
        mine(text(content, format="onehot"))
    with pytest.raises(InputError, match="line 4: column 'b' holds '2x'"):
        mine(text(content.replace("\n1\n", "\n"), format="onehot"))
    source = text(content, format="onehot", skip_bad_rows=True)
    assert transactions(source) == sets("a", "", "b")
    assert "2 bad rows skipped" in source.summary()


def test_spmf():
    assert transactions(text("# c\n% c\n@x\n1 2\n@ITEM=3=a=b\n3 1\n")) == sets("1 2", "a=b 1")
    assert transactions(text("1 2:9:4 5\n2:5:5\n")) == sets("1 2", "2")
    assert list(mine(text("1 2|3\n2|4\n1 2|10\n"), 2)) == [(("2",), 3, 6), (("1",), 2, 7)]
    with pytest.raises(InputError, match="line 2: item '1' is named after"):
        mine(text("1 2\n@ITEM=1=a\n"))
    with pytest.raises(InputError, match="sequences"):
        mine(text("1 -1 2 3 -1 -2\n"))


def test_pami():
    content = "time\titems\n5\ta b\tc\n5\ta b\n9\n12\ta b\n"
    assert mine(text(content, format="pami"), 1)[0] == (("a b",), 3, 7)
    assert mine(text(content, format="pami"), 2, start=-9)[0].regularity == 14
    assert mine(text(content, format="pami"), 1, "7s", every=5).transactions == 2
    with pytest.raises(InputError, match=r"start \(6\) is after the first time, 5"):
        mine(text(content, format="pami"), start=6)
    with pytest.raises(InputError, match="line 2: the time 'x' is not a number"):
        mine(text("1 a\nx b\n", format="pami"))
    with pytest.raises(InputError, match=r"time=\[1, 2\]"):
        mine(text("2024-03-01 09:30 a\n", format="pami"))


def test_times_go_on_across_files():
    files = [io.StringIO(each) for each in ("5 a\n", "\n4 a\n")]
    with pytest.raises(InputError, match="line 2: times must not decrease"):
        mine(read(files, format="pami"))


def test_json_lines():
    assert transactions(text('[1, "007", 2.50, null]\n\n[]\n["a\\nb"]')) == [
        {"1", "007", "2.50"},
        set(),
        {"a b"},
    ]
    content = (
        '{"at": "2024-03-01T12:00+02:00", "tags": ["a"]}\n'
        '{"at": "2024-03-01T11:00Z", "tags": "a"}\n{"tags": []}\n["a"\n'
    )
    with pytest.raises(InputError, match="line 3: the field 'at' is missing"):
        mine(text(content, time="at"))
    source = text(content, time="at", item="tags", skip_bad_rows=True)
    assert mine(source)[0] == (("a",), 2, timedelta(hours=1))
    assert "2 bad rows" in source.summary()


def test_json_times_that_are_no_seconds():
    pytest.importorskip("duckdb")

    def source(*times):
        return text("".join(f'{{"t": {time}, "items": ["a"]}}\n' for time in times), time="t")

    with pytest.raises(InputError, match="time_format='milliseconds'"):
        mine(source(1709251200000, 1709251300000), max_gap="1h")
    assert mine(source(1709251200000, 1709251300000))[0].regularity == 100_000
    assert mine(source(20240229, 20240301), max_gap="7d")[0].regularity == timedelta(1)


def test_a_later_file_without_delimiters_is_read_like_the_first():
    files = [io.StringIO("whole milk,jam\n"), io.StringIO("whole milk\n")]
    assert transactions(read(files)) == [{"whole milk", "jam"}, {"whole milk"}]


def test_an_export_with_no_rows_is_only_its_header():
    assert transactions(text("Item 1,Item 2\n")) == []
    files = [io.StringIO("jam,tea\n1,0\n0,1\n"), io.StringIO("jam,tea\n")]
    assert transactions(read(files)) == sets("jam", "tea")


def test_rows_padded_with_a_word_for_nothing():
    content = table([cell or "NA" for cell in row] for row in PADDED)
    with pytest.raises(InputError, match=r"format='basket'.* exclude=\['NA'\]"):
        mine(text(content))
    assert list(mine(text(content, format="basket"), exclude=["NA"])) == list(mine(BASKETS))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table(FLAGS, " ", cell="{:d}"), "onehot"),
        (table([["a"] * 6, *beside(range(30), FLAGS)], " "), "onehot"),
        ("@relation r\n@attribute a {t}\n", "ARFF file is cut short"),
        ("```csv\na,b\n```\n", "Markdown"),
        ('[\n  ["a"]\n]\n', "JSON array"),
        ("PK\x03\x04", "zip archive is cut short"),
        (tarfile.TarInfo("a.csv").tobuf(), "tar archive"),
    ],
    ids=range(7),
)
def test_what_is_no_basket_file(content, cause):
    with pytest.raises(InputError, match=cause):
        mine(text(content))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Mar 01 08:00:{:02} login search", "column 3 holds dates or times"),
        ("17092800{:02} 5 7", "counts upward"),
        ("login {}2024-03-01", "each row holds a date"),
    ],
)
def test_times_in_logs_are_not_mined(tmp_path, line, words):
    fill = (lambda row: "cart " * row) if "{}" in line else (lambda row: row // 2)
    (tmp_path / "log").write_text("".join(line.format(fill(row)) + "\n" for row in range(12)))
    with pytest.raises(InputError, match=words):
        mine(tmp_path / "log")


def test_run_together_dates_in_a_pami_file_are_not_taken_for_seconds(tmp_path):
    (tmp_path / "days").write_text("20240229 a\n20240301 a\n")
    assert mine(read(tmp_path / "days", format="pami"), max_gap="7d")[0].regularity.days == 1
    assert mine(read(tmp_path / "days", format="pami", time_format="number"))[0].regularity == 72


def test_items_that_spell_flags_make_no_header(tmp_path):
    (tmp_path / "log").write_text("x 1 a b\n" + "x 1 c d\nx 1 a e f\n" * 10)
    assert mine(tmp_path / "log").transactions == 21


@pytest.mark.parametrize("line", ["item1 item2 item3", "user,order,page"])
def test_one_basket_repeated_is_no_header(tmp_path, line):
    (tmp_path / "log").write_text(f"{line}\n" * 30)
    assert mine(tmp_path / "log")[0].support == 30


def test_a_no_break_space_parts_words(tmp_path):
    (tmp_path / "pasted").write_text("tea\xa0café\ntea café\xa0\n", encoding="utf-8")
    assert mine(tmp_path / "pasted")[-1] == (("café", "tea"), 2, 1)
