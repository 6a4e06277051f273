"""Formats whose lines are written again for the scanner, as cells that each end in a JOINT."""

from collections.abc import Callable, Iterator

from ...core.scanner import Dialect
from ..base import Text
from ..detect.sample import Sample
from ..io.blocks import LONG_LINE
from ..io.faults import skipping
from ..io.opening import Input
from ..io.rewriting import whole_lines
from ..options import Options

BAD_ROW = "?"  # It has no joint, so the scanner skips and counts it.

Rewrite = Callable[[bytes], tuple[bytes, int, str]]
"""Gives a line for each of a block's, their number, and the cause if a bad one stopped it."""


def joined(sample: Sample, options: Options, rewrite: Rewrite, roles: bytes = b"") -> Text:
    input = sample.input

    def chunks() -> Iterator[bytes]:
        index = input.passed_lines
        for block in whole_lines(input):
            if not block:
                raise sample.error(LONG_LINE, index)
            text, lines, cause = rewrite(block)
            index += lines
            yield text
            if cause:
                raise sample.error(f"{cause}: {skipping()}", index)

    stream = Input.of_chunks(input.name, chunks(), input.live)
    dialect = options.dialect(Dialect(syntax="joined"), roles)
    return Text(input.name, stream, dialect, sample.first_line)
