"""The C scanner against str.split, csv and datetime, wherever its blocks and strips end."""

import csv
import io
import random
import re
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import held, text

from htkrimp import InputError, Miner, mine
from htkrimp.core.scanner import ITEM, Dialect
from htkrimp.core.store import supported_isas
from htkrimp.model.engines import Engine
from htkrimp.sources.base import Source, Text
from htkrimp.sources.io import blocks
from htkrimp.sources.io.opening import Input

WORDS = [Dialect(), Dialect(roles=bytes([ITEM]))]  # the fast path, and row by row
CSV = [dialect._replace(syntax="csv", delimiter=",") for dialect in WORDS]
ROUGH = 'ab,,c d , e,"f,\r\n""g"\r\n\r\n,\r\nlong enough,ab\rab,\x01,é\n'
CLEAN = "ab,,c d,e\r\n\r\n,\r\nlong enough,ab\rab,é\n"
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])


class Unsniffed(Source):
    def __init__(self, content, dialect):
        super().__init__()
        self.text = Text("sample", Input.of_chunks("sample", iter([content.encode()])), dialect)

    def parts(self, request):
        yield self.text


def scanned(content, dialect, block=1 << 20, threads=1):
    miner = Miner(threads=threads, algorithm=Engine(scan_threads_from=0))
    with pytest.MonkeyPatch.context() as patch, miner:
        patch.setattr(blocks, "FIRST_BLOCK", block)
        patch.setattr(blocks.Blocks, "adapt", lambda *_: None)
        miner.update(Unsniffed(content, dialect))
        return held(miner)


def by_split(content, keep_blank=False):
    rows = [set(line.split()) for line in io.StringIO(content, newline="")]
    return [row for row in rows if row or keep_blank]


def by_csv(content, keep_blank=False):
    rows = [
        {re.sub(r"\r\n?|\n", " ", cell).strip() for cell in row} - {""}
        for row in csv.reader(io.StringIO(content, newline=""), skipinitialspace=True)
    ]
    return [row for row in rows if row or keep_blank]


@st.composite
def csv_texts(draw):
    bare = st.text('ab é"\t', max_size=10).filter(lambda cell: not cell.strip().startswith('"'))
    quoted = st.text('ab ,"\r\n', max_size=10).map(lambda cell: '"' + cell.replace('"', '""') + '"')
    spaced = st.tuples(st.sampled_from(["", " "]), quoted, st.sampled_from(["", " "])).map("".join)
    rows = st.lists(
        st.tuples(st.lists(bare | spaced, max_size=4).map(",".join), LINE_ENDS), max_size=5
    )
    content = "".join(row + end for row, end in draw(rows))
    return content.rstrip("\r\n") if draw(st.booleans()) else content


@settings(max_examples=40)
@given(st.text("ab1é\x01 \t\v\x1f\r\n\n", max_size=40), st.sampled_from(WORDS), st.booleans())
def test_words_at_every_block_boundary(content, dialect, keep_blank):
    for block in range(1, len(content.encode()) + 2):
        found = scanned(content, dialect._replace(keep_blank=keep_blank), block)
        assert found == by_split(content, keep_blank)


@settings(max_examples=60)
@given(csv_texts(), st.sampled_from(CSV), st.booleans())
def test_csv_at_every_block_boundary(content, dialect, keep_blank):
    for block in range(1, len(content.encode()) + 2):
        found = scanned(content, dialect._replace(keep_blank=keep_blank), block)
        assert found == by_csv(content, keep_blank)


@pytest.mark.parametrize("isa", supported_isas())
@pytest.mark.parametrize("dialect", WORDS + CSV)
@pytest.mark.parametrize("piece", [ROUGH, CLEAN])
def test_every_strip_boundary(monkeypatch, isa, dialect, piece):
    monkeypatch.setenv("HTKRIMP_ISA", isa)
    oracle = by_csv if dialect.syntax == "csv" else by_split
    for shift in range(4096 - len(piece) - 2, 4097):
        content = ("ab,c\n" * 1000)[: shift - 1] + "\n" + piece * 2
        assert scanned(content, dialect) == oracle(content)


