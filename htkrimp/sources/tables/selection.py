"""An input as SQL for rows of the same shape, whatever it was read from."""

from datetime import tzinfo
from typing import NamedTuple

from .times import ZONED, typed_times

FLOATS = ("FLOAT", "DOUBLE")


class Field(NamedTuple):
    """A column that groups, orders, filters or names the items."""

    name: str  # the user's
    cell: str  # SQL, which is NULL where the cell is empty
    type: str = "VARCHAR"
    zone: tzinfo | None = None

    @property
    def text(self) -> str:
        """Returns SQL for the cell as a text file would have it."""
        cell = self.cell
        if self.type == ZONED:
            return typed_times(cell, self.type, self.zone).iso
        if self.type in FLOATS:  # pandas makes floats of integers with gaps
            whole = f"CAST(CAST({cell} AS BIGINT) AS VARCHAR)"
            return f"CASE WHEN {is_whole(cell)} THEN {whole} ELSE CAST({cell} AS VARCHAR) END"
        return f"CAST({cell} AS VARCHAR)"


class Selection(NamedTuple):
    relation: str  # with the column `place`
    items: str  # SQL for a row's items, with JOINT between them
    fields: dict[str, list[Field]]  # by role: key, time, filter, name or group
    integers: bool = False
    integer_groups: bool = False


def is_whole(number: str) -> str:
    return f"({number} = floor({number}) AND abs({number}) < 9e18)"
