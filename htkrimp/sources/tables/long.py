"""A table in text whose rows have to be grouped or sorted, as the C stager takes it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.binding import Budget
from ...core.scanner import Stager
from ..base import Source, Text
from ..choosing import Chosen
from ..io.blocks import CACHED_BLOCK, Blocks


class TextTable(NamedTuple):
    text: Text
    fields: list[str]  # the names of the columns that the dialect marks as fields
    transaction: list[int]  # places in `fields`
    time: list[int]
    filtered: dict[str, int]  # by name, those that `where` mentions
    name: Sequence[int] = ()
    stepped: Sequence[int] = ()
    """Fields that hold a value for each item, parted by STEP. The last holds those items."""
    group: Sequence[int] = ()

    @classmethod
    def of(cls, text: Text, names: list[str], chosen: Chosen, filtered: list[int]) -> "TextTable":
        """For a text whose fields are the chosen columns' and those that `where` mentions."""
        fields = chosen.fields(filtered)
        return cls(
            text,
            [names[place] if place < len(names) else str(place + 1) for place in fields],
            list(map(fields.index, chosen.transaction)),
            list(map(fields.index, chosen.time)),
            {names[place]: fields.index(place) for place in filtered},
            list(map(fields.index, chosen.name)),
            group=list(map(fields.index, chosen.by)),
        )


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
    blocks = Blocks(text, CACHED_BLOCK, source.relentless)
    with Stager(budget, text.dialect, merge) as stager:
        stager.first_line = lambda: offset + (text.first_line or 1) + blocks.lines
        for _ in blocks.read_by(stager, source):
            yield stager.staged()