@pytest.mark.parametrize("dialect", WORDS + CSV)
@pytest.mark.parametrize("threads", [1, 3])
def test_long_texts(dialect, threads):
    chance = random.Random(1)
    cells = ["", "", " a", "b ", '"c,\nd"', '"e"', "x" * 5000, "a long label", *map(str, range(40))]
    weights = [1 if len(cell) > 99 else 50 for cell in cells]
    rows = (",".join(chance.choices(cells, weights, k=chance.randrange(9))) for _ in range(6000))
    content = "\r\n".join(rows)
    oracle = by_csv if dialect.syntax == "csv" else by_split
    assert scanned(content, dialect, 30_000, threads) == oracle(content)


@pytest.mark.parametrize("dialect", CSV)
@pytest.mark.parametrize(
    ("bad", "cause"), [("a,\0", "zero byte"), ('a,"b', "quote"), ('"a\nb,"c d"', "quote")]
)
def test_a_fault_names_its_line_and_keeps_the_rows_before(dialect, bad, cause):
    with Miner() as miner:
        with pytest.raises(InputError, match=f"line 5: .*{cause}"):
            miner.update(Unsniffed(f'a,"b\nc"\n\nd\r\n{bad}\ne\n', dialect))
        assert held(miner) == [{"a", "b c"}, {"d"}]


@pytest.mark.parametrize("dialect", CSV)
def test_quotes_inside_a_cell_are_text(dialect):
    assert scanned('7" record,"Big" box,\xa0x\xa0', dialect) == [{'7" record', '"Big" box', "x"}]


@pytest.mark.parametrize("dialect", WORDS + CSV)
def test_the_limit_on_a_label(dialect):
    assert scanned("x" * 2**20, dialect) == [{"x" * 2**20}]
    with pytest.raises(InputError, match="line 2: an item is longer than"):
        scanned("a\n" + "x" * (2**20 + 1), dialect)


@given(
    st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1)),
    st.none() | st.integers(-1439, 1439),
    st.sampled_from("T "),
)
def test_iso_dates(moment, offset, gap):
    first = datetime(1, 1, 1)
    if offset is not None:
        moment = moment.replace(tzinfo=timezone(timedelta(minutes=offset)))
        first = first.replace(tzinfo=UTC)
    content = f"{first.isoformat()},a\n{moment.isoformat(gap)},a\n"
    assert mine(text(content, format="pami"))[0].regularity == moment - first


@given(st.integers(-(10**9), 10**9), st.sampled_from([0, 2, 6]), st.sampled_from("feE"))
def test_numeric_times(digits, places, style):
    time = Decimal(digits).scaleb(-places)
    result = mine(text(f"{time:{style}},a\n", format="pami"), start=-(10**9))
    assert result[0].regularity == float(time + (10**9))


@given(
    st.lists(st.tuples(st.lists(st.sampled_from(["a", "b", " c", ""]), max_size=3), LINE_ENDS)),
    st.sampled_from(" \t,"),
    st.sampled_from(["", "\n"]),  # a blank line makes it go row by row
)
def test_lines_that_open_with_a_time(lines, delimiter, blank):
    rows = [(time * time, items) for time, (items, _) in enumerate(lines)]
    content = blank + "".join(
        delimiter.join([str(time), *items]) + end
        for (time, items), (_, end) in zip(rows, lines, strict=True)
    )
    pairs = [(time, {item.strip() for item in items} - {""}) for time, items in rows]
    source = text(content, format="pami", delimiter=delimiter, header=False)
    result, expected = mine(source), mine(pairs, timed=True)
    assert (list(result), result.transactions) == (list(expected), len(rows))


@pytest.mark.parametrize("threads", [1, 3])
def test_times_across_blocks(threads):
    """Late rows and the first fraction come well into the text, with other blocks in flight."""
    engine = Engine(scan_threads_from=0, largest_block=100_000)
    chance = random.Random(2)
    times = list(range(60_000))
    times[30_000] += 0.25
    times[44_999] = times[45_000] = 59_000  # one alone would not be believed
    rows = [(time, chance.sample("abcdefgh", 2)) for time in times]
    content = "".join(f"{time} {' '.join(items)}\n" for time, items in rows)
    with Miner(threads=threads, algorithm=engine) as miner:
        with pytest.raises(InputError, match=r"line 45002: .* 45001 comes after 59000"):
            miner.update(text(content, format="pami"))
        assert list(miner.top(20)) == list(mine(rows[:45_001], 20, timed=True))
    source = text(content, format="pami", allow_late=True)
    rows[45_001:59_000] = [(59_000, items) for _, items in rows[45_001:59_000]]
    assert list(mine(source, 20, threads=threads)) == list(mine(rows, 20, timed=True))
    assert "13,999 late rows" in source.summary()
