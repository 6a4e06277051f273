"""Whole files through `read`, which has to work out what they are.

The first byte of an input picks the options. A file is mined, or refused with a ValueError. Tables
that need sorting are refused for the small memory limit, which keeps DuckDB out of this.
"""

import gzip
import io

import htkrimp

WORDS = b"1 2 3\n\n1\t2  a_label_of_more_than_sixteen_bytes \r\ncaf\xc3\xa9 1\r" * 3
EXAMPLES = [
    ({}, WORDS),
    ({}, b"\xef\xbb\xbf" + WORDS),
    ({}, gzip.compress(WORDS, mtime=0)),
    ({"keep_blank": True}, WORDS),
    ({"encoding": "utf-16"}, WORDS.decode().encode("utf-16")),
    ({}, b'milk,bread\n"jam, red"\n\nmilk,tea,bread\n'),
    ({}, b"milk;bread;jam\n1;0;1\n0;1;1\n1;1;0\n"),
    ({}, b"@CONVERTED_FROM_TEXT\n@ITEM=1=milk\n1 2\n2\n"),
    ({}, b'["milk", 7]\n[]\n["a\\u00e9\\n"]\n'),
    ({"time": "t", "skip_bad_rows": True}, b'{"t": 1, "i": ["a"]}\n{"t": 2.5, "i": [2]}\n'),
    ({"format": "spmf"}, b"1 2|10\n2 3|11\n"),
    ({"format": "pami"}, b"1\ta\tb\n2.5\tb\n"),
    ({"format": "pami", "allow_late": True}, b"2024-03-02,a,b\n2024-03-01 10:00,b\n"),
    ({"format": "basket", "header": True, "skip_columns": 1}, b"id|x|y\n1|a|b\n2|b\n"),
    ({"item": "items", "item_separator": ";", "skip_rows": 1}, b"note\nid,items\n1,a;b\n2,b\n"),
]


def seeds():
    return [bytes([number]) + text for number, (_, text) in enumerate(EXAMPLES)]


def check(data):
    """Returns whether it was mined."""
    options = EXAMPLES[sum(data[:1]) % len(EXAMPLES)][0]
    source = htkrimp.read(io.BytesIO(data[1:]), **options)
    try:
        result = htkrimp.mine(source, 30, memory_limit="8MB", threads=1)
    except ValueError as error:
        assert isinstance(error, htkrimp.InputError) or "memory_limit" in str(error)
        return False
    assert all(0 < found.support <= result.transactions for found in list(result))
    return True
