"""Text that has to be rewritten before the scanner can read it."""

import re
from collections.abc import Callable, Iterator

from ...model.errors import InputError
from .blocks import LONG_LINE, LONGEST_LINE
from .opening import Input

BLOCK = 1 << 17  # This much stays in cache between reading and rewriting.
STAND_IN = "\x1f"  # ASCII's own separator of cells
BAD_ROW = "?"  # It has no joint, so the scanner skips and counts it.

Rewrite = Callable[[bytes], tuple[bytes, int, str]]
"""Gives a line for each of a block's, their number, and the cause if a bad one stopped it."""


def whole_lines(input: Input, line: Callable[[], int | None] = lambda: None) -> Iterator[bytes]:
    """Yields blocks of whole lines. `line` gives the number of the next, if that is known."""
    rest = b""
    while chunk := input.read(max(BLOCK, len(rest) // 2)):
        rest += chunk
        if end := max(rest.rfind(b"\n"), rest.rfind(b"\r", 0, -1)) + 1:
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > LONGEST_LINE:
            raise InputError(LONG_LINE, input.name, line())
    if rest:
        input.half_line = rest
        yield rest + b"\n"


def with_stand_in(delimiter: str, quotes: bool, lines: bytes) -> bytes:
    """Replaces a delimiter of several bytes by STAND_IN, except in a quoted cell."""
    long, short = delimiter.encode(), STAND_IN.encode()
    lines = lines.replace(short, b" ").replace(long, short)
    if not (quotes and b'"' in lines):
        return lines
    quoted = rb'(?<![^\x1f\r\n]) *"(?:[^"\x1f]|"")*+\x1f(?:[^"]|"")*+"'
    return re.sub(quoted, lambda cell: cell[0].replace(short, long), lines)
