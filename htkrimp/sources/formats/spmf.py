"""Reads SPMF's files, with comments, @ITEM names, and a timestamp or utilities after the items."""

import re

from ...core.scanner import FIELD, Dialect
from ..base import Source, Text
from ..detect.sample import Sample
from ..options import Options

_MARKS = (b"#", b"%", b"@")


def looks_like_spmf(head: bytes) -> bool:
    if head.lstrip().startswith((b"@CONVERTED_FROM", b"@ITEM=")) or b"\n@ITEM=" in head:
        return True
    lines = [line.strip() for line in head.splitlines()]
    whole = lines[:-1] if len(lines) > 20 else lines  # The last of many may be cut short.
    data = [line for line in whole if line and not line.startswith(_MARKS)]
    text = b"\n".join([*data, b""])
    if text.translate(None, b"0123456789 \t|:.-\n") or not data:
        return bool(data) and _is_sequence(data[0])
    utilities = re.fullmatch(rb"([\d ]+(:[-\d. ]+){2,3}\n)+", text) and b" " in text
    times = re.fullmatch(rb"([\d ]+\| ?\d+\n)+", text) and re.search(rb"\d +\d", text)
    comments = any(line.startswith(_MARKS) for line in lines)
    return bool(comments or utilities or times or _is_sequence(data[0]))


def _is_sequence(line: bytes) -> bool:
    return b" -1 -2 " in b" ".join([*line.split(), b""])


def _first_row(sample: Sample) -> bytes:
    """Returns the first row of items, which may lie below any number of names."""
    for size in 1 << 16, 1 << 21, 1 << 26:
        head = sample.input.peek(size)
        found = re.search(rb"[\r\n][ \t]*([^#%@\s][^\r\n]*)", b"\n" + head)
        if len(head) < size or (found and found.end() < size):
            break
    return found[1] if found else b""


def read_spmf(sample: Sample, options: Options, source: Source) -> Text | None:
    if not (row := _first_row(sample)):
        return None
    if _is_sequence(row):
        raise sample.error("this is a database of sequences (its rows hold -1 -2), not of sets")
    source.tell("read as SPMF transactions")
    if b":" in row:
        source.tell("without their utilities")
    dialect = options.dialect(Dialect(syntax="spmf"))
    if b"|" not in row:
        return sample.text(dialect)
    source.tell("with timestamps")
    return sample.text(dialect._replace(roles=bytes([FIELD]))).as_events()
