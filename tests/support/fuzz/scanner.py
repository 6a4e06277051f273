"""The C readers of text on their own, in a buffer with no byte to spare.

The first byte of an input picks the dialect, and the second its switches and how often the text is
repeated. What is read must not depend on the instruction set, or on where blocks are cut.
"""

from htkrimp.core.binding import Budget
from htkrimp.core.scanner import FIELD, FLAG, ITEM, Dialect, Scanner, TableReader
from htkrimp.core.store import Store
from htkrimp.core.times import read_times
from htkrimp.core.transfer import export
from htkrimp.model.clock import Clock
from htkrimp.model.engines import Engine

SWITCHES = ("keep_blank", "skip_bad_rows", "rectangular")
CSV = Dialect(syntax="csv", delimiter=",")
TIMED = CSV._replace(roles=bytes([FIELD]))
QUOTED = b'a,"b ""c""", d \r\n\n"two\nlines",\xc2\xa0e,,"Big" box\r'
CLOCKS = [Clock("number"), Clock("number", 10**6), Clock("naive"), Clock("aware")]
EXAMPLES = [
    (Dialect(), b"1 2\t3\n\na_label_of_over_16_bytes \x01 \r\ncaf\xc3\xa9 1\r"),
    (Dialect(roles=bytes([FIELD])), b"1 a b\n1 c\n"),
    (Dialect(syntax="spmf"), b"@ITEM=1=milk\n# note\n1 2:5:2 3\n"),
    (Dialect(syntax="spmf"), b"1 2|5\n2 |5\n"),
    (Dialect(syntax="joined", integers=True), b"1\x1e-2\x1e\n\x1e\n"),
    (CSV, QUOTED),
    (CSV._replace(delimiter=" "), QUOTED.replace(b",", b" ")),
    (CSV._replace(delimiter="\t"), QUOTED.replace(b",", b"\t")),
    (CSV._replace(item_separator=";"), b"a;b,['c'; 'd;e'],{f}\n"),
    (CSV._replace(roles=bytes([FLAG, 0, FLAG]), names=("a", "b", "c")), b"1,x,no\na,b,c\n"),
    (CSV._replace(roles=bytes([FIELD, ITEM, FIELD | ITEM])), b'7,a,x\n7,"b",x\n8,\x1f,y\n'),
    (TIMED, b"-5,a\n-5.0,b\n"),
    (TIMED, b"2024-02-29 09:30:00.5,a\n"),
    (TIMED, b"2024/3/1T09:30+01:00,a\n2024-03-01T08:30Z,b\n"),
]


def seeds():
    return [bytes([number, 0]) + text for number, (_, text) in enumerate(EXAMPLES)]


def scan(dialect, text, isa, alone, in_two=False):
    store = Store(Budget(10**8), Engine(isa=isa), None)
    store.configure({"timed": False})
    with Scanner(store, dialect, alone) as scanner:
        scanner.make_room(half := len(text) // 2)
        scanner.buffer[:half] = text[:half]
        cut, lines = scanner.cut(half) if in_two else 0, 0
        for block in filter(None, [text[:cut], text[cut:]]):
            report = scanner.read(scanner.load(block))
            scanner.take()
            lines += report.lines
            if report.fault:
                return report.fault, lines
    return list(export(store)), lines


def check(data):
    """Returns whether it was read without a fault."""
    if len(data) < 3:
        return False
    switches = {name: bool(data[1] >> bit & 1) for bit, name in enumerate(SWITCHES)}
    dialect = EXAMPLES[data[0] % len(EXAMPLES)][0]._replace(**switches)
    text = data[2:]
    if data[1] >> 6 == 3:  # long enough to cross from one strip to the next
        text *= 5000 // (len(text) + 1) + 1
    with TableReader(Budget(10**8), dialect, merge=bool(data[1] & 32)) as reader:
        block, report = reader.read_block(reader.load(text), 1)
        assert report.rows >= block.text.count(b"\n")
    with TableReader(Budget(10**8), dialect, times=[0]) as reader:
        block, report = reader.read_block(reader.load(text), 1)
        assert report.rows == block.text.count(b"\n") == len(block.places)
        assert all(len(read_times(block.times, clock)[0]) == report.rows for clock in CLOCKS)
    alone = not data[1] & 32
    found = scan(dialect, text, None, alone)
    assert found == scan(dialect, text, "portable", alone, in_two=True)
    return isinstance(found[0], list)
