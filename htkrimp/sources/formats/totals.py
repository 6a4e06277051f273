"""Leaves out the row of totals that a spreadsheet puts below a one-hot table."""

import os
from collections.abc import Iterator

from ..base import Source, Text
from ..detect.onehot import are_totals
from ..detect.sample import ENOUGH_ROWS, USUAL_BYTES, SampleRow, split_lines
from ..io.opening import Input
from ..io.rewriting import rewritten
from ..options import WHITESPACE


def without_totals(text: Text, opening: list[SampleRow], source: Source) -> Text:
    """The text without its last line, if that adds up its `opening` rows and any after them."""
    delimiter = text.dialect.delimiter or WHITESPACE

    def totals_in(block: bytes) -> bytes:
        """The end of the block from its last line on, if that line holds totals."""
        end = len(block.rstrip(f"{delimiter} \r\n".encode()))
        start = max(block.rfind(b"\n", 0, end), block.rfind(b"\r", 0, end)) + 1
        [(cells, _)] = split_lines([block[start:end].decode(errors="replace")], delimiter, True)
        above = opening[:-1] if opening[-1].cells == cells else opening
        # A basket may exceed a few others in every column, so then the sums must be exact.
        exact = len(above) < ENOUGH_ROWS
        return block[start:] if are_totals(cells, [row.cells for row in above], exact) else b""

    def chunks() -> Iterator[bytes]:
        held = b""
        for block in rewritten(text.stream, bytes):
            block = held + block
            held = totals_in(block)
            yield block.removesuffix(held)
        if held:
            source.count(1, "row", "of totals skipped")

    if text.stream.path:  # A look at the end of a plain file saves copying all of it.
        with open(text.stream.path, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - USUAL_BYTES - 32 * len(text.dialect.roles), 0))
            if not totals_in(file.read()):
                return text
    return text._replace(stream=Input.of_chunks(text.name, chunks(), text.stream.live))
