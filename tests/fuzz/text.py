"""Files in every text format. The first byte of an input picks the options.

A file is read or refused with a ValueError, and alike under the portable and the widest kernels.
"""

import gzip
import io

import htkrimp
from htkrimp.engines import Engine

WORDS = b"1 2 3\n\n1\t2  a_label_of_more_than_sixteen_bytes \r\ncaf\xc3\xa9 1\r" * 3
EXAMPLES = [
    ({}, WORDS),
    ({}, b"\xef\xbb\xbf" + WORDS),
    ({}, gzip.compress(WORDS, mtime=0)),
    ({"keep_blank": True}, WORDS),
    ({"encoding": "utf-16"}, WORDS.decode().encode("utf-16")),
]


def seeds():
    return [bytes([number]) + text for number, (_, text) in enumerate(EXAMPLES)]


def outcome(data, isa):
    options = EXAMPLES[data[0] % len(EXAMPLES)][0]
    try:
        result = htkrimp.mine(
            htkrimp.read(io.BytesIO(data[1:]), **options),
            30,
            algorithm=Engine(isa=isa),
            memory_limit="4MB",
            threads=1,
        )
    except ValueError as error:
        return str(error)
    assert all(0 < found.support <= result.transactions for found in result)
    return result.transactions, list(result)


def check(data):
    if data:
        assert outcome(data, "portable") == outcome(data, None)
