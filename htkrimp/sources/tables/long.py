"""A table in text whose rows have fields beside their items: ids, times, groups or names."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base import Text
from ..choosing import Chosen


class TextTable(NamedTuple):
    text: Text
    fields: list[str]  # the names of the columns that the dialect marks as fields
    roles: dict[str, list[int]]  # as in Chosen, but with places in `fields`
    stepped: Sequence[int] = ()
    """Fields that hold a value for each item, parted by STEP. The last holds those items."""
    in_order: bool = False
    """Whether its format has the rows in time order, so that they are never sorted."""

    @classmethod
    def of_events(cls, text: Text, name: str = "time") -> "TextTable":
        """For such a format, whose one field is the time."""
        return cls(text, [name], {"time": [0], "group": []}, in_order=True)

    @classmethod
    def of(
        cls, text: Text, names: list[str], chosen: Chosen, stepped: Sequence[int] = ()
    ) -> "TextTable":
        """For a text whose fields are those of the chosen columns, and any that are stepped."""
        fields = sorted({*chosen.fields, *stepped})
        return cls(
            text,
            [names[place] if place < len(names) else str(place + 1) for place in fields],
            {role: list(map(fields.index, places)) for role, places in chosen.roles.items()},
            list(map(fields.index, stepped)),
        )
