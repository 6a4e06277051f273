"""A table in text whose rows have to be grouped or sorted, as the C stager takes it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.binding import Budget
from ...core.scanner import Stager
from ..base import Source, Text
from ..io.blocks import Blocks
from ..io.faults import describe

BLOCK = 1 << 18  # stays in cache between reading and staging


class Table(NamedTuple):
    text: Text
    fields: list[str]  # the names of the columns that the dialect marks as fields
    transaction: list[int]  # places in `fields`
    time: list[int]
    filtered: dict[str, int]  # by name, those that `where` mentions
    name: Sequence[int] = ()
    stepped: Sequence[int] = ()
    """Fields that hold a value for each item, parted by STEP. The last holds those items."""


def mentioned_in(where: str | None, names: Sequence[str]) -> list[int]:
    """The places of the columns that a condition may refer to."""
    code = re.sub(r"'[^']*'", "''", where or "").replace('""', '"')
    return [
        place
        for place, name in enumerate(names if code else ())
        if name and re.search(rf"(?i)(?<![\w.]){re.escape(name)}(?!\w)", code)
    ]


def stage(text: Text, offset: int, merge: bool, budget: Budget, source: Source) -> Iterator[bytes]:
    """The staged lines, block by block. Each starts with `offset` plus its line's number."""
    blocks, lines = Blocks(text, BLOCK), 0
    with Stager(budget, text.dialect, merge) as stager:
        while not blocks.ended:
            if (size := blocks.fill(stager)) is None:
                raise text.error(blocks.too_long, lines)
            stager.first_line = offset + (text.first_line or 1) + lines
            report = stager.read(size)
            lines += report.lines
            source.note(report)
            if report.fault:
                raise text.error(describe(report, text.dialect), lines)
            yield stager.staged()
