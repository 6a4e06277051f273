"""A table in text whose rows have fields beside their items: ids, times, groups or names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..base import Text
from ..choosing import Chosen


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
    in_order: bool = False
    """Whether its format has the rows in time order, so that they are never sorted."""

    @classmethod
    def of_events(cls, text: Text) -> "TextTable":
        """For such a format, whose one field is the time."""
        return cls(text, ["time"], [], [0], {}, in_order=True)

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
